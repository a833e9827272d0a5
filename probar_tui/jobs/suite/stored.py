"""Reads a suite's result from the JSON that `probar test` writes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from probar_tui.actions.checks import Check, Mismatch, Verdict
from probar_tui.browser.failure import FailureKind
from probar_tui.browser.tab import ConsoleLine, PageRequest
from probar_tui.config.browsers import BrowserConfig, Viewport
from probar_tui.config.parsers import MAX_SHARDS
from probar_tui.config.validation import validate
from probar_tui.core.errors import InputError, Location
from probar_tui.core.frames import Frame, SourceLine, Stack
from probar_tui.core.text import decode
from probar_tui.instruments.stored import StoredCoverage
from probar_tui.runner.results import RunResult, RunStatus, StepResult, StepStatus
from probar_tui.runner.step import StepKind

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class _Check:
    condition: str
    description: str
    holds: bool
    required: bool
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class _Frame:
    function: str | None
    file: str | None
    line: int | None
    column: int | None
    near_line: int | None
    module: str | None
    index: int | None
    offset: int | None
    inlined: bool
    own: bool
    library: bool

    def frame(self) -> Frame:
        return Frame(**{name: value for name, value in vars(self).items() if value is not None})


@dataclass(frozen=True, kw_only=True)
class _Step:
    id: str
    kind: StepKind
    status: StepStatus
    summary: str
    hint: str
    stack: tuple[str, ...]
    frames: tuple[_Frame, ...] = ()
    excerpt: tuple[SourceLine, ...] = ()
    stack_notes: tuple[str, ...] = ()
    description: str
    file: Path | None
    line: int | None
    source: str | None
    state: str | None
    duration_ms: float
    attempts: int = 1
    failure_kind: FailureKind | None
    checks: tuple[_Check, ...]
    picture: Path | None
    snapshot: Mismatch | None

    def result(self) -> StepResult:
        frames = tuple(frame.frame() for frame in self.frames)
        return StepResult(
            id=self.id,
            kind=self.kind,
            status=self.status,
            message=self.summary,
            hint=self.hint,
            description=self.description,
            where=Location(self.file, self.line) if self.file else None,
            source=self.source,
            state=self.state,
            verdicts=tuple(
                Verdict(Check(check.condition, check.description, check.required), check.holds, check.notes)
                for check in self.checks
            ),
            stack=Stack(frames, self.excerpt, self.stack_notes) if frames else Stack.of_texts(self.stack),
            duration_ms=self.duration_ms,
            attempts=self.attempts,
            failure_kind=self.failure_kind,
            mismatch=self.snapshot,
            picture=self.picture,
        )


@dataclass(frozen=True, kw_only=True)
class StoredRun:
    playbook: Path
    name: str
    browser: str
    asked_for: str
    viewport: Annotated[str, Field(pattern=r"^\d+x\d+$")]
    theme: str
    status: RunStatus
    tags: tuple[str, ...]
    repeat: int
    for_storage: bool
    rerun: str
    steps: tuple[_Step, ...]
    paths: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]
    allowed_errors: dict[str, int]
    console: tuple[ConsoleLine, ...]
    requests: tuple[PageRequest, ...] = ()
    failed_requests: tuple[PageRequest, ...]
    screenshot: Path | None
    recording: Path | None
    earlier: tuple["StoredRun", ...] = ()

    def result(self) -> RunResult:
        """Without its coverage and its memory profile, which only the JSON shows."""
        width, height = map(int, self.viewport.split("x"))
        return RunResult(
            playbook=self.playbook,
            name=self.name,
            browser=self.browser,
            viewport=self.viewport,
            steps=tuple(step.result() for step in self.steps),
            paths=self.paths,
            coverage=None,
            notes=self.notes,
            console=self.console,
            requests=self.requests,
            failed_requests=self.failed_requests,
            screenshot=self.screenshot,
            recording=self.recording,
            browser_config=BrowserConfig(self.asked_for, Viewport(width, height, dark=self.theme == "dark")),
            allowed_errors=self.allowed_errors,
            doubted=self.status == "incomplete",
            tags=self.tags,
            repeat=self.repeat,
            earlier=tuple(attempt.result() for attempt in self.earlier),
            for_storage=self.for_storage,
            rerun=self.rerun,
        )


@dataclass(frozen=True, kw_only=True)
class _Suite:
    id: str
    shard: Annotated[int, Field(ge=1)]
    shards: Annotated[int, Field(ge=1, le=MAX_SHARDS)]
    not_run: int
    duration_ms: float


@dataclass(frozen=True, kw_only=True)
class _Trouble:
    message: str
    hint: str


@dataclass(frozen=True, kw_only=True)
class StoredResult:
    passed: bool
    runs: tuple[StoredRun, ...]
    suite: _Suite | None = None
    """There is none if the command failed before it had a plan."""
    error: _Trouble | None = None
    code_coverage: StoredCoverage | None = None
    pictures: dict[str, str] = field(default_factory=dict)
    """By path, as data: addresses."""


def read_result(path: Path) -> tuple[StoredResult, list[Any]]:
    """The result, and its runs as the file has them."""
    where, hint = Location(path), "Write it with `probar test --shard I/N --report FILE.json`."
    try:
        data = json.loads(decode(path.read_bytes()))
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    except (ValueError, RecursionError) as error:
        raise InputError("This is not JSON.", hint, Location(path, getattr(error, "lineno", None))) from error
    if not isinstance(data, dict) or "runs" not in data:
        raise InputError("This is not a result of `probar test`.", hint, where)
    if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError("This result is in a newer format than this probar reads.", "Update probar.", where)
    if "suite" not in data and data["runs"]:
        raise InputError("This result does not say which suite and shard it is of.", hint, where)
    return validate(StoredResult, data, lambda _keys: where)[0], data["runs"]
