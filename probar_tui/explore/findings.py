"""What went wrong, and when two failures are the same."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from probar_tui.browser.failure import FailureKind
from probar_tui.explore.moves import Moves
from probar_tui.runner.results import RunResult, StepResult

KINDS = {
    FailureKind.APP_ERROR: "crash",
    FailureKind.PAGE_CRASH: "crash",
    FailureKind.HANG: "hang",
    FailureKind.CHECK: "invariant",
    FailureKind.TRANSITION: "forbidden",
}
"""Any other failure is of the move, and not of the app."""
_MEMORY_CHECKS = {"leak": "leak", "memory threshold": "memory"}


class Identity(NamedTuple):
    kind: str
    place: str
    """The source line; where there is none, the function and the message without its values."""


def failure_of(result: RunResult) -> StepResult | None:
    """The step that failed. A leak's gets the stack that has allocated the most."""
    failure = next((step for step in result.steps if step.status == "failed"), None)
    allocations = result.memory and result.memory.allocations
    if failure and failure.id == "leak" and allocations and allocations.leaks:
        return replace(failure, stack=allocations.leaks[0].stack)
    return failure


def identity_of(failure: StepResult | None) -> Identity | None:
    kind = KINDS.get(failure.failure_kind) if failure and failure.failure_kind else None
    if failure is None or kind is None:
        return None
    frame = failure.stack.headline
    if of_memory := _MEMORY_CHECKS.get(failure.id):
        return Identity(of_memory, str(frame or ""))
    if kind == "hang":  # Only a slower run can tell where.
        return Identity(kind, "")
    if frame and frame.own and frame.line:
        return Identity(kind, f"{frame.file}:{frame.line}")
    words = failure.message if kind != "crash" else re.sub(r"\d+|\".*\"|'.*'", "", failure.message.partition("\n")[0])
    return Identity(kind, f"{frame.function or frame.index if frame else ''} {words}")


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    failure: StepResult
    moves: Moves
    playbook: Path | None
    """`None` if it did not happen again with real input."""
    is_fully_shrunk: bool = True

    @property
    def actions(self) -> int:
        """How many a playbook has for its moves."""
        return sum(len(move.actions()) for move in self.moves)
