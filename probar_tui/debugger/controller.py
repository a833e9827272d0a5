"""Drives a run to its verdict, and pauses it where asked. The Debugger tab and the plain prompt are views of it."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.events import Bus
from probar_tui.core.globs import url_matches
from probar_tui.core.waiting import within
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.pauses import Command, Pause, Paused, PlaybookReloaded, StepEnded, StepStarted, WentBack
from probar_tui.debugger.repeats import Repeats
from probar_tui.debugger.timeline import Timeline
from probar_tui.playbook.code import BadCode
from probar_tui.playbook.load import load
from probar_tui.playbook.model import Transition
from probar_tui.playbook.results import RunResult, StepResult
from probar_tui.playbook.run import AFTERMATH, Run
from probar_tui.playbook.snapshot import accept
from probar_tui.playbook.step import Step, taking

Mode = Literal["off", "breakpoints", "step"]

Answer = Command | Transition | int
"""A transition is taken in place of the next step. A number goes back to when the run had so many results."""

_WENT_BACK = "went back"
EDIT_POLL_S = 0.2
AWAITING_S = 0.3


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
        self._answer: asyncio.Future[Answer] | None = None
        self._one_pause = asyncio.Lock()
        self._one_reload = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._stopped = self._returning = False
        self._stamp = self._file_stamp()
        self.record_to: Path | None = None
        self.timeline = (
            Timeline(run) if run.stage.project.settings.record or run.book.recording or run.book.has_snapshots else None
        )
        self._holds_time = run.stage.project.settings.hold_time
        self._doubts: list[str] = []
        self._repeats = Repeats(self._may_repeat)
        run.go_outside = self._repeats.perform
        run.instruments.append(self._hold_requests)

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
        finishing = asyncio.create_task(self._finish())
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

    def earlier(self) -> list[int]:
        """The moments that the run can go back to, oldest first."""
        if not (self.timeline and self.pause) or self.pause.is_inside_a_step:
            return []
        return sorted(
            count for count in self.timeline.moments if count < len(self.run.results) + bool(self.pause.failure)
        )

    def resume(self, command: Answer) -> None:
        if self._answer and not self._answer.done():
            self.pause = None
            self._answer.set_result(command)

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def choices(self) -> list[Transition]:
        """The transitions that the user can take from here."""
        can = (
            self.pause
            and not self.pause.is_inside_a_step
            and not self.run.book.recording
            and self.run.state in self.run.book.graph.states
        )
        return self.run.book.graph.exits(self.run.state or "") if can else []

    async def evaluate(self, source: str, *, acts: bool = True) -> str:
        """The value in the page, with the playbook's functions and helpers at hand; or what went wrong."""
        walker = self.run.walker
        if walker is None or walker.scene.tab.gone:
            return "There is no page."
        try:
            showing = asyncio.ensure_future(within(walker.scene.monitor.show(source, acts=acts), 2 * PATIENCE_S))
            if (
                acts
                and re.search(r"\bawait\b|fetch|Promise", source)
                and not (await asyncio.wait([showing], timeout=AWAITING_S))[0]
            ):
                await self._hold(still=False)  # What it waits for may be what is being held.
                await asyncio.wait([showing])
                await self._hold(still=self.pause is not None)
            shown = await showing
        except BadCode as error:
            shown = f"SyntaxError: {error}"
        except PageFailure as failure:
            shown = failure.message
        except TimeoutError:
            shown = f"No answer within {PATIENCE_S}s."
        return self.run.variables.mask(shown)

    def accept_snapshot(self) -> None:
        """Makes the picture that failed the baseline, and tries the step again."""
        if self.pause and self.pause.failure and self.pause.failure.mismatch:
            accept(self.pause.failure.mismatch)
            self.resume(Command.RETRY)

    def toggle_watch(self, source: str) -> None:
        self.watches = [one for one in self.watches if one != source] + [source] * (source not in self.watches)

    def place_to_edit(self, step: Step | None) -> Location:
        """The step in the playbook, or what is wrong in the last edit."""
        broken = next((problem.where for problem in self.edit_problems if problem.where), None)
        return broken or self.run.book.locate(step.keys if step else ())

    async def watched(self) -> list[tuple[str, str]]:
        watches = list(self.watches)
        return list(
            zip(watches, await asyncio.gather(*(self.evaluate(one, acts=False) for one in watches)), strict=True)
        )

    async def reload_if_edited(self) -> None:
        async with self._one_reload:
            if (stamp := self._file_stamp()) == self._stamp or self.run.book.recording:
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

    async def _finish(self) -> RunResult:
        run, recording = self.run, None
        await self._hold(still=False)
        failed = any(one.status == "failed" for one in run.results)
        if (
            self.timeline
            and (failed or self.record_to)
            and not any("stopped responding" in one.message for one in run.results)
        ):
            await self.timeline.deck.flush()
        result = await run.finish(stopped=self._stopped)
        if self.timeline:
            recording = await self.timeline.keep(self.record_to, status=result.status)
        return replace(result, recording=recording, doubted=bool(self._doubts), notes=(*result.notes, *self._doubts))

    async def _hold(self, *, still: bool) -> None:
        if self.timeline and self._holds_time and (self.timeline.moments or self.pauses()):
            await self.timeline.deck.hold(still=still)

    async def _before(self, step: Step) -> None:
        if self.timeline and self.pauses():
            if step.kind in ("open", "transition", "actions"):
                await self.timeline.remember()
            states = self.run.book.graph.states
            breaking = [name for name in states if self.breakpoints.on_entering(self.run.book, name)]
            await self.timeline.deck.set(holdAt=("*" if self.mode == "step" else breaking) if self._holds_time else [])
        self._repeats.results = len(self.run.results)
        await self._hold(still=False)

    async def _go_back(self, results: int, failure: StepResult | None = None) -> None:
        assert self.timeline is not None
        dropped = [one.id for one in (*self.run.results[results:], failure) if one and one.status != "passed"]
        self._doubts += [f"The run went back past '{name}', which had not passed." for name in dropped[:1]]
        self._repeats.undo(results)
        self._returning = True
        try:
            difference = await self.timeline.go_back(results)
        finally:
            self._returning = False
        self._doubts += [difference] * bool(difference)
        self._bus.publish(WentBack(results, difference))

    async def _may_repeat(self, action: str) -> bool:
        return await self._ask(Pause("this has run before", self.running, repeats=action)) is Command.REPEAT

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
                if isinstance(answer, int):
                    await self._go_back(answer)
                    reason = _WENT_BACK
                    continue
                step = self._chosen(answer) or await self.run.next_step()
            if step is None:
                return
            state, count = self.run.state, len(self.run.results)
            await self._before(step)
            if not (outcome := await self._take(step)):
                return
            reason = _WENT_BACK if outcome == _WENT_BACK else self._reason_after(step, state, self.run.results[count:])

    async def _take(self, step: Step) -> bool | str:
        """False when the run ends here."""
        while True:
            self.running = step
            self._bus.publish(StepStarted(step))
            result = await self.run.attempt(step)
            self.running = None
            if result and self.timeline and "stopped responding" not in result.message:
                await self.timeline.note(result)
            if result is None or result.status != "failed" or not self.pauses():
                self.run.record(step, result)
                if result:
                    self._bus.publish(StepEnded(result))
                # What an engine cannot do leaves the app short of where the next steps start.
                is_stuck = result is not None and result.status == "unsupported" and step.kind in ("open", "actions")
                self._stopped |= is_stuck
                return not is_stuck and (result is None or result.status != "failed")
            self._bus.publish(StepEnded(result))
            try:
                answer = await self._ask(Pause("the step failed", step, failure=result))
            except asyncio.CancelledError:
                self.run.record(step, result)
                raise
            if isinstance(answer, int):
                await self._go_back(answer, result)
                return _WENT_BACK
            step = await self._renewed(step) or step
            await self._hold(still=False)
            if answer is Command.RETRY:
                continue
            self.run.move_past(step, result, skipped=answer is Command.SKIP)
            if answer is Command.SKIP:
                self._bus.publish(StepEnded(self.run.results[-1]))
            if not (chosen := self._chosen(answer)):
                return self.pauses()
            step = chosen

    def _chosen(self, answer: Answer) -> Step | None:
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

    async def _ask(self, pause: Pause) -> Answer:
        async with self._one_pause:
            if not self.pauses():
                return Command.CONTINUE
            if not pause.is_inside_a_step:
                await self._hold(still=True)
            self.pause, self._answer = pause, asyncio.get_running_loop().create_future()
            try:
                with self.run.deadline.paused():
                    self._bus.publish(Paused(pause))
                    while True:
                        await asyncio.wait([self._answer], timeout=EDIT_POLL_S)
                        answered = self._answer.done()
                        if not pause.is_inside_a_step:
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
        elif self.pauses() and not pause.repeats and answer in (Command.STEP, Command.CONTINUE):
            self.mode = "step" if answer is Command.STEP else "breakpoints"
        return answer

    async def _hold_requests(self, tab: Tab) -> None:
        def matches(url: str) -> bool:
            return any(url_matches(glob, urlsplit(url).path) for glob in self.breakpoints.requests)

        async def decide(method: str, url: str) -> bool:
            if self._returning:
                return True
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
