"""What a user can do, and the same as a playbook's actions."""

from dataclasses import dataclass
from typing import Any, Literal

Point = tuple[int, int]
HELD_MS, LONG_HOLD_MS = 30, 2000


@dataclass(frozen=True)
class Move:
    type: Literal["click", "drag", "press", "type", "select", "scroll", "wait", "reload", "back", "do", "slow"]
    """`do` is one of a playbook's events. After `slow`, the answers to the page's requests come late."""
    selector: str = ""
    frame: tuple[str, ...] = ()
    text: str = ""
    """What is typed or selected; an event's name."""
    key: str = ""
    """After typing, the key that ends it."""
    at: Point | None = None
    by: Point | None = None
    ms: int = 0
    """How long it waits, or holds the key."""

    @property
    def is_real(self) -> bool:
        """The driver makes it. The page makes all others by itself."""
        return self.type in ("reload", "back", "do")

    @property
    def is_act(self) -> bool:
        """It acts on the app, which time passing and scrolling do not."""
        return self.type in ("click", "drag", "press", "type", "select", "do")

    def actions(self, *, holds_keys: bool = False) -> list[dict[str, Any]]:
        place = {"selector": self.selector, "frame": list(self.frame)}
        own: dict[str, Any] = {"at": self.at and list(self.at), "by": self.by and list(self.by), "ms": self.ms}
        if self.type == "press":
            own |= {"key": self.key, "ms": 0, "hold_ms": self.ms or (holds_keys and HELD_MS)}
        action = {"type": self.type} | {name: value for name, value in (place | own).items() if value}
        if name := {"type": "text", "select": "value", "do": "event"}.get(self.type):
            action[name] = self.text
        if self.type == "type" and self.key:
            return [action, *Move("press", frame=self.frame, key=self.key).actions()]
        return [] if self.type == "slow" else [action]


@dataclass(frozen=True)
class Control:
    """Something in the page that can be acted on. An `area` is any other element that listens to the pointer."""

    kind: Literal["button", "field", "select", "canvas", "area"]
    selector: str
    frame: tuple[str, ...]
    input_type: str
    values: tuple[str, ...]
    """A list's options; a field's limits, first value and placeholder."""
    size: Point
    is_guarded: bool
    """Its form has a control that is to be avoided."""


Moves = tuple[Move, ...]
