"""Awaiting work: with a time limit, or several at once."""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def within(work: Awaitable[T], seconds: float | None) -> T:
    """Awaits `work` with a timeout. Python 3.11's `wait_for` can lose a cancellation, so quitting could hang."""
    async with asyncio.timeout(seconds):
        return await work


async def together(coroutines: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Runs them side by side. If one fails, the others are cancelled and awaited, and its error is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
