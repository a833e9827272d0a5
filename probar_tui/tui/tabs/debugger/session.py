"""One run in the Debugger tab: its browser, its controller, and the pictures and results to look back on."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.outline import OutlineRow, outline_of
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Bus
from probar_tui.core.waiting import within
from probar_tui.debugger.commands import STEPPING, Command
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.pauses import Paused, PlaybookReloaded, WentBack
from probar_tui.jobs.assembly import RunEnded, RunStarted
from probar_tui.jobs.serve import Workspace
from probar_tui.jobs.suite.results import RunSettled
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.events import StepEnded, StepStarted
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step
from probar_tui.tui.tabs.debugger.launch import Launch

PICTURES_KEPT = 200
LIVE_PAUSES_S = (0.3, 2.0)


@dataclass
class Moment:
    result: StepResult
    picture: bytes | None = None
    results: int = 0
    """How many results the run had before it."""


class _Preview(RunHook):
    """Makes the run wait for the last step's picture before it changes the page, so that a pause need not."""

    def __init__(self) -> None:
        self.picturing: asyncio.Task[None] | None = None

    async def before_step(self, step: Step) -> None:
        await self.before_finish()

    async def before_finish(self) -> None:
        if self.picturing:
            await asyncio.wait([self.picturing])


class Session:
    """Follows one run of a job, and keeps what the tab draws."""

    def __init__(
        self,
        playbook: CompiledPlaybook,
        workspace: Workspace,
        launch: Launch,
        changed: Callable[[], object],
    ) -> None:
        self.debugger: Debugger | None = None
        """`None` while the browser starts."""
        self.history: list[Moment] = []
        self.result: RunResult | None = None
        self.problems: tuple[Problem, ...] = ()
        self.picture: bytes | None = None
        self.reads_outline = False
        self.outline: Sequence[OutlineRow] = ()
        self.watches: list[str] = []
        self.watched: list[tuple[str, str]] = []
        self.went_back: WentBack | None = None
        """Until the next step ends."""
        self.in_view = True
        self.steps_owed = 0
        """Presses of Enter that came while a step was still running."""
        self.version = 0
        self._playbook, self._launch, self._changed = playbook, launch, changed
        self._preview = _Preview()
        self._looking: asyncio.Task[None] | None = None
        self._task = asyncio.create_task(self._play(workspace))

    @property
    def playbook(self) -> CompiledPlaybook:
        return self.debugger.run.playbook if self.debugger else self._playbook

    @property
    def alive(self) -> bool:
        return not (self.result or self.problems or self._task.done())

    @property
    def tab(self) -> Tab | None:
        return self.debugger.run.tracker.tab if self.debugger and self.debugger.run.tracker else None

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
            self.debugger.runner.stop()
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
        if self.debugger.pause and self.debugger.pause.stop:
            return False
        watched = await self.debugger.watched()
        picture = await self.tab.try_screenshot() or self.picture
        outline = await self._read_outline(self.tab, self.debugger) if self.reads_outline else self.outline
        if (picture, watched, outline) == (self.picture, self.watched, self.outline):
            return False
        self.picture, self.watched, self.outline = picture, watched, outline
        self._changed()
        return True

    async def _read_outline(self, tab: Tab, debugger: Debugger) -> Sequence[OutlineRow]:
        mask = debugger.run.variables.mask
        with suppress(PageFailure, TimeoutError):
            rows = await within(outline_of(tab), PATIENCE_S)
            return [
                row._replace(name=mask(row.name), state=mask(row.state), selector=mask(row.selector)) for row in rows
            ]
        return self.outline

    async def _play(self, workspace: Workspace) -> None:
        bus = Bus()
        bus.subscribe(RunStarted, self._run_started)
        bus.subscribe(RunEnded, self._run_ended)
        bus.subscribe(RunSettled, self._run_settled)
        try:
            await self._launch.run(self._playbook, workspace, bus)
        except ProbarError as error:
            self.problems = error.problems
        except Exception as error:  # The other tabs carry on.
            self.problems = (Problem(f"The debugger failed: {error!r}.", "This is a bug in probar."),)
        finally:
            if self._looking:
                self._looking.cancel()
                await asyncio.wait([self._looking])
            self.touch()

    def _run_started(self, event: RunStarted) -> None:
        if event.debugger is None:  # It only saves the storage that this playbook loads.
            return
        run, bus = event.runner.run, event.runner.bus
        self.debugger = event.debugger
        self.debugger.mode, self.debugger.watches = self._launch.mode, self.watches
        run.hooks.append(self._preview)
        bus.subscribe(StepEnded, lambda ended: self._ended(run, ended.result))
        bus.subscribe(WentBack, self._went_back)
        bus.subscribe(Paused, self._paused)
        bus.subscribe(StepStarted, self._step_started)
        bus.subscribe(PlaybookReloaded, lambda _: self.touch())
        self._looking = asyncio.create_task(self._keep_looking())

    def _step_started(self, event: StepStarted) -> None:
        if self.debugger and event.step.id == self._launch.until:
            self.debugger.mode, self._launch.until = "step", ""
        self.touch()

    def _run_ended(self, event: RunEnded) -> None:
        if self.debugger:
            self._keep(event.result)

    def _run_settled(self, event: RunSettled) -> None:
        if event.served is None:
            self.history += map(Moment, event.result.steps)
            self._keep(event.result)

    def _keep(self, result: RunResult) -> None:
        self.result = self._launch.results[self._playbook.path, self._playbook.name] = result
        self.touch()

    def _ended(self, run: Run, result: StepResult) -> None:
        self.history.append(
            moment := Moment(result, results=len(run.results) - any(step is result for step in run.results[-1:]))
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
            self._preview.picturing = asyncio.create_task(picture())
        self.touch()

    def _went_back(self, event: WentBack) -> None:
        self.history[:] = [moment for moment in self.history if moment.results < event.results]
        results = self.debugger.run.results if self.debugger else []
        for moment in self.history:  # A step whose effect was not restored has lost its tick.
            if moment.result.status == "passed" and moment.results < len(results):
                moment.result = results[moment.results]
        self.went_back = event
        self.touch()

    def _paused(self, event: Paused) -> None:
        if self.steps_owed and event.pause.reason == STEPPING and self.debugger:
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
