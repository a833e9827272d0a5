"""What a generator counts in one second.

A latency is kept to its 11 leading bits, which is an HDR histogram's bucket at three digits. That costs a fifth of
`record_value`, and ticks still merge exactly.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

BITS = 11
PHASES = ("queue", "connect", "tls", "wait", "transfer")
NEVER = 1 << 62
WRONG_BODY = "wrong body: "
"""With an assertion after it, a cause of failure."""


def bucket(nanoseconds: int) -> int:
    shift = max(0, nanoseconds.bit_length() - BITS)
    return nanoseconds >> shift << shift


def middle(bucket_ns: int) -> int:
    return bucket_ns + (1 << max(0, bucket_ns.bit_length() - BITS) >> 1)


class Sample(NamedTuple):
    """A failed request, and the start of its reply."""

    request: str
    status: int | None
    headers: dict[str, str]
    body: str


@dataclass(slots=True)
class Tally:
    """One second's results for one of the plan's requests."""

    latencies: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    """Of successes, by bucket."""
    least_ns: int = NEVER
    most_ns: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    """Those of the failures that had a good status, and the wrong content."""
    samples: dict[str, Sample] = field(default_factory=dict)
    """By cause, the first time that it comes up."""
    wrong: Counter[int] = field(default_factory=Counter)
    """The replies that an assertion on a header or a body did not accept, by its place in the plan."""
    seen: dict[int, str] = field(default_factory=dict)
    """What one of them had instead."""

    def add_success(self, latency_ns: int) -> None:
        shift = latency_ns.bit_length() - BITS  # As `bucket` does, without another call in the hot loop.
        self.latencies[latency_ns >> shift << shift if shift > 0 else latency_ns] += 1
        if latency_ns > self.most_ns:
            self.most_ns = latency_ns
        if latency_ns < self.least_ns:
            self.least_ns = latency_ns


@dataclass(slots=True)
class Tick:
    tallies: dict[int, Tally] = field(default_factory=dict)
    phases: defaultdict[tuple[int, str], int] = field(default_factory=lambda: defaultdict(int))
    """Nanoseconds by latency bucket and phase. What remains of a latency is `wait`."""
    service: Counter[int] = field(default_factory=Counter)
    """Corrections that turn the latencies into service times: -1 and +1 for each request that had to queue."""
    failed_latencies: Counter[int] = field(default_factory=Counter)
    received_bytes: int = 0
    resent: int = 0
    redirected: int = 0
    """Redirects that were neither followed nor expected."""
    followed: int = 0
    skipped: int = 0
    """Requests that were left out because a captured value was missing."""
    users_started: int = 0
    users_failed: int = 0
    """In their setup."""
    end_s: float = 0
    users: float = 0
    cpu: float = 0
    """The generator's own, as a part of one core."""
    lag_ms: float = 0
    is_last: bool = False
    unsent: int = 0
    abandoned: int = 0
