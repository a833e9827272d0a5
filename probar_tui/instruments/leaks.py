"""Live bytes by the stack that allocated them, and which of those never stop growing."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

from probar_tui.core.frames import Stack
from probar_tui.core.units import format_ms
from probar_tui.diagnosis.memory import LEAK_AFTER_MS, Allocations, Leak
from probar_tui.instruments.messages import Instantiated, Live

PARTS = 5
LEAST_ACTIONS = 4
MAX_SITES = 20_000
MAX_LEAKS = 20
_MAX_LEVELS = 500


@dataclass
class _Site:
    trace: str
    count: int = 0
    levels: list[tuple[float, int]] = field(default_factory=list)
    """Each change: its time, and the live bytes from then on."""

    def level_at(self, at_ms: float) -> int:
        after = bisect_right(self.levels, at_ms, key=itemgetter(0))
        return self.levels[after - 1][1] if after else 0

    def rises(self) -> list[tuple[float, int]]:
        """The changes to a higher level. None at all if it has ever fallen."""
        steps = list(pairwise(self.levels))
        has_fallen = any(later[1] < earlier[1] for earlier, later in steps)
        return [] if has_fallen else [later for earlier, later in steps if later[1] > earlier[1]]

    def lowest_between(self, start_ms: float, end_ms: float) -> int:
        return min([self.level_at(start_ms), *(level for at_ms, level in self.levels if start_ms < at_ms <= end_ms)])


def keeps_growing(levels: Sequence[int]) -> bool:
    """Each level is above the last, and the growth has not died down, as a cache's does."""
    rises = [later - earlier for earlier, later in pairwise(levels)]
    return bool(rises) and min(rises) > 0 and rises[-1] * 4 * len(rises) >= sum(rises)


def _largest(sites: Sequence[_Site], read: Callable[[str], Stack]) -> tuple[Leak, ...]:
    """Stacks that differ only in a library's frames are one."""
    found: dict[tuple[str, ...], Leak] = {}
    for site in sites:
        stack = read(site.trace)
        own = tuple(str(frame) for frame in stack.frames if not frame.library) or stack.texts
        known = found.get(own, Leak(0, 0, stack))
        found[own] = Leak(known.live_bytes + site.levels[-1][1], known.count + site.count, stack)
    return tuple(sorted(found.values(), key=lambda leak: -leak.live_bytes)[:MAX_LEAKS])


class LeakFinder:
    """For one run."""

    def __init__(self) -> None:
        self._sites: dict[tuple[str, int], _Site] = {}
        self._actions: list[tuple[float, str]] = []
        self._modules: dict[str, Instantiated] = {}
        self._began_ms: float | None = None
        self._is_sampled = False

    def hear(self, context: str, message: Live | Instantiated) -> None:
        if isinstance(message, Instantiated):
            self._modules[message.mark] = message
            self._began_ms = self._began_ms or (time.time() * 1000 if message.has_allocator else None)
            return
        self._is_sampled |= message.is_sampled
        for number, live_bytes, count, trace in message.levels:
            if (context, number) in self._sites or len(self._sites) < MAX_SITES:
                site = self._sites.setdefault((context, number), _Site(trace))
                site.count = round(count)
                site.levels.append((message.at, round(live_bytes)))
                if len(site.levels) > _MAX_LEVELS:
                    del site.levels[1:-1:2]

    def note_action(self, what: str) -> None:
        """The user is about to do something, and the levels are up to date."""
        self._actions.append((time.time() * 1000, what))

    def summary(self, read: Callable[[str], Stack], end_ms: float) -> Allocations:
        """`read` is slow, so this is for a thread."""
        if self._began_ms is None:
            if any(module.is_shared for module in self._modules.values()):
                return Allocations(unknown="probar cannot follow an allocator whose memory is shared between threads.")
            return Allocations(
                unknown="No allocator was found. probar knows malloc and Rust's by name: keep the name section,"
                " and build without LTO, which may inline them."
            )
        leaks, kept = list[_Site](), list[_Site]()
        for site in self._sites.values():
            tests = (self._grows_with_time, self._grows_with_actions, self._grows_with_one_action, self._doubles)
            if any(test(site, end_ms) for test in tests):
                leaks.append(site)
            elif len(rises := site.rises()) >= LEAST_ACTIONS and site.count >= len(rises):
                kept.append(site)
        is_brief = end_ms - self._began_ms < LEAK_AFTER_MS and len(self._actions) < LEAST_ACTIONS
        advice = f"To tell a leak takes {format_ms(LEAK_AFTER_MS)}, or {LEAST_ACTIONS} actions."
        return Allocations(
            leaks=_largest(leaks, read),
            levelled_off=_largest(sorted(kept, key=lambda site: -site.levels[-1][1])[:MAX_LEAKS], read),
            unknown=advice if is_brief else "",
            is_estimated=self._is_sampled,
        )

    def _doubles(self, site: _Site, end_ms: float) -> bool:
        """A vector grows ever more seldom. It has not stopped while its next doubling may still be to come."""
        if len(rises := site.rises()) < LEAST_ACTIONS:
            return False
        (start_ms, _), (_, before), (last_ms, last) = site.levels[0], *rises[-2:]
        before_last = sum(start_ms < at_ms <= last_ms for at_ms, _ in self._actions)
        since_last = sum(at_ms > last_ms for at_ms, _ in self._actions)
        by_time = last_ms - start_ms >= LEAK_AFTER_MS / 4 and end_ms - last_ms <= 1.5 * (last_ms - start_ms)
        by_actions = before_last >= LEAST_ACTIONS and since_last <= 1.5 * before_last
        return last >= 1.4 * before and (by_time or by_actions)

    def _grows_with_one_action(self, site: _Site, end_ms: float) -> bool:
        """Each time that it is repeated, whatever else the playbook does afterwards."""
        if site.count < LEAST_ACTIONS or not site.rises():
            return False
        after = defaultdict[str, list[int]](list)
        for (_, what), (next_ms, _) in pairwise([*self._actions, (end_ms, "")]):
            after[what].append(site.level_at(next_ms))
        return any(len(levels) >= LEAST_ACTIONS and keeps_growing(levels) for levels in after.values())

    def _grows_with_time(self, site: _Site, end_ms: float) -> bool:
        """By the lowest level in each part of the time, which what is freed again does not raise."""
        start_ms = site.levels[0][0]
        edges = [start_ms + (end_ms - start_ms) * part / PARTS for part in range(PARTS + 1)]
        lowest = [site.lowest_between(*part) for part in pairwise(edges)]
        is_long_enough = end_ms - start_ms >= 0.75 * LEAK_AFTER_MS
        return is_long_enough and keeps_growing(lowest) and site.levels[-1][1] > lowest[-1]

    def _grows_with_actions(self, site: _Site, end_ms: float) -> bool:
        """For a playbook that repeats its work quickly, or waits afterwards."""
        times = [at_ms for at_ms, _ in (*self._actions, (end_ms, "")) if at_ms >= site.levels[0][0]]
        if len(times) < LEAST_ACTIONS:
            return False
        points = min(len(times), PARTS)
        return keeps_growing(
            [site.level_at(times[(len(times) - 1) * place // (points - 1)]) for place in range(points)]
        )
