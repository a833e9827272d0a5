"""Fills in a step's result from how the step ended."""

from dataclasses import replace

from probar_tui.browser.failure import BrowserDied, PageFailure, Unreachable, Unresponsive, Unsupported
from probar_tui.playbook.explain import advice
from probar_tui.playbook.load import Book
from probar_tui.playbook.results import StepResult
from probar_tui.playbook.scene import CheckFailure
from probar_tui.playbook.snapshot import SnapshotFailure, Unverified
from probar_tui.playbook.step import taking
from probar_tui.playbook.walker import Arrival, Walker


def passed(result: StepResult, arrival: Arrival, book: Book) -> StepResult:
    result = replace(result, verdicts=arrival.verdicts)
    if arrival.transition and arrival.transition.id != result.id:
        step = taking(book, arrival.transition)
        result = replace(
            result, id=step.id, event=step.event, description=step.description, where=book.locate(step.keys)
        )
    if not arrival.verified:
        message = f"Nothing shows that the app is in '{result.state}'."
        hint = "Give the state an invariant, or the machine an 'observe'."
        return replace(result, status="unverified", message=message, hint=hint)
    doubt = next((one.check for one in arrival.verdicts if not one.holds), None)
    return replace(result, message=f"Warning: {doubt.description or doubt.condition}") if doubt else result


def never_made(book: Book) -> list[StepResult]:
    return [
        StepResult(
            "unknown key", "check", "unverified", f"{one.message} Its check was not made.", one.hint, "", one.where
        )
        for one in book.lost_checks
    ]


async def failed(result: StepResult, failure: PageFailure, walker: Walker | None) -> tuple[StepResult, bytes | None]:
    """The result, and a picture of the page if it can give one."""
    result = replace(result, message=failure.message, hint=failure.hint, stack=failure.stack)
    if isinstance(failure, Unsupported):
        return replace(result, status="unverified" if isinstance(failure, Unverified) else "unsupported"), None
    verdicts = failure.verdicts if isinstance(failure, CheckFailure) else ()
    is_opening = result.kind == "open" or bool(walker and walker.book.recording)
    unreachable = isinstance(failure, BrowserDied) or (isinstance(failure, Unreachable) and is_opening)
    mismatch = failure.mismatch if isinstance(failure, SnapshotFailure) else None
    result = replace(result, status="failed", verdicts=verdicts, unreachable=unreachable, mismatch=mismatch)
    if walker is None or walker.scene.tab.gone or isinstance(failure, Unresponsive | Unreachable):
        return result, None
    return replace(result, hint=await advice(walker, failure)), await walker.scene.tab.glimpse(jpeg=False)
