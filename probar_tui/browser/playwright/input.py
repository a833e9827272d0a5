"""Real mouse, key and touch input. Each gesture waits until its element can take it."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from playwright.async_api import Error, Frame, Locator, Position

from probar_tui.browser.failure import BrowserDied, DocumentChanged, PageFailure, cannot
from probar_tui.browser.input import MOVES, Button, Point, WhileHeld, keys_in
from probar_tui.browser.playwright.errors import translated
from probar_tui.config.selectors import for_playwright

FLING_S = 0.6
"""A tap during the fling that follows a swipe would only stop it."""
_KEEPS_ITS_TEXT = "element => /^(number|email)$/.test((element.control ?? element).type)"
"""In Firefox, Playwright types after what such a field holds."""
_COVERING = """element => {
  const box = element.getBoundingClientRect();
  const top = element.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return top && !element.contains(top) ? top.cloneNode().outerHTML.replace(/<\\/[^>]+>$/, "").slice(0, 120) : "";
}"""


def _position(point: Point | None) -> Position | None:
    return {"x": point[0], "y": point[1]} if point else None


class PlaywrightInput:
    """`Input` through Playwright's locators."""

    def __init__(self, frame: Frame, engine: str, *, may_close: bool = False) -> None:
        """With `may_close`, a click or a key may close its window, as the last one in a popup often does."""
        self._frame, self._page, self._engine, self.may_close = frame, frame.page, engine, may_close

    def matches(self, selector: str) -> Locator:
        return self._frame.locator(for_playwright(selector))

    def locate(self, selector: str) -> Locator:
        """The first visible match."""
        return self.matches(selector).filter(visible=True).first

    async def wait_for(self, selector: str, state: Literal["visible", "hidden"]) -> None:
        with translated():
            await self.locate(selector).wait_for(state=state)

    async def ask(self, selector: str, function: str) -> Any:
        with translated():
            return await self.matches(selector).first.evaluate(function)

    async def click(
        self, selector: str, at: Point | None = None, button: Button = "left", clicks: int = 1, hold_ms: float = 0
    ) -> None:
        if self.may_close:
            await self.wait_for(selector, "visible")
        with self._gesture():
            await self.locate(selector).click(position=_position(at), button=button, click_count=clicks, delay=hold_ms)

    async def hover(self, selector: str, at: Point | None = None) -> None:
        with translated():
            await self.locate(selector).hover(position=_position(at))

    async def tap(self, selector: str, at: Point | None = None) -> None:
        if self._engine == "firefox":  # It would be dropped without a word.
            raise cannot(self._engine, "send touches")
        with translated():
            await self.locate(selector).tap(position=_position(at))

    async def focus(self, selector: str | None) -> None:
        if selector:
            with translated():
                await self.locate(selector).focus()

    async def fill(self, selector: str, text: str) -> bool:
        with translated():
            field = self.locate(selector)
            try:
                if text and self._engine == "firefox" and await field.evaluate(_KEEPS_ITS_TEXT):
                    await field.fill("")
                await field.fill(text)
            except Error as error:
                if "Element is not an <input>" in error.message:
                    return False
                raise
        return True

    async def type(self, text: str, delay_ms: float = 0) -> None:
        with translated():
            await self._page.keyboard.type(text, delay=delay_ms)

    async def press(self, key: str, while_held: WhileHeld | None = None) -> None:
        keyboard = self._page.keyboard
        with self._gesture():
            if while_held is None:
                await keyboard.press(key)
                return
            keys = keys_in(key)
            for name in keys:
                await keyboard.down(name)
            await while_held()
            for name in reversed(keys):
                await keyboard.up(name)

    async def mouse(
        self, at: Point, *, press: Button | None = None, release: Button | None = None, wheel: Point | None = None
    ) -> None:
        mouse = self._page.mouse
        with translated():
            await mouse.move(*at)
            if press:
                await mouse.down(button=press)
            if release:
                await mouse.up(button=release)
            if wheel:
                await mouse.wheel(*wheel)

    async def key(self, key: str, *, down: bool) -> None:
        with self._gesture():
            await (self._page.keyboard.down(key) if down else self._page.keyboard.up(key))

    async def scroll(self, selector: str | None, by: Point | None) -> None:
        with translated():
            if selector:
                await self.locate(selector).scroll_into_view_if_needed()
            if not by:
                return
            if selector or self._frame.parent_frame:
                await self.locate(selector or ":root").hover(force=True)
            else:
                await self._page.mouse.move(*await self._frame.evaluate("[innerWidth / 2, innerHeight / 2]"))
            await self._page.mouse.wheel(*by)

    async def select(self, selector: str, choices: Sequence[str]) -> None:
        with translated():
            await self.locate(selector).select_option(choices)

    async def upload(self, selector: str, files: Sequence[Path]) -> None:
        with translated():
            element = self.matches(selector).first
            if await element.evaluate("element => (element.control ?? element).type === 'file'"):
                await element.set_input_files(files)
                return
            async with self._page.expect_file_chooser() as chooser:
                await self.locate(selector).click()
            await (await chooser.value).set_files(files)

    async def drag_to(self, selector: str, at: Point | None, target: str) -> None:
        with translated():
            await self.locate(selector).drag_to(self.locate(target), source_position=_position(at), steps=MOVES)

    async def drag_by(self, selector: str, at: Point | None, by: Point) -> None:
        with translated():
            x, y = await self._start(selector, at)
            await self._page.mouse.move(x, y)
            await self._page.mouse.down()
            await self._page.mouse.move(x + by[0], y + by[1], steps=MOVES)
            await self._page.mouse.up()

    async def swipe(self, selector: str, at: Point | None, by: Point) -> None:
        if self._engine != "chromium":
            raise cannot(self._engine, "swipe")
        with translated():
            x, y = await self._start(selector, at)
            session = await self._page.context.new_cdp_session(self._page)
            for move in range(MOVES + 1):
                finger = {"x": x + by[0] * move / MOVES, "y": y + by[1] * move / MOVES}
                touch = {"type": "touchMove" if move else "touchStart", "touchPoints": [finger]}
                await session.send("Input.dispatchTouchEvent", touch)
            await session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            await asyncio.sleep(FLING_S)
            await session.detach()

    async def obstacle(self, selector: str) -> str | None:
        with translated():
            if not await self.matches(selector).count():
                return None
            element = self.locate(selector)
            if not await element.count():
                return "is not visible"
            if not await element.is_enabled():
                return "is disabled"
            if covering := await element.evaluate(_COVERING):
                return f"is covered by {covering}"
            return "is there, but did not take the action"

    @contextmanager
    def _gesture(self) -> Iterator[None]:
        try:
            with translated():
                yield
        except (BrowserDied, DocumentChanged):
            if not self.may_close:
                raise

    async def _start(self, selector: str, at: Point | None) -> Point:
        element = self.locate(selector)
        await element.scroll_into_view_if_needed()
        box = await element.bounding_box()
        if box is None:
            raise PageFailure(f"'{selector}' disappeared.")
        x, y = at or (box["width"] / 2, box["height"] / 2)
        return box["x"] + x, box["y"] + y
