"""Takes an app through its machine in one page, and holds it to the graph."""

import asyncio
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.context import ActionContext
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner import rules
from probar_tui.runner.deadline import Deadline
from probar_tui.runner.executor import ActionExecutor
from probar_tui.runner.hook import RunHook
from probar_tui.runner.monitor import Entry, Monitor, holding
from probar_tui.runner.step import Arrival, Step

LINGER_S = 2
UNDEFINED_WAIT_S = 5
LAST_ACTION_S = 1
LAST_LOOK_S = 0.1


@dataclass
class _Progress:
    """How far the transition in hand has got, for its retry."""

    start: int = 0
    """The length of the path before it."""
    hoped: list[Transition] = field(default_factory=list)
    """The transitions that would do, the wanted one first."""
    acted: bool = False
    """At least one of its actions was carried out."""
    completed: tuple[Action, ...] | None = None
    done: list[Action] = field(default_factory=list)
    """Of a step that only acts, the actions that were carried out."""
    entry: Entry | None = None


class StateTracker(ActionExecutor):
    """Knows which state the app is in, takes transitions, and fails those that the graph forbids."""

    def __init__(
        self,
        playbook: CompiledPlaybook,
        context: ActionContext,
        *,
        monitor: Monitor,
        deadline: Deadline,
        hooks: Sequence[RunHook],
        strays: set[str],
    ) -> None:
        super().__init__(playbook, context, monitor=monitor, deadline=deadline, hooks=hooks)
        self.path: list[str] = []
        self.afterwards: list[str] = []
        """The states that the app went on to after the last step."""
        self._strays = strays
        self._progress = _Progress()

    @property
    def state(self) -> str | None:
        return self.path[-1] if self.path else None

    @property
    def app_moved(self) -> bool:
        """The app has said that it left the state which the run is in."""
        return self.playbook.graph.observed and bool(self.monitor.log)

    async def open(self, step: Step) -> Arrival:
        graph = self.playbook.graph
        if not self.path:
            await self.perform(step.actions)
        if not graph.states:
            return Arrival()
        initial = graph.states[graph.initial]
        if self.path or not (graph.observed or initial.checkable):
            verdicts = await self.monitor.judge(initial.checks())
        elif graph.observed:
            verdicts = await self.monitor.on_arrival(await self._first_entry(), initial.checks())
        else:
            _, verdicts = await self._first_holding([graph.initial])
        if not self.path:
            await self._enter(graph.initial)
        rules.require(graph, graph.initial, verdicts)
        return Arrival(None, verdicts, graph.observed or initial.checkable or bool(graph.transitions))

    async def take(self, step: Step, *, again: bool = False) -> Arrival | None:
        """`None` when the planner hoped that the app would move by itself, and it did not."""
        graph = self.playbook.graph
        if not (again and await self._has_had_its_effect(step)):
            await self._cause(step)
        hopeful = step.planned and not step.actions and not graph.moves_by_itself(self.state or "")
        arrive = self._observe if graph.observed else self._infer
        try:
            async with self.deadline.within(LINGER_S if hopeful else math.inf) as patience:
                arrival = await arrive(step, lambda: self.deadline.move(patience, math.inf))
        except TimeoutError:
            return None
        assert arrival.transition is not None
        rules.require(graph, arrival.transition.to, arrival.verdicts)
        return arrival

    async def act(self, step: Step) -> Arrival:
        """A step that takes no transition. A retry goes on from the action that failed, or the first one edited."""
        done = self._progress.done
        same = next((n for n, (a, b) in enumerate(zip(done, step.actions, strict=False)) if a != b), len(done))
        del done[same:]
        for action in step.actions[same:]:
            await self.perform([action])
            done.append(action)
        await self.keep_watch()
        await self._hold_to(self.state)
        return Arrival()

    def begin(self) -> None:
        """A new step starts, so there is nothing for a retry to pick up."""
        self._progress = _Progress(len(self.path))

    def give_up(self, step: Step) -> None:
        """Goes on from where the app is. With nothing to observe, that is taken to be the step's target."""
        graph, log = self.playbook.graph, self.monitor.log
        target = step.transition.to if step.transition else graph.initial
        if graph.states and step.kind in ("open", "transition"):
            while graph.observed and log and self.state != target:
                self.path.append(log.popleft().state)
            if not graph.observed and self.state != target:
                self.path.append(target)

    async def keep_watch(self, *targets: str) -> None:
        """With nothing to observe, the page has to be told the state, and again in each new document."""
        if self.state and not self.playbook.graph.observed:
            await self.monitor.watch(self.state, self.playbook.graph.unaided(*targets or [self.state]))

    async def judge_leftovers(self) -> None:
        """What the app did after the last step must be allowed too. It is no part of the run's path."""
        await asyncio.sleep(LAST_LOOK_S)
        await self.monitor.next_frame()
        await self.judge_unplanned()

    async def judge_unplanned(self, give_up: Callable[[], object] = bool) -> None:
        """Judges the changes of state that no step has asked for. `give_up` ends the wait for invariants."""
        graph, log = self.playbook.graph, self.monitor.log
        for _ in range(len(log) if graph.observed else 0):
            source, entry = [graph.initial, *self.path[-1:], *self.afterwards][-1], log.popleft()
            self.afterwards.append(entry.state)
            rules.declared(graph, source, entry.state)
            rules.require(graph, entry.state, await self.monitor.on_arrival(entry, graph.states[entry.state].checks()))
        await self._hold_to([self.state, *self.afterwards][-1], give_up)

    async def _hold_to(self, state: str | None, give_up: Callable[[], object] = bool) -> None:
        """While the app says that it is still in a state, the state's invariants must still hold."""
        graph, monitor = self.playbook.graph, self.monitor
        if graph.observed and state in graph.states and not self.app_moved:
            verdicts = await monitor.expect(graph.states[state].checks(), give_up=lambda: self.app_moved or give_up())
            if not (holding(verdicts) or self.app_moved) and (await monitor.observed())[0] == state:
                rules.require(graph, state, verdicts)

    async def _cause(self, step: Step) -> None:
        graph, wanted, state = self.playbook.graph, step.transition, self.state or ""
        assert wanted is not None
        if not wanted.starts_from(state):
            hint = "Skip this step, or choose another transition."
            raise rules.BadTransition(f"The app is in '{state}', and '{wanted.id}' starts from '{wanted.from_}'.", hint)
        self._progress = _Progress(len(self.path), [wanted])
        if step.actions and wanted.guard and not self.app_moved:
            verdicts = await self.monitor.expect([Check(wanted.guard, "The guard")], lambda: self.app_moved)
            if not (holding(verdicts) or self.app_moved):
                raise CheckFailure(f"The guard of '{wanted.id}' does not hold in '{state}'.", verdicts)
        for rival in rules.rivals(graph, step, state):
            if not (step.actions and rival.guard) or holding(await self.monitor.judge([Check(rival.guard)])):
                self._progress.hoped.append(rival)
        await self.keep_watch(*(transition.to for transition in self._progress.hoped))
        if step.actions and not graph.observed:
            self.monitor.log.clear()
        if not (self.app_moved and step.actions):
            await self._act(step, wanted.to)

    async def _act(self, step: Step, target: str) -> None:
        """Stops once the app says that it went elsewhere: the next action would wait for nothing."""
        monitor, leaving = self.monitor, self.playbook.graph.states.get(self.state or "")

        def strayed() -> bool:
            return self.app_moved and monitor.log[0].state != target

        def notice() -> None:
            if strayed() and len(monitor.log) == 1:  # The action in hand may be the cause, and about to return.
                self.deadline.move(limit, LAST_ACTION_S)

        with suppress(TimeoutError):
            async with self.deadline.within(math.inf) as limit:
                with monitor.listening(notice):
                    for action in (*(leaving.on_exit if leaving else ()), *step.actions):
                        if strayed():
                            return
                        await self.perform([action])
                        self._progress.acted |= action in step.actions
                    self._progress.completed = step.actions
        self.rest()

    async def _has_had_its_effect(self, step: Step) -> bool:
        """Puts the run back to before the last attempt's arrival. A retry repeats only actions that came to nothing."""
        progress, log, wanted = self._progress, self.monitor.log, step.transition
        assert wanted is not None
        arrived = len(self.path) > progress.start and self.state != self.path[progress.start - 1]
        del self.path[progress.start :]
        if progress.entry:  # While the app is still in that state, it is judged afresh.
            log.appendleft(progress.entry if log else Entry.unjudged(progress.entry.state))
        progress.entry, progress.hoped = None, [wanted, *progress.hoped[1:]]
        if self.app_moved and step.actions and log[-1].state == self.state:
            self.path += [log.popleft().state for _ in range(len(log))]
            return False
        if self.app_moved or arrived:
            progress.acted = True
            return wanted.starts_from(self.state)
        if progress.completed != step.actions or (self.playbook.graph.observed and wanted.to != self.state):
            return False
        verdicts = await self.monitor.judge(self._checks(wanted))
        return bool(verdicts) and holding(verdicts)

    async def _observe(self, step: Step, moved: Callable[[], None]) -> Arrival:
        graph, monitor, source = self.playbook.graph, self.monitor, self.state or ""
        wanted = self._progress.hoped[0]
        if wanted.to == source and not monitor.log:
            await monitor.next_frame()
            while not monitor.log and (await monitor.observed())[0] != source:
                await monitor.idle()
            verdicts = await monitor.expect(self._checks(wanted), give_up=lambda: monitor.log)
            if not monitor.log or (verdicts and holding(verdicts) and len(self._progress.hoped) == 1):
                self.path.append(source)
                return Arrival(wanted, verdicts)
        entry = self._progress.entry = await monitor.next_entry()
        moved()
        self.path.append(entry.state)
        ways = rules.declared(graph, source, entry.state)
        taken = rules.taken(
            graph, step, ways, hoped=self._progress.hoped, acted=self._progress.acted, strays=self._strays
        )
        invariants = await monitor.on_arrival(entry, graph.states[taken.to].checks())
        rules.require(graph, taken.to, invariants)
        assertions = await monitor.on_arrival(entry, taken.checks())
        if not holding(assertions) and not monitor.log:
            assertions = await monitor.expect(taken.checks(), give_up=lambda: monitor.log)
        return Arrival(taken, (*invariants, *assertions))

    async def _infer(self, _step: Step, moved: Callable[[], None]) -> Arrival:
        """With nothing to observe, the app is in a state when the state's invariants hold."""
        states, hoped = self.playbook.graph.states, self._progress.hoped
        if not states[hoped[0].to].checkable:
            await self._enter(hoped[0].to)
            verdicts = await self.monitor.wait_for(self._checks(hoped[0]))
            return Arrival(hoped[0], verdicts, verified=bool(hoped[0].assertions))
        others = [
            transition.to for transition in hoped[1:] if states[transition.to].checkable and transition.to != self.state
        ]
        state, invariants = await self._first_holding([hoped[0].to, *others])
        moved()
        taken = next(transition for transition in hoped if transition.to == state)
        await self._enter(state)
        return Arrival(taken, (*invariants, *await self.monitor.expect(taken.checks())))

    async def _first_holding(self, names: list[str]) -> tuple[str, tuple[Verdict, ...]]:
        monitor, states, began_s = self.monitor, self.playbook.graph.states, self.deadline.spent_s

        def logged() -> Entry | None:
            return next((entry for entry in monitor.log if entry.state in names and entry.state != self.state), None)

        while not (entry := logged()):
            for name in names:
                verdicts = await monitor.judge(states[name].checks())
                if holding(verdicts) and not logged():  # What was logged came first.
                    return name, verdicts
                if name == names[0]:
                    monitor.last_verdicts = verdicts
                    if self.deadline.spent_s - began_s > UNDEFINED_WAIT_S and not self.path and _undefined(verdicts):
                        return name, verdicts
            await monitor.idle()
        while monitor.log.popleft() is not entry:
            pass
        return entry.state, await monitor.on_arrival(entry, states[entry.state].checks())

    async def _first_entry(self) -> Entry:
        """Where the machine starts. What the app did during the setup, or in an earlier document, is not its part."""
        graph, log = self.playbook.graph, self.monitor.log
        has_setup = bool(self.playbook.setup)
        if has_setup:
            await self.monitor.next_frame()
        starts = [index for index, entry in enumerate(log) if entry.first]
        if has_setup and log and log[-1].state == graph.initial:
            starts.append(len(log) - 1)
        for _ in range(max(starts, default=0)):
            log.popleft()
        while (entry := await self.monitor.next_entry()).state != graph.initial:
            if entry.state in graph.states and not has_setup:
                log.appendleft(entry)  # To go on from, if the step is skipped.
                hint = f"Make '{entry.state}' the initial state, or have the page say '{graph.initial}' from the start."
                raise rules.BadTransition(f"The app opened in '{entry.state}', not in '{graph.initial}'.", hint)
        return entry

    async def _enter(self, state: str) -> None:
        self.path.append(state)
        await self.keep_watch()

    def _checks(self, transition: Transition) -> list[Check]:
        return [*self.playbook.graph.states[transition.to].checks(), *transition.checks()]


def _undefined(verdicts: Iterable[Verdict]) -> bool:
    """Whether a condition calls a function that nothing defines."""
    for verdict in verdicts:
        undefined = re.match(r"ReferenceError: ([\w$]+) is not defined", verdict.error)
        if undefined and f"{undefined[1]}(" in verdict.check.condition:
            return True
    return False
