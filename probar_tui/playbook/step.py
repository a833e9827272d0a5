"""One thing that a run does, and where the debugger can pause."""

from dataclasses import dataclass
from typing import Any

from probar_tui.core.yamlfile import Keys
from probar_tui.playbook.actions import Action, Navigate
from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Capture, Transition
from probar_tui.playbook.results import StepKind


@dataclass(frozen=True)
class Step:
    id: str
    kind: StepKind
    keys: Keys
    """Its place in the file."""
    description: str = ""
    transition: Transition | None = None
    actions: tuple[Action, ...] = ()
    capture: tuple[Capture, ...] = ()
    timeout_ms: float | None = None
    breakpoint: bool = False
    planned: bool = False
    """probar chose it, so the run follows the app if it takes another declared transition."""

    @property
    def event(self) -> str:
        return self.transition.event if self.transition else ""

    def action_list(self) -> list[tuple[str, dict[str, Any]]]:
        return [(action.type, action.parameters()) for action in self.actions]


def opening(book: Book) -> Step:
    setup, url = book.playbook.playbook.setup, book.playbook.url
    # A setup that navigates has a page of its own in mind, and there may be none at /.
    navigates = url is None and any(isinstance(action, Navigate) for action in setup)
    actions = setup if navigates else (Navigate(type="navigate", url=url or "/"), *setup)
    keys = ("machine", "states", book.graph.initial) if book.playbook.machine else ("playbook",)
    return Step("open", "open", keys, "Open the page", actions=() if book.is_spec else actions)


def taking(book: Book, transition: Transition, *, planned: bool = False) -> Step:
    return Step(
        transition.id,
        "transition",
        ("machine", "transitions", book.graph.position[transition.id]),
        transition.description,
        transition,
        book.graph.actions(transition),
        timeout_ms=transition.timeout_ms,
        breakpoint=transition.breakpoint,
        planned=planned,
    )


def tearing_down(book: Book) -> Step:
    return Step("teardown", "teardown", ("playbook", "teardown"), actions=book.playbook.playbook.teardown)
