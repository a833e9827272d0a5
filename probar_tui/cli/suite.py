"""What `test`, `validate` and `playbook` do: choose playbooks, run them, and report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rich.text import Text

from probar_tui.cli import running
from probar_tui.cli.choosing import Chosen, choose
from probar_tui.cli.output import as_json, deliver, has_terminal
from probar_tui.cli.prompt import attended
from probar_tui.core.errors import ExitCode
from probar_tui.core.events import Bus
from probar_tui.core.project import Project
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger, Mode
from probar_tui.debugger.pauses import StepEnded
from probar_tui.playbook.load import Book
from probar_tui.playbook.results import RunResult
from probar_tui.playbook.run import Run
from probar_tui.playbook.stage import Stage
from probar_tui.reports import pauses, runs
from probar_tui.reports.console import console
from probar_tui.reports.junit import runs_junit
from probar_tui.testing import staged


@dataclass
class Suite:
    files: Sequence[Path]
    root: Path | None
    url: str | None
    timeout_ms: float | None
    memory_profile: bool | None
    memory_threshold: int | None
    headed: bool
    debug: bool | None
    step: bool
    break_on: Sequence[str]
    no_tui: bool
    format_name: str
    report: tuple[Path, ...]
    _results: list[RunResult] = field(default_factory=list)
    _transcript: list[Text] = field(default_factory=list)
    _interrupted: bool = False

    def run(self) -> ExitCode:
        flags = {name: getattr(self, name) for name in ("timeout_ms", "memory_profile", "memory_threshold")}
        chosen = choose(self.files, self.root, self.url, flags)
        books, first = chosen.books, chosen.first
        breakpoints = Breakpoints.parse(self.break_on or first.settings.break_on)
        breakpoints.check_names(books)
        try:
            chosen.build()
            if self._mode(first) != "off" and has_terminal() and not self.no_tui:
                self._debug_in_dashboard(first, books, breakpoints)
            else:
                running.run(self._run_all(chosen, breakpoints))
        except KeyboardInterrupt:
            self._interrupted = True
        if len(self._results) > 1:
            self._say([runs.total_line(self._results)])
        passed = runs.all_passed(self._results) and len(self._results) >= len(books)
        renderers = {
            "text": lambda: "".join(f"{line.plain}\n" for line in self._transcript),
            "json": lambda: as_json(runs.runs_json(self._results) | {"passed": passed}),
            "junit": lambda: runs_junit(self._results),
        }
        deliver(self.format_name, self.report, renderers)
        if self._interrupted:
            return ExitCode.INTERRUPTED
        if any(step.unreachable for run in self._results for step in run.steps):
            return ExitCode.ENVIRONMENT
        return ExitCode.OK if passed else ExitCode.FAILED

    def _mode(self, project: Project) -> Mode:
        if self.step:
            return "step"
        settled = project.settings.debug or bool(project.settings.break_on)
        debug = True if self.break_on else settled if self.debug is None else self.debug
        return "step" if debug == "stepThrough" else "breakpoints" if debug else "off"

    async def _run_all(self, chosen: Chosen, breakpoints: Breakpoints) -> None:
        for project, books in chosen.groups():
            async with staged(project, self.url, headed=self.headed) as stage:
                for book in books:
                    if (await self._run_one(book, stage, breakpoints)).stopped or self._interrupted:
                        return

    async def _run_one(self, book: Book, stage: Stage, breakpoints: Breakpoints) -> RunResult:
        bus, mode = Bus(), self._mode(stage.project)
        debugger = Debugger(Run(book, stage), bus, mode, breakpoints)
        step_lines = runs.step_lines if mode == "off" else pauses.taken_lines
        bus.subscribe(StepEnded, lambda event: self._say(step_lines(event.result)))
        self._say([runs.heading(book)] if mode == "off" else pauses.banner(book, stepping=mode == "step"))
        result = await attended(debugger, bus, console(stderr=self.format_name != "text"))
        self._interrupted = debugger.interrupted
        self._results.append(result)
        self._say(runs.closing_lines(result))
        return result

    def _debug_in_dashboard(self, project: Project, books: list[Book], breakpoints: Breakpoints) -> None:
        from probar_tui.tui.app import run_dashboard
        from probar_tui.tui.tabs.debugger.session import Launch

        launch = Launch(books, self._mode(project), breakpoints, self.url, self.headed)
        try:
            private = replace(project, settings=replace(project.settings, port=0, build="", break_on=()))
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
