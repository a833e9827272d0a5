"""Starts and stops Playwright's driver, which is a Node.js process."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Iterator
from contextlib import (
    AsyncExitStack,
    contextmanager,
    redirect_stderr,
    suppress,
)
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import platformdirs
from playwright.async_api import Playwright, async_playwright

from probar_tui.core.errors import SetupError
from probar_tui.core.waiting import within

CLOSE_TIMEOUT_S = 5
PING_EVERY_S = 5
FROZEN_AFTER_S = 30
_NODE_CACHE = "NODE_COMPILE_CACHE"
_TEMPORARY = "TEMP" if os.name == "nt" else "TMPDIR"

# Each call to a driver that has died is logged in these words, beside the error that the call raises.
logging.getLogger("asyncio").addFilter(lambda record: not str(record.msg).startswith("pipe closed by peer"))


async def start_driver(stack: AsyncExitStack) -> Playwright:
    """Starts the driver, and has `stack` stop it. The start is shielded: cancelling it would leak the driver."""

    manager = async_playwright()
    # The driver keeps the browsers' profiles in its temporary folder, and cannot remove them if it is killed.
    scratch = stack.enter_context(TemporaryDirectory(prefix="probar-driver-", ignore_cleanup_errors=True))

    def kill() -> None:
        with suppress(AttributeError, ProcessLookupError):
            manager._connection._transport._proc.kill()  # type: ignore[attr-defined]  # There is no public way.

    async def start() -> Playwright:
        # The driver inherits sys.stderr, and Node puts a terminal back as it found it when it exits: in the
        # dashboard's raw mode.
        async with _redirecting(asyncio.get_running_loop()):
            with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere), _driver_environment(scratch):
                return await manager.start()

    starting = asyncio.create_task(start())

    async def watch() -> None:
        """Kills the driver if it freezes, so that calls to it fail and do not wait for ever."""
        with suppress(Exception):
            async with asyncio.TaskGroup() as pings:  # It waits for the last one, which fails at the kill.
                while await _ends_in_time(pings.create_task(_ping(starting))):
                    pass
                kill()

    async def stop() -> None:
        try:
            with suppress(Exception):
                # A browser's death can break Playwright's own reader, which this would wait for.
                await within((await starting).stop(), 2 * CLOSE_TIMEOUT_S)
        finally:
            watching.cancel()
            kill()
            if any(Path(scratch).glob("playwright_*_profile-*")):
                await asyncio.to_thread(_end_orphans, scratch)

    watching = asyncio.create_task(watch())
    stack.push_async_callback(stop)
    try:
        return await asyncio.shield(starting)
    except Exception as error:
        raise SetupError("Playwright's driver did not start.", "Run `probar doctor`.") from error


def _end_orphans(scratch: str) -> None:
    """Ends the browsers that a killed driver left. They would write to their profiles while those are removed."""
    import psutil

    # Only the driver gives a browser a profile in its folder. These are Chromium's flag and Firefox's.
    flags = (f"--user-data-dir={scratch}{os.sep}", f"-profile {scratch}{os.sep}")
    deadline_s = time.monotonic() + CLOSE_TIMEOUT_S
    while time.monotonic() < deadline_s:
        commands = {process: " ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])}
        orphans = [process for process, command in commands.items() if any(flag in command for flag in flags)]
        if not orphans:
            return
        for process in orphans:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


async def _ping(starting: Awaitable[Playwright]) -> None:
    playwright = await asyncio.shield(starting)
    await asyncio.sleep(PING_EVERY_S)
    await (await playwright.request.new_context()).dispose()


async def _ends_in_time(work: asyncio.Future[None]) -> bool:
    """It waits a second at a time, so that the time for which probar itself was suspended does not count."""
    for _ in range(FROZEN_AFTER_S):
        if (await asyncio.wait([work], timeout=1))[0]:
            return True
    return False


@contextmanager
def _driver_environment(scratch: str) -> Iterator[None]:
    """The driver takes no environment but ours. These are set only as it starts, so a user's commands lack them."""
    cache = str(platformdirs.user_cache_path("probar", appauthor=False) / "node")  # It starts a fifth sooner with one.
    settings = {_NODE_CACHE: os.environ.get(_NODE_CACHE, cache), _TEMPORARY: scratch}
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def browser_environment() -> dict[str, str | float | bool]:
    """Without the driver's folder, where the path of Chromium's socket could pass the system's limit."""
    return {**os.environ, _TEMPORARY: gettempdir()}


@lru_cache(maxsize=1)
def _redirecting(_loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """The lock on redirecting sys.stderr. Two redirections that overlap would leave it closed."""
    return asyncio.Lock()
