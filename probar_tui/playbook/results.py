"""What a run found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from probar_tui.browser.tab import ConsoleLine, PageRequest
from probar_tui.core.errors import Location
from probar_tui.core.lanes import Lane
from probar_tui.diagnosis.memory import Memory

StepKind = Literal["open", "transition", "actions", "check", "teardown"]
StepStatus = Literal["passed", "failed", "skipped", "unverified", "unsupported"]
RunStatus = Literal["passed", "failed", "incomplete"]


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


@dataclass(frozen=True)
class StepResult:
    id: str
    kind: StepKind
    status: StepStatus
    message: str = ""
    hint: str = ""
    description: str = ""
    where: Location | None = None
    event: str = ""
    source: str | None = None
    state: str | None = None
    """The state that the app was in afterwards."""
    verdicts: tuple[Verdict, ...] = ()
    stack: tuple[str, ...] = ()
    duration_ms: float = 0
    attempts: int = 1
    unreachable: bool = False
    """It failed because no server answered or the browser died, which is no fault of the app."""
    mismatch: Mismatch | None = None


@dataclass(frozen=True)
class Coverage:
    states: dict[str, bool]
    transitions: dict[str, str | None]
    """For each transition, why it was left out; `None` where it was taken."""

    @property
    def uncovered(self) -> dict[str, str]:
        return {name: reason for name, reason in self.transitions.items() if reason is not None}


@dataclass(frozen=True)
class RunResult:
    playbook: Path
    name: str
    browser: str
    viewport: str
    steps: tuple[StepResult, ...]
    paths: tuple[tuple[str, ...], ...]
    """The states entered, a path for each fresh page."""
    coverage: Coverage | None
    stopped: bool = False
    """The user ended the run before its last step."""
    notes: tuple[str, ...] = ()
    console: tuple[ConsoleLine, ...] = ()
    failed_requests: tuple[PageRequest, ...] = ()
    screenshot: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)
    profiled: bool = False
    memory: Memory | None = None
    lane: Lane = field(default_factory=Lane)
    baselines: frozenset[Path] = frozenset()
    controls: tuple[str, ...] = ()
    """The markup of the buttons and fields that it saw."""
    recording: Path | None = None
    doubted: bool = False
    """The user went back past a step that had not passed, or to a page that was not as it had been."""

    @property
    def status(self) -> RunStatus:
        if any(step.status == "failed" for step in self.steps):
            return "failed"
        clean = all(step.status == "passed" and step.attempts == 1 for step in self.steps)
        return "passed" if clean and self.steps and not (self.stopped or self.doubted) else "incomplete"

    @property
    def is_machines_fault(self) -> bool:
        return any(step.unreachable for step in self.steps)

    @property
    def duration_ms(self) -> float:
        return sum(step.duration_ms for step in self.steps)
