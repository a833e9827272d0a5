"""The plain debugger's transcript: each step as it is taken, and each pause."""

from collections.abc import Iterator

from rich.text import Text

from probar_tui.core.text import one_line
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.pauses import Pause, WentBack
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.reports.console import problem_text
from probar_tui.reports.steps import MARKS, action_lines, indented, trouble_lines, verdict_lines
from probar_tui.runner.results import StepResult

WIDTH = 56

HELP = """\
  Enter       take one step              c           continue to the next breakpoint
  r           retry the failed step      s           skip the failed step
  t           list the ways on           t NAME      take that transition instead
  p EXPR      evaluate in the page       w EXPR      watch it, or stop watching it
  b NAME      toggle a step's breakpoint e           open the step in $EDITOR
  <           go back one step           j [STEP]    go back to before that step
  b FILE:LINE stop at that line of a module; b function=NAME at that function
  f           fail the held request      q           stop the run"""


def _field(name: str, value: str) -> Text:
    return Text.assemble((f"{name}: ", "bold"), one_line(value))


def banner(playbook: CompiledPlaybook, *, stepping: bool) -> Iterator[Text]:
    yield Text(f"{'STEP-BY-STEP PLAYBACK' if stepping else 'DEBUGGING'}: {one_line(playbook.path.name)}", "bold")
    yield Text("━" * WIDTH, "dim")


def taken_lines(result: StepResult) -> Iterator[Text]:
    mark, colour = MARKS[result.status]
    if result.status == "skipped":
        yield Text(f"{mark} {one_line(result.id)}: {one_line(result.message)}", colour)
        return
    if result.kind != "open":
        yield Text("\n" + "─" * WIDTH, "dim")
        yield _field("Transition" if result.kind == "transition" else "Step", result.id).append(
            f"  {mark} {result.status}", colour
        )
        if result.kind == "transition":
            yield from indented([_field("Event", result.event)] if result.event else [], 2)
            yield Text("  ") + _field("From", f"{result.source} -> ") + _field("To", result.state or "")
        yield Text("─" * WIDTH, "dim")
    yield Text()
    if result.state and result.kind in ("open", "transition"):
        yield _field("State", result.state)
    if result.verdicts:
        yield Text("Invariants:" if result.kind in ("open", "transition") else "Checks:", "bold")
        yield from indented(verdict_lines(result.verdicts), 2)
    yield from trouble_lines(result)


def pause_lines(debugger: Debugger, pause: Pause, watches: list[tuple[str, str]]) -> Iterator[Text]:
    run, step = debugger.run, pause.step
    yield Text(f"\nPaused: {one_line(pause.reason)}", "bold red" if pause.failure else "bold cyan")
    lines = [_field("Request", pause.request)] if pause.request else []
    if step:
        title = "Step" if pause.failure or pause.is_inside_a_step else "Next step"
        lines.append(_field(title, step.id).append(f"  {one_line(str(run.playbook.locate(step.keys)))}", "dim"))
        if step.description:
            lines.append(_field("Description", step.description))
        lines += [_field("Action", "") + line for line in action_lines(step, run.variables)]
    variables = run.variables.shown()
    lines.append(_field("Variables", "" if variables else "none"))
    lines += indented((Text(f"{one_line(name)} = {value}") for name, value in variables.items()), 2)
    lines += [_field("Watch", f"{source} → {value}") for source, value in watches]
    lines += [problem_text(problem) for problem in debugger.edit_problems]
    yield from indented(lines, 2)


def went_back_line(event: WentBack) -> Text:
    if event.difference:
        return Text(f"⚠ Went back. {one_line(event.difference)}", "bold yellow")
    if event.by_actions:
        return Text("✓ Went back, by performing the steps again. The page is as it was.", "green")
    if event.with_memory:
        return Text("✓ Went back. The page and its memory are as they were.", "green")
    return Text("✓ Went back. The page is as it was.", "green")


def question(pause: Pause) -> str:
    if pause.stop and pause.stop.is_trap:
        return "Type [p NAME] for a variable, [bt] for the stack, [c] to continue, [?] for more, or [q] to quit..."
    if pause.stop:
        return "Press [n] for the next line, [i] into, [o] out, [Enter] to finish the step, [c], [?] or [q]..."
    if pause.repeats:
        return f"Press [y] to run '{one_line(pause.repeats)}' again, or [Enter] to keep its first result..."
    if pause.failure and pause.failure.mismatch:
        return "Press [a] to accept the new picture, [r] to retry, [s] to skip, [?] for more, or [q] to quit..."
    if pause.failure:
        return "Press [r] to retry, [s] to skip, [c] to continue, [e] to edit, [?] for more, or [q] to quit..."
    if pause.request:
        return "Press [Enter] to release the request, [f] to fail it, or [q] to quit..."
    step = pause.step
    if step is None:
        doing = "carry on"
    elif step.event:
        doing = f"trigger '{one_line(step.event)}' event"
    else:
        doing = "open a fresh page" if step.kind == "open" else f"run '{one_line(step.id)}'"
    return f"Press [Enter] to {doing}, [c] to continue, [?] for more, or [q] to quit..."
