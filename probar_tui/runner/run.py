"""The state of one run, and what can be done to it: choose a step, attempt it, record it. `Runner` has the loop."""

import asyncio
import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from probar_tui.actions.checks import Check
from probar_tui.browser.failure import PageFailure, Unresponsive, Unsupported
from probar_tui.browser.tab import PATIENCE_S
from probar_tui.core.errors import InputError
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.diagnosis.memory import Profile
from probar_tui.diagnosis.watch import PageWatch
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner.clock import PageClock
from probar_tui.runner.closing import Judge, Record, closing_checks
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.explain import why_it_timed_out
from probar_tui.runner.masking import masked
from probar_tui.runner.modules import LoadedModules
from probar_tui.runner.outcome import failed, keep_picture, never_made, never_moved, notes_on, passed
from probar_tui.runner.page_factory import PageFactory
from probar_tui.runner.results import Coverage, RunResult, StepResult
from probar_tui.runner.sources.base import StepSource
from probar_tui.runner.sources.registry import source_for
from probar_tui.runner.step import Arrival, Step, taking, tearing_down
from probar_tui.runner.teardown import tear_down
from probar_tui.runner.tracker import StateTracker


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """All that a run needs to carry on from before a step, once its page is as it was."""

    result_count: int
    variables: dict[str, Any]
    source: StepSource
    paths: list[list[str]]
    covered: set[str]
    unread_states: int
    """How many states the app had entered that the run had not dealt with."""


