"""Which step comes next: the playbook's own list, or else the planner's choice."""

from collections import deque
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import replace
from itertools import islice

from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Transition
from probar_tui.playbook.plan import Planner
from probar_tui.playbook.step import Step, opening, taking

FORECAST_STEPS = 200


def copy_of(itinerary: "Itinerary", book: Book) -> "Itinerary":
    """With its own progress, and the same playbook."""
    if isinstance(itinerary, Scripted):
        twin = copy(itinerary)
        twin.reasons = dict(itinerary.reasons)
        return twin
    return deepcopy(itinerary, {id(one): one for one in (book, book.graph, *book.graph.transitions.values())})


def itinerary_for(book: Book) -> "Itinerary":
    return Scripted(book) if book.playbook.playbook.steps else Planned(book)


class Scripted:
    def __init__(self, book: Book) -> None:
        self.reasons: dict[str, str] = {}
        self._steps = list(_script(book))
        self._index = 0

    def next(self) -> Step | None:
        return self._steps[self._index] if self._index < len(self._steps) else None

    def ahead(self) -> list[Step]:
        return self._steps[self._index :]

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        if step.transition and not taken:
            self.reasons[step.id] = "its step did not pass"
        if step is self.next():
            self._index += 1

    def rebase(self, book: Book) -> None:
        steps = list(_script(book))
        if (current := self.next()) is None:
            self._index = len(steps)
        else:
            earlier = sum(step.id == current.id for step in self._steps[: self._index])
            same = [index for index, step in enumerate(steps) if step.id == current.id]
            self._index = same[earlier] if earlier < len(same) else min(self._index, len(steps))
        self._steps = steps


def _script(book: Book) -> Iterator[Step]:
    yield opening(book)
    for index, written in enumerate(book.playbook.playbook.steps):
        name = written.name or f"step {index + 1}"
        parts = deque(taking(book, book.graph.transitions[one]) for one in written.transitions)
        if written.actions or not parts:
            keys = ("playbook", "steps", index)
            parts.appendleft(Step(name, "actions", keys, written.description, actions=written.actions))
        parts[0] = replace(parts[0], breakpoint=parts[0].breakpoint or written.breakpoint)
        parts[-1] = replace(parts[-1], capture=written.capture)
        for part in parts:
            description = part.description or written.description or (written.name if part.transition else "")
            timeout_ms = part.timeout_ms or written.timeout_ms or written.timeout
            yield replace(part, description=description, timeout_ms=timeout_ms)


class Planned:
    def __init__(self, book: Book) -> None:
        self.planner = Planner(book.graph)
        self._book = book
        self._needs_page = True

    @property
    def reasons(self) -> dict[str, str]:
        return self.planner.reasons

    def next(self) -> Step | None:
        if not self._needs_page:
            if transition := self.planner.next():
                return self._step(transition)
            self._needs_page = self.planner.restart()
        return self._step(None) if self._needs_page else None

    def ahead(self) -> list[Step]:
        moves = [*([None] if self._needs_page else []), *islice(self.planner.forecast(), FORECAST_STEPS)]
        return [self._step(move) for move in moves]

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        if step.kind == "open":
            self._needs_page = False
        elif taken:
            self._needs_page = False
            self.planner.took(taken)
        elif step.transition:
            self.planner.give_up(step.transition, "its step did not pass")
        if state is not None and state != self.planner.place.state and state in self._book.graph.states:
            self.planner.moved(state)

    def rebase(self, book: Book) -> None:
        self._book = book
        self.planner.rebase(book.graph)

    def _step(self, move: Transition | None) -> Step:
        return taking(self._book, move, planned=True) if move else opening(self._book)


Itinerary = Scripted | Planned
"""`next` gives the same step until `done` is called, which may be with one that the user chose in its place.
`rebase` carries on from the same place in the playbook's new text, and `reasons` says why transitions were left out."""
