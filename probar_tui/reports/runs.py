"""Playbook runs as text and JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from probar_tui.browser.tab import PageRequest
from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import short_path
from probar_tui.core.text import one_line, printable, shorten
from probar_tui.core.units import format_ms
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.reports.commands import command_line
from probar_tui.reports.memory import memory_json, memory_lines
from probar_tui.reports.stacks import stack_json, stack_text
from probar_tui.reports.steps import MARKS, allowed_lines, indented, movement, trouble_lines, verdict_lines
from probar_tui.runner.results import Coverage, RunResult, StepResult

SHOWN_LINES = 20


def heading(playbook: CompiledPlaybook) -> Text:
    return Text.assemble((one_line(playbook.name), "bold"), (f"  {one_line(short_path(playbook.path))}", "dim"))


def step_lines(result: StepResult) -> Iterator[Text]:
    mark, colour = MARKS[result.status]
    line = Text.assemble((f"  {mark} ", colour), f"{one_line(result.id):<24} ")
    if result.status == "skipped" and not result.duration_ms:
        yield line.append(f"skipped: {one_line(result.message)}", "dim")
        return
    line.append(f"{movement(result):<32} {format_ms(result.duration_ms):>6}", "dim")
    yield line.append(f"  attempt {result.attempts}" if result.attempts > 1 else "", "yellow")
    details = [*trouble_lines(result), *verdict_lines(verdict for verdict in result.verdicts if not verdict.holds)]
    if details and result.where:
        details.append(Text(f"at {one_line(str(result.where))}", "dim"))
    yield from indented(details, 6)


def coverage_summary(coverage: Coverage) -> str:
    states, transitions = coverage.states, coverage.transitions
    taken = len(transitions) - len(coverage.uncovered)
    return f"{sum(states.values())}/{len(states)} states, {taken}/{len(transitions)} transitions"


def verdict_line(run: RunResult) -> Text:
    tally = Counter(step.status for step in run.steps)
    parts = [f"{number} {status}" for status, number in tally.items()]
    retried = sum(step.attempts > 1 for step in run.steps)
    parts += ([f"{retried} retried"] if retried else []) + (["stopped early"] if run.stopped else [])
    if run.earlier:
        parts.append(f"on retry {len(run.earlier)}")
    mark, colour = MARKS[run.status]
    return Text.assemble((f"{mark} {run.status.upper()}", f"bold {colour}"), f"  {', '.join(parts) or 'no step ran'}")


def evidence_lines(run: RunResult) -> Iterator[Text]:
    """What the page said and asked for, for a run that failed."""
    requests = [
        f"{request.method} {request.url} → {request.status or request.failure}" for request in run.failed_requests
    ]
    for title, lines in (
        ("Console", [f"[{line.level}] {line.text}" for line in run.console]),
        ("Failed requests", requests),
    ):
        if lines:
            yield Text(
                title + (f" (the last {SHOWN_LINES} of {len(lines)}):" if len(lines) > SHOWN_LINES else ":"), "bold"
            )
            yield from indented((Text(shorten(printable(line), 600)) for line in lines[-SHOWN_LINES:]), 2)
    if run.screenshot:
        yield Text.assemble(("Screenshot: ", "bold"), one_line(short_path(run.screenshot)))
    if run.recording:
        yield Text.assemble(("Recording: ", "bold"), one_line(command_line(["replay", run.recording, "--step"])))


def closing_lines(run: RunResult) -> Iterator[Text]:
    lines = list(evidence_lines(run)) if run.status == "failed" else []
    if run.profiled:
        lines += memory_lines(run.memory, run.name)
    if run.coverage:
        lines.append(Text.assemble(("Coverage: ", "bold"), coverage_summary(run.coverage)))
        left_out = list(run.coverage.uncovered.items()) if run.status != "failed" and not run.stopped else []
        lines += [Text(one_line(f"  left out {name}: {why}"), "dim") for name, why in left_out[:SHOWN_LINES]]
        if len(left_out) > SHOWN_LINES:
            lines.append(Text(f"  and {len(left_out) - SHOWN_LINES} more", "dim"))
    lines += [Text(note, "yellow") for note in run.notes]
    lines += allowed_lines(run.allowed_errors)
    lines.append(verdict_line(run).append(f"  {format_ms(run.duration_ms)}, {run.browser}", "dim"))
    yield Text()
    yield from indented(lines, 2)
    yield Text()


def all_passed(runs: Sequence[RunResult]) -> bool:
    return bool(runs) and all(run.passed for run in runs)


def title(run: RunResult) -> str:
    """Its name, and what tells it from the playbook's other runs."""
    extras = [run.browser_config.label] if run.browser_config != BrowserConfig() else []
    if run.repeat:
        extras.append(f"repeat {run.repeat}")
    return run.name + (f" [{', '.join(extras)}]" if extras else "")


