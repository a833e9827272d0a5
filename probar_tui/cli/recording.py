"""What `record` does: a person's visit or a playbook's run, to a file; and from there to a playbook."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
from rich.text import Text

from probar_tui.browser.failure import PageFailure
from probar_tui.cli import running
from probar_tui.cli.building import build_with_progress
from probar_tui.cli.choosing import choose
from probar_tui.cli.output import as_json, deliver_lines
from probar_tui.core.errors import ExitCode, InputError, Location, MachineError, short_path
from probar_tui.core.events import Bus
from probar_tui.core.project import Project, open_folder
from probar_tui.core.storage import spare_other_kinds
from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_ms, format_size
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.pauses import StepEnded
from probar_tui.files.packed import GZIP_MAGIC
from probar_tui.playbook.load import Book
from probar_tui.playbook.run import Run
from probar_tui.playbook.stage import Stage
from probar_tui.replay.deck import Deck
from probar_tui.replay.export import export
from probar_tui.replay.recording import Recording, read_recording
from probar_tui.reports.console import console
from probar_tui.reports.runs import step_lines
from probar_tui.testing import staged


@dataclass
class Recorder:
    path: Path | None
    url: str | None
    output: Path
    playbook: Path | None
    export_playbook: Path | None
    duration_ms: float | None
    headless: bool
    timeout_ms: float | None
    format_name: str
    report: tuple[Path, ...]

    def run(self) -> ExitCode:
        if self.path and self.url:
            raise InputError("PATH and --url both say where the app is.", "Give one of them.")
        if self.playbook and self.duration_ms:
            raise InputError("A playbook's run ends by itself.", "Leave out --duration.")
        spare_other_kinds(self.output, GZIP_MAGIC, "a recording")
        flags, book = {"timeout_ms": self.timeout_ms}, None
        if self.playbook:
            chosen = choose([self.playbook], self.path, self.url, flags)
            if len(chosen.books) > 1:
                raise InputError("This file holds several tests.", "Record one at a time.", Location(self.playbook))
            (project, (book,)), *_ = chosen.groups()
        else:
            project = open_folder(self.path, flags)

        async def record() -> ExitCode:
            if not self.url:
                await build_with_progress(project)
            async with staged(project.having(record=True), self.url, headed=not (book or self.headless)) as stage:
                return await (self._playbook(book, stage) if book else self._person(stage))

        code, recording = running.run(record()), read_recording(self.output)
        lines = [Text.assemble(("✓ Recorded ", "bold green"), _summary(recording, self.output))]
        lines += [Text(f"  Not controlled in a replay: {', '.join(recording.uncontrolled)}.", "dim")] * bool(
            recording.uncontrolled
        )
        lines += [Text(f"  To replay it, set {', '.join(recording.variables)}.", "yellow")] * bool(recording.variables)
        if self.export_playbook:
            passes, line = export_tried(recording, self.export_playbook, project, self.url)
            lines, code = [*lines, line], code or ExitCode(not passes)
        data = {
            "file": short_path(self.output.absolute()),
            "duration_ms": recording.duration_ms,
            "uncontrolled": recording.uncontrolled,
        }
        deliver_lines(
            self.format_name, self.report, lines, json=lambda: as_json(data | {"variables": recording.variables})
        )
        return code

    async def _playbook(self, book: Book, stage: Stage) -> ExitCode:
        bus = Bus()
        bus.subscribe(StepEnded, lambda event: console(stderr=True).print(*step_lines(event.result), sep="\n"))
        debugger = Debugger(Run(book, stage), bus)
        debugger.record_to = self.output
        assert debugger.timeline is not None
        await debugger.timeline.deck.set(dense=True)
        result = await debugger.play()
        if debugger.interrupted:
            return ExitCode.INTERRUPTED
        return ExitCode.ENVIRONMENT if result.is_machines_fault else ExitCode(result.status != "passed")

    async def _person(self, stage: Stage) -> ExitCode:
        """Ctrl+C is how one says that it is over, and no interruption."""
        deck = Deck(Recording(browser=stage.browser.name), stage.base_url, stage.project.settings.timeout_ms)
        tab, closed = await stage.browser.new_tab(stage.viewport), asyncio.Event()
        tab.on_failure = lambda _: closed.set() if tab.gone else None
        await deck.set(dense=True)
        await deck.record(tab)
        try:
            await tab.goto(stage.base_url)
        except PageFailure as failure:
            raise MachineError(failure.message, failure.hint) from failure
        click.echo(f"Recording {stage.base_url}. Close the window or press Ctrl+C to finish.", err=True)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self.duration_ms and self.duration_ms / 1000):
                    await closed.wait()
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()
        await deck.flush()
        await deck.mark()
        await deck.flush()
        await deck.save(self.output, {})
        return ExitCode.OK


def export_tried(recording: Recording, path: Path, project: Project, url: str | None) -> tuple[bool, Text]:
    async def work() -> str:
        async with staged(project, url) as stage:
            return await export(recording, path, stage)

    name = one_line(short_path(path.absolute()))
    if failure := running.run(work()):
        return False, Text(f"✗ Wrote {name}, which does not pass yet: {one_line(failure)}", "red")
    return True, Text.assemble(("✓ Wrote ", "bold green"), f"{name}, and it passes.")


def _summary(recording: Recording, path: Path) -> str:
    inputs = count(sum(len(one.deliveries("input")) for one in recording.documents()), "input event")
    name, size = one_line(short_path(path.absolute())), format_size(path.stat().st_size)
    return f"{format_ms(recording.duration_ms)} and {inputs} in {name} ({size})"
