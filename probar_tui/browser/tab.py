"""One page in a browser that probar drives: what it shows, logs and requests, and whether it is still sound."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playwright.async_api import CDPSession, ConsoleMessage, Error, FloatRect, Page, Request, Response, Route

from probar_tui.browser import tapping
from probar_tui.browser.failure import PageFailure, translated
from probar_tui.browser.hands import Hands
from probar_tui.browser.sampler import Sampler
from probar_tui.browser.tapping import Reply
from probar_tui.core.ring import Ring
from probar_tui.core.text import shorten

LOG_SIZE = 500
MAX_LINE_CHARS = 4000
QUIET_S = 0.5
PATIENCE_S = 3


class Viewport(NamedTuple):
    width: int = 1280
    height: int = 720
    name: str = ""
    touch: bool = False
    mobile: bool = False
    dark: bool = False
    locale: str = ""
    timezone: str = ""

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


@dataclass(frozen=True, slots=True)
class ConsoleLine:
    level: str
    text: str
    at: float = field(default_factory=time.time)


@dataclass(frozen=True, slots=True)
class PageRequest:
    method: str
    url: str
    status: int | None
    failure: str = ""
    at: float = field(default_factory=time.time)

    @property
    def failed(self) -> bool:
        return self.status is None or self.status >= 400


class Tab:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.hands = Hands(page)
        self.console: Ring[ConsoleLine] = Ring(LOG_SIZE)
        self.requests: Ring[PageRequest] = Ring(LOG_SIZE)
        self.on_failure: Callable[[PageFailure], object] = lambda _failure: None
        self.gone = False
        self._session: CDPSession | None = None
        self.granted: set[str] = set()
        self._in_flight: set[Request] = set()
        self._last_traffic = time.monotonic()
        page.on("console", self._logged)
        page.on("pageerror", self._threw)
        page.on("crash", lambda _: self._lost("The page crashed.", "It may have run out of memory."))
        page.on("close", lambda _: self._lost("The browser closed or died.", "Run again; check the machine's memory."))
        page.on("request", lambda request: self._in_flight.add(request))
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
        """The page's own request is out. Until it is answered, the page can be neither asked nor pictured."""
        return any(request.is_navigation_request() for request in self._in_flight)

    @property
    def busy(self) -> bool:
        """A request is out, or has only just ended."""
        return bool(self._in_flight) or time.monotonic() - self._last_traffic < 0.1

    async def tap(
        self,
        seen: Callable[[Reply], object],
        is_worker: Callable[[str], bool],
        rewrite: Callable[[bytes], bytes],
        own_scripts: Mapping[str, bytes],
    ) -> None:
        with translated():
            await tapping.tap(self._page, seen, is_worker, rewrite, own_scripts)

    async def prepare(self, script: str) -> None:
        """Runs `script` in every document from now on, before the document's own."""
        with translated():
            await self._page.add_init_script(script)

    async def expose(self, name: str, receive: Callable[[Any], object]) -> None:
        with translated():
            await self._page.expose_function(name, receive)

    async def evaluate(self, expression: str) -> Any:
        with translated():
            return await self._page.evaluate(expression)

    async def goto(self, url: str) -> None:
        """Returns once the page's own response has begun."""
        with translated(f"Cannot open {url}"):
            response = await self._page.goto(url, wait_until="commit")
        if response and response.status >= 400:
            hint = "Check the playbook's url, and the folder that is served (--root)."
            raise PageFailure(f"{url} answered {response.status} {response.status_text}.", hint)

    async def loaded(self) -> None:
        with translated():
            await self._page.wait_for_load_state("load")

    async def network_idle(self, quiet_s: float = QUIET_S) -> None:
        while self._in_flight or time.monotonic() - self._last_traffic < quiet_s:
            await asyncio.sleep(0.02)

    async def intercept(self, matches: Callable[[str], bool], decide: Callable[[str, str], Awaitable[bool]]) -> None:
        """Holds each request whose URL matches until `decide(method, url)` lets it go or fails it."""

        async def hold(route: Route) -> None:
            release = await decide(route.request.method, route.request.url)
            with suppress(Error):
                await (route.continue_() if release else route.abort())

        with translated():
            await self._page.context.route(matches, hold)

    async def grant(self, devices: set[str]) -> None:
        """The page is refused all others."""
        with translated():
            await self._page.context.clear_permissions()
            await self._page.context.grant_permissions(sorted(devices))
        self.granted = devices

    async def screenshot(
        self, *, jpeg: bool = False, selector: str | None = None, area: tuple[float, float, float, float] | None = None
    ) -> bytes:
        """`area` is x, y, width and height, in the whole document."""
        with translated():
            if area:
                x, y, width, height = area
                return await self._page.screenshot(full_page=True, clip=FloatRect(x=x, y=y, width=width, height=height))
            if selector:
                return await self.hands.locate(selector).screenshot()
            # Hiding the caret would change the page's styles, which the app can see.
            return await self._page.screenshot(type="jpeg" if jpeg else "png", caret="initial")

    async def glimpse(self, *, jpeg: bool = True) -> bytes | None:
        """A screenshot, or nothing from a page that is hung, gone or between documents."""
        with suppress(PageFailure, TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                return await self.screenshot(jpeg=jpeg)
        return None

    async def responds(self) -> bool:
        try:
            async with asyncio.timeout(PATIENCE_S):
                await self.evaluate("0")
        except TimeoutError:
            return False
        except PageFailure:
            pass  # Between documents.
        return True

    async def evaluate_briefly(self, expression: str) -> Any:
        """For what a user types: a script that holds the page for too long is ended. Raises `TimeoutError`."""
        with translated():
            async with asyncio.timeout(PATIENCE_S):  # A page that is busy already takes no new session.
                self._session = self._session or await self._page.context.new_cdp_session(self._page)
                await self._session.send("Runtime.getIsolateId")
            try:
                return await asyncio.wait_for(self._page.evaluate(expression), PATIENCE_S)
            except TimeoutError:
                asking = asyncio.ensure_future(self.responds())
                if not (await asyncio.wait([asking], timeout=0.5))[
                    0
                ]:  # With nothing running, it would end the next script.
                    await asyncio.wait_for(self._session.send("Runtime.terminateExecution"), PATIENCE_S)
                await asking
                raise

    async def sample(self) -> Sampler:
        with translated():
            sampler = Sampler(await self._page.context.new_cdp_session(self._page))
        await sampler.start()
        return sampler

    async def close(self) -> None:
        self.gone = True
        with suppress(Exception):  # The browser or its driver may be dead.
            await asyncio.wait_for(self._page.context.close(), PATIENCE_S)

    def _logged(self, message: ConsoleMessage) -> None:
        if not message.location["url"].endswith("/favicon.ico") and not message.text.startswith("[DOM] "):
            self.console.append(ConsoleLine(message.type, shorten(message.text, MAX_LINE_CHARS)))

    def _threw(self, error: Error) -> None:
        summary = shorten(f"{error.name}: {error.message}" if error.name else error.message, MAX_LINE_CHARS)
        frames = [line.strip() for line in (error.stack or "").splitlines() if line.lstrip().startswith("at ")]
        self.console.append(ConsoleLine("error", f"Uncaught {summary}"))
        self.on_failure(PageFailure(f"Uncaught {summary}", stack=tuple(frames[:20])))

    def _lost(self, message: str, hint: str) -> None:
        if not self.gone:
            self.gone = True
            self.on_failure(PageFailure(message, hint))

    async def _accept(self, dialog: Any) -> None:
        self.console.append(ConsoleLine("info", f"Accepted the {dialog.type} dialog: {shorten(dialog.message, 200)}"))
        with suppress(Error):
            await dialog.accept(dialog.default_value)

    def _answered(self, response: Response) -> None:
        self._note(response.request, response.status)
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            self._in_flight.discard(response.request)  # It never ends.

    def _ended(self, request: Request) -> None:
        self._in_flight.discard(request)
        self._last_traffic = time.monotonic()
        if request.failure and request.failure != "net::ERR_ABORTED":
            self._note(request, None)

    def _note(self, request: Request, status: int | None) -> None:
        if "/__probar/" not in request.url and not request.url.endswith("/favicon.ico"):
            url = shorten(request.url, MAX_LINE_CHARS)
            self.requests.append(PageRequest(request.method, url, status, request.failure or ""))
