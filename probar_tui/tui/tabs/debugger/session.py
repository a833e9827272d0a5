"""One run in the Debugger tab: its browser, its controller, and the pictures and results to look back on."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from probar_tui.browser.tab import Tab
from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Bus
from probar_tui.core.lanes import Lane
from probar_tui.core.project import Project
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger, Mode
from probar_tui.debugger.pauses import Command, Paused, PlaybookReloaded, StepEnded, StepStarted, WentBack
from probar_tui.playbook.load import Book
from probar_tui.playbook.matrix import Matrix, Wanted
from probar_tui.playbook.results import RunResult, StepResult
from probar_tui.playbook.run import Run
from probar_tui.playbook.stage import Stage
from probar_tui.playbook.step import Step
from probar_tui.replay.playback import Playback
from probar_tui.testing import staged

PICTURES_KEPT = 200
LIVE_PAUSES_S = (0.3, 2.0)


@dataclass
class Launch:
    """What `probar test --step` asks of the tab, and where the tab leaves its results."""

    books: list[Book]
    mode: Mode
    breakpoints: Breakpoints
    url: str | None = None
    headed: bool = False
    wanted: Wanted = field(default_factory=Wanted)
    updates_snapshots: bool = False
    results: dict[tuple[Path, str], RunResult] = field(default_factory=dict)


@dataclass
class Moment:
    result: StepResult
    picture: bytes | None = None
    results: int = 0
    """How many results the run had before it."""


class _PicturedRun(Run):
    """Waits for the last step's picture before it changes the page, so that a pause need not."""

    picturing: asyncio.Task[None] | None = None

    async def attempt(self, step: Step) -> StepResult | None:
        await self._pictured()
        return await super().attempt(step)

    async def finish(self, *, stopped: bool = False) -> RunResult:
        await self._pictured()
        return await super().finish(stopped=stopped)

    async def _pictured(self) -> None:
        if self.picturing:
            await asyncio.wait([self.picturing])


class _PicturedPlayback(_PicturedRun, Playback):
    pass


class Session:
    def __init__(
        self, book: Book, project: Project, launch: Launch, url: str | None, changed: Callable[[], object]
    ) -> None:
        self.debugger: Debugger | None = None
        """`None` while the browser starts."""
        self.history: list[Moment] = []
        self.result: RunResult | None = None
        self.problems: tuple[Problem, ...] = ()
        self.picture: bytes | None = None
        self.watches: list[str] = []
        self.watched: list[tuple[str, str]] = []
        self.went_back: WentBack | None = None
        """Until the next step ends."""
        self.in_view = True
        self.steps_owed = 0
        """Presses of Enter that came while a step was still running."""
        self.version = 0
        self._book, self._launch, self._changed = book, launch, changed
        self._task = asyncio.create_task(self._play(project, url))

    @property
    def book(self) -> Book:
        return self.debugger.run.book if self.debugger else self._book

    @property
    def alive(self) -> bool:
        return not (self.result or self.problems or self._task.done())

    @property
    def tab(self) -> Tab | None:
        return self.debugger.run.walker.scene.tab if self.debugger and self.debugger.run.walker else None

    def answer(self, command: Command) -> None:
        if self.debugger and self.debugger.pause:
            self.debugger.resume(command)
        elif command is Command.STEP and self.debugger and self.debugger.mode == "breakpoints":
            self.debugger.mode = "step"
        elif command is Command.STEP:
            self.steps_owed += 1
        elif self.debugger:
            self.debugger.mode = "breakpoints"
        else:
            self._launch.mode = "breakpoints"
        self.touch()

    def stop(self) -> None:
        if self.debugger:
            self.debugger.stop()
        else:
            self._task.cancel()

    async def close(self) -> None:
        self.stop()
        await asyncio.wait([self._task])

    def touch(self) -> None:
        self.version += 1
        self._changed()

    async def look(self) -> bool:
        """Takes a picture and reads the watches. Whether anything differs."""
        if not (self.debugger and self.tab) or self.tab.gone or self.tab.navigating:
            return False
        watched = await self.debugger.watched()
        picture = await self.tab.glimpse() or self.picture
        if (picture, watched) == (self.picture, self.watched):
            return False
        self.picture, self.watched = picture, watched
        self._changed()
        return True

    async def _play(self, project: Project, url: str | None) -> None:
        try:
            lane = next(iter(Matrix(project, self._launch.wanted).lanes(self._book)), Lane())
            lane = (
                lane
                if self._launch.wanted.browsers or self._book.playbook.browsers
                else lane._replace(browser="chrome")
            )
            async with staged(project, url, headed=self._launch.headed, lane=lane) as stage:
                await self._debug(
                    replace(stage, own_server=not self._launch.url, updates_snapshots=self._launch.updates_snapshots)
                )
        except ProbarError as error:
            self.problems = error.problems
        except Exception as error:  # The other tabs carry on.
            self.problems = (Problem(f"The debugger failed: {error!r}.", "This is a bug in probar."),)
        finally:
            self.touch()

    async def _debug(self, stage: Stage) -> None:
        bus = Bus()
        run = (
            _PicturedPlayback(self._book, stage, stepping=True)
            if self._book.recording
            else _PicturedRun(self._book, stage)
        )
        self.debugger = Debugger(run, bus, self._launch.mode, self._launch.breakpoints)
        self.debugger.watches = self.watches
        bus.subscribe(StepEnded, lambda event: self._ended(run, event.result))
        bus.subscribe(WentBack, self._went_back)
        bus.subscribe(Paused, self._paused)
        bus.subscribe(StepStarted, lambda _: self.touch())
        bus.subscribe(PlaybookReloaded, lambda _: self.touch())
        live = asyncio.create_task(self._keep_looking())
        try:
            self.result = self._launch.results[self._book.path, self._book.name] = await self.debugger.play()
            self.touch()
        finally:
            live.cancel()
            with suppress(asyncio.CancelledError):
                await live

    def _ended(self, run: _PicturedRun, result: StepResult) -> None:
        self.history.append(
            moment := Moment(result, results=len(run.results) - any(one is result for one in run.results[-1:]))
        )
        self.went_back = None
        if len(self.history) > PICTURES_KEPT:
            self.history[-PICTURES_KEPT - 1].picture = None

        async def picture() -> None:
            await self.look()
            moment.picture = self.picture
            with suppress(OSError):
                moment.picture = result.mismatch.diff.read_bytes() if result.mismatch else moment.picture
            self._changed()

        if result.status != "skipped" and self.tab and not self.tab.gone:
            run.picturing = asyncio.create_task(picture())
        self.touch()

    def _went_back(self, event: WentBack) -> None:
        self.history[:] = [one for one in self.history if one.results < event.results]
        self.went_back = event
        self.touch()

    def _paused(self, event: Paused) -> None:
        if self.steps_owed and event.pause.reason == "stepping" and self.debugger:
            self.steps_owed -= 1
            self.debugger.resume(Command.STEP)
        else:
            self.steps_owed = 0
        self.touch()

    async def _keep_looking(self) -> None:
        """A page that stands still is looked at less and less often."""
        shortest_s, longest_s = LIVE_PAUSES_S
        pause_s = shortest_s
        while True:
            await asyncio.sleep(pause_s)
            pause_s = shortest_s if self.in_view and await self.look() else min(pause_s * 1.5, longest_s)
