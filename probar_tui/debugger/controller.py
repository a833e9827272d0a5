"""Drives a run to its verdict, and pauses it where asked. The Debugger tab and the plain prompt are views of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal
from urllib.parse import urlsplit

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.events import Bus, Event
from probar_tui.core.globs import url_matches
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.playbook.code import BadCode
from probar_tui.playbook.load import load
from probar_tui.playbook.model import Transition
from probar_tui.playbook.results import RunResult, StepResult
from probar_tui.playbook.run import AFTERMATH, Run
from probar_tui.playbook.step import Step, taking

Mode = Literal["off", "breakpoints", "step"]

EDIT_POLL_S = 0.2


class Command(StrEnum):
    STEP = "step"
    CONTINUE = "continue"
    RETRY = "retry"
    SKIP = "skip"
    STOP = "stop"
    FAIL_REQUEST = "fail"


@dataclass(frozen=True)
class Pause:
    reason: str
    step: Step | None
    """The step that comes next, or the one that failed or is running."""
    failure: StepResult | None = None
    request: str | None = None
    """The request that is being held."""

    @property
    def commands(self) -> tuple[Command, ...]:
        extra = (Command.RETRY, Command.SKIP) if self.failure else (Command.FAIL_REQUEST,) if self.request else ()
        return (Command.STEP, Command.CONTINUE, *extra, Command.STOP)


@dataclass(frozen=True, slots=True)
class StepStarted(Event):
    step: Step


@dataclass(frozen=True, slots=True)
class StepEnded(Event):
    """Also for an attempt that the user then retries or skips."""

    result: StepResult


@dataclass(frozen=True, slots=True)
class Paused(Event):
    pause: Pause


@dataclass(frozen=True, slots=True)
class PlaybookReloaded(Event):
    problems: tuple[Problem, ...]
    """Why the new text was not taken; empty when it was."""


class Debugger:
    def __init__(self, run: Run, bus: Bus, mode: Mode = "off", breakpoints: Breakpoints | None = None) -> None:
        self.run, self.mode = run, mode
        self.breakpoints = breakpoints or Breakpoints()
        self.pause: Pause | None = None
        self.running: Step | None = None
        self.watches: list[str] = []
        self.edit_problems: tuple[Problem, ...] = ()
        self.interrupted = False
        self._bus = bus
        self._answer: asyncio.Future[Command | Transition] | None = None
        self._one_pause = asyncio.Lock()
        self._one_reload = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._stopped = False
        self._stamp = self._file_stamp()
        run.on_new_tab = self._hold_requests

    def pauses(self) -> bool:
        """False in a plain run, and once nobody is left to answer."""
        return self.mode != "off"

    async def play(self) -> RunResult:
        """Always ends with the teardown and a result, also when it is cancelled: see `interrupted`."""
        self._task = asyncio.create_task(self._steps())
        try:
            await self._task
        except asyncio.CancelledError:
            self._stopped = True
            self._absorb_interrupt()
        except BaseException:
            await self.run.finish(stopped=True)
            raise
        self.mode, reported = "off", len(self.run.results)
        if self.pause and self.pause.request:
            self.resume(Command.CONTINUE)
        self.running = None
        finishing = asyncio.create_task(self.run.finish(stopped=self._stopped))
        try:
            result = await (finishing if self.interrupted else asyncio.shield(finishing))
        except asyncio.CancelledError:
            if self.interrupted:  # Only a second interrupt cuts the teardown short.
                raise
            self._absorb_interrupt()
            result = await finishing
        for step in result.steps[reported:]:
            self._bus.publish(StepEnded(step))
        return result

    def resume(self, command: Command | Transition) -> None:
        """Answers the pause. A transition is taken in place of the next step."""
        if self._answer and not self._answer.done():
            self.pause = None
            self._answer.set_result(command)

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def choices(self) -> list[Transition]:
        """The transitions that the user can take from here."""
        can = self.pause and not self.pause.request and self.run.state in self.run.book.graph.states
        return self.run.book.graph.exits(self.run.state or "") if can else []

    async def evaluate(self, source: str) -> str:
        """The value in the page, with the playbook's functions and helpers at hand; or what went wrong."""
        walker = self.run.walker
        if walker is None or walker.scene.tab.gone:
            return "There is no page."
        try:
            shown = await asyncio.wait_for(walker.scene.monitor.show(source), 2 * PATIENCE_S)
        except BadCode as error:
            shown = f"SyntaxError: {error}"
        except PageFailure as failure:
            shown = failure.message
        except TimeoutError:
            shown = f"No answer within {PATIENCE_S}s."
        return self.run.variables.mask(shown)

    def toggle_watch(self, source: str) -> None:
        self.watches = [one for one in self.watches if one != source] + [source] * (source not in self.watches)

    def place_to_edit(self, step: Step | None) -> Location:
        """The step in the playbook, or what is wrong in the last edit."""
        broken = next((problem.where for problem in self.edit_problems if problem.where), None)
        return broken or self.run.book.locate(step.keys if step else ())

    async def watched(self) -> list[tuple[str, str]]:
        watches = list(self.watches)
        return list(zip(watches, await asyncio.gather(*map(self.evaluate, watches)), strict=True))

    async def reload_if_edited(self) -> None:
        async with self._one_reload:
            if (stamp := self._file_stamp()) == self._stamp:
                return
            self._stamp, old = stamp, self.run.book
            try:
                books = load(old.path)
                await self.run.rebase(next((book for book in books if book.name == old.name), books[0]))
                self.edit_problems = ()
            except InputError as error:
                self.edit_problems = error.problems
            except (PageFailure, TimeoutError):
                self.edit_problems = (Problem("The page did not take the new playbook.", "Start the run again."),)
            if self.pause and not self.edit_problems:
                self.pause = replace(self.pause, step=await self._renewed(self.pause.step))
            self._bus.publish(PlaybookReloaded(self.edit_problems))

    def _absorb_interrupt(self) -> None:
        if (caller := asyncio.current_task()) and caller.cancelling():
            self.interrupted = True
            caller.uncancel()

    async def _steps(self) -> None:
        reason: str | None = None
        while True:
            async with self._one_pause:  # A step can end while a request that it did not wait for is held.
                pass
            known = len(self.run.results)
            step = await self.run.next_step()
            for passed_over in self.run.results[known:]:
                self._bus.publish(StepEnded(passed_over))
            if reason := self._reason_before(step, reason):
                answer = await self._ask(Pause(reason, None if step is AFTERMATH else step))
                step = self._chosen(answer) or await self.run.next_step()
            if step is None:
                return
            state, count = self.run.state, len(self.run.results)
            if not await self._take(step):
                return
            reason = self._reason_after(step, state, self.run.results[count:])

    async def _take(self, step: Step) -> bool:
        """False when the run ends here."""
        while True:
            self.running = step
            self._bus.publish(StepStarted(step))
            result = await self.run.attempt(step)
            self.running = None
            if result is None or result.status != "failed" or not self.pauses():
                self.run.record(step, result)
                if result:
                    self._bus.publish(StepEnded(result))
                return result is None or result.status != "failed"
            self._bus.publish(StepEnded(result))
            try:
                answer = await self._ask(Pause("the step failed", step, failure=result))
            except asyncio.CancelledError:
                self.run.record(step, result)
                raise
            step = await self._renewed(step) or step
            if answer is Command.RETRY:
                continue
            self.run.move_past(step, result, skipped=answer is Command.SKIP)
            if answer is Command.SKIP:
                self._bus.publish(StepEnded(self.run.results[-1]))
            if not (chosen := self._chosen(answer)):
                return self.pauses()
            step = chosen

    def _chosen(self, answer: Command | Transition) -> Step | None:
        """Choosing the transition that comes next anyway is no detour."""
        known = self.run.book.graph.transitions
        if not isinstance(answer, Transition) or answer.id not in known:
            return None
        upcoming = (step for step in self.run.ahead()[:1] if step.transition is known[answer.id])
        return next(upcoming, None) or taking(self.run.book, known[answer.id])

    async def _renewed(self, step: Step | None) -> Step | None:
        """The step as the playbook now has it."""
        if step is None or step is AFTERMATH:
            return step
        upcoming = await self.run.next_step()
        detour = step.transition is not None and (upcoming is None or upcoming.id != step.id)
        return (self._chosen(step.transition) if detour and step.transition else None) or upcoming

    def _reason_before(self, step: Step | None, carried: str | None) -> str | None:
        if not self.pauses():
            return None
        if reason := carried or (step and self.breakpoints.before(step)):
            return reason
        visible = step is not None and step.kind in ("transition", "actions", "open") and bool(self.run.results)
        return "stepping" if self.mode == "step" and visible else None

    def _reason_after(self, step: Step, state: str | None, results: list[StepResult]) -> str | None:
        if not results or results[-1].status == "failed":
            return None
        instead = self.run.book.graph.transitions.get(results[-1].id) if results[-1].id != step.id else None
        if instead and (reason := self.breakpoints.before(taking(self.run.book, instead))):
            return reason
        entered = step.kind == "open" or self.run.state != state
        return self.breakpoints.on_entering(self.run.book, self.run.state) if entered else None

    async def _ask(self, pause: Pause) -> Command | Transition:
        async with self._one_pause:
            if not self.pauses():
                return Command.CONTINUE
            self.pause, self._answer = pause, asyncio.get_running_loop().create_future()
            try:
                with self.run.deadline.paused():
                    self._bus.publish(Paused(pause))
                    while True:
                        await asyncio.wait([self._answer], timeout=EDIT_POLL_S)
                        answered = self._answer.done()
                        if not pause.request:
                            await self.reload_if_edited()
                        if not answered:
                            continue
                        if self._answer.result() is not Command.RETRY or not self.edit_problems:
                            break
                        # Retrying the old text would only look like the edit's own failure.
                        self.pause, self._answer = pause, asyncio.get_running_loop().create_future()
                        self._bus.publish(Paused(pause))
            finally:
                self.pause = None
            answer = self._answer.result()
        if answer is Command.STOP:
            self.stop()
            await asyncio.sleep(0)  # Lets the cancellation in, when this is the task that takes the steps.
        elif self.pauses() and answer in (Command.STEP, Command.CONTINUE):
            self.mode = "step" if answer is Command.STEP else "breakpoints"
        return answer

    async def _hold_requests(self, tab: Tab) -> None:
        def matches(url: str) -> bool:
            return any(url_matches(glob, urlsplit(url).path) for glob in self.breakpoints.requests)

        async def decide(method: str, url: str) -> bool:
            request = self.run.variables.mask(f"{method} {url}")
            with self.run.deadline.paused():
                answer = await self._ask(Pause("breakpoint on request", self.running, request=request))
            return answer is not Command.FAIL_REQUEST

        if self.breakpoints.requests:
            await tab.intercept(matches, decide)

    def _file_stamp(self) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = self.run.book.path.stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
        return None
