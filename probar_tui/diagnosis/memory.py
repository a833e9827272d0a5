"""One page's memories, from what `page/memory.js` reports. A memory never shrinks; it only ends."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from probar_tui.core.events import Event
from probar_tui.core.frames import Frame, Stack
from probar_tui.core.units import format_ms, format_size
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched, name_of
from probar_tui.wasm.demangle import demangle

KEPT = 2000
MAX_MEMORIES = 1000
LEAK_PARTS = 5
LEAK_AFTER_MS = 2000
UNSEEN_HINT = "It cannot reach an audio worklet, a data: worker, or a blob worker under a CSP or in another worker."


class Growth(NamedTuple):
    """Of all the page's memories together."""

    at_ms: float
    from_bytes: int
    to_bytes: int
    during: str
    worker: str
    frame: Frame | None = None
    """The user's own line that asked for the memory, where the module has debug information."""


class Sample(NamedTuple):
    at_ms: float
    size_bytes: int
    used_bytes: int | None


@dataclass(frozen=True)
class Leak:
    """What one stack has allocated and not freed."""

    live_bytes: int
    count: int
    stack: Stack


@dataclass(frozen=True, kw_only=True)
class Allocations:
    """What following the allocator has shown."""

    leaks: tuple[Leak, ...] = ()
    """Largest first."""
    levelled_off: tuple[Leak, ...] = ()
    """Those that grew for a while and freed nothing: caches, or leaks whose work has stopped."""
    unknown: str = ""
    """Why it cannot be said that there are none."""
    is_estimated: bool = False


@dataclass(frozen=True)
class Memory:
    initial_bytes: int
    peak_bytes: int
    current_bytes: int
    in_use_bytes: int | None
    growth: tuple[Growth, ...]
    """The last `KEPT`."""
    threshold_bytes: int | None
    leak: str
    allocations: Allocations | None = None

    @property
    def alert(self) -> str:
        if self.threshold_bytes is None or self.peak_bytes <= self.threshold_bytes:
            return ""
        return (
            f"Memory reached {format_size(self.peak_bytes)}, over the threshold of {format_size(self.threshold_bytes)}."
        )


@dataclass(frozen=True, slots=True)
class MemoryGrew(Event):
    growth: Growth


