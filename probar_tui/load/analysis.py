"""What the figures mean: which phase makes the tail, where throughput stops growing, and how sure a verdict is."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from probar_tui.load.assertions import Assertion
from probar_tui.load.latencies import rank
from probar_tui.load.tally import PHASES, middle
from probar_tui.load.totals import Evidence, Totals

T = TypeVar("T")

RESAMPLES = 1000
MOST_BLOCKS = 30
FEWEST_SECONDS = 3
KNEE_SECONDS = 5


class Phase(NamedTuple):
    name: str
    mean_ms: float
    variance_share: float
    """Its covariance with the whole latency, over that latency's variance. The shares add up to 1."""
    tail_ms: float
    """Its mean in the slowest 5% of the requests."""


class Knee(NamedTuple):
    load: float
    unit: str
    requests_per_s: float


def phases(totals: Totals) -> list[Phase]:
    if not (count := totals.buckets.total()):
        return []
    spent = Counter({(bucket, "wait"): middle(bucket) * n for bucket, n in totals.buckets.items()})
    for (bucket, phase), nanoseconds in totals.phases.items():
        spent[bucket, phase] += nanoseconds
        spent[bucket, "wait"] -= nanoseconds
    mean_ns, edge_ns = sum(spent.values()) / count, totals.overall.latencies.at(95) * 1e6 * 0.999
    spread = sum((middle(bucket) - mean_ns) ** 2 * n for bucket, n in totals.buckets.items())
    slow = sum(n for bucket, n in totals.buckets.items() if middle(bucket) >= edge_ns)
    found = []
    for name in PHASES:
        own = [(middle(bucket), nanoseconds) for (bucket, phase), nanoseconds in spent.items() if phase == name]
        share = sum((latency - mean_ns) * part for latency, part in own) / spread if spread else 0
        tail_ns = sum(part for latency, part in own if latency >= edge_ns) / slow
        found.append(Phase(name, max(0, sum(part for _, part in own) / count / 1e6), share, max(0, tail_ns / 1e6)))
    return found


def knee(totals: Totals) -> Knee | None:
    """Fits two straight lines to throughput against load. It is a knee if the second has under a quarter of the first's
    slope, and two seconds or more lie beyond it."""
    plan, points = totals.plan, list[tuple[float, float]]()
    rising = [stage for stage in plan.stages if (span := stage.rate or stage.users).end > span.start]
    if not rising:
        return None
    rising = [stage for stage in rising if bool(stage.rate) == bool(rising[0].rate)]
    for second in totals.seconds:
        stage, part = plan.stage_at(second.at_s - second.duration_s / 2)
        if stage in rising and second.duration_s > 0.5:
            load = stage.rate.at(part) if stage.rate else second.users
            points.append((load, (second.requests - second.failed) / second.duration_s))
    loads = sorted({load for load, _ in points if load})
    if len(loads) < KNEE_SECONDS:
        return None
    points = points[:: 1 + len(points) // 500]
    lowest, highest = loads[0], loads[-3]
    _, bend, before, after = min(_fit(points, lowest + (highest - lowest) * step / 100) for step in range(101))
    return (
        Knee(bend, "requests/s" if rising[0].rate else "users", before * bend)
        if after < before / 4 and before > 0
        else None
    )


def _fit(points: Sequence[tuple[float, float]], bend: float) -> tuple[float, float, float, float]:
    """Least squares from the origin: the error, the bend, and the slopes before and after it."""
    rows = [(min(load, bend), max(0, load - bend), rate) for load, rate in points]
    aa, ab, bb, ay, by = (sum(row[i] * row[j] for row in rows) for i, j in ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2)))
    if not (determinant := aa * bb - ab * ab):
        return float("inf"), bend, 0, 0
    before, after = (ay * bb - by * ab) / determinant, (by * aa - ay * ab) / determinant
    return sum((before * a + after * b - rate) ** 2 for a, b, rate in rows), bend, before, after


def blocks(seconds: Sequence[T]) -> list[Sequence[T]]:
    """Neighbouring seconds are alike, so a long run is resampled in blocks of them."""
    count = min(len(seconds), MOST_BLOCKS)
    return [seconds[start:end] for start, end in pairwise(len(seconds) * n // count for n in range(count + 1))]


def holds(assertion: Assertion, evidence: Sequence[Sequence[float]]) -> bool:
    part, whole, successes = map(sum, zip(*evidence, strict=True))
    if not successes:
        return False
    if assertion.metric == "latency":
        place = rank(assertion.percentile, whole)
        return bool(part >= (place if "<" in assertion.operator else whole - place + 1))
    return not part if assertion.is_on_each_reply else assertion.holds(part / whole)


def chance(assertion: Assertion, evidence: Sequence[Evidence]) -> float | None:
    """How often it holds in runs made of this run's seconds, drawn at random."""
    if len(evidence) < FEWEST_SECONDS:
        return None
    summed, dice = [tuple(map(sum, zip(*block, strict=True))) for block in blocks(evidence)], random.Random(0)
    if len(verdicts := {holds(assertion, [block]) for block in summed}) == 1 and assertion.operator not in ("==", "!="):
        return float(verdicts.pop())
    return sum(holds(assertion, dice.choices(summed, k=len(summed))) for _ in range(RESAMPLES)) / RESAMPLES
