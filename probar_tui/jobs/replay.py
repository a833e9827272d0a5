"""The job behind `probar replay`: plays a recording against the app as it is now."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from probar_tui.browser.launch import require
from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import CONFIG_NAME, Project, project_folder
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.files.access import is_private
from probar_tui.jobs.assembly import RunEnded, RunStarted, assemble
from probar_tui.jobs.build import build_project
from probar_tui.jobs.environment import open_environment, with_profiling_for
from probar_tui.jobs.export import Exported, export_playbook
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import app_of
from probar_tui.playbook.load import CompiledPlaybook, load
from probar_tui.replay.comparison import Circumstances
from probar_tui.replay.playback import Playback, changed_files, playbook_of
from probar_tui.replay.recording import Recording, read_recording
from probar_tui.replay.verdict import Replayed
from probar_tui.score import proofs

if TYPE_CHECKING:
    from probar_tui.server.app import DevServer


@dataclass(frozen=True, kw_only=True)
class Options:
    """Which recording to replay, and how. `open_replay` fills in the first four."""

    file: Path
    recording: Recording
    held_to: CompiledPlaybook | None
    """The playbook whose machine the replay must keep to."""
    project: Project
    url: str | None = None
    browsers: Sequence[str] = ("chrome",)
    compare: Sequence[str] = ()
    """Of page, canvas and memory. Without any, all that can be expected to agree."""
    step: bool = False
    breakpoints: Breakpoints | None = None
    headed: bool = False
    export_playbook: Path | None = None
    server: "DevServer | None" = None
    """A running server to use in place of a new one."""

    def as_playbook(self) -> CompiledPlaybook:
        return playbook_of(self.file.absolute(), self.recording, self.held_to)


@dataclass(frozen=True, kw_only=True)
class ReplayResult(JobResult):
    replays: Sequence[Replayed]
    exported: Exported | None = None


def open_replay(
    file: Path,
    *,
    assertions: Path | None = None,
    root: Path | None = None,
    url: str | None = None,
    timeout_ms: float | None = None,
) -> Options:
    """Reads the recording, and finds the app that it is of."""
    recording = read_recording(file, with_secrets=True)
    held_to = load(assertions)[0] if assertions else None
    if held_to and not held_to.definition.machine:
        raise InputError("This playbook has no machine to hold a replay to.", "Give it one.", held_to.locate(()))
    home = _home(file, root)
    project = app_of(home, root or (None if url else _recorded_root(home, recording)), url, {"timeout_ms": timeout_ms})
    project = with_profiling_for(project, [held_to] if held_to else [])
    if project.settings.base == "/":
        project = project.having(base=recording.base)
    return Options(file=file, recording=recording, held_to=held_to, project=project, url=url)


async def prepare(options: Options, bus: Bus) -> None:
    """Sees that the browsers are there, and builds the app."""
    await require(options.browsers)
    if not options.url:
        await build_project(options.project, bus)


async def run(options: Options, bus: Bus) -> ReplayResult:
    await prepare(options, bus)
    replays = [await _replay(options, browser, bus) for browser in options.browsers]
    exported = None
    if options.export_playbook:
        without_secrets = read_recording(options.file)
        exported = await export_playbook(without_secrets, options.export_playbook, options.project, options.url)
    return ReplayResult(
        passed=all(replayed.passed for replayed in replays) and not (exported and exported.failure),
        setup_failed=any(replayed.run.is_setup_failure for replayed in replays),
        replays=replays,
        exported=exported,
    )


def _home(file: Path, root: Path | None) -> Path:
    """The project that the file is in. One that was downloaded is in none, and is for the current folder's."""
    own = project_folder(file.resolve())
    own = next((folder.parent for folder in (own, *own.parents) if folder.name in (".probar", "recordings")), own)
    return own if (own / CONFIG_NAME).is_file() or any(own.glob("*.htm*")) else root or Path.cwd()


def _recorded_root(home: Path, recording: Recording) -> Path | None:
    """Unless a config says what to serve. The recording may be a stranger's, so it names only a site in the project."""
    with suppress(OSError, ValueError):
        root = (home / recording.root).resolve()
        if home.resolve() in root.parents and not (home / CONFIG_NAME).is_file() and any(root.glob("*.htm*")):
            return None if any(map(is_private, root.relative_to(home.resolve()).parts)) else root
    return None


async def _replay(options: Options, browser: str, bus: Bus) -> Replayed:
    project, config = options.project, BrowserConfig(browser)
    async with open_environment(
        project,
        options.url,
        headed=options.headed,
        browser_config=config,
        server=options.server,
        port=options.recording.port,
    ) as environment:
        circumstances = Circumstances(
            asked_for=options.compare,
            changed_files=await changed_files(options.recording, environment.base_url),
            browser=environment.browser.name,
        )
        playback = Playback(
            options.file.absolute(),
            options.recording,
            environment,
            options.held_to,
            stepping=options.step,
            circumstances=circumstances,
        )
        runner, debugger = assemble(playback.run, "step" if options.step else "off", options.breakpoints, playback)
        began_s = time.time()
        bus.publish(RunStarted(runner, debugger))
        result = await runner.play_to_the_end()
        replayed = playback.verdict(result)
        # Otherwise it was stopped, or it is the playbook that failed.
        if replayed.passed or replayed.divergence or not (options.held_to or result.stopped):
            proof = proofs.Proof(proofs.named(project, options.file), replayed.passed, lane=browser)
            proofs.keep(project, proof, environment.served, began_s)
        bus.publish(RunEnded(runner, result))
        return replayed
