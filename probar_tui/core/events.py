"""The bus on which engines say what happened. Each engine defines its own events, frozen and in the past tense."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from probar_tui.core.errors import Problem


@dataclass(frozen=True, slots=True)
class Event:
    at: float = field(default_factory=time.time, kw_only=True)
    """Seconds since the epoch."""


@dataclass(frozen=True, slots=True)
class Warned(Event):
    """An engine met trouble and carries on."""

    source: str
    problem: Problem


E = TypeVar("E", bound=Event)


class Bus:
    """Calls listeners at once, on the event loop's thread. A listener must be quick and must not raise."""

    def __init__(self) -> None:
        self._listeners: dict[type[Event], tuple[Callable[[Any], object], ...]] = {}

    def subscribe(self, kind: type[E], listener: Callable[[E], object]) -> Callable[[], None]:
        """Listen for events of exactly this class. Returns the function that ends the subscription."""
        self._listeners[kind] = (*self._listeners.get(kind, ()), listener)

        def unsubscribe() -> None:
            self._listeners[kind] = tuple(other for other in self._listeners[kind] if other is not listener)

        return unsubscribe

    def publish(self, event: Event) -> None:
        for listener in self._listeners.get(type(event), ()):
            listener(event)
