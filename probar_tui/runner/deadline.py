"""The time that a step has left."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from probar_tui.browser.failure import PageFailure


class Deadline:
    """Ends the running step when its time is up, or at once when the page fails. It stands still during a pause."""

    def __init__(self) -> None:
        self._due_s: dict[asyncio.Timeout, float] = {}
        """The step's own limit, then those inside it, each as the time spent at which it ends."""
        self._failure: PageFailure | None = None
        self._heeding = True
        self._spent_s = 0.0
        self._since: float | None = None
        self._pauses = 0

    @property
    def spent_s(self) -> float:
        return self._spent_s + (time.monotonic() - self._since if self._since else 0)

    @property
    def left_s(self) -> float:
        return min(self._due_s.values(), default=math.inf) - self.spent_s

    def fail(self, failure: PageFailure) -> None:
        """Between steps, the failure waits for the next one."""
        self._failure = self._failure or failure
        self._schedule()

    def forget(self) -> None:
        self._failure = None

    @asynccontextmanager
    async def running(self, limit_ms: float, *, heeding: bool = True) -> AsyncIterator[None]:
        """Raises `TimeoutError`, or the page's failure. Without `heeding`, that failure waits for the end."""
        self._spent_s, self._heeding = 0, heeding
        if heeding:
            self._raise_failure()
        try:
            async with self.within(limit_ms / 1000):
                yield
        except (TimeoutError, PageFailure):
            self._raise_failure()  # The page's own failure is the cause of whatever followed.
            raise
        self._raise_failure()

    @asynccontextmanager
    async def within(self, limit_s: float) -> AsyncIterator[asyncio.Timeout]:
        """A shorter limit on a part of the step. Raises `TimeoutError`."""
        async with asyncio.timeout(None) as timeout:
            self.move(timeout, limit_s)
            try:
                yield timeout
            finally:
                del self._due_s[timeout]
                self._schedule()

    def move(self, timeout: asyncio.Timeout, limit_s: float) -> None:
        """Gives a limit from `within` a new end, counted from now."""
        self._due_s[timeout] = self.spent_s + limit_s
        self._schedule()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        self._schedule()
        try:
            yield
        finally:
            self._pauses -= 1
            self._schedule()

    async def until_running(self) -> bool:
        """Waits for a pause to end. False if there was none."""
        was_paused = self._pauses > 0
        while self._pauses:
            await asyncio.sleep(0.02)
        return was_paused

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _schedule(self) -> None:
        self._spent_s = self.spent_s
        self._since = time.monotonic() if self._due_s and not self._pauses else None
        for depth, (timeout, due_s) in enumerate(self._due_s.items()):
            left_s = 0 if self._failure and self._heeding and not depth else due_s - self._spent_s
            if not timeout.expired():
                never = self._pauses or left_s == math.inf
                timeout.reschedule(None if never else asyncio.get_running_loop().time() + left_s)
