"""One run of a playbook, a step at a time. Whoever drives it decides when to go on, retry or skip."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from probar_tui.browser.chromium import Browser
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab, Viewport
from probar_tui.core.errors import InputError, MachineError
from probar_tui.core.project import Project
from probar_tui.core.storage import write_atomically
from probar_tui.playbook.closing import Record, Unsupported, closing_checks
from probar_tui.playbook.coverage import coverage_of
from probar_tui.playbook.deadline import Deadline
from probar_tui.playbook.explain import advice, why_it_timed_out
from probar_tui.playbook.itinerary import Planned, itinerary_for
from probar_tui.playbook.load import Book
from probar_tui.playbook.masking import masked
from probar_tui.playbook.model import Transition
from probar_tui.playbook.monitor import Monitor
from probar_tui.playbook.parts import actions_in
from probar_tui.playbook.results import Check, Coverage, RunResult, StepResult
from probar_tui.playbook.scene import CheckFailure, Scene
from probar_tui.playbook.step import Step, tearing_down
from probar_tui.playbook.variables import Variables
from probar_tui.playbook.walker import Arrival, Walker

AFTERMATH = Step("afterwards", "check", ("machine",), "What the app did after the last step")
"""Ends each page. It leaves a result only when it fails."""


@dataclass(frozen=True)
class Stage:
    """Where a run takes place."""

    browser: Browser
    base_url: str
    project: Project
    viewport: Viewport


class Run:
    def __init__(self, book: Book, stage: Stage) -> None:
        self.book, self.stage = book, stage
        self.results: list[StepResult] = []
        self.variables = Variables()
        self.deadline = Deadline()
        self.walker: Walker | None = None
        self.on_new_tab: Callable[[Tab], Awaitable[None]] | None = None
        self._itinerary = itinerary_for(book)
        self._paths: list[list[str]] = []
        self._covered: set[str] = set()
        self._led_astray: set[str] = set()
        self._closing: deque[Step] | None = None
        """What is left to do in this page, once its path has ended."""
        self._torn_down = True
        self._attempted: tuple[str, int] = ("", 0)
        self._source: str | None = None
        self._arrival: Arrival | None = None
        self._failure_picture: bytes | None = None

    @property
    def state(self) -> str | None:
        return self.walker.state if self.walker else None

    @property
    def paths(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(path) for path in self._paths if path)

    def ahead(self) -> list[Step]:
        steps = self._itinerary.ahead()
        closing = [step for step, _ in closing_checks(self.book.playbook)] if self._closing is None else self._closing
        return [*steps, *(step for step in closing if step.kind == "check" and step is not AFTERMATH)]

    def coverage(self, *, finished: bool = False) -> Coverage | None:
        scripted = not isinstance(self._itinerary, Planned)
        visited = {state for path in self._paths for state in path}
        return coverage_of(self.book.graph, visited, self._covered, self._itinerary.reasons, scripted, finished)

    async def next_step(self) -> Step | None:
        """The same step until it is recorded. Steps that no longer join up, after a skip or a detour, are skipped."""
        while not self._closing:
            step = self._itinerary.next()
            if (step is None or step.kind == "open") and self._closing is None and not self._torn_down:
                checks = [one for one, _ in closing_checks(self.book.playbook) if step is None]
                teardown = [tearing_down(self.book)] if self.book.playbook.playbook.teardown else []
                self._closing = deque([AFTERMATH, *checks, *teardown])
            elif step is None or step.transition is None or self._attempted[1]:
                return step
            elif not step.transition.starts_from(self.state):
                message = f"It starts from '{step.transition.from_}', and the app is in '{self.state}'."
                self.record(step, replace(self._result(step), status="skipped", message=message))
            elif not await self._is_blocked(step, step.transition):
                return step
        return self._closing[0]

    async def attempt(self, step: Step) -> StepResult | None:
        """Does the step, or does it again. `None` is a step with nothing to report."""
        again = self._attempted[0] == step.id
        self._attempted = (step.id, self._attempted[1] + 1 if again else 1)
        self._arrival, self._source = None, self._source if again else self.state
        limit_ms = step.timeout_ms or self.stage.project.settings.timeout_ms
        failure: PageFailure | None = None
        try:
            if step.kind == "open" and not (again and self.state):
                await self._open_page()
            async with self.deadline.running(limit_ms):
                self._arrival = await self._do(step, again=again)
        except TimeoutError:
            assert self.walker is not None
            failure = await why_it_timed_out(self.walker, step, limit_ms)
        except PageFailure as error:
            failure = error
        result = replace(self._result(step), source=self._source, duration_ms=self.deadline.spent_ms)
        if failure:
            return masked(await self._failed(result, failure), self.variables)
        return masked(self._passed(result, self._arrival), self.variables) if self._arrival else None

    def record(self, step: Step, result: StepResult | None) -> None:
        """Closes the step with this result, and moves on."""
        arrival, self._arrival, self._attempted = self._arrival, None, ("", 0)
        if result:
            self.results.append(result)
        if arrival and arrival.transition:
            self._covered.add(arrival.transition.id)
        if step.kind in ("check", "teardown") and self._closing:
            self._closing.popleft()
            self._torn_down = not self._closing
        elif result is None and isinstance(self._itinerary, Planned):
            self._itinerary.planner.stayed()
        else:
            self._closing = None
            self._itinerary.done(step, arrival.transition if arrival else None, self.state)

    def move_past(self, step: Step, failure: StepResult, *, skipped: bool) -> None:
        """Goes on after a failure, which stands unless the step is skipped."""
        if self.walker:
            self.walker.give_up(step)
        if skipped:
            failure = replace(failure, status="skipped", message=f"Skipped after it failed: {failure.message}")
        self.record(step, replace(failure, state=self.state))

    async def rebase(self, book: Book) -> None:
        """Carries on in the same page with the playbook's new text."""
        if self.state in self.book.graph.states and self.state not in book.graph.states:
            message = f"The app is in '{self.state}', which the playbook no longer declares."
            raise InputError(message, "Put it back, or start again.", book.locate(("machine", "states")))
        if type(itinerary_for(book)) is not type(self._itinerary):
            message = "The playbook has gained or lost its list of steps."
            raise InputError(message, "Start again to run it.", book.locate(("playbook", "steps")))
        if self.walker and not self.walker.scene.tab.gone:
            await asyncio.wait_for(self.walker.scene.monitor.define(book), PATIENCE_S)
            self.walker.book = book
        self.book = book
        self._itinerary.rebase(book)
        if self._closing:
            checks = (step for step, _ in closing_checks(book.playbook))
            renewed = {step.id: step for step in (AFTERMATH, tearing_down(book), *checks)}
            self._closing = deque(renewed[step.id] for step in self._closing if step.id in renewed)

    async def finish(self, *, stopped: bool = False) -> RunResult:
        """Runs the teardown if it is still owed, closes the page and sums up."""
        failed = any(result.status == "failed" for result in self.results)
        if failed or stopped:
            why = "An earlier step failed." if failed else "The run was stopped."
            left = [] if isinstance(self._itinerary, Planned) else self.ahead()
            self.results += [replace(self._result(step), status="skipped", message=why, state=None) for step in left]
        tab, picture = self.walker and self.walker.scene.tab, self._failure_picture if failed else None
        try:
            if tab and not self._torn_down and self.book.playbook.playbook.teardown:
                self.deadline.forget()
                self._attempted = ("", 0)
                self.results += filter(None, [await self.attempt(tearing_down(self.book))])
        finally:
            if tab:
                await tab.close()
        result = RunResult(
            self.book.path,
            self.book.name,
            self.stage.browser.name,
            str(self.stage.viewport),
            tuple(self.results),
            self.paths,
            self.coverage(finished=not (failed or stopped)),
            stopped,
            self._notes(),
            tuple(tab.console) if tab else (),
            tuple(request for request in tab.requests if request.failed) if tab else (),
            self._keep(picture),
            self.variables.shown(),
        )
        return masked(result, self.variables)

    @property
    def _output_folder(self) -> Path:
        name = re.sub(r"[^\w.-]+", "-", self.book.output_name)[:100]
        return self.stage.project.state_folder / "runs" / name

    async def _open_page(self) -> None:
        if self.walker:
            await self.walker.scene.tab.close()
        self.deadline.forget()
        stage, touch = self.stage, any(action.needs_touch for _, action in actions_in(self.book.playbook))
        tab = await stage.browser.new_tab(stage.viewport, touch=touch)
        tab.on_failure = self.deadline.fail
        monitor = Monitor(tab, self.book, self.variables, self.deadline.fail)
        folders = (stage.project.folder, self.book.path.parent, self._output_folder)
        self.walker = Walker(self.book, Scene(tab, monitor, self.variables, stage.base_url, *folders), self._led_astray)
        self._paths.append(self.walker.path)
        self._closing = None
        await monitor.install()
        self._torn_down = False
        if self.on_new_tab:
            await self.on_new_tab(tab)

    async def _do(self, step: Step, *, again: bool) -> Arrival | None:
        walker = self.walker
        assert walker is not None
        monitor = walker.scene.monitor
        walker.doing, monitor.last_verdicts = None, ()
        arrival: Arrival | None = Arrival()
        if step.kind == "teardown":
            await self._tear_down(walker, step)
        elif walker.scene.tab.gone:
            raise PageFailure("The page is gone.", "Start the run again.")
        elif step is AFTERMATH:
            await monitor.next_frame()
            await walker.judge_leftovers()
            return arrival if again else None
        elif step.kind == "check":
            judge = next(judge for one, judge in closing_checks(self.book.playbook) if one.keys == step.keys)
            path = [state for one in self._paths for state in one]
            return Arrival(verdicts=await judge(Record(walker.scene, path, self.results)))
        elif step.kind == "open":
            arrival = await walker.open(step)
        elif step.kind == "transition":
            arrival = await walker.take(step, again=again)
        else:
            await walker.perform(step.actions)
        for capture in step.capture:
            self.variables.set(capture.var, await monitor.read(capture.source))
        if step.kind != "teardown":
            await monitor.share_variables()
        return arrival

    async def _tear_down(self, walker: Walker, step: Step) -> None:
        """Every action is tried: what one leaves undone is no reason to leave the rest."""
        self._torn_down, failures = True, []
        usable = not walker.scene.tab.gone and await walker.scene.tab.responds()
        for action in step.actions:
            lenient = action.ignore_errors or self.book.playbook.playbook.ignore_errors
            try:
                if usable or not action.in_page:
                    await walker.perform([replace(action, ignore_errors=lenient)])
            except PageFailure as failure:
                failures.append(failure)
        if failures:
            raise failures[0]

    async def _is_blocked(self, step: Step, transition: Transition) -> bool:
        """Whether a guard keeps the planner from this transition. One that throws fails its step instead."""
        walker = self.walker
        if not (walker and isinstance(self._itinerary, Planned) and step.actions and transition.guard):
            return False
        with suppress(PageFailure, TimeoutError):
            limit_s = (step.timeout_ms or self.stage.project.settings.timeout_ms) / 1000
            (verdict,) = await asyncio.wait_for(walker.scene.monitor.judge([Check(transition.guard)]), limit_s)
            if not (verdict.holds or verdict.error or walker.app_moved):
                self._itinerary.planner.blocked(transition)
                return True
        return False

    def _result(self, step: Step) -> StepResult:
        attempts = max(1, self._attempted[1] * (self._attempted[0] == step.id))
        where = self.book.locate(step.keys)
        return StepResult(
            step.id,
            step.kind,
            "passed",
            "",
            "",
            step.description,
            where,
            step.event,
            state=self.state,
            attempts=attempts,
        )

    def _passed(self, result: StepResult, arrival: Arrival) -> StepResult:
        if (taken := arrival.transition) and taken.id != result.id:
            where = self.book.locate(("machine", "transitions", self.book.graph.position[taken.id]))
            result = replace(result, id=taken.id, event=taken.event, description=taken.description, where=where)
        if not arrival.verified:
            message = f"Nothing shows that the app is in '{self.state}'."
            hint = "Give the state an invariant, or the machine an 'observe'."
            return replace(result, status="unverified", message=message, hint=hint, verdicts=arrival.verdicts)
        warnings = [one.check.description or one.check.condition for one in arrival.verdicts if not one.holds]
        return replace(result, message="".join(f"Warning: {one}" for one in warnings[:1]), verdicts=arrival.verdicts)

    async def _failed(self, result: StepResult, failure: PageFailure) -> StepResult:
        if isinstance(failure, Unsupported):
            return replace(result, status="unsupported", message=failure.message, hint=failure.hint)
        hint = failure.hint
        if self.walker and not self.walker.scene.tab.gone:
            hint = await advice(self.walker, failure)
            self._failure_picture = await self.walker.scene.tab.glimpse(jpeg=False)
        verdicts = failure.verdicts if isinstance(failure, CheckFailure) else ()
        return replace(
            result, status="failed", message=failure.message, hint=hint, verdicts=verdicts, stack=failure.stack
        )

    def _notes(self) -> tuple[str, ...]:
        unchecked = self.book.graph.machine.forbidden and not self.book.graph.observed
        return ("'forbidden' was not checked: the machine has no 'observe'.",) if unchecked else ()

    def _keep(self, picture: bytes | None) -> Path | None:
        path = self._output_folder / "failure.png"
        with suppress(MachineError, OSError):  # A read-only project still gets its verdict.
            if picture:
                write_atomically(path, picture)
                return path
            path.unlink(missing_ok=True)
        return None
