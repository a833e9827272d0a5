import asyncio

import psutil
import pytest

from probar_tui.browser.failure import BrowserDied
from probar_tui.browser.launch import chromium
from probar_tui.browser.playwright import driver
from probar_tui.config.browsers import Viewport
from tests.conftest import LOOPBACK_ONLY


async def test_a_frozen_driver_is_ended_and_its_calls_fail(chrome, monkeypatch):
    monkeypatch.setattr(driver, "PING_EVERY_S", 0.1)
    others = set(psutil.Process().children())
    async with chromium(more=[LOOPBACK_ONLY]) as browser:
        tab = await browser.new_tab(Viewport())
        monkeypatch.setattr(driver, "FROZEN_AFTER_S", 1)
        (process,) = set(psutil.Process().children()) - others
        await asyncio.sleep(0.5)  # The ping that is under way has the usual limit.
        process.suspend()
        with pytest.raises(BrowserDied):
            await tab.evaluate("1")