class Profile:
    """The sizes of a page's memories over time, and the calls that grew them."""

    def __init__(self, threshold_bytes: int | None = None) -> None:
        self.samples: deque[Sample] = deque(maxlen=KEPT)
        self.version = 0
        self.allocations: Allocations | None = None
        """Where the allocator is followed. That then has the last word on leaks."""
        self._threshold_bytes = threshold_bytes
        self._growth: deque[Growth] = deque(maxlen=KEPT)
        self._unlocated: deque[tuple[Growth, str]] = deque(maxlen=KEPT)
        self._sizes: dict[tuple[str, str, float | None], int] = {}
        self._used: dict[tuple[str, str, float | None], int] = {}
        self._initial_bytes = self._peak_bytes = 0
        self._workers: dict[str, bool] = {}
        """By its address, whether the profiler runs in each worker that was started."""
        self.began_ms = time.time() * 1000

    @property
    def elapsed_ms(self) -> float:
        return max(0, time.time() * 1000 - self.began_ms)

    @property
    def watched_ms(self) -> float:
        """Since the first memory was seen."""
        return self.elapsed_ms - self.samples[0].at_ms if self.samples else 0

    @property
    def unseen(self) -> str:
        """A sentence on workers whose memory is not in the figures; empty if there are none."""
        names = [name_of(url) for url, is_profiled in self._workers.items() if not is_profiled]
        return f"probar cannot measure the worker or worklet '{names[0]}'." if names else ""

    def _note_worker(self, report: Report) -> None:
        if report.kind == "worker" and len(self._workers) < MAX_MEMORIES:
            self._workers.setdefault(report.url, False)
        elif report.kind == "hello" and report.type == "profiled" and len(self._workers) < MAX_MEMORIES:
            self._workers[report.source] = True
        elif report.kind in ("worker_failed", "terminated") and not self._workers.get(report.url):
            self._workers.pop(report.url, None)

    def hear(self, report: Report) -> None:
        self._note_worker(report)
        key, before = (report.source, report.id.partition("/")[0], report.number), sum(self._sizes.values())
        is_new = key not in self._sizes
        if report.kind == "hello" and report.top:  # A new document, and the last one's memories are gone.
            if not self.samples:
                self.began_ms = report.at or self.began_ms
            self._sizes, self._used = {}, {}
        elif report.kind == "terminated":
            context = next((size[1] for size in self._sizes if size[0] == report.url), None)
            self._sizes = {memory: size for memory, size in self._sizes.items() if memory[1] != context}
        elif report.kind == "memory" and report.size is not None and (len(self._sizes) < MAX_MEMORIES or not is_new):
            self._sizes[key] = int(report.size)
            if report.used is not None:
                self._used[key] = int(report.used)
            self._sizes = {memory: size for memory, size in self._sizes.items() if size or is_new}
        else:
            return
        if not (self.samples or report.kind == "memory"):
            return
        self._used = {memory: used for memory, used in self._used.items() if memory in self._sizes}
        at_ms = max(0, report.at - self.began_ms) if report.at and report.kind == "memory" else self.elapsed_ms
        total, is_first = sum(self._sizes.values()), not self.samples
        self.samples.append(Sample(at_ms, total, sum(self._used.values()) if self._used else None))
        self._peak_bytes, self.version = max(self._peak_bytes, total), self.version + 1
        if is_first:
            self._initial_bytes = total
        elif total > before:
            during = "a new memory" if is_new else report.text or "an unknown function"
            self._growth.append(Growth(at_ms, before, total, demangle(during)[:200], name_of(report.source)))
            self._unlocated.append((self._growth[-1], report.stack))

    async def locate(self, stacks: Stacks, fetched: Sequence[Fetched]) -> list[Growth]:
        """Looks up the source line of each growth since the last call, and gives those."""
        waiting = [self._unlocated.popleft() for _ in range(len(self._unlocated))]
        if not waiting:
            return []
        traces = {trace for _, trace in waiting}
        found = await asyncio.to_thread(lambda: {trace: stacks.read(trace, fetched).frames for trace in traces})
        located = {
            growth: growth._replace(during=frame.function, frame=frame)
            for growth, trace in waiting
            if (frame := next((frame for frame in found[trace] if frame.module and frame.own), None))
        }
        self._growth = deque((located.get(growth, growth) for growth in self._growth), maxlen=KEPT)
        self.version += bool(located)
        return [located.get(growth, growth) for growth, _ in waiting]

    def summary(self) -> Memory | None:
        """None while no memory has been seen."""
        if not self.samples:
            return None
        _, size_bytes, used_bytes = self.samples[-1]
        growth = tuple(self._growth)
        return Memory(
            initial_bytes=self._initial_bytes,
            peak_bytes=self._peak_bytes,
            current_bytes=size_bytes,
            in_use_bytes=used_bytes,
            growth=growth,
            threshold_bytes=self._threshold_bytes,
            leak=self._leak(),
            allocations=self.allocations,
        )

    def _leak(self) -> str:
        """Steady growth: each fifth of the time so far ends higher than the last, in use if that is known."""
        if self.allocations and self.allocations.leaks:
            leak = self.allocations.leaks[0]
            return f"Leak: {format_size(leak.live_bytes)} is still allocated, and keeps growing, {leak.stack.headline}."
        if self.allocations and not self.allocations.unknown:
            return ""
        counted = [(sample.at_ms, sample.used_bytes) for sample in self.samples if sample.used_bytes is not None]
        points = counted or [(sample.at_ms, sample.size_bytes) for sample in self.samples]
        start_ms, span_ms = points[0][0], self.elapsed_ms - points[0][0]
        edges = (start_ms + span_ms * part / LEAK_PARTS for part in range(LEAK_PARTS + 1))
        levels = [next((size for at_ms, size in reversed(points) if at_ms <= edge), 0) for edge in edges]
        if span_ms < LEAK_AFTER_MS or not all(earlier < later for earlier, later in pairwise(levels)):
            return ""
        rate = format_size((levels[-1] - levels[0]) / span_ms * 1000)
        what = "memory in use" if counted else "memory"
        return f"Possible leak: {what} has grown steadily for {format_ms(span_ms)}, by {rate} a second."
