"""A page in WebKitGTK."""

import asyncio
import io
import json
import time
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from aiohttp import WSMsgType, web
from PIL import Image

from probar_tui.browser.failure import BrowserDied, DocumentChanged, FailureKind, PageFailure, Unreachable, cannot
from probar_tui.browser.tab import MAX_LINE_CHARS, PATIENCE_S, Area, ConsoleLine, MockReply, Tab
from probar_tui.browser.webkitgtk.frames import FrameView
from probar_tui.browser.webkitgtk.relay import Relay
from probar_tui.browser.webkitgtk.webdriver import POLL_S, Session, WebDriverInput
from probar_tui.config.browsers import Viewport
from probar_tui.page import script

_ON_BLANK = """const [code, done] = arguments;
Promise.resolve(code).then(eval).then((value) => done({value}), (error) => done({error: String(error)}));"""


class WebKitGtkTab(Tab):
    """A `Tab` driven through WebDriver. Its relay adds the scripts that WebDriver cannot inject."""

    def __init__(self, session: Session) -> None:
        super().__init__("WebKitGTK")
        self.input, self.ending, self.is_closed = WebDriverInput(session, self), AsyncExitStack(), False
        self._session, self._numbers = session, count(1)
        self._scripts = [f"({script('relay')})();"]
        self._receivers: dict[str, Callable[[Any], object]] = {}
        self._relays: dict[str, Relay] = {}
        self._socket: web.WebSocketResponse | None = None
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._url, self._pages_out, self._documents = "about:blank", 0, 0
        self._last_page: tuple[int | None, str] | None = None
        self._mock: tuple[Callable[[str], bool], Callable[[str, str], Awaitable[MockReply | None]]] | None = None

    @property
    def url(self) -> str:
        return self._url

    @property
    def navigating(self) -> bool:
        return self._pages_out > 0

    async def resize(self, viewport: Viewport) -> None:
        """Resizes the window until the page has this size. The window has a border, and a minimum width."""
        width, height = viewport[:2]
        for _ in range(4):
            frame = await self._session.command("window/rect", {"width": width, "height": height})
            await asyncio.sleep(0.05)
            inner = await self.evaluate("[innerWidth, innerHeight]")
            if inner == [viewport.width, viewport.height]:
                return
            width, height = frame["width"] + viewport.width - inner[0], frame["height"] + viewport.height - inner[1]
        raise cannot("WebKitGTK", f"make a window of {viewport}: the nearest is {inner[0]}x{inner[1]}")

    async def prepare(self, script: str) -> None:
        self._scripts.append(script)

    async def expose(self, name: str, receive: Callable[[Any], object]) -> None:
        self._receivers[name] = receive
        self._scripts.append(f"window.{name} = (value) => window.__probarRelay({json.dumps(name)}, value);")

    async def evaluate(self, expression: str) -> Any:
        if self._url == "about:blank":
            answer = await self._session.command("execute/async", {"script": _ON_BLANK, "args": [expression]})
        else:
            while (socket := self._socket) is None or socket.closed:
                if self.gone:
                    raise BrowserDied
                await asyncio.sleep(POLL_S)
            waiting = self._answers[number := next(self._numbers)] = asyncio.Future()
            try:
                with suppress(OSError):
                    await socket.send_json({"id": number, "code": expression})
                answer = await waiting
            finally:
                del self._answers[number]
        if answer is None:
            raise DocumentChanged("The page navigated away.")
        if "error" in answer:
            raise PageFailure(answer["error"])
        return answer.get("value")

    async def goto(self, url: str) -> None:
        parts, documents = urlsplit(url), self._documents
        if not parts.scheme.startswith("http"):
            self._url = url
            await self._session.command("url", {"url": url})
            return
        if (origin := f"{parts.scheme}://{parts.netloc}") not in self._relays:
            self._relays[origin] = Relay(
                origin,
                first_script=self._first_script,
                on_socket=self._listen,
                on_request=self._requested,
                on_sent=self._note_sent,
                mocked=self._mocked,
            )
            await self._relays[origin].start()
            self.ending.push_async_callback(self._relays[origin].close)
        self._last_page, stays = None, bool(parts.fragment) and self._url.partition("#")[0] == url.partition("#")[0]
        await self._session.command("url", {"url": self._relays[origin].url + url.removeprefix(origin)})
        while not stays and self._documents == documents:
            await asyncio.sleep(POLL_S)
            if page := self._page_answer():
                if page[0] is None:
                    raise Unreachable(
                        f"Cannot open {url}: {page[1]}", "Check the address, and that its server is running."
                    )
                self._require(url, page[0], page[1])

    async def loaded(self) -> None:
        while True:
            with suppress(DocumentChanged):
                if await self.evaluate("document.readyState") == "complete":
                    return
            await asyncio.sleep(POLL_S)

    async def screenshot(self, *, jpeg: bool = False, selector: str | None = None, area: Area | None = None) -> bytes:
        if area:
            raise self.cannot("crop a screenshot to an area of the document")
        box = selector and await self.input.ask(
            selector, "(one) => (one.scrollIntoView(), one.getBoundingClientRect().toJSON())"
        )
        picture = b64decode(await self._session.command("screenshot"))
        if not (box or jpeg):
            return picture
        with Image.open(io.BytesIO(picture)) as image:
            part = image.crop((box["left"], box["top"], box["right"], box["bottom"])) if box else image
            part.convert("RGB").save(out := io.BytesIO(), "JPEG" if jpeg else "PNG")
        return out.getvalue()

    async def frame(self, selector: str) -> Tab:
        return await FrameView.open(self, self._session, selector)

    async def mock(
        self, matches: Callable[[str], bool], answer: Callable[[str, str], Awaitable[MockReply | None]]
    ) -> None:
        """Only requests to the page's own origin pass through the relay."""
        self._mock = matches, answer

    def unseen_requests(self, glob: str) -> str:
        return "" if glob.startswith("/") else "requests to other origins in WebKitGTK"

    async def _mocked(self, method: str, url: str) -> MockReply | None:
        return await self._mock[1](method, url) if self._mock and self._mock[0](url) else None

    async def close(self) -> None:
        self.gone = self.is_closed = True
        await self.ending.aclose()

    def _page_answer(self) -> tuple[int | None, str] | None:
        return self._last_page

    def _first_script(self) -> str:
        return "\n".join(f"try {{ {script}\n}} catch (error) {{ reportError(error) }}" for script in self._scripts)

    def _requested(self, method: str, url: str, is_page: bool) -> Callable[[int | None, str], None]:
        self._in_flight.add(token := object())
        self._pages_out += is_page

        def ended(status: int | None, reason: str) -> None:
            self._in_flight.discard(token)
            self._pages_out, self._last_traffic = self._pages_out - is_page, time.monotonic()
            if status or reason != "aborted":
                self._note(method, url, status, "" if status else reason)
                self._last_page = (status, reason) if is_page else self._last_page
            self._url = url if is_page and status == 200 else self._url

        return ended

    async def _listen(self, socket: web.WebSocketResponse) -> None:
        self._abandon()
        self._socket, self._documents = socket, self._documents + 1
        try:
            await self._hear(socket)
        finally:
            if self._socket is socket:
                self._socket = None
                self._abandon()
                asyncio.get_running_loop().call_later(PATIENCE_S, self._miss, self._documents)

    def _miss(self, documents: int) -> None:
        """Reports the page as lost if its document has gone and no other has loaded."""
        if documents == self._documents and self._url != "about:blank":
            if self.navigating:
                asyncio.get_running_loop().call_later(PATIENCE_S, self._miss, documents)
            else:
                self._lost(
                    PageFailure(
                        "The page crashed, or went where probar cannot follow it.",
                        "Open other sites with 'navigate'.",
                        kind=FailureKind.PAGE_CRASH,
                    )
                )

    async def _hear(self, socket: web.WebSocketResponse) -> None:
        async for message in socket:
            said = json.loads(message.data) if message.type is WSMsgType.TEXT else {}
            if (waiting := self._answers.get(said.get("id", 0))) and not waiting.done():
                waiting.set_result(said)
            elif "call" in said:
                self._receivers[said["name"]](said.get("value"))
                with suppress(OSError):
                    await socket.send_json({"heard": said["call"]})
            elif "level" in said:
                self.console.append(ConsoleLine(said["level"], said["text"][:MAX_LINE_CHARS]))
            elif "uncaught" in said:
                self._uncaught(said["uncaught"], [f"at {line}" for line in said["stack"].splitlines() if line.strip()])

    def _abandon(self) -> None:
        for waiting in self._answers.values():
            if not waiting.done():
                waiting.set_result(None)
