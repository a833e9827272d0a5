"""What `test`, `validate` and `playbook` do: choose playbooks, run them, and report."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rich.text import Text

from probar_tui.browser.engines import require
from probar_tui.cli import running
from probar_tui.cli.choosing import Chosen, choose
from probar_tui.cli.output import as_json, deliver, has_terminal
from probar_tui.cli.prompt import attended
from probar_tui.core.errors import ExitCode, InputError, MachineError, Problem
from probar_tui.core.events import Bus
from probar_tui.core.lanes import Lane
from probar_tui.core.project import Project, open_project
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger, Mode
from probar_tui.debugger.pauses import StepEnded
from probar_tui.playbook.load import Book
from probar_tui.playbook.matrix import Matrix, Wanted
from probar_tui.playbook.results import RunResult
from probar_tui.playbook.run import Run
from probar_tui.playbook.stage import Stage
from probar_tui.reports import pauses, runs
from probar_tui.reports.console import console, problem_text, warn
from probar_tui.reports.failure import error_json
from probar_tui.reports.grid import grid_lines
from probar_tui.reports.junit import runs_junit
from probar_tui.score import proofs
from probar_tui.testing import staged

Job = tuple[Project, list[tuple[Book, Lane]]]


@dataclass
class Suite:
    files: Sequence[Path]
    root: Path | None
    url: str | None
    timeout_ms: float | None
    memory_profile: bool | None
    memory_threshold: int | None
    browsers: tuple[str, ...] | None
    viewports: tuple[str, ...] | None
    themes: tuple[str, ...] | None
    parallel: bool
    update_snapshots: bool
    headed: bool
    debug: bool | None
    step: bool
    break_on: Sequence[str]
    no_tui: bool
    format_name: str
    report: tuple[Path, ...]
    _results: list[RunResult] = field(default_factory=list)
    _transcript: list[Text] = field(default_factory=list)
    _troubles: list[Problem] = field(default_factory=list)
    _interrupted: bool = False
    _quit: bool = False
    _is_matrix: bool = False

    def run(self) -> ExitCode:
        flags = {name: getattr(self, name) for name in ("timeout_ms", "memory_profile", "memory_threshold")}
        chosen = choose(self.files, self.root, self.url, flags)
        books, first = chosen.books, chosen.first
        breakpoints = Breakpoints.parse(self.break_on or first.settings.break_on)
        breakpoints.check_names(books)
        jobs = self._lanes(chosen)
        due = [lane for _, pairs in jobs for _, lane in pairs]
        self._is_matrix = len(set(due)) > 1
        if self.parallel and self._mode(first) != "off":
            raise InputError("The debugger follows one run at a time.", "Leave out --parallel.")
        try:
            chosen.build()
            if self._mode(first) != "off" and has_terminal() and not self.no_tui:
                self._debug_in_dashboard(first, books, breakpoints)
                del due[len(books) :]
            else:
                running.run(self._run_all(jobs, breakpoints))
        except KeyboardInterrupt:
            self._interrupted = True
        self._results.sort(key=lambda run: due.index(run.lane) if self.parallel else 0)
        if self._is_matrix and self._results:
            self._say(grid_lines(self._results))
        for problem in self._troubles:
            console(stderr=True).print(problem_text(problem))
        if len(self._results) > 1:
            self._say([runs.total_line(self._results)])
        passed = runs.all_passed(self._results) and len(self._results) >= len(due)
        trouble = error_json(self._troubles[0]) if self._troubles else {}
        renderers = {
            "text": lambda: "".join(f"{line.plain}\n" for line in self._transcript),
            "json": lambda: as_json(runs.runs_json(self._results) | {"passed": passed} | trouble),
            "junit": lambda: runs_junit(self._results, self._troubles),
        }
        deliver(self.format_name, self.report, renderers)
        if self._interrupted:
            return ExitCode.INTERRUPTED
        if self._troubles or any(run.is_machines_fault for run in self._results):
            return ExitCode.ENVIRONMENT
        return ExitCode.OK if passed else ExitCode.FAILED

    def _mode(self, project: Project) -> Mode:
        if self.step:
            return "step"
        settled = project.settings.debug or bool(project.settings.break_on)
        debug = True if self.break_on else settled if self.debug is None else self.debug
        return "step" if debug == "stepThrough" else "breakpoints" if debug else "off"

    def _lanes(self, chosen: Chosen) -> list[Job]:
        """A job is one project's playbooks in one browser."""
        jobs: list[Job] = []
        for project, books in chosen.groups():
            matrix = Matrix(project, Wanted(self.browsers, self.viewports, self.themes))
            warn(matrix.warnings)
            pairs = [(book, lane) for book in books for lane in matrix.lanes(book)]
            for name in dict.fromkeys(lane.browser for _, lane in pairs):
                jobs.append((project, [(book, lane) for book, lane in pairs if lane.browser == name]))
        if not jobs:
            raise InputError("Each playbook is kept to other browsers than these.", "See 'browsers' in the playbooks.")
        return jobs

    async def _run_all(self, jobs: list[Job], breakpoints: Breakpoints) -> None:
        await require(self.browsers or ())  # Of those that a file names, the installed ones still run.
        if not self.parallel:
            for job in jobs:
                await self._run_job(*job, breakpoints)
            return
        tasks = [asyncio.create_task(self._run_job(*job, breakpoints)) for job in jobs]
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError:
            self._interrupted = True
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        for task in tasks:
            if not task.cancelled():
                task.result()

    async def _run_job(self, project: Project, pairs: list[tuple[Book, Lane]], breakpoints: Breakpoints) -> None:
        if self._interrupted or self._quit:
            return
        try:
            async with staged(project, self.url, headed=self.headed, lane=pairs[0][1]) as stage:
                for book, lane in pairs:
                    own = replace(stage, viewport=lane.viewport, updates_snapshots=self.update_snapshots)
                    await self._run_one(book, own, breakpoints)
                    if self._interrupted or self._quit:
                        return
        except MachineError as error:  # One browser's trouble is not the others'.
            if not self._is_matrix:
                raise
            self._troubles.append(error.problem)

    async def _run_one(self, book: Book, stage: Stage, breakpoints: Breakpoints) -> None:
        bus, mode, held = Bus(), self._mode(stage.project), list[Text]()
        say = held.extend if self.parallel else self._say
        if not (book.needs_memory or self.memory_profile or open_project(book.path).settings.memory_profile):
            stage = replace(stage, project=stage.project.having(memory_profile=False))
        debugger = Debugger(Run(book, stage), bus, mode, breakpoints)
        step_lines = runs.step_lines if mode == "off" else pauses.taken_lines
        bus.subscribe(StepEnded, lambda event: say(step_lines(event.result)))
        heading = runs.heading(book).append(f"  {stage.lane.label}" * (self._is_matrix or stage.lane != Lane()), "cyan")
        say([heading] if mode == "off" else pauses.banner(book, stepping=mode == "step"))
        stage.served.clear()
        began_s, result = time.time(), await attended(debugger, bus, console(stderr=self.format_name != "text"))
        await asyncio.to_thread(proofs.keep_run, stage.project, result, set(stage.served), began_s)
        self._interrupted |= debugger.interrupted
        self._quit |= result.stopped and not any(step.status == "unsupported" for step in result.steps)
        self._results.append(result)
        self._say([*held, *runs.closing_lines(result)])

    def _debug_in_dashboard(self, project: Project, books: list[Book], breakpoints: Breakpoints) -> None:
        from probar_tui.tui.app import run_dashboard
        from probar_tui.tui.tabs.debugger.session import Launch

        launch = Launch(
            books,
            self._mode(project),
            breakpoints,
            self.url,
            self.headed,
            Wanted(self.browsers, self.viewports, self.themes),
            self.update_snapshots,
        )
        try:
            private = project.having(port=0, build="", break_on=())
            self._interrupted = running.run(run_dashboard(private, launch)) == ExitCode.INTERRUPTED
        finally:
            for book in books:
                if result := launch.results.get((book.path, book.name)):
                    self._results.append(result)
                    steps = (line for step in result.steps for line in runs.step_lines(step))
                    self._say([runs.heading(book), *steps, *runs.closing_lines(result)])

    def _say(self, lines: Iterable[Text]) -> None:
        """Text is the result when it is the format, and otherwise progress."""
        lines = list(lines)
        self._transcript += lines
        console(stderr=self.format_name != "text").print(Text("\n").join(lines))
