"""The job behind `probar record`: a person's visit, or a playbook's run, to a file."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from probar_tui.browser.failure import BrowserDied, PageFailure
from probar_tui.config.project import Project, open_folder
from probar_tui.core.errors import InputError, Location, Problem, SetupError
from probar_tui.core.events import Bus, Event
from probar_tui.core.storage import spare_other_kinds
from probar_tui.core.waiting import within
from probar_tui.diagnosis.watch import PageWatch
from probar_tui.files.packed import GZIP_MAGIC
from probar_tui.jobs.assembly import RunEnded, RunStarted, assemble
from probar_tui.jobs.build import build_project
from probar_tui.jobs.environment import open_environment, with_viewport_of
from probar_tui.jobs.export import Exported, export_playbook
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import select
from probar_tui.jobs.where import refuse_both
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.replay.learning import learn
from probar_tui.replay.recorder import Recorder
from probar_tui.replay.recording import Recording, place_for, read_recording, write_recording
from probar_tui.replay.run_recorder import RunRecorder
from probar_tui.replay.saving import without_secrets
from probar_tui.replay.tape import Tape
from probar_tui.replay.verdict import Replayed
from probar_tui.runner.clock import PageClock
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.run import Run


@dataclass(frozen=True, kw_only=True)
class Options:
    output: Path
    path: Path | None = None
    url: str | None = None
    playbook: Path | None = None
    export_playbook: Path | None = None
    duration_ms: float | None = None
    headless: bool = False
    timeout_ms: float | None = None


@dataclass(frozen=True, slots=True)
class VisitStarted(Event):
    """The page is open for a person to use."""

    url: str


@dataclass(frozen=True, slots=True)
class VisitFailed(Event):
    """The app crashed or threw during a person's visit, or the browser died."""

    problem: Problem


@dataclass(frozen=True, slots=True)
class TrialStarted(Event):
    """The recording is saved, and is replayed to learn what is unstable."""


@dataclass(frozen=True, kw_only=True)
class RecordResult(JobResult):
    recording: Recording
    path: Path
    exported: Exported | None = None
    trial: Replayed | None = None
    """Its replay against the unchanged app."""


async def run(options: Options, bus: Bus) -> RecordResult:
    project, playbook = _subject(options, bus)
    if not options.url:
        await build_project(project, bus)
    is_headed = not (playbook or options.headless)
    async with open_environment(project.having(record=True), options.url, headed=is_headed) as environment:
        if playbook:
            run = Run(playbook, with_viewport_of(playbook, environment))
            ending, path, whole = await _record_playbook(run, options.output, bus)
        else:
            ending, path, whole = await _record_visit(environment, options, bus)
    trial = None
    if whole and whole.documents() and not (ending.interrupted or ending.setup_failed):
        bus.publish(TrialStarted())
        with suppress(asyncio.CancelledError):  # The recording is whole without it.
            async with open_environment(project, options.url, port=whole.port) as environment:
                whole, trial = await learn(path, whole, environment)
            write_recording(path, without_secrets(whole, run.variables.secrets() if playbook else {}))
    recording, exported = read_recording(path), None
    if options.export_playbook and path == options.output:
        exported = await export_playbook(recording, options.export_playbook, project, options.url)
    return RecordResult(
        passed=ending.passed and not (exported and exported.failure),
        interrupted=ending.interrupted,
        setup_failed=ending.setup_failed,
        recording=recording,
        path=path,
        exported=exported,
        trial=trial,
    )


def _subject(options: Options, bus: Bus) -> tuple[Project, CompiledPlaybook | None]:
    refuse_both(options.path, options.url, "PATH")
    if options.playbook and options.duration_ms:
        raise InputError("A playbook's run ends by itself.", "Leave out --duration.")
    spare_other_kinds(options.output, GZIP_MAGIC, "a recording")
    flags = {"timeout_ms": options.timeout_ms}
    if options.playbook is None:
        return open_folder(options.path, flags), None
    selection = select([options.playbook], options.path, options.url, flags)
    selection.warn(bus)
    if len(selection.playbooks) > 1:
        raise InputError("This file holds several tests.", "Record one at a time.", Location(options.playbook))
    project, playbooks = next(selection.groups())
    return project, playbooks[0]


async def _record_playbook(run: Run, output: Path, bus: Bus) -> tuple[JobResult, Path, Recording | None]:
    run.hooks.append(recorder := RunRecorder(run, output))
    runner, _ = assemble(run, history=recorder)
    bus.publish(RunStarted(runner, None))
    result = await runner.play()
    bus.publish(RunEnded(runner, result))
    ending = JobResult(
        passed=result.status == "passed", interrupted=runner.interrupted, setup_failed=result.is_setup_failure
    )
    return ending, result.recording or output, recorder.saved


async def _record_visit(
    environment: RunEnvironment, options: Options, bus: Bus
) -> tuple[JobResult, Path, Recording | None]:
    """Ctrl+C is how the user says that the visit is over, so it is no interruption."""
    allowed = environment.project.settings.allow_errors
    recording = Recording(
        browser=environment.browser.name, root=environment.project.root_name, allow_errors=allowed, is_thorough=True
    )
    tape = Tape(recording, PageClock(), environment.base_url)
    recorder, tab, closed = Recorder(tape), await environment.browser.new_tab(environment.viewport), asyncio.Event()
    failures: list[PageFailure] = []

    def note(failure: PageFailure) -> None:
        failures.append(failure)
        if tab.gone:
            closed.set()

    tab.on_failure = note
    await (watch := PageWatch(tab, environment.project.settings)).install(own_server=environment.own_server)
    await tape.clock.configure(frequent_checkpoints=True)
    await recorder.start(tab)
    try:
        await tab.goto(environment.base_url)
    except PageFailure as failure:
        raise SetupError(failure.message, failure.hint) from failure
    bus.publish(VisitStarted(environment.base_url))
    try:
        with suppress(TimeoutError):
            await within(closed.wait(), options.duration_ms and options.duration_ms / 1000)
    except asyncio.CancelledError:
        if task := asyncio.current_task():
            task.uncancel()
    await tape.flush()
    await tape.mark()
    await tape.flush()
    await watch.settle()
    if tab.gone and await tab.was_closed_by_user():
        failures = [failure for failure in failures if not isinstance(failure, BrowserDied)]
    has_died = any(isinstance(failure, BrowserDied) for failure in failures)
    recorder.note_errors(watch.errors)
    whole = await recorder.save(path := place_for(options.output, is_whole=not has_died), {})
    if failures:
        crash, first = watch.visit.errors.crash, failures[0]
        bus.publish(VisitFailed(Problem(crash.what, crash.remedy) if crash else Problem(first.message, first.hint)))
    return JobResult(passed=not failures, setup_failed=has_died), path, whole
