"""What a generator counts in one second.

A latency is kept to its 11 leading bits, which is an HDR histogram's bucket at three digits. That costs a fifth of
`record_value`, and ticks still merge exactly.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

BITS = 11
PHASES = ("queue", "connect", "tls", "wait", "transfer")
NEVER = 1 << 62


def bucket(nanoseconds: int) -> int:
    shift = max(0, nanoseconds.bit_length() - BITS)
    return nanoseconds >> shift << shift


def middle(bucket_ns: int) -> int:
    return bucket_ns + (1 << max(0, bucket_ns.bit_length() - BITS) >> 1)


@dataclass(slots=True)
class Tally:
    """Of one of the plan's requests."""

    latencies: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    """Of successes, by bucket."""
    least_ns: int = NEVER
    most_ns: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    wrong_headers: Counter[tuple[int, str]] = field(default_factory=Counter)
    """By the assertion's place in the plan, and the value that was seen."""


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
    end_s: float = 0
    users: float = 0
    cpu: float = 0
    """The generator's own, as a part of one core."""
    lag_ms: float = 0
    is_last: bool = False
    unsent: int = 0
    abandoned: int = 0
