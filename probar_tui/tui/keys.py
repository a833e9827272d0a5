"""Every key of the dashboard. The footer, the help screen and the command palette all read this table."""

from textual.binding import Binding, BindingType

EVERYWHERE = "Everywhere"
LISTS = "In any list"
TABS = {"Files": 1, "Lint": 2, "Reload": 3, "Load": 4, "Debugger": 5, "Score": 6}


def _key(key: str, action: str, footer: str, what: str, shown_as: str | None = None) -> Binding:
    """A key with no `footer` label is left to the help screen and the palette."""
    # The focus must have moved before the next key is handed out.
    moves_focus = action in ("filter", "evaluate", "watch", "users", "export") or action.startswith("show_tab")
    return Binding(key, action, footer, show=bool(footer), key_display=shown_as, tooltip=what, priority=moves_focus)


KEYS: dict[str, list[Binding]] = {
    EVERYWHERE: [
        *(_key(str(number), f"show_tab('{name}')", "", f"Show the {name} tab") for name, number in TABS.items()),
        _key("R", "decide(True)", "", "Release the request that is held at a breakpoint"),
        _key("F", "decide(False)", "", "Fail the request that is held at a breakpoint"),
        _key("C", "hold_no_more", "", "Release all held requests, and hold no more"),
        _key("exclamation_mark", "alerts", "", "Read why the page or the build fails, in full", "!"),
        _key("y", "copy", "", "Copy the finding, request, failure or output that the tab shows"),
        _key("B", "build", "", "Run the build command now"),
        _key("ctrl+r", "restart", "restart", "Start again with the changed probar.yaml; this stops what is running"),
        _key("o", "open_browser", "", "Open the app in your browser"),
        _key("z", "zoom", "", "Fill the screen with the focused pane, or go back"),
        _key("d", "switch_theme", "", "Switch between dark and light"),
        _key("ctrl+p", "command_palette", "", "Search all commands and themes"),
        _key("question_mark", "help", "help", "Show all keys", "?"),
        _key("q", "quit", "quit", "Quit"),
        _key("ctrl+c", "interrupt", "", "Copy the text selected with the mouse, or else quit"),
    ],
    LISTS: [
        _key("up,k", "move(-1)", "", "Move up", "↑ k"),
        _key("down,j", "move(1)", "", "Move down", "↓ j"),
        _key("pageup", "move_page(-1)", "", "Move up a page"),
        _key("pagedown", "move_page(1)", "", "Move down a page"),
        _key("home,g", "move_to_start", "", "Go to the first row", "home g"),
        _key("end,G", "move_to_end", "", "Go to the last row; a log then follows new rows", "end G"),
    ],
    "Files": [
        _key("enter,space", "fold", "fold", "Open or close the folder"),
        _key("enter", "trace", "trace", "Open the trace of the request, or of the file's last one"),
        _key("enter", "read", "read", "Read the console line in full, with its stack"),
        _key("right,l", "unfold", "", "Open the folder", "→ l"),
        _key("left,h", "fold_parent", "", "Close the folder, or go to the one around it", "← h"),
        _key("slash", "filter", "filter", "Filter files and requests by text or glob", "/"),
        _key("escape", "clear_filter", "clear", "Clear the filter"),
        _key("p", "problems", "problems", "Show only the requests with a problem, or all again"),
        _key("e", "edit", "edit", "Open the file, or the line that the error is in, in $EDITOR"),
        _key("s", "size", "size", "Show what makes the module big"),
        _key("L", "lint", "lint", "Show the file's findings in the Lint tab"),
    ],
    "Lint": [
        _key("e,enter", "edit", "edit", "Open the file in $EDITOR, at the finding's line"),
        _key("s", "severity", "severity", "Hide information, then warnings too, then show all again"),
        _key("a", "relint", "again", "Lint again now"),
    ],
    "Reload": [
        _key("r", "reload_pages", "reload pages", "Reload every connected page now"),
        _key("e", "edit", "edit", "Open the build's first error, or the changed file, in $EDITOR"),
    ],
    "Load": [
        _key("enter", "start", "start", "Start the selected load test"),
        _key("e", "edit", "edit", "Open the scenario in $EDITOR"),
        _key("x", "stop", "stop", "Stop the run, and keep its results"),
        _key("plus,equals_sign", "scale(2)", "more users", "Double the users", "+"),
        _key("minus", "scale(0.5)", "fewer", "Halve the users", "-"),
        _key("u", "users", "set", "Set the number of users"),
        _key("enter", "read", "report", "Read the whole report"),
        _key("w", "export", "export", "Write the result to a file"),
        _key("a", "again", "again", "Run the same test again"),
        _key("p", "pick", "tests", "Go back to the list of load tests"),
    ],
    "Debugger": [
        _key("enter", "step", "step", "Start the playbook, or take one step"),
        _key("n", "next_line", "next", "Inside a module, go to the next line"),
        _key("i", "step_into", "into", "Inside a module, step into the call"),
        _key("o", "step_out", "out", "Inside a module, step out of the function"),
        _key("c", "go_on", "continue", "Run to the next breakpoint or failure"),
        _key("a", "run_all", "run all", "Run all of the playbooks, as `probar test` does"),
        _key("f", "run_failed", "run failed", "Run the playbooks that did not pass last time"),
        _key("E", "explore", "explore", "Try the app by itself for a minute, and write a playbook for each failure"),
        _key("right,greater_than_sign", "open_failure", "failure", "Run to the step that failed last time", "→"),
        _key("left,less_than_sign", "back", "back", "Go back one step, or to before the selected one", "←"),
        _key("A", "accept", "accept", "Make the picture that differs the snapshot's baseline"),
        _key("r", "repeat", "run it again", "Run a shell or HTTP action for a second time"),
        _key("r", "retry", "retry", "Try the failed step again, with the playbook as it is saved now"),
        _key("s", "skip", "skip", "Skip the failed step"),
        _key("f", "fail_request", "fail it", "Fail the request that is held"),
        _key("e", "edit", "edit", "Open the step, or the line of source, in $EDITOR"),
        _key("b", "breakpoint", "break", "Set or clear a breakpoint on the selected step or line"),
        _key("S", "source", "source", "Open a source file of the app's modules, to set breakpoints in it"),
        _key("escape", "close_source", "close", "Close the source file"),
        _key("t", "choose", "", "Take another transition out of this state"),
        _key("colon", "evaluate", "eval", "Evaluate an expression in the page, or a variable of the source", ":"),
        _key("w", "watch", "", "Watch an expression, or stop watching it"),
        _key("v", "next_pane", "", "Show the next of Console, Requests and Variables"),
        _key("i", "text_view", "", "Show the page as its roles and names, with their selectors, or as a picture"),
        _key("m", "machine", "", "Fill the screen with the machine, or go back"),
        _key("x", "stop", "stop", "Stop the run, after its teardown"),
        _key("a", "again", "again", "Run the playbook again from the start"),
        _key("p", "pick", "playbooks", "Go back to the list of playbooks"),
    ],
    "Score": [
        _key("enter,space", "fold", "criteria", "Show or hide the category's criteria"),
        _key("enter", "source", "source", "Open the file, with the lines that ran and the mutants that survived"),
        _key("v", "verify", "verify", "Run the playbooks and replay the recordings"),
        _key("x", "stop", "stop", "Stop verifying"),
        _key("r", "read", "output", "Read the output of the last verification"),
    ],
}


def bindings(scope: str) -> list[BindingType]:
    return list(KEYS[scope])
