"""Chooses transitions so that a few short paths cover all that can be caused.

The plan is made as the run goes, because guards and the app's own moves are only known in the page: head for the
nearest transition not yet covered, and think again whenever the app does something else. Every route ends in new
coverage or uses up one of its goal's `MAX_TRIES`, so the run ends.
"""

import copy
from collections import Counter, deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import ANY_STATE, Transition

MAX_TRIES = 3


class Place(NamedTuple):
    state: str
    via: str = ""
    """The way in, where the app moves on by itself: what it does next may depend on it."""


class _Effort(Enum):
    DIRECT = auto()
    RETRY_GUARDS = auto()
    LINGER = auto()
    """Also hope that the app leaves a state by itself, though there are things to do in it."""


class Planner:
    """Chooses the next transition from the graph alone. It knows nothing of browsers."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.covered: set[str] = set()
        self.reasons: dict[str, str] = {}
        """Why a transition that was tried has not been covered."""
        self.place = Place(graph.initial)
        self._own_move: dict[Place, Transition] = {}
        self._tries: Counter[str] = Counter()
        self._guarded: set[str] = set()
        self._refused: set[tuple[str, str]] = set()
        """Each state and transition where a guard has ever not held."""
        self._closed: set[tuple[str, str]] = set()
        """Those of them that are not worth another look for now."""
        self._stayed: set[str] = set()
        self._given_a_page: set[str] = set()
        self._route: deque[Transition] = deque()

    def next(self) -> Transition | None:
        """The next transition in this page; `None` when no more can be covered in it."""
        if not self._route:
            self._route = self._best_route(self.place)
        return self._route[0] if self._route else None

    def restart(self) -> bool:
        """Moves to a fresh page, if one would help."""
        start, closed = Place(self.graph.initial), self._closed
        # A guard that an earlier step spoilt may hold in a fresh page. One that has had its page is not given another.
        hopeless = (self._guarded & self._given_a_page) - self.covered
        self._closed = {(state, name) for state, name in self._refused if name in hopeless}
        if route := self._best_route(start):
            self.place, self._route = start, route
            self._given_a_page.add(route[-1].id)
        else:
            self._closed = closed
        return bool(route)

    def took(self, transition: Transition) -> None:
        """What really happened, whether or not it was planned."""
        if self.graph.moves_by_itself(self.place.state) and not self.graph.actions(transition):
            self._own_move[self.place] = transition
        if transition.id not in self.covered:
            self.covered.add(transition.id)
            self._closed.clear()  # A guard may hold now.
        if self._route and self._route[0] is transition:
            self._route.popleft()
        elif self._route:
            self._missed(f"the app took '{transition.id}' instead")
        self.place = self._after(transition)

    def moved(self, state: str) -> None:
        """The app is in `state` without a transition having passed."""
        self.place = Place(state)
        self._route.clear()

    def give_up(self, transition: Transition, reason: str) -> None:
        self._tries[transition.id] = MAX_TRIES
        self.reasons[transition.id] = reason
        self._route.clear()

    def blocked(self, transition: Transition) -> None:
        self._guarded.add(transition.id)
        self._refused.add((self.place.state, transition.id))
        self._closed.add((self.place.state, transition.id))
        self.reasons[transition.id] = f"its guard did not hold: {transition.guard}"
        if len(self._route) > 1:
            self._missed(f"the guard of '{transition.id}' blocks the way to it")
        self._route.clear()

    def stayed(self) -> None:
        """The app did not leave this state by itself."""
        self._stayed.add(self.place.state)
        self._route.clear()

    def rebase(self, graph: Graph) -> None:
        """Keeps what has been learnt, for the playbook's new text."""
        self.graph, known = graph, graph.transitions
        self._own_move = {
            place: known[transition.id] for place, transition in self._own_move.items() if transition.id in known
        }
        self._route = deque(known[transition.id] for transition in list(self._route)[:1] if transition.id in known)

    def forecast(self) -> Iterator[Transition | None]:
        """What comes if all goes as hoped, with `None` for each fresh page."""
        ahead = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, set | dict | deque):
                setattr(ahead, name, copy.copy(value))
        while (transition := ahead.next()) or ahead.restart():
            yield transition
            if transition:
                ahead.took(transition)

    def _missed(self, reason: str) -> None:
        goal = self._route[-1].id
        self._tries[goal] += 1
        self.reasons.setdefault(goal, reason if len(self._route) == 1 else f"on the way to it, {reason}")
        self._route.clear()

    def _after(self, transition: Transition) -> Place:
        return Place(transition.to, transition.id if self.graph.moves_by_itself(transition.to) else "")

    def _best_route(self, start: Place) -> deque[Transition]:
        return next(filter(None, (self._search(start, effort) for effort in _Effort)), deque())

    def _search(self, start: Place, effort: _Effort) -> deque[Transition] | None:
        came_by: dict[Place, tuple[Place, Transition] | None] = {start: None}
        waiting = deque([start])
        while waiting:
            place = waiting.popleft()
            for transition in self._ways(place, effort, here=place == start):
                if self._is_goal(place, transition):
                    route = deque([transition])
                    while link := came_by[place]:
                        place, step = link
                        route.appendleft(step)
                    return route
                if (target := self._after(transition)) not in came_by:
                    came_by[target] = (place, transition)
                    waiting.append(target)
        return None

    def _is_goal(self, place: Place, transition: Transition) -> bool:
        if self.graph.actions(transition):
            return transition.id not in self.covered
        return self.graph.moves_by_itself(place.state) and place not in self._own_move

    def _ways(self, place: Place, effort: _Effort, *, here: bool) -> list[Transition]:
        graph, state = self.graph, place.state
        free = [
            transition for transition in graph.free_exits(state) if transition.to != state and self._open(transition)
        ]
        if graph.moves_by_itself(state):
            known = self._own_move.get(place)
            return [known] if known else sorted(free, key=lambda transition: transition.id not in self.covered)[:1]
        ways = [
            transition
            for transition in graph.exits(state)
            if graph.actions(transition)
            and self._open(transition)
            and (state, transition.id) not in self._closed
            and (
                here
                or effort is not _Effort.DIRECT
                or transition.id in self.covered
                or transition.id not in self._guarded
            )
        ]
        # Loops first, and ways out with no way on last: both keep the paths few and short.
        ways.sort(
            key=lambda transition: (
                transition.to != state or transition.from_ == ANY_STATE,
                transition.to == state,
                not graph.exits(transition.to),
            )
        )
        if state not in self._stayed:
            ways += [transition for transition in free if effort is _Effort.LINGER or transition.id in self.covered]
        return ways

    def _open(self, transition: Transition) -> bool:
        return self._tries[transition.id] < MAX_TRIES
