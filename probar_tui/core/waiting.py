"""A time limit on one awaitable."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def within(work: Awaitable[T], seconds: float | None) -> T:
    """Python 3.11's `wait_for` loses a cancellation that comes just as the work ends, so quitting could hang."""
    async with asyncio.timeout(seconds):
        return await work
