"""A time limit on one awaitable."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def within(work: Awaitable[T], seconds: float | None) -> T:
    """Awaits `work` with a timeout. Python 3.11's `wait_for` can lose a cancellation, so quitting could hang."""
    async with asyncio.timeout(seconds):
        return await work
