import asyncio
import os
from contextlib import suppress

import psutil
import pytest
from playwright.async_api import BrowserContext

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.launch import chromium, provided
from probar_tui.config.browsers import Viewport
from probar_tui.core.errors import InputError, SetupError
from tests.helpers import until, write
from tests.playbook.harness import in_browser


def test_a_named_browser_must_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("PROBAR_CHROME", str(tmp_path / "absent"))
    with pytest.raises(SetupError, match="PROBAR_CHROME names"):
        provided("chrome")


@in_browser
@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
async def test_a_browser_that_does_not_start(monkeypatch, tmp_path):
    (write(tmp_path, {"chrome": "#!/bin/sh\nexit 1\n"}) / "chrome").chmod(0o755)
    monkeypatch.setenv("PROBAR_CHROME", str(tmp_path / "chrome"))
    with pytest.raises(SetupError, match="did not start"):
        async with chromium():
            pass
    with pytest.raises(InputError, match="chrome_args"):
        async with chromium("'open"):
            pass


@in_browser
async def test_a_crashed_page_is_reported_and_the_browser_carries_on(browser):
    tab, failures = await browser.new_tab(Viewport()), []
    tab.on_failure = failures.append
    with suppress(PageFailure):
        await tab.goto("chrome://crash")
    await until(lambda: failures)
    assert (failures[0].message, tab.gone) == ("The page crashed.", True)
    await tab.close()
    tab = await browser.new_tab(Viewport(320, 200))
    assert await tab.evaluate("innerWidth") == 320
    await tab.close()


@in_browser
async def test_a_browser_that_dies_as_a_page_opens_is_reported_at_once(chrome, monkeypatch):
    async def die(_context):
        children = psutil.Process().children(recursive=True)
        next(one for one in children if one not in others and "--remote-debugging-pipe" in one.cmdline()).kill()
        await asyncio.Event().wait()  # As Playwright does when the death comes between two of its messages.

    others = psutil.Process().children(recursive=True)
    monkeypatch.setattr(BrowserContext, "new_page", die)
    monkeypatch.setattr("probar_tui.browser.playwright.browser.NEW_TAB_TIMEOUT_S", None)
    with pytest.raises(SetupError, match="closed or died"):
        async with chromium() as browser:
            await browser.new_tab(Viewport())


@in_browser
async def test_our_disabled_features_include_playwrights(browser):
    lines = (process.cmdline() for process in psutil.Process().children(recursive=True))
    lists = ([word for word in line if word.startswith("--disable-features=")] for line in lines)
    playwrights, ours = (set(word.partition("=")[2].split(",")) for word in next(two for two in lists if len(two) == 2))
    assert playwrights < ours
