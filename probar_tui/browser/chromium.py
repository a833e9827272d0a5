"""Starts Chromium and ends it."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stderr, suppress
from pathlib import Path

from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Playwright, async_playwright

from probar_tui.browser.failure import Unresponsive, translated
from probar_tui.browser.find import INSTALL_HINT, installed_chrome
from probar_tui.browser.tab import Tab, Viewport
from probar_tui.core.errors import InputError, MachineError
from probar_tui.page import script

CLOSE_TIMEOUT_S = 5
NEW_TAB_TIMEOUT_S = 30


class Browser:
    def __init__(self, browser: PlaywrightBrowser, launch: Callable[[str], Awaitable[PlaywrightBrowser]]) -> None:
        self._browsers, self._launch = {"": browser}, launch
        self.name = f"chromium {browser.version}"

    async def new_tab(
        self, viewport: Viewport, *, touch: bool = False, audio: Path | None = None, loop: bool = False
    ) -> Tab:
        """A page with its own storage, cookies and cache. Its microphone hears `audio`."""
        # That is settled when Chromium starts, so each file has a Chromium of its own.
        flag = f"--use-file-for-fake-audio-capture={audio}{'' if loop else '%noloop'}" if audio else ""
        try:
            async with asyncio.timeout(NEW_TAB_TIMEOUT_S):
                if flag not in self._browsers:
                    self._browsers[flag] = await self._launch(flag)
                return await self._new_tab(self._browsers[flag], viewport, touch=touch)
        except TimeoutError:
            raise Unresponsive("The browser has stopped responding.", "Check the machine's memory.") from None

    async def _new_tab(self, browser: PlaywrightBrowser, viewport: Viewport, *, touch: bool) -> Tab:
        with translated():
            context = await browser.new_context(
                viewport={"width": viewport.width, "height": viewport.height},
                has_touch=touch or viewport.touch,
                color_scheme="dark" if viewport.dark else "light",
                locale=viewport.locale or None,
                timezone_id=viewport.timezone or None,
            )
            # Every wait is ended by its step's deadline, which stands still while the debugger is paused.
            context.set_default_timeout(0)
            await context.add_init_script("window.__probarDriven = true;")
            return Tab(await context.new_page())


@asynccontextmanager
async def chromium(arguments: str = "", *, headed: bool = False, more: Sequence[str] = ()) -> AsyncIterator[Browser]:
    try:
        args = [*shlex.split(arguments), *more, "--use-fake-device-for-media-stream"]
    except ValueError as error:
        raise InputError(f"Bad value for 'chrome_args': {error}.", "Close its quotes.") from error
    async with AsyncExitStack() as stack:
        playwright = await _start_driver(stack)
        executable = _executable(playwright)
        await playwright.selectors.register("find", script("finder"))

        async def launch(*flags: str) -> PlaywrightBrowser:
            browser = await _launch(playwright, executable, [*args, *flags], headed=headed)
            stack.push_async_callback(_close, browser)
            return browser

        yield Browser(await launch(), launch)


async def _launch(playwright: Playwright, executable: str, args: list[str], *, headed: bool) -> PlaywrightBrowser:
    try:
        # Ctrl+C reaches the driver too, and the page has to outlive it for the playbook's teardown.
        return await playwright.chromium.launch(
            executable_path=executable, headless=not headed, args=args, handle_sigint=False
        )
    except Exception as error:
        no_display = headed and ("XServer" in str(error) or "$DISPLAY" in str(error))
        reason = "there is no display" if no_display else str(error).splitlines()[0].partition(": ")[2]
        hint = "Leave out --headed." if no_display else "Run it by hand to see why, or set PROBAR_CHROME."
        raise MachineError(f"{executable} did not start: {reason}.", hint) from error


async def _close(browser: PlaywrightBrowser) -> None:
    with suppress(Exception):  # It may be dead already; the driver kills what is left as it stops.
        await asyncio.wait_for(browser.close(), CLOSE_TIMEOUT_S)


async def _start_driver(stack: AsyncExitStack) -> Playwright:
    """Playwright leaves its driver running when it is cancelled half-way, so the start is always seen through."""
    starting = asyncio.ensure_future(async_playwright().start())

    async def stop() -> None:
        with suppress(Exception):
            await (await starting).stop()

    stack.push_async_callback(stop)
    # The driver inherits sys.stderr, and Node puts a terminal back as it found it when it exits: in the dashboard's
    # raw mode.
    with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere):
        return await asyncio.shield(starting)


def _executable(playwright: Playwright) -> str:
    executable = installed_chrome() or playwright.chromium.executable_path
    if not Path(executable).is_file():
        raise MachineError("No Chrome, Chromium or Edge was found.", INSTALL_HINT)
    return executable


def provided_chrome() -> str:
    """The executable that a run would use."""

    async def ask_playwright() -> str:
        async with async_playwright() as playwright:
            return _executable(playwright)

    return installed_chrome() or asyncio.run(ask_playwright())
