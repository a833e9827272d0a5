"""A page's DevTools session."""

from playwright.async_api import CDPSession

from probar_tui.browser.cdp.threads import Handler, Message, Thread
from probar_tui.browser.playwright.errors import translated


class PageThread(Thread):
    def __init__(self, session: CDPSession) -> None:
        super().__init__("page", is_page=True)
        self._session = session

    async def send(self, method: str, **parameters: object) -> Message:
        with translated():
            return dict(await self._session.send(method, parameters))

    def on(self, event: str, handler: Handler) -> None:
        self._session.on(event, handler)
