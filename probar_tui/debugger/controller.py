"""Pauses a run where asked, and takes commands. The Debugger tab and the plain prompt are views of it."""

import asyncio
import re
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from probar_tui.actions.base import Action
from probar_tui.actions.snapshot import accept
from probar_tui.browser.cdp.threads import Thread
from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.globs import url_matches
from probar_tui.core.waiting import within
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.commands import MOVES, STEPPING, Command
from probar_tui.debugger.pauses import Pause, Paused, PlaybookReloaded, WentBack
from probar_tui.debugger.side_effects import SideEffectGuard
from probar_tui.debugger.source.controller import SourceDebugger
from probar_tui.debugger.source.stop import Stop
from probar_tui.debugger.timeline import Rewindable, Timeline
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.playbook.code import BadCode
from probar_tui.playbook.load import load
from probar_tui.playbook.model import Transition
from probar_tui.runner.hook import Decision, Perform, Recovery, RunHook
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.runner import Runner
from probar_tui.runner.step import Step, taking

Mode = Literal["off", "breakpoints", "step"]

Answer = Command | Transition | int
"""A transition is taken in place of the next step. A number goes back to when the run had so many results."""

_WENT_BACK = "went back"
EDIT_POLL_S = 0.2
AWAITING_S = 0.3


class Debugger(RunHook):
    """The hook that pauses a run. With a `history`, it can hold the app's time and go back."""

    def __init__(self, runner: Runner, mode: Mode, breakpoints: Breakpoints, history: Rewindable | None) -> None:
        self.runner, self.run, self.mode = runner, runner.run, mode
        self.breakpoints = breakpoints
        self.pause: Pause | None = None
        self.watches: list[str] = []
        self.edit_problems: tuple[Problem, ...] = ()
        self.timeline = Timeline(self.run, history) if history else None
        self.source = SourceDebugger(self.run, breakpoints, self._ask_in_module, self._may_stop)
        self._bus = runner.bus
        self._answer: asyncio.Future[Answer] | None = None
        self._one_pause = asyncio.Lock()
        self._one_reload = asyncio.Lock()
        self._returning = False
        self._stamp = self._file_stamp()
        self._holds_time = self.run.environment.project.settings.hold_time
        self._doubts: list[str] = []
        self._side_effects = SideEffectGuard(self._may_repeat)
        self._owed_pause: str | None = None
        """Why the run is to pause before its next step, because of the last one."""
        self._state_before: str | None = None
        self._result_count_before = 0

    def pauses(self) -> bool:
        """False once nobody is left to answer."""
        return self.mode != "off"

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

    def choices(self) -> list[Transition]:
        """The transitions that the user can take from here."""
        can = (
            self.pause
            and not self.pause.is_inside_a_step
            and not self.run.playbook.is_replay
            and self.run.state in self.run.playbook.graph.states
        )
        return self.run.playbook.graph.exits(self.run.state or "") if can else []

    async def evaluate(self, source: str, *, acts: bool = True) -> str:
        """The value in the page, with the playbook's functions and helpers at hand; or what went wrong."""
        tracker = self.run.tracker
        if self.pause and self.pause.stop:
            return self.run.variables.mask(await self.pause.stop.evaluate(source))
        if tracker is None or tracker.tab.gone:
            return "There is no page."
        try:
            showing = asyncio.ensure_future(within(tracker.monitor.show(source, acts=acts), 2 * PATIENCE_S))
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
        self.watches = [watch for watch in self.watches if watch != source] + (
            [source] if source not in self.watches else []
        )

    def place_to_edit(self, step: Step | None) -> Location:
        """The step in the playbook, or what is wrong in the last edit."""
        broken = next((problem.where for problem in self.edit_problems if problem.where), None)
        return broken or self.run.playbook.locate(step.keys if step else ())

    async def watched(self) -> list[tuple[str, str]]:
        watches = list(self.watches)
        return list(
            zip(watches, await asyncio.gather(*(self.evaluate(watch, acts=False) for watch in watches)), strict=True)
        )

    async def reload_if_edited(self) -> None:
        async with self._one_reload:
            if (stamp := self._file_stamp()) == self._stamp or self.run.playbook.is_replay:
                return
            self._stamp, old = stamp, self.run.playbook
            try:
                playbooks = load(old.path)
                await self.run.rebase(
                    next((playbook for playbook in playbooks if playbook.name == old.name), playbooks[0])
                )
                self.edit_problems = ()
            except InputError as error:
                self.edit_problems = error.problems
            except (PageFailure, TimeoutError):
                self.edit_problems = (Problem("The page did not take the new playbook.", "Start the run again."),)
            if self.pause and not self.edit_problems:
                self.pause = replace(self.pause, step=await self._renewed(self.pause.step))
            self._bus.publish(PlaybookReloaded(self.edit_problems))

    async def choose_step(self, step: Step | None) -> Step | None:
        while reason := self._reason_before(step, self._owed_pause):
            answer = await self._ask(Pause(reason, None if step and step.is_final_look else step))
            if not isinstance(answer, int):
                chosen = self.run.step_for(answer) if isinstance(answer, Transition) else None
                step = chosen or await self.runner.upcoming()
                break
            await self._go_back(answer)
            step = await self.runner.upcoming()
        self._owed_pause = None
        if step:
            await self._prepare_for(step)
        return step

    async def around_action(self, action: Action, perform: Perform) -> None:
        if self.timeline and not self._returning:
            self.timeline.note(action)
        await self._side_effects.perform(action, perform, self.run.variables)

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        if failure.kind is FailureKind.TIMEOUT and self.source.is_attached:
            slower = "Modules run slower in the debugger: if this step passes without it, allow it more time."
            failure.hint = f"{failure.hint} {slower}".strip()
        return failure

    async def on_failure(self, step: Step, result: StepResult) -> Recovery | None:
        if not self.pauses():
            return None
        answer = await self._ask(Pause("the step failed", step, failure=result))
        if isinstance(answer, int):
            await self._go_back(answer, result)
            return Recovery(Decision.REWOUND, step)
        if not self.pauses():
            return None
        step = await self._renewed(step) or step
        await self._hold(still=False)
        if isinstance(answer, Transition):
            return Recovery(Decision.CARRY_ON, step, detour=answer)
        decisions = {Command.RETRY: Decision.RETRY, Command.SKIP: Decision.SKIP}
        return Recovery(decisions.get(answer, Decision.CARRY_ON), step)

    async def step_closed(self, step: Step) -> None:
        self._owed_pause = self._owed_pause or self._reason_after(step)
        async with self._one_pause:  # A step can end while a request that it did not wait for is held.
            pass

    async def before_finish(self) -> None:
        self.mode = "off"
        if self.pause and (self.pause.request or self.pause.stop):
            self.resume(Command.CONTINUE)
        await self._hold(still=False)

    async def after_finish(self, result: RunResult) -> RunResult:
        unmet = await self.source.unmet() if self.source.is_attached else []
        return replace(result, doubted=bool(self._doubts), notes=(*result.notes, *self._doubts, *unmet))

    async def _prepare_for(self, step: Step) -> None:
        """Notes the moment to go back to, tells the page where to stop its clock, and lets the clock run."""
        run = self.run
        self._state_before, self._result_count_before = run.state, len(run.results)
        if self.timeline and self.pauses():
            if step.drives_the_app:
                await self.timeline.remember()
            breaking = [name for name in run.playbook.graph.states if self.breakpoints.on_entering(run.playbook, name)]
            if self._holds_time:
                await run.clock.configure(hold_in="*" if self.mode == "step" else breaking)
        self._side_effects.results = len(run.results)
        await self.source.unmute()
        await self._hold(still=False)

    def _reason_after(self, step: Step) -> str | None:
        run, results = self.run, self.run.results[self._result_count_before :]
        if not results or results[-1].status == "failed":
            return None
        instead = run.playbook.graph.transitions.get(results[-1].id) if results[-1].id != step.id else None
        if instead and (reason := self.breakpoints.before(taking(run.playbook, instead))):
            return reason
        entered = step.kind == "open" or run.state != self._state_before
        return self.breakpoints.on_entering(run.playbook, run.state) if entered else None

    async def _hold(self, *, still: bool) -> None:
        if self.timeline and self._holds_time and (self.timeline.moments or self.pauses()):
            await self.run.clock.hold(still=still)

    async def _go_back(self, results: int, failure: StepResult | None = None) -> None:
        assert self.timeline is not None
        dropped = [
            result.id for result in (*self.run.results[results:], failure) if result and result.status != "passed"
        ]
        self._doubts += [f"The run went back past '{name}', which had not passed." for name in dropped[:1]]
        self._side_effects.undo(results)
        self._returning = True
        try:
            difference, by_actions, with_memory = await self.timeline.go_back(results)
        finally:
            self._returning = False
        if difference:
            self._doubts.append(difference)
        self._owed_pause = _WENT_BACK
        self._bus.publish(WentBack(results, difference, by_actions, with_memory))

    async def _may_repeat(self, action: str) -> bool:
        return await self._ask(Pause("this has run before", self.runner.running, repeats=action)) is Command.REPEAT

    def _may_stop(self, thread: Thread) -> bool:
        """During a pause, only what the user evaluates runs in the page."""
        is_evaluating = thread.is_page and self.pause is not None and not self.pause.is_inside_a_step
        return self.pauses() and not (self._returning or is_evaluating)

    async def _ask_in_module(self, reason: str, stop: Stop) -> Command:
        answer = await self._ask(Pause(reason, self.runner.running, stop=stop))
        if answer in MOVES:  # If the line is the module's last, the run pauses before its next step.
            self.mode = "step"
        return answer if isinstance(answer, Command) else Command.CONTINUE

    async def _renewed(self, step: Step | None) -> Step | None:
        """The step as the playbook now has it."""
        if step is None or step.is_final_look:
            return step
        upcoming = await self.run.next_step()
        detour = step.transition is not None and (upcoming is None or upcoming.id != step.id)
        return (self.run.step_for(step.transition) if detour and step.transition else None) or upcoming

    def _reason_before(self, step: Step | None, carried: str | None) -> str | None:
        if not self.pauses():
            return None
        if reason := carried or (step and self.breakpoints.before(step)):
            return reason
        visible = step is not None and step.drives_the_app and bool(self.run.results)
        return STEPPING if self.mode == "step" and visible else None

    async def _ask(self, pause: Pause) -> Answer:
        async with self._one_pause:
            if not self.pauses():
                return Command.CONTINUE
            if not pause.is_inside_a_step:
                await self._hold(still=True)
            self.pause, self._answer = pause, asyncio.get_running_loop().create_future()
            try:
                with self.run.deadline.paused():
                    if self.timeline and (earlier := self.earlier()):
                        await self.timeline.expect_return(earlier[-1])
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
            self.runner.stop()
            await asyncio.sleep(0)  # Lets the cancellation in, when this is the task that takes the steps.
        elif self.pauses() and not pause.repeats and answer in (Command.STEP, Command.CONTINUE):
            self.mode = "step" if answer is Command.STEP else "breakpoints"
        return answer

    async def page_opened(self, tab: Tab) -> None:
        """Holds the requests that have a breakpoint, and follows the page's modules."""

        def matches(url: str) -> bool:
            return any(url_matches(glob, urlsplit(url).path) for glob in self.breakpoints.requests)

        async def decide(method: str, url: str) -> bool:
            if self._returning:
                return True
            request = self.run.variables.mask(f"{method} {url}")
            with self.run.deadline.paused():
                answer = await self._ask(Pause("breakpoint on request", self.runner.running, request=request))
            return answer is not Command.FAIL_REQUEST

        if self.breakpoints.requests:
            await tab.intercept(matches, decide)
        if self.pauses():
            await self.source.attach(tab)

    def _file_stamp(self) -> list[Stamp | None]:
        return [stamp_of(str(path)) for path in (self.run.playbook.path, *self.run.playbook.included)]
