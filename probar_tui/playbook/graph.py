"""A playbook's machine, indexed for the questions that validation, planning and running ask."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from probar_tui.actions.base import Action
from probar_tui.playbook.model import ANY_STATE, Forbidden, Machine, Playbook, Transition


class Graph:
    """A transition is *caused* when it has actions, its own or its event's. A *free* one is the app's own doing."""

    def __init__(self, playbook: Playbook) -> None:
        self.machine = playbook.machine or Machine(initial="", states={})
        self.states = self.machine.states
        self.initial = self.machine.initial
        self.observed = self.machine.observe is not None
        self.transitions = {transition.id: transition for transition in self.machine.transitions}
        self.position = {transition.id: index for index, transition in enumerate(self.machine.transitions)}
        self._events = playbook.events
        self._forbidden = {(rule.from_, rule.to): rule for rule in self.machine.forbidden}
        self._exits: defaultdict[str, list[Transition]] = defaultdict(list)
        for transition in self.machine.transitions:
            self._exits[transition.from_].append(transition)

    def actions(self, transition: Transition) -> tuple[Action, ...]:
        return transition.actions or self._events.get(transition.event, ())

    def exits(self, state: str) -> list[Transition]:
        """The transitions out of a state, including those from any state (`*`) unless `forbidden` rules them out."""
        anywhere = (transition for transition in self._exits[ANY_STATE] if not self.forbidding(state, transition.to))
        return [*self._exits[state], *anywhere]

    def free_exits(self, state: str) -> list[Transition]:
        """The transitions out of a state that have no actions, not counting those from any state (`*`)."""
        return [transition for transition in self._exits[state] if not self.actions(transition)]

    def moves_by_itself(self, state: str) -> bool:
        """Nothing can be done in this state but wait for the app, and the playbook does not end there."""
        leaving = [transition for transition in self._exits[state] if transition.to != state]
        return bool(leaving) and not any(map(self.actions, self._exits[state])) and not self.states[state].final_state

    def between(self, source: str, target: str) -> list[Transition]:
        return [transition for transition in self.exits(source) if transition.to == target]

    def forbidding(self, source: str, target: str) -> Forbidden | None:
        pairs = ((source, target), (ANY_STATE, target), (source, ANY_STATE))
        return next((self._forbidden[pair] for pair in pairs if pair in self._forbidden), None)

    def unaided(self, *states: str) -> set[str]:
        """These states, and all that the app can go on to by itself."""
        return self.reachable(states, lambda transition: not self.actions(transition))

    def reachable(self, starts: Iterable[str], by: Callable[[Transition], bool] = lambda _: True) -> set[str]:
        seen = set(starts)
        waiting = [*seen, ANY_STATE]
        while waiting:
            for transition in self._exits[waiting.pop()]:
                if transition.to not in seen and by(transition):
                    seen.add(transition.to)
                    waiting.append(transition.to)
        return seen
