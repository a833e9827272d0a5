"""Takes an app through its machine in one page, and holds it to the graph."""

import asyncio
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from probar_tui.browser.failure import PageFailure
from probar_tui.core.text import did_you_mean
from probar_tui.playbook.actions import Action
from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Transition
from probar_tui.playbook.monitor import ASSERTION_WAIT_S, POLL_S, Entry, holding
from probar_tui.playbook.results import Check, Verdict
from probar_tui.playbook.scene import CheckFailure, Scene
from probar_tui.playbook.step import Step

LINGER_S = 2
UNDEFINED_WAIT_S = 5


@dataclass(frozen=True)
class Arrival:
    transition: Transition | None = None
    verdicts: tuple[Verdict, ...] = ()
    verified: bool = True


class Walker:
    def __init__(self, book: Book, scene: Scene, led_astray: set[str]) -> None:
        self.book, self.scene = book, scene
        self.led_astray = led_astray
        """Transitions whose actions were followed by another change than theirs, in any page of the run."""
        self.path: list[str] = []
        self.doing: Action | None = None
        """The action that is running."""
        self._monitor = scene.monitor
        self._acted: tuple[Action, ...] | None = None
        self._unfinished: Transition | None = None

    @property
    def state(self) -> str | None:
        return self.path[-1] if self.path else None

    @property
    def app_moved(self) -> bool:
        """The app has said that it left the state which the run is in."""
        return self.book.graph.observed and bool(self._monitor.log)

    async def perform(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self.doing, self.scene.selector = action, None
            if not action.ignore_errors:
                await action.perform(self.scene)
                continue
            with suppress(PageFailure, TimeoutError):  # Waiting out the step's whole time would fail it after all.
                await asyncio.wait_for(action.perform(self.scene), ASSERTION_WAIT_S if action.in_page else None)
        self.doing = self.scene.selector = None

    async def open(self, step: Step) -> Arrival:
        graph = self.book.graph
        if not self.path:
            await self.perform(step.actions)
        if not graph.states:
            return Arrival()
        checks = graph.states[graph.initial].checks()
        if self.path:  # A retry, after the initial state was found wanting.
            verdicts = await self._monitor.judge(checks)
        else:
            verdicts = await (self._observe_initial(checks) if graph.observed else self._infer_initial(checks))
            await self._enter(graph.initial)
        self._require(graph.initial, verdicts)
        await self.perform(graph.states[graph.initial].on_entry)
        return Arrival(
            None, verdicts, graph.observed or graph.states[graph.initial].checkable or bool(graph.transitions)
        )

    async def take(self, step: Step, *, again: bool = False) -> Arrival | None:
        """`None` when the planner hoped that the app would move by itself, and it did not."""
        wanted = step.transition
        assert wanted is not None and self.state is not None
        if again and (arrival := await self._resume(step, wanted)):
            return arrival
        self._acted = self._unfinished = None
        if step.actions and wanted.guard and not self.app_moved:
            verdicts = await self._monitor.expect([Check(wanted.guard, "The guard")])
            if not holding(verdicts):
                raise CheckFailure(f"The guard of '{wanted.id}' does not hold in '{self.state}'.", verdicts)
        await self._act(step, wanted)
        hopeful = step.planned and not step.actions and not self.book.graph.moves_by_itself(self.state)
        arrive = self._observe if self.book.graph.observed else self._infer
        try:
            async with asyncio.timeout(LINGER_S if hopeful else None) as patience:
                return await arrive(step, wanted, patience)
        except TimeoutError:
            return None

    def give_up(self, step: Step) -> None:
        """Goes on from where the app is. With nothing to observe, that is taken to be the step's target."""
        graph, log = self.book.graph, self._monitor.log
        target = step.transition.to if step.transition else graph.initial
        if graph.observed and step.kind in ("open", "transition"):
            self.path += [log.popleft().state for _ in range(len(log)) if self._unfinished is None]
        elif graph.states and step.kind in ("open", "transition") and self.state != target:
            self.path.append(target)
        self._acted = self._unfinished = None

    async def judge_leftovers(self) -> None:
        """What the app did after the last step must be allowed too. It is no part of the run's path."""
        source, log = self.state, self._monitor.log
        for entry in [log.popleft() for _ in range(len(log)) if self.book.graph.observed]:
            self._declared(source or self.book.graph.initial, entry.state)
            checks = self.book.graph.states[entry.state].checks()
            self._require(entry.state, await self._monitor.on_arrival(entry, checks))
            source = entry.state

    async def _act(self, step: Step, wanted: Transition) -> None:
        """Stops as soon as the app says that it went elsewhere: the next action would wait for nothing."""
        graph, log = self.book.graph, self._monitor.log
        assert self.state is not None
        if self.app_moved and log[0].state != wanted.to:
            return
        if not graph.observed and step.actions:
            await self._monitor.watch(self.state, graph.unaided(*(one.to for one in self._candidates(step, wanted))))
            log.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as detour:

                def notice(_entry: Entry) -> None:
                    if self.app_moved and log[0].state != wanted.to and not detour.expired():
                        detour.reschedule(0)

                self._monitor.on_entry = notice
                try:
                    await self.perform((*graph.states[self.state].on_exit, *step.actions))
                    self._acted = step.actions
                finally:
                    self._monitor.on_entry = lambda _entry: None
        self.doing = self.scene.selector = None

    async def _observe(self, step: Step, wanted: Transition, patience: asyncio.Timeout) -> Arrival:
        source, monitor = self.state or "", self._monitor
        if wanted.to == source and not monitor.log:
            checks = self._checks(wanted)
            if not checks:
                await monitor.next_frame()
            verdicts = await monitor.expect(checks, give_up=lambda: monitor.log)
            if not monitor.log or (holding(verdicts) and checks):
                return await self._finish(wanted, verdicts)
        entry = await monitor.next_entry()
        patience.reschedule(None)
        self.path.append(entry.state)
        declared = self._declared(source, entry.state)
        taken = wanted if entry.state == wanted.to else self._instead(step, wanted, declared)
        self._unfinished = taken
        invariants = await monitor.on_arrival(entry, self.book.graph.states[taken.to].checks())
        self._require(taken.to, invariants)
        assertions = await monitor.on_arrival(entry, taken.checks())
        if not holding(assertions) and not monitor.log:
            assertions = await monitor.expect(taken.checks(), give_up=lambda: monitor.log)
        return await self._finish(taken, (*invariants, *assertions), entered=True)

    async def _infer(self, step: Step, wanted: Transition, patience: asyncio.Timeout) -> Arrival:
        """With nothing to observe, the app is in a state when the state's invariants hold."""
        states = self.book.graph.states
        if not states[wanted.to].checkable:
            verdicts = await self._monitor.wait_for(self._checks(wanted))
            return await self._finish(wanted, verdicts, verified=bool(wanted.assertions))
        candidates = [one for one in self._candidates(step, wanted) if states[one.to].checkable]
        state, invariants = await self._first_holding([one.to for one in candidates], wanted.to)
        patience.reschedule(None)
        taken = next(one for one in candidates if one.to == state)
        await self._enter(state)
        self._unfinished = taken
        return await self._finish(taken, (*invariants, *await self._monitor.expect(taken.checks())), entered=True)

    async def _first_holding(self, names: list[str], wanted: str) -> tuple[str, tuple[Verdict, ...]]:
        monitor, states, began = self._monitor, self.book.graph.states, time.monotonic()
        names = [wanted, *(name for name in names if name not in (wanted, self.state))]
        while True:
            if entry := next((one for one in monitor.log if one.state in names and one.state != self.state), None):
                while monitor.log.popleft() is not entry:
                    pass
                return entry.state, await monitor.on_arrival(entry, states[entry.state].checks())
            for name in names:
                verdicts = await monitor.judge(states[name].checks())
                if any(one.state in names and one.state != self.state for one in monitor.log):
                    break  # What was logged came first.
                if holding(verdicts):
                    return name, verdicts
                if name == wanted:
                    monitor.last_verdicts = verdicts
                    if not self.path and time.monotonic() - began > UNDEFINED_WAIT_S and _calls_undefined(verdicts):
                        return name, verdicts
            else:
                await asyncio.sleep(POLL_S)

    async def _observe_initial(self, checks: list[Check]) -> tuple[Verdict, ...]:
        graph, log = self.book.graph, self._monitor.log
        has_setup = bool(self.book.playbook.playbook.setup)
        starts = [index for index, entry in enumerate(log) if entry.first]
        if has_setup and log and log[-1].state == graph.initial:
            starts.append(len(log) - 1)
        for _ in range(max(starts, default=0)):
            log.popleft()
        while (entry := await self._monitor.next_entry()).state != graph.initial:
            if entry.state in graph.states and not has_setup:
                hint = f"Make '{entry.state}' the initial state, or have the page say '{graph.initial}' from the start."
                raise PageFailure(f"The app opened in '{entry.state}', not in '{graph.initial}'.", hint)
        return await self._monitor.on_arrival(entry, checks)

    async def _infer_initial(self, checks: list[Check]) -> tuple[Verdict, ...]:
        initial = self.book.graph.initial
        if self.book.graph.states[initial].checkable:
            return (await self._first_holding([initial], initial))[1]
        return await self._monitor.judge(checks)

    async def _resume(self, step: Step, wanted: Transition) -> Arrival | None:
        """A retry does not repeat actions that have already had their effect."""
        if self._unfinished is None and not wanted.starts_from(self.state):
            hint = "Skip this step, or choose another transition."
            raise PageFailure(f"The app is in '{self.state}', and '{wanted.id}' starts from '{wanted.from_}'.", hint)
        if self._unfinished and wanted.from_ != wanted.to:
            taken = self.book.graph.transitions.get(self._unfinished.id, wanted)
            return await self._finish(taken, await self._monitor.judge(self._checks(taken)), entered=True)
        if self._acted != step.actions:
            return None
        if self.app_moved:  # It got there after the timeout.
            async with asyncio.timeout(None) as patience:
                return await self._observe(step, wanted, patience)
        if self.book.graph.observed and wanted.to != self.state:
            return None
        verdicts = await self._monitor.judge(self._checks(wanted))
        return (
            await self._finish(wanted, verdicts, entered=bool(self._unfinished))
            if verdicts and holding(verdicts)
            else None
        )

    async def _finish(
        self, taken: Transition, verdicts: tuple[Verdict, ...], *, entered: bool = False, verified: bool = True
    ) -> Arrival:
        self._require(taken.to, verdicts)
        if not entered:
            await self._enter(taken.to)
        self._unfinished = taken
        await self.perform(self.book.graph.states[taken.to].on_entry)
        return Arrival(taken, verdicts, verified)

    async def _enter(self, state: str) -> None:
        self.path.append(state)
        if not self.book.graph.observed:
            await self._monitor.watch(state, self.book.graph.unaided(state))

    def _checks(self, transition: Transition) -> list[Check]:
        return [*self.book.graph.states[transition.to].checks(), *transition.checks()]

    def _candidates(self, step: Step, wanted: Transition) -> list[Transition]:
        """The transitions that would do for this step, the wanted one first."""
        graph = self.book.graph
        if not step.planned:
            return [wanted]
        exits = graph.exits(self.state or "")
        if step.actions:
            return [wanted, *(one for one in exits if wanted.event and one.event == wanted.event)]
        return [wanted, *(one for one in exits if not graph.actions(one))]

    def _instead(self, step: Step, wanted: Transition, declared: Sequence[Transition]) -> Transition:
        """The app made another declared change. That is its own move only if our actions were not behind it."""
        if step.planned:
            same_event = [one for one in declared if wanted.event and one.event == wanted.event]
            free = [one for one in declared if not self.book.graph.actions(one)]
            if choices := (same_event or free) if step.actions else (free or declared):
                # Once may be a race with the app. The second time, the actions themselves lead there.
                blamed = bool(step.actions) and not same_event and self._acted is not None
                if not (blamed and wanted.id in self.led_astray):
                    self.led_astray.update([wanted.id] * blamed)
                    return choices[0]
        raise PageFailure(f"The app went to '{self.state}' (by '{declared[0].id}'), not to '{wanted.to}'.")

    def _declared(self, source: str, target: str) -> list[Transition]:
        graph = self.book.graph
        if rule := graph.forbidding(source, target):
            raise PageFailure(
                f"Forbidden change from '{source}' to '{target}'" + (f": {rule.reason}" if rule.reason else ".")
            )
        if target not in graph.states:
            hint = did_you_mean(target, graph.states, "Declare it under machine.states.")
            raise PageFailure(f"The app went from '{source}' to '{target}', which is not a declared state.", hint)
        if not (declared := graph.between(source, target)):
            hint = "If the app is right, declare it under machine.transitions."
            raise PageFailure(f"The app went from '{source}' to '{target}', and no transition declares that.", hint)
        return declared

    def _require(self, state: str, verdicts: tuple[Verdict, ...]) -> None:
        if failed := [verdict.check for verdict in verdicts if verdict.fails]:
            what = "an invariant" if failed[0] in self.book.graph.states[state].checks() else "an assertion"
            raise CheckFailure(
                f"In '{state}', {what} does not hold: {failed[0].description or failed[0].condition}", verdicts
            )


def _calls_undefined(verdicts: Iterable[Verdict]) -> bool:
    for verdict in verdicts:
        undefined = re.match(r"ReferenceError: ([\w$]+) is not defined", verdict.error)
        if undefined and f"{undefined[1]}(" in verdict.check.condition:
            return True
    return False
