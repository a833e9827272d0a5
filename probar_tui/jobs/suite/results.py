"""What the test job publishes, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Event
from probar_tui.instruments.coverage import CodeCoverage
from probar_tui.instruments.trace import Trace
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.suite.options import Shard
from probar_tui.jobs.suite.plan import PlannedRun
from probar_tui.runner.results import RunResult


@dataclass(frozen=True, kw_only=True)
class SuiteResult(JobResult):
    runs: Sequence[RunResult]
    troubles: Sequence[Problem] = ()
    """Why a browser, a worker or a shard did not run."""
    not_run: int = 0
    """How many runs were planned and not made."""
    suite: str = ""
    shard: Shard = field(default_factory=Shard)
    duration_ms: float = 0
    code_coverage: CodeCoverage | None = None
    min_coverage: float | None = None
    trace: Trace | None = None

    @property
    def coverage_shortfall(self) -> str:
        is_gated = self.min_coverage is not None
        return (self.code_coverage or CodeCoverage()).shortfall(self.min_coverage or 0) if is_gated else ""


@dataclass(frozen=True, slots=True)
class SuiteStarted(Event):
    total: int
    is_matrix: bool
    side_by_side: bool


@dataclass(frozen=True, slots=True)
class RunSettled(Event):
    """A run has its result, after any retries. `RunStarted` and `RunEnded` come for each attempt."""

    planned: PlannedRun
    result: RunResult
    served: frozenset[Path] | None
    """The files that its page asked probar's server for. `None` if the run could not start."""


@dataclass(frozen=True, slots=True)
class RoundStarted(Event):
    """A watch runs the playbooks that these saves have touched."""

    saved: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class RoundEnded(Event):
    """Nothing more happens until a file is saved."""

    outcome: SuiteResult | ProbarError
