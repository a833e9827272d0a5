"""Starts and stops Playwright's driver, which is a Node.js process."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import (
    AsyncExitStack,
    contextmanager,
    redirect_stderr,
    suppress,
)
from functools import lru_cache

import platformdirs
from playwright.async_api import Playwright, async_playwright

from probar_tui.core.waiting import within

CLOSE_TIMEOUT_S = 5
_NODE_CACHE = "NODE_COMPILE_CACHE"


async def start_driver(stack: AsyncExitStack) -> Playwright:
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
