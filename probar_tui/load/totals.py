"""Merges the generators' ticks into the run so far. It keeps a few numbers for each second, and no samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probar_tui.load.assertions import Assertion
from probar_tui.load.latencies import Latencies, percentiles_ms
from probar_tui.load.plan import Plan
from probar_tui.load.tally import Sample, Tick, middle

_COUNTED = ("received_bytes", "resent", "redirected", "followed", "skipped", "unsent", "abandoned")
_COUNTED_USERS = ("users_started", "users_failed")


class Usage(NamedTuple):
    cpu_percent: float
    memory_mb: float


class Second(NamedTuple):
    at_s: float
    """When it ended."""
    duration_s: float
    stage: str
    users: float
    requests: int
    failed: int
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    generator_cpu_percent: float
    generator_lag_ms: float
    server_cpu_percent: float | None
    server_memory_mb: float | None

    @property
    def requests_per_s(self) -> float:
        return self.requests / self.duration_s


class Evidence(NamedTuple):
    """What a second, or any sum of seconds, says of one assertion: see `Totals._evidence`."""

    part: float
    whole: float
    successes: int


class _Replies(NamedTuple):
    """One second's, of the requests that an assertion is on."""

    latencies: Counter[int]
    failed: int
    rejected: int
    wrong: int


@dataclass
class Outcomes:
    latencies: Latencies = field(default_factory=Latencies)
    failures: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    """Those of the failures that had a good status, and the wrong content."""
    samples: dict[str, Sample] = field(default_factory=dict)
    """By cause."""

    @property
    def requests(self) -> int:
        return self.latencies.count + self.failures.total()


class Totals:
    """The counts and latencies of a run so far, overall and for each request."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.seconds: list[Second] = []
        self.overall, self.endpoints = Outcomes(), [Outcomes() for _ in plan.requests]
        self.failed_latencies = Latencies()
        self.buckets: Counter[int] = Counter()
        self.service: Counter[int] = Counter()
        self.phases: Counter[tuple[int, str]] = Counter()
        self.seen: dict[int, str] = {}
        """By an assertion's place, what one reply had instead."""
        self.evidence: list[list[Evidence]] = [[] for _ in plan.assertions]
        self.counts: Counter[str] = Counter()

    @property
    def duration_s(self) -> float:
        return self.seconds[-1].at_s if self.seconds else 0

    def add(self, ticks: Sequence[Tick], server: Usage | None) -> Second:
        """Takes every generator's tick for the next second."""
        counts, wrong = Counter[int](), Counter[int]()
        failed, rejected = Counter[int | None](), Counter[int | None]()
        own: dict[int | None, Counter[int]] = {None: counts}
        for tick in ticks:
            for place, tally in tick.tallies.items():
                for outcomes in (self.overall, self.endpoints[place]):
                    outcomes.latencies.add(tally.latencies, tally.least_ns, tally.most_ns)
                    outcomes.failures += tally.failures
                    outcomes.faults += tally.faults
                    outcomes.samples = tally.samples | outcomes.samples
                counts.update(tally.latencies)
                own.setdefault(place, Counter()).update(tally.latencies)
                for key in (None, place):
                    failed[key] += tally.failures.total()
                    rejected[key] += tally.faults.total()
                wrong += tally.wrong
                self.seen = tally.seen | self.seen
            self.failed_latencies.add(tick.failed_latencies)
            self.service.update(tick.service)
            self.phases.update(tick.phases)
            self.counts.update({name: getattr(tick, name) for name in (*_COUNTED, *_COUNTED_USERS)})
        self.buckets.update(counts)
        end_s = max(self.duration_s + 0.001, *(tick.end_s for tick in ticks))
        duration_s = end_s - self.duration_s
        for number, assertion in enumerate(self.plan.assertions):
            key = assertion.request
            replies = _Replies(own.get(key, Counter()), failed[key], rejected[key], wrong[number])
            self.evidence[number].append(self._evidence(assertion, replies, duration_s))
        p50, p95, p99 = percentiles_ms(counts, (50, 95, 99)) if counts else (None, None, None)
        second = Second(
            at_s=end_s,
            duration_s=duration_s,
            stage=self.plan.stage_at(end_s - duration_s / 2)[0].name,
            users=sum(tick.users for tick in ticks),
            requests=counts.total() + failed[None],
            failed=failed[None],
            p50_ms=p50,
            p95_ms=p95,
            p99_ms=p99,
            generator_cpu_percent=max(tick.cpu for tick in ticks) * 100,
            generator_lag_ms=max(tick.lag_ms for tick in ticks),
            server_cpu_percent=server and server.cpu_percent,
            server_memory_mb=server and server.memory_mb,
        )
        self.seconds.append(second)
        return second

    def satisfaction(self, counts: Counter[int]) -> float:
        """Apdex's numerator: a request within the threshold counts 1, and one within four times that a half."""
        limit_ns = self.plan.apdex_ms * 1e6
        return (
            sum(n * ((middle(bucket) <= limit_ns) + (middle(bucket) <= 4 * limit_ns)) for bucket, n in counts.items())
            / 2
        )

    def _evidence(self, assertion: Assertion, replies: _Replies, duration_s: float) -> Evidence:
        counts, failed, rejected, wrong = replies
        good = counts.total()
        match assertion.metric:
            case "latency":
                return Evidence(sum(n for ns, n in counts.items() if assertion.holds(middle(ns) / 1e6)), good, good)
            case "latency_mean":
                return Evidence(sum(middle(ns) * n for ns, n in counts.items()) / 1e6, good, good)
            case "apdex":
                return Evidence(self.satisfaction(counts), good + failed, good)
            case "throughput":
                return Evidence(good, duration_s, good)
            case "header":
                return Evidence(wrong, good, good)
            case "body_contains" | "json":
                return Evidence(wrong, good + rejected, good)
            case "status":
                return Evidence(failed - rejected, good + failed, good)
        return Evidence(failed, good + failed, good)
