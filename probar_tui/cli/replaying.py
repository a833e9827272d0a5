"""What `replay` does."""

import time
from dataclasses import dataclass
from pathlib import Path

from probar_tui.browser.engines import require
from probar_tui.cli import running
from probar_tui.cli.building import build_with_progress
from probar_tui.cli.choosing import app_of
from probar_tui.cli.output import as_json, deliver_lines, has_terminal
from probar_tui.cli.prompt import attended
from probar_tui.cli.recording import export_tried
from probar_tui.core.errors import ExitCode, InputError
from probar_tui.core.events import Bus
from probar_tui.core.lanes import Lane
from probar_tui.core.project import CONFIG_NAME, Project, project_folder
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.pauses import StepEnded
from probar_tui.playbook.load import Book, load
from probar_tui.playbook.matrix import Wanted
from probar_tui.replay.playback import Playback, Replayed, book_of
from probar_tui.replay.recording import read_recording
from probar_tui.reports import pauses
from probar_tui.reports.console import console
from probar_tui.reports.replay import replay_json, replay_lines
from probar_tui.score import proofs
from probar_tui.testing import fitted, staged


@dataclass
class Replayer:
    file: Path
    root: Path | None
    url: str | None
    assertions: Path | None
    browsers: tuple[str, ...] | None
    step: bool
    no_tui: bool
    headed: bool
    export_playbook: Path | None
    timeout_ms: float | None
    format_name: str
    report: tuple[Path, ...]

    def run(self) -> ExitCode:
        recording = read_recording(self.file, with_secrets=True)
        held_to = load(self.assertions)[0] if self.assertions else None
        if held_to and not held_to.playbook.machine:
            raise InputError("This playbook has no machine to hold a replay to.", "Give it one.", held_to.locate(()))
        book = book_of(self.file.absolute(), recording, held_to)
        project = fitted(app_of(self._home(), self.root, self.url, {"timeout_ms": self.timeout_ms}), [book])
        project = project.having(base=recording.base) if project.settings.base == "/" else project
        names = self.browsers or ("chrome",)
        running.run(require(names))
        if not self.url:
            running.run(build_with_progress(project))
        if self.step and has_terminal() and not self.no_tui:
            return self._in_dashboard(project, book)
        replays = [running.run(self._replay(project, book, name)) for name in names]
        lines = [line for one in replays for line in replay_lines(one)]
        export_passes = True
        if self.export_playbook:
            export_passes, line = export_tried(read_recording(self.file), self.export_playbook, project, self.url)
            lines.append(line)
        deliver_lines(self.format_name, self.report, lines, json=lambda: as_json(replay_json(replays)))
        if any(one.run.is_machines_fault for one in replays):
            return ExitCode.ENVIRONMENT
        return ExitCode(not (export_passes and all(one.passed for one in replays)))

    def _home(self) -> Path:
        """The project that the file is in. One that was downloaded is in none, and is for the current folder's."""
        own = project_folder(self.file.resolve())
        own = next((one.parent for one in (own, *own.parents) if one.name in (".probar", "recordings")), own)
        return own if (own / CONFIG_NAME).is_file() or any(own.glob("*.htm*")) else self.root or Path.cwd()

    async def _replay(self, project: Project, book: Book, browser: str) -> Replayed:
        async with staged(project, self.url, headed=self.headed, lane=Lane(browser)) as stage:
            bus, run, out = Bus(), Playback(book, stage, stepping=self.step), console(stderr=self.format_name != "text")
            if self.step:
                out.print(*pauses.banner(book, stepping=True), sep="\n")
                bus.subscribe(StepEnded, lambda event: out.print(*pauses.taken_lines(event.result), sep="\n"))
            debugger = Debugger(run, bus, "step" if self.step else "off")
            began_s, result = time.time(), await attended(debugger, bus, out)
            if debugger.interrupted:
                raise KeyboardInterrupt
            replayed = await run.verdict(result)
            proof = proofs.Proof(proofs.named(project, self.file), replayed.passed, lane=browser)
            if replayed.passed or replayed.divergence or not book.held_to:  # Or it is the playbook that failed.
                proofs.keep(project, proof, stage.served, began_s)
            return replayed

    def _in_dashboard(self, project: Project, book: Book) -> ExitCode:
        from probar_tui.tui.app import run_dashboard
        from probar_tui.tui.tabs.debugger.session import Launch

        launch = Launch([book], "step", Breakpoints(), self.url, self.headed, Wanted(self.browsers))
        code = running.run(run_dashboard(project.having(port=0, build=""), launch))
        return ExitCode(code or [one.status for one in launch.results.values()] != ["passed"])
