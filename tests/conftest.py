import os
import signal

import pytest
import pytest_asyncio
from hypothesis import settings
from playwright.async_api import async_playwright

from probar_tui.browser.find import VARIABLES
from probar_tui.browser.launch import chromium, provided
from probar_tui.core.errors import SetupError

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")

# A shell starts a background job with Ctrl+C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1 , EXCLUDE localhost"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make quick` leaves out the tests that use a browser. Those of Firefox and WebKit are in `make test-real`."""
    for item in items:
        if {"chrome", "firefox", "safari"} & set(item.fixturenames):
            item.add_marker("browser")
        named = item.callspec.params.get("name") if hasattr(item, "callspec") else None
        if {"firefox", "safari"} & {*item.fixturenames, str(named)}:
            item.add_marker("engines")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    """No setting of the developer's reaches a test, and no browser that probar starts reaches the network."""
    for name in list(os.environ):
        if name in ("NO_COLOR", "FORCE_COLOR") or (name.startswith("PROBAR_") and name not in VARIABLES.values()):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("PROBAR_CHROME_ARGS", f"'{LOOPBACK_ONLY}'")


def _browser(name):
    @pytest.fixture(scope="session", name=name)
    def executable():
        """Without one the test is skipped, which in CI is a failure."""
        try:
            return provided(name)
        except SetupError as error:
            (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(str(error))

    return executable


chrome, firefox, safari = map(_browser, ("chrome", "firefox", "safari"))


@pytest.fixture
async def users_browser(chrome):
    """A Playwright browser that probar does not drive: it stands for the developer's own."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chrome, args=[LOOPBACK_ONLY])
        yield browser
        await browser.close()


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser(chrome):
    """The one Chromium that probar drives for all of a worker's tests. Each tab has a context of its own."""
    async with chromium(more=[LOOPBACK_ONLY]) as started:
        yield started
