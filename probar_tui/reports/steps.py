"""Steps, verdicts and pauses as styled text. The plain output and the Debugger tab both word them here."""

import json
from collections.abc import Iterable, Iterator, Mapping

from rich.text import Text

from probar_tui.actions.checks import Verdict
from probar_tui.actions.variables import Variables
from probar_tui.core.text import count, one_line, printable, shorten
from probar_tui.reports.stacks import stack_lines
from probar_tui.runner.results import StepResult
from probar_tui.runner.step import Step

NOTE_CHARS = 300
MARKS = {
    "passed": ("✓", "green"),
    "flaky": ("~", "yellow"),
    "failed": ("✗", "red"),
    "skipped": ("↷", "yellow"),
    "unverified": ("?", "yellow"),
    "unsupported": ("⊘", "yellow"),
    "incomplete": ("!", "yellow"),
}


def indented(lines: Iterable[Text], columns: int) -> Iterator[Text]:
    for text in lines:
        for line in text.split(allow_blank=True):
            yield Text(" " * columns) + line


def movement(result: StepResult) -> str:
    if result.kind == "transition" and result.source and result.state:
        return one_line(f"{result.source} → {result.state}")
    return one_line(result.state or "") if result.kind == "open" else ""


def verdict_parts(verdict: Verdict) -> tuple[str, str, str]:
    """Its mark, its colour, and its condition on one line."""
    check = verdict.check
    mark, colour = ("✓", "green") if verdict.holds else ("✗", "red") if check.required else ("⚠", "yellow")
    return mark, colour, one_line(" ".join(check.condition.split()))


def verdict_lines(verdicts: Iterable[Verdict]) -> Iterator[Text]:
    for verdict in verdicts:
        check, (mark, colour, condition) = verdict.check, verdict_parts(verdict)
        yield Text.assemble(
            (f"{mark} ", colour), condition, (f" [{one_line(check.description)}]" if check.description else "", "dim")
        )
        yield from (Text(f"    {note_text(note)}", colour) for note in verdict.notes)


def note_text(note: str) -> str:
    return shorten(one_line(note), NOTE_CHARS)


def trouble_lines(result: StepResult) -> Iterator[Text]:
    """What happened in a step that did not pass cleanly, less its verdicts."""
    if result.message:
        yield Text(printable(result.message), "yellow" if result.status == "passed" else MARKS[result.status][1])
    yield from stack_lines(result.stack)
    if result.hint:
        yield Text(printable(result.hint))


def action_lines(step: Step, variables: Variables) -> Iterator[Text]:
    for kind, parameters in step.action_list():
        line = Text.assemble((kind, "cyan"))
        for name, value in parameters.items():
            shown = variables.brief(value)
            line.append(f" {name}=", "dim").append(
                json.dumps(shown, ensure_ascii=False) if isinstance(value, str) else shown
            )
        yield line
    if step.transition and not step.actions:
        yield Text("none: the app does this by itself", "dim")


def allowed_lines(allowed: Mapping[str, int]) -> list[Text]:
    """What `allow_errors` has let pass."""
    return [Text(one_line(f"Allowed {count(times, 'error')}: {entry}"), "yellow") for entry, times in allowed.items()]
