"""A frame of the page's own origin in WebKitGTK. Its scripts run through the document around it."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from probar_tui.browser.failure import not_a_frame
from probar_tui.browser.selector_engine import QUERY
from probar_tui.browser.tab import Area, Tab
from probar_tui.browser.webkitgtk.webdriver import POLL_S, Session, WebDriverInput


class FrameView(Tab):
    """As much of a `Tab` as an action needs."""

    def __init__(self, parent: Tab, session: Session, selector: str) -> None:
        super().__init__(parent.engine)
        self.input = WebDriverInput(session, self)
        self._parent, self._session = parent, session
        self._element = f"{QUERY}.first({json.dumps(selector)})"

    @classmethod
    async def open(cls, parent: Tab, session: Session, selector: str) -> "FrameView":
        is_frame, is_own = await parent.input.ask(selector, "(e) => ['contentWindow' in e, Boolean(e.contentDocument)]")
        if not is_frame:
            raise not_a_frame(selector)
        if not is_own:
            raise parent.cannot("act in a frame of another origin")
        return cls(parent, session, selector)

    @property
    def url(self) -> str:
        return self._parent.url

    @property
    def navigating(self) -> bool:
        return self._parent.navigating

    async def evaluate(self, expression: str) -> Any:
        return await self._parent.evaluate(f"{self._element}.contentWindow.eval({json.dumps(expression)})")

    async def frame(self, selector: str) -> Tab:
        return await self.open(self, self._session, selector)

    async def loaded(self) -> None:
        while await self.evaluate("document.readyState") != "complete":
            await asyncio.sleep(POLL_S)

    async def goto(self, url: str) -> None:
        raise self.cannot("navigate a frame")

    async def screenshot(self, *, jpeg: bool = False, selector: str | None = None, area: Area | None = None) -> bytes:
        raise self.cannot("take a screenshot of a frame")

    async def prepare(self, script: str) -> None:
        await self._parent.prepare(script)

    async def expose(self, name: str, receive: Callable[[Any], object]) -> None:
        await self._parent.expose(name, receive)

    async def close(self) -> None:
        """The frame goes with its page."""
