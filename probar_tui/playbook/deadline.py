"""The time that a step has left."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from probar_tui.browser.failure import PageFailure


class Deadline:
    """Ends the running step when its time is up, or at once when the page fails. It stands still during a pause."""

    def __init__(self) -> None:
        self._timeout: asyncio.Timeout | None = None
        self._failure: PageFailure | None = None
        self._limit_s = 0.0
        self._spent_s = 0.0
        self._since: float | None = None
        self._pauses = 0

    @property
    def spent_ms(self) -> float:
        return (self._spent_s + (time.monotonic() - self._since if self._since else 0)) * 1000

    def fail(self, failure: PageFailure) -> None:
        """Between steps, the failure waits for the next one."""
        self._failure = self._failure or failure
        self._schedule()

    def forget(self) -> None:
        self._failure = None

    @asynccontextmanager
    async def running(self, limit_ms: float) -> AsyncIterator[None]:
        """Raises `TimeoutError`, or the page's failure."""
        self._limit_s, self._spent_s = limit_ms / 1000, 0
        try:
            self._raise_failure()
            async with asyncio.timeout(None) as self._timeout:
                self._schedule()
                yield
        except (TimeoutError, PageFailure):
            self._raise_failure()  # The page's own failure is the cause of whatever followed.
            raise
        finally:
            self._timeout = None
            self._schedule()
        self._raise_failure()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        self._schedule()
        try:
            yield
        finally:
            self._pauses -= 1
            self._schedule()

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _schedule(self) -> None:
        self._spent_s = self.spent_ms / 1000
        self._since = time.monotonic() if self._timeout and not self._pauses else None
        if self._timeout and not self._timeout.expired():
            left_s = 0 if self._failure else self._limit_s - self._spent_s
            self._timeout.reschedule(None if self._pauses else asyncio.get_running_loop().time() + left_s)
