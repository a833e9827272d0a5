"""WebKitGTK, through its WebDriver and on a display of its own. Each tab is a browser process."""

import asyncio
import io
import json
import os
import shutil
import socket
import subprocess
import time
from base64 import b64decode
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from aiohttp import WSMsgType, web
from PIL import Image

from probar_tui.browser.failure import BrowserDied, DocumentChanged, PageFailure, Unreachable, cannot
from probar_tui.browser.relay import Relay
from probar_tui.browser.tab import MAX_LINE_CHARS, PATIENCE_S, Area, ConsoleLine, Tab
from probar_tui.browser.webdriver import COMMAND_S, POLL_S, DriverHands, Session
from probar_tui.core.errors import MachineError
from probar_tui.core.lanes import Viewport
from probar_tui.core.process import background
from probar_tui.page import script

_SCREEN, _UNDER_THE_POINTER = "4000x2400x24", {"x": 1998, "y": 1198}
"""With no window manager, the window under the pointer has the focus. Xvfb's pointer is in the middle of its screen."""
_ON_BLANK = """const [code, done] = arguments;
Promise.resolve(code).then(eval).then((value) => done({value}), (error) => done({error: String(error)}));"""


class WebKitGtk:
    engine = name = "webkit"

    def __init__(self, driver: str, display: str) -> None:
        self._driver, self._display = driver, display
        self.tabs: list[DriverTab] = []

    async def new_tab(
        self, viewport: Viewport, *, touch: bool = False, audio: Path | None = None, loop: bool = False
    ) -> Tab:
        if viewport.mobile or audio:
            raise cannot("WebKitGTK", "play a file as the microphone" if audio else "emulate a phone")
        environment = os.environ | {"JSC_useSharedArrayBuffer": "1", "GTK_THEME": "Adwaita" + ":dark" * viewport.dark}
        environment |= {"DISPLAY": self._display, "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"} if self._display else {}
        environment |= {"TZ": viewport.timezone} if viewport.timezone else {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(background([self._driver, f"--port={port}"], environment))
            client = await stack.enter_async_context(
                httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False)
            )
            made = await _new_session(client)
            self.name = f"webkitgtk {made['capabilities']['browserVersion']}"
            tab = DriverTab(session := Session(client, made["sessionId"]))
            if self._display:
                await session.command("window/rect", _UNDER_THE_POINTER)
            await tab.resize(viewport)
            tab.ending = stack.pop_all()
        self.tabs = [*(one for one in self.tabs if not one.is_closed), tab]
        return tab


async def _new_session(client: httpx.AsyncClient) -> Any:
    wanted = {"capabilities": {"alwaysMatch": {"pageLoadStrategy": "none", "unhandledPromptBehavior": "accept"}}}
    reason, end_s = "its WebDriver did not listen", time.monotonic() + COMMAND_S
    while time.monotonic() < end_s:
        try:
            value = (await client.post("/session", json=wanted, timeout=COMMAND_S)).json()["value"]
        except httpx.ConnectError:
            await asyncio.sleep(POLL_S)
            continue
        except (httpx.HTTPError, ValueError) as error:
            value = {"message": type(error).__name__}
        if "sessionId" in value:
            return value
        reason = value.get("message", "")
        break
    raise MachineError(f"WebKitGTK did not start: {reason}.", "Check that its MiniBrowser runs.")


@asynccontextmanager
async def webkitgtk(driver: str, *, headed: bool) -> AsyncIterator[WebKitGtk]:
    async with AsyncExitStack() as stack:
        display = ""
        if not headed:
            if not shutil.which("Xvfb"):
                raise MachineError(
                    "WebKitGTK needs Xvfb to run with no window.", "To install it, run: sudo apt-get install xvfb"
                )
            command = ["Xvfb", "-displayfd", "1", "-screen", "0", _SCREEN, "-nolisten", "tcp"]
            xvfb = await stack.enter_async_context(background(command, stdout=subprocess.PIPE))
            assert xvfb.stdout is not None
            display = f":{(await xvfb.stdout.readline()).decode().strip()}"
        browser = WebKitGtk(driver, display)
        try:
            yield browser
        finally:
            for tab in browser.tabs:
                await tab.close()


class DriverTab(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__("WebKitGTK")
        self.hands, self.ending, self.is_closed = DriverHands(session, self.evaluate), AsyncExitStack(), False
        self._session, self._numbers = session, count(1)
        self._scripts = [f"({script('relay')})();"]
        self._receivers: dict[str, Callable[[Any], object]] = {}
        self._relays: dict[str, Relay] = {}
        self._socket: web.WebSocketResponse | None = None
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._url, self._pages_out, self._documents = "about:blank", 0, 0
        self._last_page: tuple[int | None, str] | None = None

    @property
    def url(self) -> str:
        return self._url

    @property
    def navigating(self) -> bool:
        return self._pages_out > 0

    async def resize(self, viewport: Viewport) -> None:
        """The window has a frame, and a least width."""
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
            self._relays[origin] = Relay(origin, self._first_script, self._listen, self._requested)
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
            raise self.cannot("picture a part of the whole document")
        box = selector and await self.hands.ask(
            selector, "(one) => (one.scrollIntoView(), one.getBoundingClientRect().toJSON())"
        )
        picture = b64decode(await self._session.command("screenshot"))
        if not (box or jpeg):
            return picture
        with Image.open(io.BytesIO(picture)) as image:
            part = image.crop((box["left"], box["top"], box["right"], box["bottom"])) if box else image
            part.convert("RGB").save(out := io.BytesIO(), "JPEG" if jpeg else "PNG")
        return out.getvalue()

    async def close(self) -> None:
        self.gone = self.is_closed = True
        await self.ending.aclose()

    def _page_answer(self) -> tuple[int | None, str] | None:
        return self._last_page

    def _first_script(self) -> str:
        return "\n".join(f"try {{ {one}\n}} catch (error) {{ reportError(error) }}" for one in self._scripts)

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
        """A document has gone, and no other has come."""
        if documents == self._documents and self._url != "about:blank":
            if self.navigating:
                asyncio.get_running_loop().call_later(PATIENCE_S, self._miss, documents)
            else:
                self._lost(
                    PageFailure(
                        "The page crashed, or went where probar cannot follow it.", "Open other sites with 'navigate'."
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
