"""Opens tabs in browsers that Playwright has started."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import (
    contextmanager,
    suppress,
)
from pathlib import Path
from typing import Any

from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Error, Page, Playwright

from probar_tui.browser.failure import BrowserDied, Unresponsive, cannot
from probar_tui.browser.playwright.downloads import DownloadFolder, Downloads
from probar_tui.browser.playwright.errors import translated
from probar_tui.browser.playwright.tab import PlaywrightTab
from probar_tui.browser.tab import Tab
from probar_tui.config.browsers import Viewport

NEW_TAB_TIMEOUT_S = 60
_PHONE = {"chromium": "Pixel 5", "webkit": "iPhone 14"}


class PlaywrightBrowsers:
    """The browser processes of one engine, each started when a tab first needs it."""

    def __init__(
        self, engine: str, playwright: Playwright, launch: Callable[[str], Awaitable[PlaywrightBrowser]]
    ) -> None:
        self.engine = self.name = engine
        self._playwright, self._launch = playwright, launch
        self.download_folder: Path | None = None
        """Where its downloads have to be looked for, if Playwright does not tell of them all."""
        self._browsers: dict[str, PlaywrightBrowser] = {}
        self._last: tuple[PlaywrightBrowser, dict[str, Any]] | None = None
        """What the last page was opened with, and so the spare one too."""
        self._spare: asyncio.Task[Page] | None = None

    async def started(self, flag: str) -> PlaywrightBrowser:
        """The browser process that was launched with `flag`. It is started if there is none, or if it has died."""
        if flag not in self._browsers or not self._browsers[flag].is_connected():
            self._browsers[flag] = await self._launch(flag)
            self.name = f"{self.engine} {self._browsers[flag].version}"
        return self._browsers[flag]

    async def new_tab(self, viewport: Viewport, *, audio: Path | None = None, loop: bool = False) -> Tab:
        flag = f"--use-file-for-fake-audio-capture={audio}{'' if loop else '%noloop'}" if audio else ""
        if flag and self.engine != "chromium":
            raise cannot(self.engine, "play a file as the microphone")
        options: dict[str, Any] = {"locale": viewport.locale or None, "timezone_id": viewport.timezone or None}
        if self.engine == "firefox":
            if viewport.mobile:
                raise cannot(self.engine, "emulate a phone")
            flag = "dark" if viewport.dark else ""
        else:
            options |= {"has_touch": viewport.touch, "color_scheme": "dark" if viewport.dark else "light"}
        if viewport.mobile:
            options |= {"is_mobile": True, "user_agent": self._playwright.devices[_PHONE[self.engine]]["user_agent"]}
        try:
            async with asyncio.timeout(NEW_TAB_TIMEOUT_S) as limit:
                browser = await self.started(flag)
                with _while_it_lives(browser, limit), translated():
                    options["viewport"] = {"width": viewport.width, "height": viewport.height}
                    page = await self._unused_page(browser, options)
                    downloads = DownloadFolder(self.download_folder) if self.download_folder else Downloads()
                    return PlaywrightTab(page, self.engine, downloads)
        except TimeoutError:
            raise Unresponsive(
                "The browser has stopped responding.", "Check that this computer has free memory."
            ) from None

    def open_ahead(self) -> None:
        """Opens a spare page, in Chromium only. In Firefox, a new window would take the focus from the one in use."""
        if self.engine == "chromium" and self._last and self._spare is None:
            self._spare = asyncio.create_task(_new_page(*self._last))
            self._spare.add_done_callback(lambda task: task.cancelled() or task.exception())  # It may go unused.

    async def _unused_page(self, browser: PlaywrightBrowser, options: dict[str, Any]) -> Page:
        spare, self._spare = self._spare, None
        last, self._last = self._last, (browser, options)
        if spare and last and last[0].is_connected():
            with suppress(Error):
                page = await spare
                if last == self._last:
                    return page
                await page.context.close()
        return await _new_page(browser, options)


async def _new_page(browser: PlaywrightBrowser, options: dict[str, Any]) -> Page:
    context = await browser.new_context(**options)
    # Every wait is ended by its step's deadline, which stands still while the debugger is paused.
    context.set_default_timeout(0)
    await context.add_init_script("window.__probarDriven = true;")
    return await context.new_page()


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