class Run(PageFactory):
    """One playbook in one browser: its page, its variables, its time limit and its results so far."""

    def __init__(
        self, playbook: CompiledPlaybook, environment: RunEnvironment, source: StepSource | None = None
    ) -> None:
        super().__init__(playbook, environment)
        self.results: list[StepResult] = []
        self.tracker: StateTracker | None = None
        self.watch: PageWatch | None = None
        """Hears what the current page logs and throws."""
        self.instruments = ""
        """A program for each page and its workers, which a hook sets before the first page opens."""
        self.clock = PageClock()
        self.modules = LoadedModules(environment)
        settings = self.settings
        self.profile = Profile(settings.memory_threshold) if settings.profiles_memory else None
        self._source = source or source_for(playbook)
        self._paths: list[list[str]] = []
        self.covered: set[str] = set()
        """The transitions taken."""
        self._afterwards: list[str] = []
        self._closing: deque[Step] | None = None
        """What is left to do in this page, once its path has ended."""
        self._torn_down = True
        self._attempts = 0
        """At the step in hand, which an edit may replace between two of them."""
        self._attempted: Step | None = None
        self._state_before: str | None = None
        self._arrival: Arrival | None = None
        self._failure_picture: bytes | None = None
        self._doubt: Unsupported | None = None
        """What a look at the new state could not settle. The step goes on."""
        self._looked_at: set[str] = set()
        self._controls: dict[str, None] = {}

    @property
    def state(self) -> str | None:
        return self.tracker.state if self.tracker else None

    @property
    def current_tracker(self) -> StateTracker:
        """For code that runs only while a page is open."""
        assert self.tracker is not None
        return self.tracker

    @property
    def paths(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(path) for path in self._paths if path)

    def ahead(self) -> list[Step]:
        steps = self._source.ahead()
        closing = [step for step, _ in self._checks(self.playbook)] if self._closing is None else self._closing
        return [*steps, *(step for step in closing if step.kind == "check" and not step.is_final_look)]

    def step_for(self, transition: Transition) -> Step | None:
        """The step that takes a transition of the user's choice; `None` if the playbook no longer has it."""
        if (known := self.playbook.graph.transitions.get(transition.id)) is None:
            return None
        upcoming = (step for step in self.ahead()[:1] if step.transition is known)
        return next(upcoming, None) or taking(self.playbook, known)

    def coverage(self, *, finished: bool = False) -> Coverage | None:
        graph = self.playbook.graph
        if not graph.states:
            return None
        visited = {state for path in self._paths for state in path}
        transitions = {
            name: None if name in self.covered else self._source.why_left_out(transition, visited, finished=finished)
            for name, transition in graph.transitions.items()
        }
        return Coverage({name: name in visited for name in graph.states}, transitions)

    async def next_step(self) -> Step | None:
        """The same step until it is recorded. Steps that no longer join up, after a skip or a detour, are skipped."""
        while not self._closing:
            step = self._source.next()
            if step and self._attempts:
                return step
            if (step is None or step.kind == "open") and self._closing is None and not self._torn_down:
                checks = [other for other, _ in self._checks(self.playbook) if step is None]
                teardown = [tearing_down(self.playbook)] if self.playbook.teardown else []
                self._closing = deque([self._source.final_look(), *checks, *teardown])
            elif step is None or step.transition is None:
                return step
            elif self.state is None or not step.transition.starts_from(self.state):
                now = f"in '{self.state}'" if self.state else "in no state"
                message = f"It starts from '{step.transition.from_}', and the app is {now}."
                self.record(step, replace(self._result(step), status="skipped", message=message))
            elif not await self._is_blocked(step, step.transition):
                return step
        return self._closing[0]

    async def attempt(self, step: Step) -> StepResult | None:
        """Does the step, or does it again. `None` is a step with nothing to report."""
        again = bool(self._attempts and self._attempted and self._attempted.id == step.id)
        self._attempts, self._attempted = self._attempts + 1, step
        self._arrival, self._state_before = None, self._state_before if again else self.state
        limit_ms, final = self._limit_ms(step), step.kind == "teardown"
        failure: PageFailure | None = None
        self._doubt = None
        try:
            if step.kind == "open" and not (again and self.state):
                await self.open_page()
            if self.tracker and not again:
                self.tracker.begin()
            async with self.deadline.running(math.inf if final else limit_ms, heeding=not final):
                self._arrival = await self._do(step, again=again)
                for hook in self.hooks:
                    await hook.before_verdict(step)
        except TimeoutError:
            assert self.tracker is not None
            failure = await why_it_timed_out(self.tracker, step, limit_ms)
        except PageFailure as error:
            failure = error
        result = replace(self._result(step), source=self._state_before, duration_ms=self.deadline.spent_s * 1000)
        for hook in self.hooks:
            failure = failure and await hook.explain_failure(failure)
        if failure := failure or self._doubt:
            self._arrival = self._arrival if failure is self._doubt else None
            result, picture = await failed(result, failure, self.tracker)
            self._failure_picture = self._failure_picture if self.has_failed else picture
        elif self._arrival or self._attempts > 1:
            result = passed(result, self._arrival or Arrival(), self.playbook)
        else:
            return None
        return masked(result, self.variables)

    def record(self, step: Step, result: StepResult | None) -> None:
        """Closes the step with this result, and moves on."""
        arrival, self._arrival, self._attempts = self._arrival, None, 0
        if result:
            self.results.append(result)
        if arrival and arrival.transition:
            self.covered.add(arrival.transition.id)
        if step.kind in ("check", "teardown") and self._closing:
            self._closing.popleft()
            self._torn_down = not self._closing
        elif result is None and step.planned:
            self._source.stayed(step)
        else:
            self._closing = None
            self._source.done(step, arrival.transition if arrival else None, self.state)

    def move_past(self, step: Step, failure: StepResult, *, skipped: bool) -> None:
        """Goes on after a failure, which stands unless the step is skipped."""
        if self.tracker:
            self.tracker.give_up(step)
        if skipped:
            failure = replace(failure, status="skipped", message=f"Skipped after it failed: {failure.message}")
        self.record(step, replace(failure, state=self.state))

    async def rebase(self, playbook: CompiledPlaybook) -> None:
        """Carries on in the same page with the playbook's new text."""
        if self.state in self.playbook.graph.states and self.state not in playbook.graph.states:
            message = f"The app is in '{self.state}', which the playbook no longer declares."
            raise InputError(message, "Put it back, or start again.", playbook.locate(("machine", "states")))
        if not self._source.accepts(playbook):
            message = "The playbook has gained or lost its list of steps."
            raise InputError(message, "Start again to run it.", playbook.locate(("playbook", "steps")))
        if self.tracker and not self.tracker.tab.gone:
            await within(self.tracker.monitor.define(playbook), PATIENCE_S)
            self.tracker.playbook = playbook
        self.playbook = playbook
        self._source.rebase(playbook)
        if self._closing:
            checks = (step for step, _ in self._checks(playbook))
            renewed = {step.id: step for step in (self._source.final_look(), tearing_down(playbook), *checks)}
            self._closing = deque(renewed[step.id] for step in self._closing if step.id in renewed)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            result_count=len(self.results),
            variables=dict(self.variables.values),
            source=self._source.copy(),
            paths=[list(path) for path in self._paths],
            covered=set(self.covered),
            unread_states=len(self.tracker.monitor.log) if self.tracker else 0,
        )

    async def resume_from(self, checkpoint: Checkpoint) -> None:
        """The page has been opened anew, and brought to where it was then."""
        tracker = self.tracker
        assert tracker is not None
        del self.results[checkpoint.result_count :]
        self.variables.values, self.covered = dict(checkpoint.variables), set(checkpoint.covered)
        self._source = checkpoint.source.copy()
        self._source.rebase(self.playbook)
        tracker.path[:] = checkpoint.paths[-1]
        self._paths = [*map(list, checkpoint.paths[:-1]), tracker.path]
        self._attempts, self._arrival, self._afterwards = 0, None, []
        self._looked_at &= {state for path in self._paths for state in path}
        while len(tracker.monitor.log) > checkpoint.unread_states:
            tracker.monitor.log.popleft()
        self.deadline.forget()
        with suppress(PageFailure, TimeoutError):
            await within(tracker.keep_watch(), PATIENCE_S)

    async def finish(self, *, stopped: bool = False) -> RunResult:
        """Runs the teardown if it is still owed, closes the page and sums up."""
        has_failed, self._attempts = self.has_failed, 0
        if has_failed or stopped:
            why = "An earlier step failed." if has_failed else "The run was stopped."
            left = [] if self._source.is_forecast else self.ahead()
            self.results += [replace(self._result(step), status="skipped", message=why, state=None) for step in left]
        tab, picture = self.tracker and self.tracker.tab, self._failure_picture if has_failed else None
        try:
            if tab and not self._torn_down and self.playbook.teardown:
                self.deadline.forget()
                self.results += filter(None, [await self.attempt(tearing_down(self.playbook))])
        finally:
            if tab:
                await tab.close()
        coverage = self.coverage(finished=not (has_failed or stopped))
        is_clean = all(result.status == "passed" for result in self.results) and not stopped
        untried = (
            never_moved(self.playbook, coverage) if is_clean and self._source.is_forecast and not self.covered else []
        )
        result = RunResult(
            playbook=self.playbook.path,
            name=self.playbook.name,
            browser=self.environment.browser.name,
            viewport=str(self.environment.viewport),
            steps=(*self.results, *never_made(self.playbook), *untried),
            paths=self.paths,
            coverage=coverage,
            stopped=stopped,
            notes=notes_on(self.playbook),
            console=tuple(tab.console) if tab else (),
            failed_requests=tuple(request for request in tab.requests if request.failed) if tab else (),
            screenshot=keep_picture(self.output_folder / "failure.png", picture),
            variables=self.variables.shown(),
            profiled=self.profile is not None,
            memory=self.profile.summary() if self.profile else None,
            browser_config=self.environment.browser_config,
            baselines=frozenset(self.baselines),
            controls=tuple(self._controls),
            tags=self.playbook.definition.tags,
            case=self.playbook.case,
        )
        return masked(result, self.variables)

    @property
    def has_failed(self) -> bool:
        return any(result.status == "failed" for result in self.results)

    async def open_page(self, *, is_second_try: bool = False, spare: StateTracker | None = None) -> None:
        """Replaces the current tab with a fresh one, or with `spare`. A second try's path replaces the first's."""
        if self.tracker:
            if not is_second_try:
                self._afterwards += self.tracker.afterwards
            self._paths = self._paths[:-1] if is_second_try else self._paths
            await self.tracker.tab.close()
        self.deadline.forget()
        self.environment.reset_server()
        for name, value in self.playbook.variables.items():
            self.variables.set(name, self.variables.expand_data(value))
        self.tracker = spare or await self.new_page()
        self.tracker.tab.on_failure = self.deadline.fail
        self._paths.append(self.tracker.path)
        self._closing = None
        if not spare:
            await self.prepare(self.tracker)
        self._torn_down = False
        for hook in self.hooks:
            await hook.page_opened(self.tracker.tab)

    async def _do(self, step: Step, *, again: bool) -> Arrival | None:
        tracker = self.tracker
        if tracker and step.kind == "teardown":
            await tear_down(tracker, step, self._limit_ms(step), after_failure=self.has_failed)
            return Arrival()
        if tracker is None or tracker.tab.gone:
            raise PageFailure("The page is gone.", "Start the run again.")
        monitor = tracker.monitor
        tracker.rest()
        tracker.context.seen, tracker.context.subject = [], step.id
        arrival: Arrival | None = Arrival()
        if again:
            await monitor.rearm()
        if step.work:
            return await step.work()
        if step.is_final_look:
            await tracker.judge_leftovers()
            self._controls |= dict.fromkeys(await monitor.controls())
            return None
        if step.kind == "check":
            judge = next(judge for other, judge in self._checks(self.playbook) if other.keys == step.keys)
            record = Record(
                monitor=monitor,
                variables=self.variables,
                path=[state for path in self._paths for state in path],
                afterwards=self._afterwards + tracker.afterwards,
                results=self.results,
                profile=self.profile,
                modules=self.modules,
            )
            return Arrival(verdicts=await judge(record))
        if step.kind == "open":
            arrival = await tracker.open(step)
        elif step.kind == "transition":
            arrival = await tracker.take(step, again=again)
        else:
            arrival = await tracker.act(step)
        if arrival and step.kind != "actions" and (state := self.playbook.graph.states.get(self.state or "")):
            self._arrival, is_first = arrival, self.state not in self._looked_at
            try:
                await tracker.look(self.state or "", arrival.transition, is_first=is_first)
            except Unsupported as doubt:
                self._doubt = doubt
            self._looked_at.add(self.state or "")
            await tracker.perform(state.on_entry)
        arrival = arrival and replace(arrival, verdicts=(*arrival.verdicts, *tracker.context.seen))
        for capture in step.capture:
            self.variables.set(capture.var, await monitor.read(capture.source))
        await monitor.share_variables()
        return arrival

    async def _is_blocked(self, step: Step, transition: Transition) -> bool:
        """Whether a guard keeps the planner from this transition. One that throws or hangs fails its step instead."""
        tracker, limit_ms = self.tracker, self._limit_ms(step)
        if not (tracker and step.planned and step.actions and transition.guard):
            return False
        try:
            async with asyncio.timeout(limit_ms / 1000):
                (verdict,) = await tracker.monitor.judge([Check(transition.guard)])
        except TimeoutError:
            message = f"Timed out after {format_ms(limit_ms)}: the guard of '{transition.id}' gave no answer."
            self.deadline.fail(Unresponsive(message, "It, or a script of the app, may be in an endless loop."))
            return False
        except PageFailure:
            return False
        if verdict.holds or verdict.error or tracker.app_moved:
            return False
        self._source.blocked(step)
        return True

    def _checks(self, playbook: CompiledPlaybook) -> Iterator[tuple[Step, Judge]]:
        return closing_checks(playbook.definition, self.settings)

    def _limit_ms(self, step: Step) -> float:
        return step.timeout_ms or self.environment.project.settings.timeout_ms

    def _result(self, step: Step) -> StepResult:
        where = self.playbook.locate(step.keys)
        if step.is_final_look and self.results:  # What it sees came of the step before.
            where = self.results[-1].where or where
        return StepResult(
            step.id,
            step.kind,
            "passed",
            description=step.description,
            where=where,
            event=step.event,
            state=self.state,
            attempts=max(1, self._attempts),
        )
