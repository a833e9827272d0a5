"""Starts Chromium and ends it."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stderr, suppress
from pathlib import Path

from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Playwright, async_playwright

from probar_tui.browser.failure import Unresponsive, translated
from probar_tui.browser.find import INSTALL_HINT, installed_chrome
from probar_tui.browser.tab import Tab, Viewport
from probar_tui.core.errors import InputError, MachineError

CLOSE_TIMEOUT_S = 5
NEW_TAB_TIMEOUT_S = 30


class Browser:
    def __init__(self, browser: PlaywrightBrowser) -> None:
        self._browser = browser
        self.name = f"chromium {browser.version}"

    async def new_tab(self, viewport: Viewport, *, touch: bool = False) -> Tab:
        """A page with its own storage, cookies and cache."""
        try:
            async with asyncio.timeout(NEW_TAB_TIMEOUT_S):
                return await self._new_tab(viewport, touch=touch)
        except TimeoutError:
            raise Unresponsive("The browser has stopped responding.", "Check the machine's memory.") from None

    async def _new_tab(self, viewport: Viewport, *, touch: bool) -> Tab:
        with translated():
            context = await self._browser.new_context(
                viewport={"width": viewport.width, "height": viewport.height}, has_touch=touch
            )
            # Every wait is ended by its step's deadline, which stands still while the debugger is paused.
            context.set_default_timeout(0)
            await context.add_init_script("window.__probarDriven = true;")
            return Tab(await context.new_page())


@asynccontextmanager
async def chromium(arguments: str = "", *, headed: bool = False, more: Sequence[str] = ()) -> AsyncIterator[Browser]:
    try:
        args = [*shlex.split(arguments), *more]
    except ValueError as error:
        raise InputError(f"Bad value for 'chrome_args': {error}.", "Close its quotes.") from error
    async with AsyncExitStack() as stack:
        playwright = await _start_driver(stack)
        executable = _executable(playwright)
        try:
            # Ctrl+C reaches the driver too, and the page has to outlive it for the playbook's teardown.
            browser = await playwright.chromium.launch(
                executable_path=executable, headless=not headed, args=args, handle_sigint=False
            )
        except Exception as error:
            no_display = headed and ("XServer" in str(error) or "$DISPLAY" in str(error))
            reason = "there is no display" if no_display else str(error).splitlines()[0].partition(": ")[2]
            hint = "Leave out --headed." if no_display else "Run it by hand to see why, or set PROBAR_CHROME."
            raise MachineError(f"{executable} did not start: {reason}.", hint) from error
        try:
            yield Browser(browser)
        finally:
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
