"""One run of a playbook, a step at a time. Whoever drives it decides when to go on, retry or skip."""

import asyncio
import math
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from probar_tui.browser.failure import PageFailure, Unresponsive, Unsupported
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.errors import InputError, MachineError
from probar_tui.core.lanes import Lane
from probar_tui.core.storage import write_atomically
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.diagnosis.memory import Profile
from probar_tui.diagnosis.profiling import profile_tab
from probar_tui.playbook.actions import Action
from probar_tui.playbook.closing import Judge, Record, closing_checks
from probar_tui.playbook.coverage import coverage_of
from probar_tui.playbook.deadline import Deadline
from probar_tui.playbook.explain import why_it_timed_out
from probar_tui.playbook.itinerary import Planned, copy_of, itinerary_for
from probar_tui.playbook.load import Book
from probar_tui.playbook.masking import masked
from probar_tui.playbook.model import Transition
from probar_tui.playbook.monitor import Monitor
from probar_tui.playbook.outcome import failed, never_made, passed
from probar_tui.playbook.parts import actions_in
from probar_tui.playbook.results import Check, Coverage, RunResult, StepResult
from probar_tui.playbook.scene import Scene
from probar_tui.playbook.snapshot import SNAPSHOT_FOLDER
from probar_tui.playbook.stage import Stage, Standing
from probar_tui.playbook.step import Step, tearing_down
from probar_tui.playbook.teardown import tear_down
from probar_tui.playbook.variables import Variables
from probar_tui.playbook.walker import Arrival, Walker

AFTERMATH = Step("afterwards", "check", ("machine",), "What the app did after the last step")
"""Ends each page. It leaves a result only when it fails."""


