"""Actions with the mouse or a finger."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import PositiveInt

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.input import Button, Point
from probar_tui.browser.tab import PATIENCE_S
from probar_tui.config.fields import OptionalSelector, Read, Selector, Text, listed, lowered
from probar_tui.core.waiting import within

_WATCH_DRAG = """{
  const seen = (window.__probarDrag = []), once = {capture: true, once: true};
  for (const type of ["dragstart", "drop"]) addEventListener(type, () => seen.push(type), once);
}"""


_MODIFIERS = {name.lower(): name for name in ("Shift", "Control", "Alt", "Meta", "ControlOrMeta")}
_MODIFIERS |= {"ctrl": "Control", "cmd": "Meta"}


def _modifiers(value: object) -> tuple[str, ...]:
    words = [str(word).strip() for word in listed(value)]
    for word in words:
        if word.lower() not in _MODIFIERS:
            raise ValueError(f"'{word}' is not a modifier; use Shift, Control, Alt, Meta or ControlOrMeta")
    return tuple(_MODIFIERS[word.lower()] for word in words)


Modifiers = Annotated[tuple[str, ...], Read(_modifiers, str | list[str])]


@asynccontextmanager
async def _holding(context: ActionContext, keys: tuple[str, ...]) -> AsyncIterator[None]:
    """The keys are let go after a failure too, unless the page is hung."""
    try:
        for key in keys:
            await context.tab.input.key(key, down=True)
        yield
    finally:
        for key in reversed(keys):
            with suppress(PageFailure, TimeoutError):
                await within(context.tab.input.key(key, down=False), PATIENCE_S)


@dataclass(frozen=True, kw_only=True)
class Gesture(Action):
    is_repeatable = True

    selector: Selector
    at: Point | None = None
    """[x, y] in pixels from the element's top left corner. Without it, the centre."""


@dataclass(frozen=True, kw_only=True)
class Click(Gesture):
    type: Literal["click"]
    button: Button = "left"
    count: PositiveInt = 1
    modifiers: Modifiers = ()

    async def perform(self, context: ActionContext) -> None:
        async with _holding(context, self.modifiers):
            await context.tab.input.click(context.element(self.selector), self.at, self.button, self.count)


@dataclass(frozen=True, kw_only=True)
class Scroll(Action):
    """Brings an element into view, or turns the mouse's wheel."""

    is_repeatable = True

    type: Literal["scroll"]
    selector: OptionalSelector = None
    by: Point | None = None
    """[right, down] in pixels. The wheel turns over the element, or else over the middle of the page."""
    modifiers: Modifiers = ()

    def __post_init__(self) -> None:
        if not (self.selector or self.by):
            raise ValueError("a scroll needs 'selector' (what to bring into view), 'by' ([right, down]) or both")

    async def perform(self, context: ActionContext) -> None:
        async with _holding(context, self.modifiers):
            await context.tab.input.scroll(self.selector and context.element(self.selector), self.by)


@dataclass(frozen=True, kw_only=True)
class Hover(Gesture):
    type: Literal["hover"]

    async def perform(self, context: ActionContext) -> None:
        await context.tab.input.hover(context.element(self.selector), self.at)


@dataclass(frozen=True, kw_only=True)
class Tap(Gesture):
    needs_touch = True
    type: Literal["tap"]

    async def perform(self, context: ActionContext) -> None:
        await context.tab.input.tap(context.element(self.selector), self.at)


@dataclass(frozen=True, kw_only=True)
class Drag(Gesture):
    type: Literal["drag"]
    to: Text | None = None
    """The selector of the element to drop it on."""
    by: Point | None = None
    """[right, down] in pixels."""
    modifiers: Modifiers = ()

    def __post_init__(self) -> None:
        if (self.to is None) == (self.by is None):
            raise ValueError("a drag needs either 'to' (a selector) or 'by' ([right, down])")

    async def perform(self, context: ActionContext) -> None:
        async with _holding(context, self.modifiers):
            await self._drag(context)

    async def _drag(self, context: ActionContext) -> None:
        tab_input = context.tab.input
        if self.by:
            await tab_input.drag_by(context.element(self.selector), self.at, self.by)
        elif self.to:
            await tab_input.wait_for(target := context.element(self.to), "visible")
            await tab_input.wait_for(source := context.element(self.selector), "visible")
            await context.tab.evaluate(_WATCH_DRAG)
            await tab_input.drag_to(source, self.at, target)
            if context.tab.engine != "chromium" and not await _was_carried_out(context):
                raise context.tab.cannot("drag an element that is draggable in the HTML sense")


async def _was_carried_out(context: ActionContext) -> bool:
    """Outside Chromium, the browser hands a native drag to the system, where the driver's mouse is not seen."""
    events = await context.tab.evaluate("window.__probarDrag ?? []")
    return "drop" in events or "dragstart" not in events


@dataclass(frozen=True, kw_only=True)
class Swipe(Gesture):
    needs_touch = True
    type: Literal["swipe"]
    direction: Annotated[Literal["left", "right", "up", "down"], Read(lowered)]
    distance: float = 150
    """In pixels."""

    async def perform(self, context: ActionContext) -> None:
        right, down = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}[self.direction]
        by = (right * self.distance, down * self.distance)
        await context.tab.input.swipe(context.element(self.selector), self.at, by)
