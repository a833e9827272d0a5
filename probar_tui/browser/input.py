"""Real mouse, key and touch input, whichever driver sends it."""

import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

Point = tuple[float, float]
Button = Literal["left", "right", "middle"]
WhileHeld = Callable[[], Awaitable[None]]
MOVES = 10


def keys_in(chord: str) -> list[str]:
    """The keys of a chord such as Control+z or Control++."""
    return re.findall(r"(?s)(.[^+]*)\+?", chord)


class Input(Protocol):
    """The gestures that an action can make on a page."""

    async def wait_for(self, selector: str, state: Literal["visible", "hidden"]) -> None: ...

    async def ask(self, selector: str, function: str) -> Any:
        """Calls a JavaScript function with the first match, shown or not, once there is one."""

    async def click(
        self, selector: str, at: Point | None = None, button: Button = "left", clicks: int = 1, hold_ms: float = 0
    ) -> None: ...

    async def hover(self, selector: str, at: Point | None = None) -> None: ...

    async def tap(self, selector: str, at: Point | None = None) -> None: ...

    async def focus(self, selector: str | None) -> None: ...

    async def fill(self, selector: str, text: str) -> bool:
        """Replaces a field's value. False if the element is no field, such as a canvas."""

    async def type(self, text: str, delay_ms: float = 0) -> None: ...

    async def press(self, key: str, while_held: WhileHeld | None = None) -> None:
        """The key stays down until `while_held` has returned."""

    async def mouse(
        self, at: Point, *, press: Button | None = None, release: Button | None = None, wheel: Point | None = None
    ) -> None:
        """Moves the mouse to a point of the window, and does one of these there."""

    async def key(self, key: str, *, down: bool) -> None:
        """Presses one key and keeps it down, or lets it go."""

    async def scroll(self, selector: str | None, by: Point | None) -> None:
        """Brings the element into view, and turns the wheel over it; without one, over the middle of the page."""

    async def select(self, selector: str, choices: Sequence[str]) -> None: ...

    async def upload(self, selector: str, files: Sequence[Path]) -> None:
        """`selector` is a file input, which is often hidden, or the button that opens the chooser."""

    async def drag_to(self, selector: str, at: Point | None, target: str) -> None: ...

    async def drag_by(self, selector: str, at: Point | None, by: Point) -> None: ...

    async def swipe(self, selector: str, at: Point | None, by: Point) -> None: ...

    async def obstacle(self, selector: str) -> str | None:
        """Why a gesture on `selector` is still waiting; `None` when nothing matches it."""