class Run:
    def __init__(self, book: Book, stage: Stage) -> None:
        self.book, self.stage = book, stage
        self.results: list[StepResult] = []
        self.variables = stage.handed_on.setdefault(book.path, Variables()) if book.is_spec else Variables()
        self.deadline = Deadline()
        self.walker: Walker | None = None
        self.instruments: list[Callable[[Tab], Awaitable[None]]] = []
        """Each is given every new tab, before it opens a page."""
        self.go_outside: Callable[[Action, Scene], Awaitable[None]] = lambda action, scene: action.perform(scene)
        settings = stage.project.settings
        self.profile = Profile(settings.memory_threshold) if settings.profiles_memory else None
        self._itinerary = itinerary_for(book)
        self._paths: list[list[str]] = []
        self._covered: set[str] = set()
        self._afterwards: list[str] = []
        self._strays: set[str] = set()
        """Transitions whose actions were followed by another change than theirs, in any page."""
        self._closing: deque[Step] | None = None
        """What is left to do in this page, once its path has ended."""
        self._torn_down = True
        self._attempts = 0
        """At the step in hand, which an edit may replace between two of them."""
        self._attempted: Step | None = None
        self._source: str | None = None
        self._arrival: Arrival | None = None
        self._failure_picture: bytes | None = None
        self._doubt: Unsupported | None = None
        """What a look at the new state could not settle. The step goes on."""
        self._looked_at: set[str] = set()
        self._baselines: set[Path] = set()
        self._controls: dict[str, None] = {}

    @property
    def state(self) -> str | None:
        return self.walker.state if self.walker else None

    @property
    def paths(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(path) for path in self._paths if path)

    def ahead(self) -> list[Step]:
        steps = self._itinerary.ahead()
        closing = [step for step, _ in self._checks(self.book)] if self._closing is None else self._closing
        return [*steps, *(step for step in closing if step.kind == "check" and step is not AFTERMATH)]

    def coverage(self, *, finished: bool = False) -> Coverage | None:
        scripted = not isinstance(self._itinerary, Planned)
        visited = {state for path in self._paths for state in path}
        return coverage_of(self.book.graph, visited, self._covered, self._itinerary.reasons, scripted, finished)

    async def next_step(self) -> Step | None:
        """The same step until it is recorded. Steps that no longer join up, after a skip or a detour, are skipped."""
        while not self._closing:
            step = self._itinerary.next()
            if step and self._attempts:
                return step
            if (step is None or step.kind == "open") and self._closing is None and not self._torn_down:
                checks = [one for one, _ in self._checks(self.book) if step is None]
                teardown = [tearing_down(self.book)] if self.book.playbook.playbook.teardown else []
                self._closing = deque([AFTERMATH, *checks, *teardown])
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
        self._arrival, self._source = None, self._source if again else self.state
        limit_ms, final = self._limit_ms(step), step.kind == "teardown"
        failure: PageFailure | None = None
        self._doubt = None
        try:
            if step.kind == "open" and not (again and self.state):
                await self.open_page()
            if self.walker and not again:
                self.walker.begin()
            async with self.deadline.running(math.inf if final else limit_ms, heeding=not final):
                self._arrival = await self._do(step, again=again)
        except TimeoutError:
            assert self.walker is not None
            failure = await why_it_timed_out(self.walker, step, limit_ms)
        except PageFailure as error:
            failure = error
        result = replace(self._result(step), source=self._source, duration_ms=self.deadline.spent_s * 1000)
        if failure := failure or self._doubt:
            self._arrival = self._arrival if failure is self._doubt else None
            result, picture = await failed(result, failure, self.walker)
            self._failure_picture = self._failure_picture if self._has_failed else picture
        elif self._arrival or self._attempts > 1:
            result = passed(result, self._arrival or Arrival(), self.book)
        else:
            return None
        return masked(result, self.variables)

    def record(self, step: Step, result: StepResult | None) -> None:
        """Closes the step with this result, and moves on."""
        arrival, self._arrival, self._attempts = self._arrival, None, 0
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
            await within(self.walker.scene.monitor.define(book), PATIENCE_S)
            self.walker.book = book
        self.book = book
        self._itinerary.rebase(book)
        if self._closing:
            checks = (step for step, _ in self._checks(book))
            renewed = {step.id: step for step in (AFTERMATH, tearing_down(book), *checks)}
            self._closing = deque(renewed[step.id] for step in self._closing if step.id in renewed)

    def standing(self) -> Standing:
        unread = len(self.walker.scene.monitor.log) if self.walker else 0
        itinerary, paths = copy_of(self._itinerary, self.book), [list(path) for path in self._paths]
        return Standing(len(self.results), dict(self.variables.values), itinerary, paths, set(self._covered), unread)

    async def resume_from(self, standing: Standing) -> None:
        """The page has been opened anew, and brought to where it was then."""
        walker = self.walker
        assert walker is not None
        del self.results[standing.results :]
        self.variables.values, self._covered = dict(standing.variables), set(standing.covered)
        self._itinerary = copy_of(standing.itinerary, self.book)
        self._itinerary.rebase(self.book)
        walker.path[:] = standing.paths[-1]
        self._paths = [*map(list, standing.paths[:-1]), walker.path]
        self._attempts, self._arrival, self._afterwards = 0, None, []
        self._looked_at &= {state for path in self._paths for state in path}
        while len(walker.scene.monitor.log) > standing.unread:
            walker.scene.monitor.log.popleft()
        self.deadline.forget()
        with suppress(PageFailure, TimeoutError):
            await within(walker.keep_watch(), PATIENCE_S)

    async def finish(self, *, stopped: bool = False) -> RunResult:
        """Runs the teardown if it is still owed, closes the page and sums up."""
        has_failed, self._attempts = self._has_failed, 0
        if has_failed or stopped:
            why = "An earlier step failed." if has_failed else "The run was stopped."
            left = [] if isinstance(self._itinerary, Planned) else self.ahead()
            self.results += [replace(self._result(step), status="skipped", message=why, state=None) for step in left]
        tab, picture = self.walker and self.walker.scene.tab, self._failure_picture if has_failed else None
        try:
            if tab and not self._torn_down and self.book.playbook.playbook.teardown:
                self.deadline.forget()
                self.results += filter(None, [await self.attempt(tearing_down(self.book))])
        finally:
            if tab:
                await tab.close()
        result = RunResult(
            self.book.path,
            self.book.name,
            self.stage.browser.name,
            str(self.stage.viewport),
            (*self.results, *never_made(self.book)),
            self.paths,
            self.coverage(finished=not (has_failed or stopped)),
            stopped,
            self._notes(),
            tuple(tab.console) if tab else (),
            tuple(request for request in tab.requests if request.failed) if tab else (),
            self._keep(picture),
            self.variables.shown(),
            self.profile is not None,
            self.profile.summary() if self.profile else None,
            self.stage.lane,
            frozenset(self._baselines),
            tuple(self._controls),
        )
        return masked(result, self.variables)

    @property
    def _has_failed(self) -> bool:
        return any(result.status == "failed" for result in self.results)

    @property
    def output_folder(self) -> Path:
        lane = f" {self.stage.lane.label}" * (self.stage.lane != Lane())
        name = re.sub(r"[^\w.-]+", "-", self.book.output_name[:100] + lane)
        return self.stage.project.state_folder / "runs" / name

    async def open_page(self) -> None:
        if self.walker:
            self._afterwards += self.walker.afterwards
            await self.walker.scene.tab.close()
        self.deadline.forget()
        stage, touch = self.stage, any(action.needs_touch for _, action in actions_in(self.book.playbook))
        media = self.book.playbook.media
        tab = await stage.browser.new_tab(stage.viewport, touch=touch, audio=self.book.audio, loop=media.loop)
        tab.on_failure = self.deadline.fail
        monitor = Monitor(tab, self.book, self.variables, self.deadline)
        folders = (stage.project.folder, self.book.path.parent, self.output_folder)
        snapshots = stage.project.folder / SNAPSHOT_FOLDER / self.book.output_name
        look = f"{stage.browser.engine}{'-phone' * stage.viewport.mobile}.{stage.viewport}.{stage.viewport.theme}"
        scene = Scene(
            tab,
            monitor,
            self.variables,
            self.deadline,
            stage.base_url,
            *folders,
            self.go_outside,
            snapshots,
            look,
            stage.updates_snapshots,
            self._baselines,
        )
        self.walker = Walker(self.book, scene, self._strays)
        self._paths.append(self.walker.path)
        self._closing = None
        await tab.grant(media.granted())
        if self.profile:
            await profile_tab(tab, self.profile, stage.project.settings, own_server=stage.own_server)
        await monitor.install()
        self._torn_down = False
        for instrument in self.instruments:
            await instrument(tab)

    async def _do(self, step: Step, *, again: bool) -> Arrival | None:
        walker = self.walker
        if walker and step.kind == "teardown":
            await tear_down(walker, step, self._limit_ms(step), after_failure=self._has_failed)
            return Arrival()
        if walker is None or walker.scene.tab.gone:
            raise PageFailure("The page is gone.", "Start the run again.")
        monitor = walker.scene.monitor
        walker.doing, monitor.last_verdicts, walker.scene.seen, walker.scene.subject = None, (), [], step.id
        arrival: Arrival | None = Arrival()
        if again:
            await monitor.rearm()
        if step is AFTERMATH:
            await walker.judge_leftovers()
            self._controls |= dict.fromkeys(await monitor.controls())
            return None
        if step.kind == "check":
            judge = next(judge for one, judge in self._checks(self.book) if one.keys == step.keys)
            path, afterwards = [state for one in self._paths for state in one], self._afterwards + walker.afterwards
            return Arrival(
                verdicts=await judge(
                    Record(
                        walker.scene, path, afterwards, self.results, self.profile.summary() if self.profile else None
                    )
                )
            )
        if step.kind == "open":
            arrival = await walker.open(step)
        elif step.kind == "transition":
            arrival = await walker.take(step, again=again)
        else:
            arrival = await walker.act(step)
        if arrival and step.kind != "actions" and (state := self.book.graph.states.get(self.state or "")):
            self._arrival, is_first = arrival, self.state not in self._looked_at
            try:
                await walker.look(self.state or "", arrival.transition, is_first=is_first)
            except Unsupported as doubt:
                self._doubt = doubt
            self._looked_at.add(self.state or "")
            await walker.perform(state.on_entry)
        arrival = arrival and replace(arrival, verdicts=(*arrival.verdicts, *walker.scene.seen))
        for capture in step.capture:
            self.variables.set(capture.var, await monitor.read(capture.source))
        await monitor.share_variables()
        return arrival

    async def _is_blocked(self, step: Step, transition: Transition) -> bool:
        """Whether a guard keeps the planner from this transition. One that throws or hangs fails its step instead."""
        walker, limit_ms = self.walker, self._limit_ms(step)
        if not (walker and isinstance(self._itinerary, Planned) and step.actions and transition.guard):
            return False
        try:
            async with asyncio.timeout(limit_ms / 1000):
                (verdict,) = await walker.scene.monitor.judge([Check(transition.guard)])
        except TimeoutError:
            message = f"Timed out after {format_ms(limit_ms)}: the guard of '{transition.id}' gave no answer."
            self.deadline.fail(Unresponsive(message, "It, or a script of the app, may be in an endless loop."))
            return False
        except PageFailure:
            return False
        if verdict.holds or verdict.error or walker.app_moved:
            return False
        self._itinerary.planner.blocked(transition)
        return True

    def _checks(self, book: Book) -> Iterator[tuple[Step, Judge]]:
        return closing_checks(book.playbook, self.stage.project.settings.memory_threshold)

    def _limit_ms(self, step: Step) -> float:
        return step.timeout_ms or self.stage.project.settings.timeout_ms

    def _result(self, step: Step) -> StepResult:
        return StepResult(
            step.id,
            step.kind,
            "passed",
            description=step.description,
            where=self.book.locate(step.keys),
            event=step.event,
            state=self.state,
            attempts=max(1, self._attempts),
        )

    def _notes(self) -> tuple[str, ...]:
        unchecked = self.book.graph.machine.forbidden and not self.book.graph.observed
        notes = ["'forbidden' was not checked: the machine has no 'observe'."] * bool(unchecked)
        return (*notes, *(f"Not run: {one}" for one in self.book.ignored if one not in self.book.lost_checks))

    def _keep(self, picture: bytes | None) -> Path | None:
        path = self.output_folder / "failure.png"
        with suppress(MachineError, OSError):  # A read-only project still gets its verdict.
            if picture:
                write_atomically(path, picture)
                return path
            path.unlink(missing_ok=True)
        return None
