"""What the Debugger tab says about a playbook, a step and a pause."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rich.text import Text

from probar_tui.actions.checks import Verdict
from probar_tui.actions.variables import Variables
from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import Problem
from probar_tui.core.text import count, one_line, printable, shorten
from probar_tui.core.units import format_ms
from probar_tui.debugger.controller import Debugger
from probar_tui.jobs.suite.history import LastResult
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.reports.console import problem_text
from probar_tui.reports.runs import coverage_summary, verdict_line
from probar_tui.reports.steps import MARKS, action_lines, indented, movement, note_text, trouble_lines, verdict_parts
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.step import Step
from probar_tui.tui.tabs.debugger.session import Moment
from probar_tui.tui.widgets.rows import spread

EXAMPLE = """\
machine:
  initial: ready
  states:
    ready:
      invariants:
        - condition: has_element('canvas')"""


@dataclass(frozen=True)
class ListedPlaybook:
    """A playbook in the list, or a file that would be one."""

    path: Path
    playbook: CompiledPlaybook | None = None
    problems: tuple[Problem, ...] = ()
    in_suite: bool = True
    """`probar test` would run it."""
    last: LastResult | None = None
    config: BrowserConfig | None = None
    """Where that result came about."""
    running: bool = False


@dataclass(frozen=True)
class Upcoming:
    step: Step
    is_next: bool
    running: bool
    has_breakpoint: bool


Item = ListedPlaybook | Moment | Upcoming


def _id(name: str, attempts: int, width: int) -> str:
    """Padded where there is room for a second column."""
    return (one_line(name) + (f" ×{attempts}" if attempts > 1 else "")).ljust(16 if width >= 44 else 0)


def item_row(item: Item, width: int) -> Text:
    if isinstance(item, ListedPlaybook):
        sign = ("…", "bold blue") if item.running else MARKS[item.last.status] if item.last else (" ", "")
        label = Text(f"✗ {one_line(item.path.name)}", "red")
        if item.playbook:
            case = f" [{item.playbook.case}]" if item.playbook.case else ""  # It is all that tells two rows apart.
            name = shorten(item.playbook.name.removesuffix(case), max(8, width - len(case) - 3))
            label = Text.assemble(sign, one_line(f" {name}{case}"))
        return spread(
            label, Text(one_line(item.path.name) if width >= 44 and bool(item.playbook) else "", "dim"), width
        )
    if isinstance(item, Moment):
        result = item.result
        mark, colour = MARKS[result.status]
        left = Text.assemble(
            (f" {mark} ", colour), (_id(result.id, result.attempts, width), "" if result.status == "passed" else colour)
        )
        left.append(f"  {movement(result)}" if width >= 44 else "", "dim")
        return spread(left, Text(format_ms(result.duration_ms) if result.duration_ms else "", "dim"), width)
    mark = "…" if item.running else "▶" if item.is_next else " "
    line = Text.assemble(("●" if item.has_breakpoint else " ", "red"))
    line.append(f"{mark} {_id(item.step.id, 1, width)}", "bold blue" if item.is_next else "dim")
    return (
        line.append(f"  → {one_line(item.step.transition.to)}", "dim") if item.step.transition and width >= 44 else line
    )


def problem_lines(problems: Iterable[Problem], severity: str = "error") -> Iterator[Text]:
    """The file goes by its name alone: a pane has no room for a path."""
    for problem in problems:
        where = problem.where and replace(problem.where, file=Path(problem.where.file.name))
        yield problem_text(replace(problem, where=where), severity)


def no_playbook_lines() -> Iterator[Text]:
    yield Text("No playbook yet", "bold")
    yield Text("A playbook describes your app as a state machine. Save one in playbooks/, and it appears here:\n")
    yield Text(EXAMPLE, "cyan")


def _last_result_lines(last: LastResult) -> Iterator[Text]:
    mark, colour = MARKS[last.status]
    place = f" at '{one_line(last.step)}'" + (f", line {last.line}" if last.line else "") if last.step else ""
    yield Text.assemble(
        (f"{mark} Last run: {last.status}{place}", f"bold {colour}"), (f"  {format_ms(last.duration_ms)}", "dim")
    )
    if last.step:
        yield Text(printable(last.message), colour)
        yield Text.assemble(("→", "bold blue"), " runs it to that step, and pauses.")
    yield Text()


def listed_lines(listed: ListedPlaybook) -> Iterator[Text]:
    if playbook := listed.playbook:
        if listed.last:
            yield from _last_result_lines(listed.last)
        yield Text.assemble(("enter", "bold blue"), " steps through it, ", ("c", "bold blue"), " runs it to the end.\n")
        if playbook.definition.description:
            yield Text(printable(playbook.definition.description.strip()) + "\n")
        sizes = (len(playbook.graph.states), "state"), (len(playbook.graph.transitions), "transition")
        steps = playbook.steps
        facts = [count(*size) for size in sizes if size[0]] + [count(len(steps), "step") if steps else "planned paths"]
        yield Text(" · ".join(facts), "dim")
        yield from problem_lines(playbook.warnings, "warning")
    yield from problem_lines(listed.problems)


def _verdict_lines(verdicts: Iterable[Verdict]) -> Iterator[Text]:
    """What fails comes first, since a small pane may not reach the end."""
    for verdict in sorted(verdicts, key=lambda verdict: verdict.holds):
        check, (mark, colour, condition) = verdict.check, verdict_parts(verdict)
        yield Text.assemble(
            (f"{mark} ", colour), (one_line(check.description) or condition, "" if verdict.holds else f"bold {colour}")
        )
        if not verdict.holds:
            if check.description:
                yield Text(f"  {condition}", "dim")
            yield from (Text(f"  {note_text(note)}", colour) for note in verdict.notes)


def result_lines(result: StepResult) -> Iterator[Text]:
    trouble = list(trouble_lines(result))
    named = [verdict.check.description or verdict.check.condition for verdict in result.verdicts if not verdict.holds]
    repeats = bool(named) and result.message.endswith(named[0])
    if not repeats:
        yield from trouble[:1]
    yield from _verdict_lines(verdict for verdict in result.verdicts if not verdict.holds)
    yield from trouble[1:]
    yield from _verdict_lines(verdict for verdict in result.verdicts if verdict.holds)
    if not (trouble or result.verdicts):
        yield Text("Done. There was nothing to check.", "dim")


def step_lines(step: Step, title: str, variables: Variables) -> Iterator[Text]:
    line = Text.assemble((f"{title} ", "dim"), (one_line(step.id), "bold"))
    if step.transition:
        line.append(one_line(f"  {step.event} → {step.transition.to}"), "dim")
    yield line
    yield from indented([Text(one_line(step.description))] if step.description else [], 2)
    yield from indented(action_lines(step, variables), 2)


def pause_lines(debugger: Debugger) -> Iterator[Text]:
    """What comes after the last step's verdicts."""
    pause, variables = debugger.pause, debugger.run.variables
    if pause and pause.request:
        yield Text.assemble(("Held: ", "bold yellow"), one_line(pause.request))
    if pause and pause.repeats:
        yield Text.assemble(("This has run before: ", "bold yellow"), one_line(pause.repeats))
        yield Text("r runs it again; enter keeps its first result.")
    if step := debugger.runner.running or (pause and pause.step):
        title = "Running:" if debugger.runner.running else "Failed:" if pause and pause.failure else "Next:"
        yield from step_lines(step, title, variables)


def ending_lines(run: RunResult) -> Iterator[Text]:
    yield verdict_line(run)
    if run.coverage:
        yield Text(f"Covered {coverage_summary(run.coverage)}", "dim")
    yield from (Text(note, "yellow") for note in run.notes)
