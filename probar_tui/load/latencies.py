"""A distribution of latencies, and its percentiles by nearest rank."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate

from hdrh.histogram import HdrHistogram

from probar_tui.load.plan import MAX_DURATION_S
from probar_tui.load.tally import NEVER, middle

SHOWN = {"min": 0, "p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}


def rank(percentile: float, count: float) -> int:
    return max(1, math.ceil(round(percentile * count / 100, 9)))


def percentiles_ms(counts: Mapping[int, int], wanted: Sequence[float]) -> list[float]:
    """For one second's few buckets, which are quicker to sort than a histogram is to walk."""
    buckets = sorted(counts)
    running = list(accumulate(counts[bucket] for bucket in buckets))
    return [middle(buckets[bisect_left(running, rank(percentile, running[-1]))]) / 1e6 for percentile in wanted]


class Latencies:
    """A histogram of latencies that can be merged with others."""

    def __init__(self) -> None:
        self.count = self._sum_ns = self._most_ns = 0
        self._least_ns = NEVER
        self._histogram = HdrHistogram(1, 2 * MAX_DURATION_S * 10**9, 3)
        self._known: dict[float, float] = {}

    def add(self, counts: Mapping[int, int], least_ns: int | None = None, most_ns: int | None = None) -> None:
        if not counts:
            return
        for bucket_ns, count in counts.items():
            self._histogram.record_value(bucket_ns, count)
            self._sum_ns += middle(bucket_ns) * count
        self.count = self._histogram.total_count
        self._least_ns = min(self._least_ns, least_ns or middle(min(counts)))
        self._most_ns = max(self._most_ns, most_ns or middle(max(counts)))
        self._known = {0: self._least_ns, 100: self._most_ns}

    @property
    def mean_ms(self) -> float:
        return min(max(self._sum_ns / self.count, self._least_ns), self._most_ns) / 1e6

    def at(self, percentile: float) -> float:
        """In milliseconds. The usual percentiles are all found in the same walk."""
        if percentile not in self._known:
            # The library rounds a rank to the nearest, so it is asked for exactly the ranks that are wanted.
            asked = {
                share: 100 * rank(share, self.count) / self.count
                for share in (percentile, *SHOWN.values())
                if 0 < share < 100
            }
            found = self._histogram.get_percentile_to_value_dict(list(asked.values()))
            for wanted, exact in asked.items():
                value_ns = middle(self._histogram.get_lowest_equivalent_value(found[exact]))
                self._known[wanted] = min(max(value_ns, self._least_ns), self._most_ns)
        return self._known[percentile] / 1e6

    def figures(self) -> dict[str, float | None]:
        shown = {name: self.at(percentile) if self.count else None for name, percentile in SHOWN.items()}
        return shown | {"mean": self.mean_ms if self.count else None}

    def encoded(self) -> str:
        """In HdrHistogram's own format, in nanoseconds."""
        return str(self._histogram.encode().decode())
