"""Starts a browser and ends it: Chromium and Firefox through Playwright, and WebKit through it or through WebDriver."""

import asyncio
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    suppress,
)
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Playwright, async_playwright

from probar_tui.browser import find
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.playwright.browser import PlaywrightBrowsers
from probar_tui.browser.playwright.driver import CLOSE_TIMEOUT_S, browser_environment, start_driver
from probar_tui.browser.playwright.flags import chromium_flags
from probar_tui.browser.tab import Browser
from probar_tui.config.browsers import ENGINES
from probar_tui.core.errors import InputError, SetupError
from probar_tui.core.process import split_words
from probar_tui.core.waiting import within
from probar_tui.page import script

# Stock Firefox ignores what Playwright says of the theme, and of its own accord it calls its maker's servers.
_FIREFOX = {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}
_FIREFOX |= {"places.history.enabled": False}  # Its contexts share one history, which colours visited links.
_THEME = "layout.css.prefers-color-scheme.content-override"


def chromium(
    arguments: str = "", *, headed: bool = False, more: Sequence[str] = ()
) -> AbstractAsyncContextManager[Browser]:
    return launched("chrome", f"{arguments} {shlex.join(more)}", headed=headed)


@asynccontextmanager
async def launched(name: str, chrome_args: str = "", *, headed: bool = False) -> AsyncIterator[Browser]:
    engine = ENGINES[name]
    try:
        args = chromium_flags(split_words(chrome_args))
    except ValueError as error:
        raise InputError(f"Bad value for 'chrome_args': {error}.", "Close its quotes.") from error
    async with AsyncExitStack() as stack:
        playwright = await start_driver(stack)
        executable = _executable(playwright, name)
        if find.is_webdriver(executable):
            from probar_tui.browser.webkitgtk.browser import webkitgtk

            await playwright.stop()
            yield await stack.enter_async_context(webkitgtk(executable, headed=headed))
            return
        await playwright.selectors.register("find", script("finder"))
        is_stock_firefox = engine == "firefox" and executable != playwright.firefox.executable_path

        async def launch(flag: str) -> PlaywrightBrowser:
            options: dict[str, dict[str, Any]] = {
                "chromium": {"args": [*args, *([flag] if flag else [])]},
                "firefox": {"firefox_user_prefs": _FIREFOX | {_THEME: int(flag != "dark")}},
            }
            own = options.get(engine, {})
            if is_stock_firefox:
                own |= {"channel": "moz-firefox", "downloads_path": driven.download_folder}
            try:
                # Ctrl+C reaches the driver too, and the page has to outlive it for the playbook's teardown.
                browser: PlaywrightBrowser = await playwright[engine].launch(
                    executable_path=executable,
                    headless=not headed,
                    handle_sigint=False,
                    env=browser_environment(),
                    **own,
                )
            except Exception as error:
                no_display = headed and any(sign in str(error) for sign in ("XServer", "DISPLAY"))
                reason = "there is no display" if no_display else str(error).splitlines()[0].partition(": ")[2]
                hint = (
                    "Run it on a desktop. With no display, give `record` --playbook, or run `test` without --headed."
                    if no_display
                    else f"Run it by hand to see why, or set {find.VARIABLES[engine]}."
                )
                raise SetupError(f"{executable} did not start: {reason}.", hint) from error
            stack.push_async_callback(_close, browser)
            return browser

        driven = PlaywrightBrowsers(engine, playwright, launch)
        if is_stock_firefox:
            scratch = stack.enter_context(TemporaryDirectory(prefix="probar-", ignore_cleanup_errors=True))
            driven.download_folder = Path(scratch, "downloads")
        await driven.started("")
        try:
            yield driven
        except PageFailure as failure:  # No step took it for its own, so it is the browser's trouble.
            raise SetupError(
                failure.message, failure.hint or "Run again, and check that this computer has free memory."
            ) from failure


async def _close(browser: PlaywrightBrowser) -> None:
    with suppress(Exception):  # It may be dead already; the driver kills what is left as it stops.
        await within(browser.close(), CLOSE_TIMEOUT_S)


def _executable(playwright: Playwright, name: str) -> str:
    """An installed Chrome or Firefox comes before Playwright's download, and Playwright's WebKit before WebKitGTK."""
    engine = ENGINES[name]
    own = path if name != "edge" and Path(path := playwright[engine].executable_path).is_file() else None
    found = find.named(name) or (own or find.installed(name) if engine == "webkit" else find.installed(name) or own)
    if not found:
        raise find.missing(name)
    return found


async def require(names: Sequence[str]) -> None:
    """Raises `SetupError` for the first browser that this machine lacks."""
    async with AsyncExitStack() as stack:
        for name in (name for name in names if not (find.named(name) or find.installed(name))):
            _executable(await start_driver(stack), name)


def provided(name: str) -> str:
    """The executable that a run would use."""

    async def ask_playwright() -> str:
        async with async_playwright() as playwright:
            return _executable(playwright, name)

    return find.named(name) or find.installed(name) or asyncio.run(ask_playwright())
