"""What a run found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from probar_tui.actions.checks import Mismatch, Verdict
from probar_tui.browser.failure import FailureKind
from probar_tui.browser.tab import ConsoleLine, PageRequest
from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import Location
from probar_tui.core.frames import Stack
from probar_tui.diagnosis.memory import Memory
from probar_tui.runner.step import StepKind

StepStatus = Literal["passed", "failed", "skipped", "unverified", "unsupported"]
RunStatus = Literal["passed", "flaky", "failed", "incomplete"]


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
    stack: Stack = Stack()
    duration_ms: float = 0
    attempts: int = 1
    failure_kind: FailureKind | None = None
    """Set on each step that failed."""
    mismatch: Mismatch | None = None
    picture: Path | None = None
    """The page after the step. It is taken only for a report that shows it."""

    @property
    def is_setup_failure(self) -> bool:
        """No server answered or the browser died, which is no fault of the app."""
        return self.failure_kind in (FailureKind.NO_SERVER, FailureKind.BROWSER_DIED)


@dataclass(frozen=True)
class Coverage:
    states: dict[str, bool]
    transitions: dict[str, str | None]
    """For each transition, why it was left out; `None` where it was taken."""

    @property
    def uncovered(self) -> dict[str, str]:
        return {name: reason for name, reason in self.transitions.items() if reason is not None}


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """The result of one playbook in one browser."""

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
    browser_config: BrowserConfig = field(default_factory=BrowserConfig)
    baselines: frozenset[Path] = frozenset()
    controls: tuple[str, ...] = ()
    """The markup of the buttons and fields that it saw."""
    recording: Path | None = None
    allowed_errors: dict[str, int] = field(default_factory=dict)
    """How many errors each entry of `allow_errors` let pass."""
    doubted: bool = False
    """The user went back past a step that had not passed, or to a page that was not as it had been."""
    tags: tuple[str, ...] = ()
    case: str = ""
    """Which of the playbook's `cases` it is."""
    repeat: int = 0
    """Which of several runs of the same playbook it is, from 1; else 0."""
    earlier: tuple["RunResult", ...] = ()
    """The attempts that failed before this one."""
    requests: tuple[PageRequest, ...] = ()
    """All of them. They are kept only for a report that shows them."""
    for_storage: bool = False
    """It was not asked for, but saves the storage that another run loads."""
    rerun: str = ""
    """The command that runs it again, where a front end has said."""

    @property
    def passed(self) -> bool:
        """At its last attempt."""
        return self.status in ("passed", "flaky")

    @property
    def trouble(self) -> StepResult | None:
        """The step that kept it, or for a flaky run its first attempt, from passing."""
        steps = self.earlier[0].steps if self.status == "flaky" else self.steps
        ranked = sorted(steps, key=lambda step: (step.status != "failed", step.status == "skipped"))
        return next((step for step in ranked if step.status != "passed"), None)

    @property
    def status(self) -> RunStatus:
        if any(step.status == "failed" for step in self.steps):
            return "failed"
        clean = all(step.status == "passed" and step.attempts == 1 for step in self.steps)
        if not (clean and self.steps) or self.stopped or self.doubted:
            return "incomplete"
        return "flaky" if self.earlier else "passed"

    @property
    def is_setup_failure(self) -> bool:
        return any(step.is_setup_failure for step in self.steps)

    @property
    def duration_ms(self) -> float:
        return sum(step.duration_ms for step in self.steps)
