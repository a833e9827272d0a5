"""Chromium's CPU profiler, on a page and on each of its workers."""

import asyncio
from contextlib import suppress

from probar_tui.browser.cdp.threads import Message, Thread
from probar_tui.browser.failure import PageFailure
from probar_tui.core.waiting import within

FINE_US, COARSE_US = 250, 10_000
PATIENCE_S = 10


async def _start(thread: Thread, interval_us: int) -> None:
    await asyncio.gather(
        thread.send("Profiler.enable"),
        thread.send("Profiler.setSamplingInterval", interval=interval_us),
        thread.send("Profiler.start"),
    )


class Sampler:
    def __init__(self, page: Thread) -> None:
        self._page = page
        self._workers: list[Thread] = []

    async def start(self) -> None:
        async def start_in(worker: Thread) -> None:
            self._workers.append(worker)
            await _start(worker, FINE_US)

        await self._page.follow_workers(start_in)
        await _start(self._page, FINE_US)

    async def stop(self) -> list[tuple[str, Message]]:
        """Each thread's name and its `Profiler.Profile`. A worker that has ended takes its samples with it."""
        found = [("page", (await self._page.send("Profiler.stop"))["profile"])]
        for worker in list(self._workers):
            with suppress(PageFailure, TimeoutError):
                found.append((worker.name, (await within(worker.send("Profiler.stop"), PATIENCE_S))["profile"]))
        return found


class HangWatch:
    """A coarse profiler that shows where a page hangs. It runs from the start: a hung page cannot start one."""

    def __init__(self, page: Thread) -> None:
        self._page = page

    async def start(self) -> None:
        await _start(self._page, COARSE_US)

    async def interrupt(self) -> Message | None:
        """Ends the script that is running, which is the only way to get at the samples, and gives those."""
        with suppress(PageFailure, TimeoutError):
            stopping = asyncio.gather(self._page.send("Profiler.stop"), self._page.send("Runtime.terminateExecution"))
            profile: Message = (await within(stopping, PATIENCE_S / 2))[0]["profile"]
            self._page.start(self.start())
            return profile
        return None
