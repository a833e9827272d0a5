"""A condition that should hold, the verdict on it, and the failure when it does not."""

from dataclasses import dataclass
from pathlib import Path

from probar_tui.browser.failure import FailureKind, PageFailure


@dataclass(frozen=True)
class Check:
    """A condition that should hold: an invariant, an assertion or a guard."""

    condition: str
    description: str = ""
    required: bool = True
    """False for a warning."""


@dataclass(frozen=True)
class Verdict:
    check: Check
    holds: bool
    notes: tuple[str, ...] = ()
    """Why it does not hold: the error it threw, or its operands' values."""
    error: str = ""
    missed: tuple[str, ...] = ()
    """Selectors that matched nothing."""

    @property
    def fails(self) -> bool:
        return self.check.required and not self.holds


@dataclass(frozen=True)
class Mismatch:
    baseline: Path
    actual: Path
    diff: Path


class CheckFailure(PageFailure):
    """A failure that comes with the verdicts behind it."""

    kind = FailureKind.CHECK

    def __init__(self, message: str, verdicts: tuple[Verdict, ...], hint: str = "") -> None:
        super().__init__(message, hint)
        self.verdicts = verdicts
