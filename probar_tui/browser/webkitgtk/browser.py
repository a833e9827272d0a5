"""Starts WebKitGTK through its WebDriver, on a display of its own. Each tab is a browser process."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from probar_tui.browser.failure import cannot
from probar_tui.browser.tab import Tab
from probar_tui.browser.webkitgtk.tab import WebKitGtkTab
from probar_tui.browser.webkitgtk.webdriver import COMMAND_S, POLL_S, Session
from probar_tui.config.browsers import Viewport
from probar_tui.core.errors import SetupError
from probar_tui.core.process import background

_PLAIN_LOCALE = Path("/usr/lib/locale/C.utf8")
_SCREEN, _UNDER_THE_POINTER = "4000x2400x24", {"x": 1998, "y": 1198}
"""With no window manager, the window under the pointer has the focus. Xvfb's pointer is in the middle of its screen."""


class WebKitGtk:
    """A `Browser` that starts one WebKitGTK process for each tab."""

    engine = name = "webkit"

    def __init__(self, driver: str, display: str) -> None:
        self._driver, self._display = driver, display
        self.tabs: list[WebKitGtkTab] = []

    async def new_tab(self, viewport: Viewport, *, audio: Path | None = None, loop: bool = False) -> Tab:
        if viewport.mobile or audio:
            raise cannot("WebKitGTK", "play a file as the microphone" if audio else "emulate a phone")
        environment = os.environ | {
            "JSC_useSharedArrayBuffer": "1",
            "GTK_THEME": "Adwaita" + (":dark" if viewport.dark else ""),
        }
        if self._display:
            environment |= {"DISPLAY": self._display, "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"}
        # With the locale C, navigator.language is "C", which Intl refuses.
        locale = re.sub(r"\W", "_", viewport.locale or "en-US")
        if viewport.locale or _has_no_language():
            environment |= {"LANGUAGE": locale, "LC_ALL": f"{locale}.UTF-8"}
        if viewport.timezone:
            environment |= {"TZ": viewport.timezone}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        async with AsyncExitStack() as stack:
            if viewport.locale and _PLAIN_LOCALE.is_dir():
                # WebKit takes only the locale's name from the system, which must have one of that name.
                environment["LOCPATH"] = stack.enter_context(TemporaryDirectory(prefix="probar-locale-"))
                Path(environment["LOCPATH"], f"{locale}.UTF-8").symlink_to(_PLAIN_LOCALE)
            await stack.enter_async_context(background([self._driver, f"--port={port}"], environment))
            client = await stack.enter_async_context(
                httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False)
            )
            made = await _new_session(client)
            self.name = f"webkitgtk {made['capabilities']['browserVersion']}"
            tab = WebKitGtkTab(session := Session(client, made["sessionId"]))
            if self._display:
                await session.command("window/rect", _UNDER_THE_POINTER)
            await tab.resize(viewport)
            tab.ending = stack.pop_all()
        self.tabs = [*(tab for tab in self.tabs if not tab.is_closed), tab]
        return tab

    def open_ahead(self) -> None:
        """Two windows would compete for the focus."""


def _has_no_language() -> bool:
    setting = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "C")
    return setting.partition(".")[0] in ("C", "POSIX")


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
    raise SetupError(f"WebKitGTK did not start: {reason}.", "Check that its MiniBrowser runs.")


@asynccontextmanager
async def webkitgtk(driver: str, *, headed: bool) -> AsyncIterator[WebKitGtk]:
    async with AsyncExitStack() as stack:
        display = ""
        if not headed:
            if not shutil.which("Xvfb"):
                raise SetupError(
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
