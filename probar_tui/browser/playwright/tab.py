"""A page that Playwright drives."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from copy import copy
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import (
    CDPSession,
    ConsoleMessage,
    Download,
    Error,
    FloatRect,
    Frame,
    Page,
    Request,
    Response,
    Route,
    WebSocket,
    Worker,
)

from probar_tui.browser.cdp.threads import Thread
from probar_tui.browser.failure import BrowserDied, FailureKind, PageFailure, not_a_frame
from probar_tui.browser.playwright import interception, storage
from probar_tui.browser.playwright.downloads import Downloads
from probar_tui.browser.playwright.errors import translated
from probar_tui.browser.playwright.exchanges import ExchangeLog
from probar_tui.browser.playwright.input import PlaywrightInput
from probar_tui.browser.playwright.session import PageThread
from probar_tui.browser.playwright.worklets import hear_worklets
from probar_tui.browser.tab import (
    MAX_LINE_CHARS,
    PATIENCE_S,
    Area,
    ConsoleLine,
    Downloaded,
    MockReply,
    Reply,
    Tab,
)
from probar_tui.core.exchange import Exchange
from probar_tui.core.text import shorten
from probar_tui.core.waiting import within

POLL_S = 0.025
BUSY_AFTER_S = 0.25


class PlaywrightTab(Tab):
    """A `Tab` in Chromium, Firefox or Playwright's WebKit, with a browser context of its own."""

    input: PlaywrightInput

    def __init__(self, page: Page, engine: str, downloads: Downloads) -> None:
        super().__init__(engine)
        self._page, self._frame, self.input = page, page.main_frame, PlaywrightInput(page.main_frame, engine)
        self._downloads = downloads
        self._asked: dict[Worker, tuple[float, asyncio.Task[None]]] = {}
        self._session: CDPSession | None = None
        self._worklets: asyncio.Task[None] | None = None
        page.on("console", self._logged)
        page.on("pageerror", self._threw)
        page.on("popup", self._opened)
        page.on("download", self._download)
        page.on("websocket", self._socket_opened)
        page.on("crash", self._crashed)
        page.on("close", lambda _: self._lost(BrowserDied("Run again, and check that this computer has free memory.")))
        page.on("request", lambda request: self._in_flight.add(request))
        page.context.on("request", self._sent)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        # Playwright would dismiss it, which turns every "Are you sure?" into a dead end.
        page.on("dialog", self._accept)

    @property
    def url(self) -> str:
        return self._page.url

    @property
    def navigating(self) -> bool:
        return any(isinstance(request, Request) and request.is_navigation_request() for request in self._in_flight)

    async def watch_responses(
        self,
        seen: Callable[[Reply], object],
        is_worker: Callable[[str], bool],
        rewrite: Callable[[bytes], bytes],
        own_scripts: Mapping[str, bytes],
    ) -> None:
        with translated():
            await interception.watch_responses(self._page, seen, is_worker, rewrite, own_scripts)

    async def prepare(self, script: str) -> None:
        with translated():
            await self._page.add_init_script(self._named(script))

    def _named(self, script: str) -> str:
        """In Firefox, gives the script a source URL. Otherwise its stack frames would have the page's address."""
        return f"{script}\n//# sourceURL=/__probar/driver.js\n" if self.engine == "firefox" else script

    async def expose(self, name: str, receive: Callable[[Any], object]) -> None:
        with translated():
            await self._page.expose_function(name, receive)

    async def listen_everywhere(
        self, name: str, receive: Callable[[Any, str], object], script: str, worker_script: Callable[[str], str]
    ) -> None:
        def hear(source: dict[str, Any], data: Any) -> None:
            page = source["page"]
            if page is self._page or self._is_own(page):
                receive(data, "" if page is self._page else page.url)

        async def reach(worker: Worker) -> None:
            with suppress(Error):  # It may have ended.
                if code := worker_script(worker.url):
                    await worker.evaluate(f"{{ {code} }}")

        context = self._page.context
        with translated():
            await context.expose_binding(name, hear)
            await context.add_init_script(self._named(script))
            if self.engine == "chromium":
                context.on("serviceworker", reach)
                self._page.on("worker", reach)

    async def evaluate(self, expression: str) -> Any:
        with translated():
            return await self._frame.evaluate(expression)

    async def goto(self, url: str) -> None:
        with translated(f"Cannot open {url}"):
            response = await self._frame.goto(url, wait_until="commit")
        if response:
            self._require(url, response.status, response.status_text)

    async def loaded(self) -> None:
        with translated():
            await self._frame.wait_for_load_state("load")

    async def intercept(self, matches: Callable[[str], bool], decide: Callable[[str, str], Awaitable[bool]]) -> None:

        async def hold(route: Route) -> None:
            release = await decide(route.request.method, route.request.url)
            with suppress(Error):
                await (route.fallback() if release else route.abort())

        with translated():
            await self._page.context.route(matches, hold)

    async def mock(
        self, matches: Callable[[str], bool], answer: Callable[[str, str], Awaitable[MockReply | None]]
    ) -> None:
        async def reply_to(route: Route) -> None:
            reply = await answer(route.request.method, route.request.url)
            with suppress(Error):  # The page may have given up on it.
                if reply is None:
                    await route.fallback()
                elif reply.status:
                    await route.fulfill(status=reply.status, headers=reply.headers, body=reply.body)
                else:
                    await route.abort()

        with translated():
            await self._page.context.route(matches, reply_to)

    async def watch_exchanges(self) -> Callable[[], Awaitable[list[Exchange]]]:
        log = ExchangeLog()
        with translated():
            await log.watch(self._page.context)
        return log.exchanges

    async def popup(self) -> Tab:
        while not (others := [page for page in self._page.context.pages if page is not self._page]):
            await asyncio.sleep(POLL_S)
        return self._view_of(others[-1].main_frame, is_popup=True)

    async def frame(self, selector: str) -> Tab:
        with translated():
            element = await self.input.matches(selector).first.element_handle()
            frame = await element.content_frame()
            await element.dispose()
        if frame is None:
            raise not_a_frame(selector)
        return self._view_of(frame, is_popup=self.input.may_close)

    def _view_of(self, frame: Frame, *, is_popup: bool) -> Tab:
        view = copy(self)
        view._page, view._frame = frame.page, frame
        view.input = PlaywrightInput(frame, self.engine, may_close=is_popup)
        return view

    async def next_download(self, *, after: Callable[[], Awaitable[None]] | None = None) -> Downloaded:
        if after:
            self._downloads.clear()
            await after()
        return await self._downloads.take()

    async def set_offline(self, offline: bool) -> None:
        with translated():
            await self._page.context.set_offline(offline)

    async def storage(self, origin: str) -> dict[str, Any]:
        with translated("Cannot save the storage"):
            return await storage.save(self._page.context, origin, self.engine)

    async def restore_storage(self, origin: str, state: dict[str, Any]) -> None:
        with translated("Cannot load the storage"):
            await storage.restore(self._page.context, origin, self.engine, state)

    async def grant(self, devices: set[str]) -> None:
        if self.engine != "chromium":
            await super().grant(devices)
            return
        with translated():
            await self._page.context.clear_permissions()
            # All that is not named is denied, and a browser lets any page copy after a click.
            await self._page.context.grant_permissions([*sorted(devices), "clipboard-write"])
        self.granted = devices

    async def screenshot(self, *, jpeg: bool = False, selector: str | None = None, area: Area | None = None) -> bytes:
        with translated():
            if area:
                x, y, width, height = area
                return await self._page.screenshot(full_page=True, clip=FloatRect(x=x, y=y, width=width, height=height))
            if selector:
                return await self.input.locate(selector).screenshot()
            if self._frame.parent_frame:
                return await self._page.screenshot(type="jpeg" if jpeg else "png", clip=await self._frames_area())
            # Hiding the caret would change the page's styles, which the app can see.
            return await self._page.screenshot(type="jpeg" if jpeg else "png", caret="initial")

    async def _frames_area(self) -> FloatRect:
        element = await self._frame.frame_element()
        await element.scroll_into_view_if_needed()
        if (box := await element.bounding_box()) is None:
            raise PageFailure("The frame is not shown.")
        left, top, width, height = await element.evaluate(
            "e => [e.clientLeft, e.clientTop, e.clientWidth, e.clientHeight]"
        )
        return FloatRect(x=box["x"] + left, y=box["y"] + top, width=width, height=height)

    async def evaluate_briefly(self, expression: str) -> Any:
        """For what a user types: a script that holds the page for too long is ended. Raises `TimeoutError`."""
        if self.engine != "chromium":
            return await super().evaluate_briefly(expression)
        with translated():
            async with asyncio.timeout(PATIENCE_S):  # A page that is busy already takes no new session.
                self._session = self._session or await self._page.context.new_cdp_session(self._page)
                await self._session.send("Runtime.getIsolateId")
            try:
                return await within(self._page.evaluate(expression), PATIENCE_S)
            except TimeoutError:
                asking = asyncio.ensure_future(self.responds())
                answered, _ = await asyncio.wait([asking], timeout=0.5)
                if not answered:  # With nothing running, it would end the next script.
                    await within(self._session.send("Runtime.terminateExecution"), PATIENCE_S)
                await asking
                raise

    async def session(self, purpose: str) -> Thread:
        if self.engine != "chromium":
            return await super().session(purpose)
        with translated():
            return PageThread(await self._page.context.new_cdp_session(self._page))

    @property
    def has_workers(self) -> bool:
        return self.engine == "chromium" and bool(self._page.workers)

    def has_busy_worker(self) -> bool:
        async def ask(worker: Worker) -> None:
            with suppress(Exception):  # It may end first.
                await worker.evaluate("0")

        now = time.monotonic()
        self._asked = {worker: asked for worker, asked in self._asked.items() if not asked[1].done()}
        for worker in self._page.workers if self.engine == "chromium" else ():
            if worker not in self._asked:
                self._asked[worker] = now, asyncio.create_task(ask(worker))
        return any(
            now - since > BUSY_AFTER_S for worker, (since, _) in self._asked.items() if worker in self._page.workers
        )

    def hear_worklets(self) -> None:
        if self.engine == "chromium" and self._worklets is None:
            self._worklets = asyncio.create_task(hear_worklets(self._page, self._uncaught))

    async def was_closed_by_user(self) -> bool:
        with suppress(Exception):
            await within(self._page.context.cookies(), PATIENCE_S)
            return self._page.is_closed()
        return False

    async def close(self) -> None:
        self.gone = True
        with suppress(Exception):  # The browser or its driver may be dead.
            await within(self._page.context.close(), PATIENCE_S)

    def _is_own(self, popup: Page) -> bool:
        """What goes wrong in another site's window is not the app's fault."""
        return not popup.url.startswith("http") or urlsplit(popup.url).netloc == urlsplit(self._page.url).netloc

    def _opened(self, popup: Page) -> None:
        popup.on("pageerror", lambda error: self._threw(error) if self._is_own(popup) else None)
        popup.on("console", lambda message: self._logged(message) if self._is_own(popup) else None)
        popup.on("download", self._download)
        popup.on("dialog", self._accept)

    async def _download(self, download: Download) -> None:
        self._in_flight.add(download)
        self._downloads.note(download)
        with suppress(Error):
            if (failure := await download.failure()) and not self.gone:
                self._note("GET", download.url, None, "the download failed")
                message = f"The download of {shorten(download.url, 200)} failed ({failure})."
                self.on_download_failed(message)
        self._in_flight.discard(download)

    def _crashed(self, _page: Page) -> None:
        self._lost(PageFailure("The page crashed.", "It may have run out of memory.", kind=FailureKind.PAGE_CRASH))

    def _logged(self, message: ConsoleMessage) -> None:
        if not message.location["url"].endswith("/favicon.ico") and not message.text.startswith("[DOM] "):
            self.console.append(ConsoleLine(message.type, shorten(message.text, MAX_LINE_CHARS)))

    def _threw(self, error: Error) -> None:
        frames = [line.strip() for line in (error.stack or "").splitlines() if line.lstrip().startswith("at ")]
        self._uncaught(f"{error.name}: {error.message}" if error.name else error.message, frames)

    async def _accept(self, dialog: Any) -> None:
        self.console.append(ConsoleLine("info", f"Accepted the {dialog.type} dialog: {shorten(dialog.message, 200)}"))
        with suppress(Error):
            await dialog.accept(dialog.default_value)

    def _sent(self, request: Request) -> None:
        same = (other for other in self._in_flight if isinstance(other, Request) and other.url == request.url)
        if request.service_worker and any(other.method == request.method for other in same):
            return  # It passes on the page's request, which has been noted.
        body = request.post_data_buffer
        is_empty = request.method in ("GET", "HEAD") or "content-type" not in request.headers
        self._note_sent(request.method, request.url, b"" if body is None and is_empty else body)

    def _socket_opened(self, socket: WebSocket) -> None:
        self.may_have_written |= "/__probar/" not in socket.url

    def _answered(self, response: Response) -> None:
        self._note(response.request.method, response.url, response.status, kind=response.request.resource_type)
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            self._in_flight.discard(response.request)  # It never ends.

    def _ended(self, request: Request) -> None:
        self._in_flight.discard(request)
        self._last_traffic = time.monotonic()
        if request.failure and not request.failure.endswith(("ERR_ABORTED", "BINDING_ABORTED")):
            self._note(request.method, request.url, None, request.failure)