def runs_json(runs: Sequence[RunResult]) -> dict[str, Any]:
    return {"passed": all_passed(runs), "runs": list(map(run_json, runs))}


def run_json(run: RunResult) -> dict[str, Any]:
    coverage = run.coverage and {
        "states": {"covered": sum(run.coverage.states.values()), "total": len(run.coverage.states)},
        "transitions": {
            "covered": len(run.coverage.transitions) - len(run.coverage.uncovered),
            "total": len(run.coverage.transitions),
        },
        "unvisited": [name for name, visited in run.coverage.states.items() if not visited],
        "uncovered": [{"id": name, "reason": reason} for name, reason in run.coverage.uncovered.items()],
    }
    return {
        "playbook": short_path(run.playbook),
        "name": run.name,
        "browser": run.browser,
        "viewport": run.viewport,
        "theme": run.browser_config.viewport.theme,
        "asked_for": run.browser_config.browser,
        "status": run.status,
        "duration_ms": round(run.duration_ms, 1),
        "path": [state for path in run.paths for state in path],
        "paths": run.paths,
        "steps": [_step_json(step) for step in run.steps],
        "coverage": coverage,
        "notes": run.notes,
        "allowed_errors": run.allowed_errors,
        "variables": run.variables,
        "console": [{"level": line.level, "text": line.text} for line in run.console],
        "failed_requests": list(map(_request_json, run.failed_requests)),
        "screenshot": run.screenshot and short_path(run.screenshot),
        "recording": run.recording and short_path(run.recording),
        "memory": memory_json(run.memory),
        "tags": run.tags,
        "repeat": run.repeat,
        "for_storage": run.for_storage,
        "rerun": run.rerun,
        **({"requests": list(map(_request_json, run.requests))} if run.requests else {}),
        **({"earlier": list(map(run_json, run.earlier))} if run.earlier else {}),
    }


def _request_json(request: PageRequest) -> dict[str, Any]:
    return {"method": request.method, "url": request.url, "status": request.status, "failure": request.failure}


def full_message(step: StepResult) -> str:
    """One text that stands alone, for a reader who sees nothing else of the step."""
    notes = [note for verdict in step.verdicts for note in verdict.notes if note != step.message]
    return "\n".join(filter(None, (step.message, *notes, stack_text(step.stack), step.hint)))


def _step_json(step: StepResult) -> dict[str, Any]:
    return {
        "id": step.id,
        "kind": step.kind,
        "status": step.status,
        "message": full_message(step),
        **({"attempts": step.attempts} if step.attempts > 1 else {}),
        "summary": step.message,
        "hint": step.hint,
        "stack": step.stack.texts,
        **stack_json(step.stack),
        "description": step.description,
        "failure_kind": step.failure_kind,
        "file": step.where and short_path(step.where.file),
        "line": step.where and step.where.line,
        "source": step.source,
        "picture": step.picture and short_path(step.picture),
        "snapshot": step.mismatch and {kind: short_path(path) for kind, path in vars(step.mismatch).items()},
        "state": step.state,
        "duration_ms": round(step.duration_ms, 1),
        "checks": [
            {
                "condition": verdict.check.condition,
                "description": verdict.check.description,
                "holds": verdict.holds,
                "required": verdict.check.required,
                "notes": verdict.notes,
            }
            for verdict in step.verdicts
        ],
    }
