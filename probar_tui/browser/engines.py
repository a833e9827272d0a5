"""Starts a browser and ends it: Chromium and Firefox through Playwright, and WebKit through it or through WebDriver."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    redirect_stderr,
    suppress,
)
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import platformdirs
from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Playwright, async_playwright

from probar_tui.browser import find
from probar_tui.browser.driven import PlaywrightTab
from probar_tui.browser.failure import BrowserDied, PageFailure, Unresponsive, cannot, translated
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import InputError, MachineError
from probar_tui.core.lanes import ENGINES, Viewport
from probar_tui.core.waiting import within
from probar_tui.page import script

CLOSE_TIMEOUT_S = 5
NEW_TAB_TIMEOUT_S = 60
_NODE_CACHE = "NODE_COMPILE_CACHE"
_PHONE = {"chromium": "Pixel 5", "webkit": "iPhone 14"}
# Stock Firefox ignores what Playwright says of the theme, and of its own accord it calls its maker's servers.
_FIREFOX = {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}
_THEME = "layout.css.prefers-color-scheme.content-override"


class Browser(Protocol):
    engine: str
    name: str
    """With the version that really runs."""

    async def new_tab(
        self, viewport: Viewport, *, touch: bool = False, audio: Path | None = None, loop: bool = False
    ) -> Tab:
        """A page with its own storage, cookies and cache. Its microphone hears `audio`."""


class _Driven:
    def __init__(
        self, engine: str, playwright: Playwright, launch: Callable[[str], Awaitable[PlaywrightBrowser]]
    ) -> None:
        self.engine = self.name = engine
        self._playwright, self._launch = playwright, launch
        self._browsers: dict[str, PlaywrightBrowser] = {}

    async def started(self, flag: str) -> PlaywrightBrowser:
        """What is settled when a browser starts needs a browser of its own. One that has died is started anew."""
        if flag not in self._browsers or not self._browsers[flag].is_connected():
            self._browsers[flag] = await self._launch(flag)
            self.name = f"{self.engine} {self._browsers[flag].version}"
        return self._browsers[flag]

    async def new_tab(
        self, viewport: Viewport, *, touch: bool = False, audio: Path | None = None, loop: bool = False
    ) -> Tab:
        flag = f"--use-file-for-fake-audio-capture={audio}{'' if loop else '%noloop'}" if audio else ""
        if flag and self.engine != "chromium":
            raise cannot(self.engine, "play a file as the microphone")
        options: dict[str, Any] = {"locale": viewport.locale or None, "timezone_id": viewport.timezone or None}
        if self.engine == "firefox":
            if viewport.mobile:
                raise cannot(self.engine, "emulate a phone")
            flag = "dark" * viewport.dark
        else:
            options |= {"has_touch": touch or viewport.touch, "color_scheme": "dark" if viewport.dark else "light"}
        if viewport.mobile:
            options |= {"is_mobile": True, "user_agent": self._playwright.devices[_PHONE[self.engine]]["user_agent"]}
        try:
            async with asyncio.timeout(NEW_TAB_TIMEOUT_S) as limit:
                browser = await self.started(flag)
                with _while_it_lives(browser, limit), translated():
                    context = await browser.new_context(
                        viewport={"width": viewport.width, "height": viewport.height}, **options
                    )
                    # Every wait is ended by its step's deadline, which stands still while the debugger is paused.
                    context.set_default_timeout(0)
                    await context.add_init_script("window.__probarDriven = true;")
                    return PlaywrightTab(await context.new_page(), self.engine)
        except TimeoutError:
            raise Unresponsive("The browser has stopped responding.", "Check the machine's memory.") from None


@contextmanager
def _while_it_lives(browser: PlaywrightBrowser, limit: asyncio.Timeout) -> Iterator[None]:
    """Playwright waits for ever for a page that was opening when its browser died, so its death ends `limit`."""

    def died(_: object) -> None:
        if not limit.expired():
            limit.reschedule(0)

    browser.on("disconnected", died)
    try:
        yield
    except asyncio.CancelledError:
        if limit.expired() and not browser.is_connected():
            raise BrowserDied from None
        raise
    finally:
        browser.remove_listener("disconnected", died)


def chromium(
    arguments: str = "", *, headed: bool = False, more: Sequence[str] = ()
) -> AbstractAsyncContextManager[Browser]:
    return launched("chrome", f"{arguments} {shlex.join(more)}", headed=headed)


@asynccontextmanager
async def launched(name: str, chrome_args: str = "", *, headed: bool = False) -> AsyncIterator[Browser]:
    engine = ENGINES[name]
    try:
        args = [*shlex.split(chrome_args), "--use-fake-device-for-media-stream"]
    except ValueError as error:
        raise InputError(f"Bad value for 'chrome_args': {error}.", "Close its quotes.") from error
    async with AsyncExitStack() as stack:
        playwright = await _start_driver(stack)
        executable = _executable(playwright, name)
        if find.is_webdriver(executable):
            from probar_tui.browser.webkitgtk import webkitgtk  # aiohttp and httpx are slow to import.

            await playwright.stop()
            yield await stack.enter_async_context(webkitgtk(executable, headed=headed))
            return
        await playwright.selectors.register("find", script("finder"))

        async def launch(flag: str) -> PlaywrightBrowser:
            options: dict[str, dict[str, Any]] = {
                "chromium": {"args": [*args, *[flag] * bool(flag)]},
                "firefox": {"firefox_user_prefs": _FIREFOX | {_THEME: int(flag != "dark")}},
            }
            own = options.get(engine, {})
            if engine == "firefox" and executable != playwright.firefox.executable_path:
                own["channel"] = "moz-firefox"
            try:
                # Ctrl+C reaches the driver too, and the page has to outlive it for the playbook's teardown.
                browser: PlaywrightBrowser = await playwright[engine].launch(
                    executable_path=executable, headless=not headed, handle_sigint=False, **own
                )
            except Exception as error:
                no_display = headed and any(sign in str(error) for sign in ("XServer", "DISPLAY"))
                reason = "there is no display" if no_display else str(error).splitlines()[0].partition(": ")[2]
                hint = (
                    "Run it where there is one. `record` needs none with --playbook, nor `test` without --headed."
                    if no_display
                    else f"Run it by hand to see why, or set {find.VARIABLES[engine]}."
                )
                raise MachineError(f"{executable} did not start: {reason}.", hint) from error
            stack.push_async_callback(_close, browser)
            return browser

        driven = _Driven(engine, playwright, launch)
        await driven.started("")
        try:
            yield driven
        except PageFailure as failure:  # No step took it for its own, so it is the browser's trouble.
            raise MachineError(failure.message, failure.hint or "Run again; check the machine's memory.") from failure


async def _close(browser: PlaywrightBrowser) -> None:
    with suppress(Exception):  # It may be dead already; the driver kills what is left as it stops.
        await within(browser.close(), CLOSE_TIMEOUT_S)


async def _start_driver(stack: AsyncExitStack) -> Playwright:
    """Playwright leaves its driver running when it is cancelled half-way, so the start is always seen through."""

    async def start() -> Playwright:
        # The driver inherits sys.stderr, and Node puts a terminal back as it found it when it exits: in the
        # dashboard's raw mode.
        async with _redirecting(asyncio.get_running_loop()):
            with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere), _compile_cache():
                return await async_playwright().start()

    starting = asyncio.create_task(start())

    async def stop() -> None:
        with suppress(Exception):
            # A browser's death can break Playwright's own reader, which this would wait for.
            await within((await starting).stop(), 2 * CLOSE_TIMEOUT_S)

    stack.push_async_callback(stop)
    return await asyncio.shield(starting)


@contextmanager
def _compile_cache() -> Iterator[None]:
    """With it, the driver starts a fifth sooner. It is set only meanwhile, so a user's commands do not inherit it."""
    is_ours = _NODE_CACHE not in os.environ
    os.environ.setdefault(_NODE_CACHE, str(platformdirs.user_cache_path("probar", appauthor=False) / "node"))
    try:
        yield
    finally:
        if is_ours:
            del os.environ[_NODE_CACHE]


@lru_cache(maxsize=1)
def _redirecting(_loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """Two redirections that overlap would leave sys.stderr closed."""
    return asyncio.Lock()


def _executable(playwright: Playwright, name: str) -> str:
    """An installed Chrome or Firefox comes before Playwright's download, and Playwright's WebKit before WebKitGTK."""
    engine = ENGINES[name]
    own = path if name != "edge" and Path(path := playwright[engine].executable_path).is_file() else None
    found = find.named(name) or (own or find.installed(name) if engine == "webkit" else find.installed(name) or own)
    if not found:
        raise find.missing(name)
    return found


async def require(names: Sequence[str]) -> None:
    """Raises `MachineError` for the first browser that this machine lacks."""
    async with AsyncExitStack() as stack:
        for name in (name for name in names if not (find.named(name) or find.installed(name))):
            _executable(await _start_driver(stack), name)


def provided(name: str) -> str:
    """The executable that a run would use."""

    async def ask_playwright() -> str:
        async with async_playwright() as playwright:
            return _executable(playwright, name)

    return find.named(name) or find.installed(name) or asyncio.run(ask_playwright())
