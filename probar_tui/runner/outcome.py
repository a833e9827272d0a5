"""Fills in a step's result from how the step ended."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from probar_tui.actions.checks import CheckFailure
from probar_tui.actions.snapshot import SnapshotFailure, Unverified
from probar_tui.browser.failure import FailureKind, PageFailure, Unsupported
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.explain import advice
from probar_tui.runner.results import Coverage, StepResult
from probar_tui.runner.step import Arrival, taking
from probar_tui.runner.tracker import StateTracker


def passed(result: StepResult, arrival: Arrival, playbook: CompiledPlaybook) -> StepResult:
    result = replace(result, verdicts=arrival.verdicts)
    if arrival.transition and arrival.transition.id != result.id:
        step = taking(playbook, arrival.transition)
        result = replace(
            result, id=step.id, event=step.event, description=step.description, where=playbook.locate(step.keys)
        )
    if not arrival.verified:
        message = f"Nothing shows that the app is in '{result.state}'."
        hint = "Give the state an invariant, or the machine an 'observe'."
        return replace(result, status="unverified", message=message, hint=hint)
    doubt = next((verdict.check for verdict in arrival.verdicts if not verdict.holds), None)
    return replace(result, message=f"Warning: {doubt.description or doubt.condition}") if doubt else result


def never_made(playbook: CompiledPlaybook) -> list[StepResult]:
    return [
        StepResult(
            id="unknown key",
            kind="check",
            status="unverified",
            message=f"{check.message} Its check was not made.",
            hint=check.hint,
            description="",
            where=check.where,
        )
        for check in playbook.lost_checks
    ]


async def failed(
    result: StepResult, failure: PageFailure, tracker: StateTracker | None
) -> tuple[StepResult, bytes | None]:
    """The result, and a picture of the page if it can give one."""
    result = replace(result, message=failure.message, hint=failure.hint, stack=failure.stack)
    if isinstance(failure, Unsupported):
        return replace(result, status="unverified" if isinstance(failure, Unverified) else "unsupported"), None
    verdicts = failure.verdicts if isinstance(failure, CheckFailure) else ()
    is_opening = result.kind == "open" or bool(tracker and tracker.playbook.is_replay)
    # Later on, the address is one that the playbook or the app chose.
    kind = FailureKind.ACTION if failure.kind is FailureKind.NO_SERVER and not is_opening else failure.kind
    mismatch = failure.mismatch if isinstance(failure, SnapshotFailure) else None
    result = replace(result, status="failed", verdicts=verdicts, failure_kind=kind, mismatch=mismatch)
    if tracker is None or tracker.tab.gone or failure.kind in (FailureKind.HANG, FailureKind.NO_SERVER):
        return result, None
    return replace(result, hint=await advice(tracker, failure)), await tracker.tab.try_screenshot(jpeg=False)


def never_moved(playbook: CompiledPlaybook, coverage: Coverage | None) -> list[StepResult]:
    """For a run that was to explore its machine, and took none of its transitions: it has checked none of it."""
    if not (coverage and coverage.uncovered):
        return []
    name, why = next(iter(coverage.uncovered.items()))
    message, hint = f"No transition was taken. '{name}' was left out: {why}.", "Check its guard and its actions."
    return [StepResult("machine", "check", "unverified", message, hint, where=playbook.locate(("machine",)))]


def notes_on(playbook: CompiledPlaybook) -> tuple[str, ...]:
    """What any run of this playbook leaves undone."""
    unchecked = playbook.graph.machine.forbidden and not playbook.graph.observed
    notes = ["'forbidden' was not checked: the machine has no 'observe'."] if unchecked else []
    return (*notes, *(f"Not run: {problem}" for problem in playbook.ignored if problem not in playbook.lost_checks))


def keep_picture(path: Path, picture: bytes | None) -> Path | None:
    """Saves the picture of a failure, or removes that of an earlier run."""
    with suppress(SetupError, OSError):  # A read-only project still gets its verdict.
        if picture:
            write_atomically(path, picture)
            return path
        path.unlink(missing_ok=True)
    return None
