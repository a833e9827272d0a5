"""A whole suite as text and JSON: its plan, its last lines, and its result."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.text import Text

from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import Location, Problem, short_path
from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_ms
from probar_tui.instruments.coverage import CodeCoverage
from probar_tui.instruments.stored import coverage_json
from probar_tui.jobs.suite.plan import Plan
from probar_tui.jobs.suite.results import SuiteResult
from probar_tui.jobs.suite.stored import FORMAT_VERSION
from probar_tui.reports.coverage import coverage_lines
from probar_tui.reports.failure import error_json
from probar_tui.reports.github import annotation, problem_annotation
from probar_tui.reports.imports import import_lines, imports_json
from probar_tui.reports.runs import full_message, run_json, title
from probar_tui.reports.steps import MARKS
from probar_tui.runner.results import RunResult

_HEADINGS = {"flaky": "Flaky (passed on a retry)", "incomplete": "Incomplete", "failed": "Failed"}


def plan_lines(plan: Plan) -> Iterator[Text]:
    for run in plan.runs:
        line = Text.assemble((one_line(short_path(run.playbook.path)), "dim"), "  ", one_line(run.playbook.name))
        line.append(f"  {run.config.label}" if plan.is_matrix or run.config != BrowserConfig() else "", "cyan")
        line.append("".join(f"  @{one_line(tag)}" for tag in run.playbook.definition.tags), "magenta")
        line.append(f"  repeat {run.repeat}" if run.repeat else "", "dim")
        yield line.append("  (for its storage)" if run.for_storage else "", "dim")
    yield Text(
        f"{count(len(plan.runs), 'run')} in {count(len({run.playbook.path for run in plan.runs}), 'file')}", "bold"
    )


def plan_json(plan: Plan) -> dict[str, Any]:
    runs = [
        {
            "playbook": short_path(run.playbook.path),
            "name": run.playbook.name,
            "asked_for": run.config.browser,
            "viewport": str(run.config.viewport),
            "theme": run.config.viewport.theme,
            "tags": run.playbook.definition.tags,
            "repeat": run.repeat,
            "for_storage": run.for_storage,
        }
        for run in plan.runs
    ]
    return {"runs": runs}


def place_of(run: RunResult) -> Location:
    return (run.trouble and run.trouble.where) or Location(run.playbook)


def reason_of(run: RunResult) -> str:
    """In one line."""
    if (step := run.trouble) is None:
        return "It was stopped, or a step was retried."
    return one_line(f"{step.id}: {step.message.partition(chr(10))[0]}")


def recap_lines(runs: Sequence[RunResult]) -> Iterator[Text]:
    """Each run that did not pass at once. The failures come last, where a log is read first."""
    for status, heading in _HEADINGS.items():
        if found := [run for run in runs if run.status == status]:
            mark, colour = MARKS[status]
            yield Text(f"{heading}:", f"bold {colour}")
            for run in found:
                yield Text.assemble(
                    (f"  {mark} ", colour), (one_line(title(run)), "bold"), one_line(f"  {place_of(run)}")
                )
                yield Text(f"      {shorten(reason_of(run), 200)}", colour)
                if run.rerun:
                    yield Text(f"      {one_line(run.rerun)}", "cyan")
            yield Text()


def measured_lines(result: SuiteResult) -> Iterator[Text]:
    """What --trace and --coverage have found."""
    if result.trace:
        yield from import_lines(result.trace)
    if result.code_coverage or result.min_coverage is not None:
        yield from coverage_lines(result.code_coverage or CodeCoverage(), result.min_coverage)


def total_text(result: SuiteResult) -> str:
    tally = [f"{number} {status}" for status, number in Counter(run.status for run in result.runs).items()]
    if result.not_run:
        tally.append(f"{result.not_run} not run")
    return f"{count(len(result.runs) + result.not_run, 'run')}: {', '.join(tally)}" if tally else "No runs"


def total_line(result: SuiteResult) -> Text:
    is_clean = all(run.status == "passed" for run in result.runs)
    line = Text(total_text(result), f"bold {('green' if is_clean else 'yellow') if result.passed else 'red'}")
    line.append(f"  shard {result.shard}" if result.shard.total > 1 else "", "dim")
    return line.append(f"  {format_ms(result.duration_ms)}" if result.duration_ms else "", "dim")


def suite_json(result: SuiteResult, stored_runs: Sequence[Any] | None = None) -> dict[str, Any]:
    """A shard's has its pictures in it, since it is merged on another machine."""
    data: dict[str, Any] = {"format_version": FORMAT_VERSION, "passed": result.passed}
    if result.suite:
        data["suite"] = {
            "id": result.suite,
            "shard": result.shard.number,
            "shards": result.shard.total,
            "not_run": result.not_run,
            "duration_ms": round(result.duration_ms, 1),
        }
    data["runs"] = list(map(run_json, result.runs)) if stored_runs is None else stored_runs
    if result.code_coverage:
        data["code_coverage"] = coverage_json(result.code_coverage)
    if result.trace:
        data["imports"] = imports_json(result.trace)
    if result.shard.total > 1:
        paths = (path for run in result.runs for path in _pictures_of(run))
        data["pictures"] = {short_path(path): address for path in paths if (address := inlined(path))}
    return data | (error_json(result.troubles[0]) if result.troubles else {})


def _pictures_of(run: RunResult) -> Iterator[Path]:
    for attempt in (*run.earlier, run):
        yield from filter(None, (attempt.screenshot, *(step.picture for step in attempt.steps)))
        yield from (path for step in attempt.steps if step.mismatch for path in vars(step.mismatch).values())


def inlined(picture: Path) -> str:
    """As a data: address. Empty if it cannot be read."""
    with suppress(OSError):
        kind = "png" if picture.suffix == ".png" else "jpeg"
        return f"data:image/{kind};base64,{b64encode(picture.read_bytes()).decode()}"
    return ""


def annotations(result: SuiteResult) -> Iterator[str]:
    for run in result.runs:
        if run.status != "passed":
            said = f"{run.trouble.id}: {full_message(run.trouble)}" if run.trouble else reason_of(run)
            level = "warning" if run.status == "flaky" else "error"
            yield annotation(level, f"{title(run)}: {run.status}", f"{said}\n{run.rerun}".strip(), place_of(run))
    yield from map(problem_annotation, result.troubles)
    if result.coverage_shortfall:
        yield problem_annotation(Problem(result.coverage_shortfall))
