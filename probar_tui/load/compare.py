"""Whether two runs differ by more than their noise."""

import json
import random
from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from probar_tui.core.errors import InputError, Location
from probar_tui.load.analysis import FEWEST_SECONDS, RESAMPLES, blocks

CONFIDENCE = 0.99
LEAST_CHANGE = 0.05

_FIGURES: dict[str, Callable[[dict[str, Any]], float | None]] = {
    "throughput": lambda second: (second["requests"] - second["failed"]) / second["duration_s"],
    **{f"latency_{name}": itemgetter(f"{name}_ms") for name in ("p50", "p95", "p99")},
    "error_rate": lambda second: second["failed"] / second["requests"] if second["requests"] else None,
}


class Stored(NamedTuple):
    series: dict[str, list[float]]
    workload: object


class Difference(NamedTuple):
    name: str
    before: float | None
    after: float | None
    interval: tuple[float, float] | None
    """Of the difference, in the figure's own unit."""
    verdict: str
    """better, worse, same or inconclusive."""


def read_result(path: Path) -> Stored:
    try:
        if path.suffix.lower() == ".msgpack":
            import msgpack

            data = msgpack.unpackb(path.read_bytes())
        else:
            data = json.loads(path.read_bytes())
        if data["format_version"] != 1:
            raise InputError("This result is from a newer probar.", "Update probar.", Location(path))
        whole = [second for second in data["seconds"] if second["duration_s"] > 0.5]
        series = {name: [float(n) for n in map(of, whole) if n is not None] for name, of in _FIGURES.items()}
        stages = [[stage[key] for key in ("duration_s", "users", "rate")] for stage in data["stages"]]
        return Stored(series, (stages, [endpoint["name"] for endpoint in data["endpoints"]]))
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        hint = "Write one with `probar load-test --report FILE.json`."
        raise InputError("This is not a complete load-test result.", hint, Location(path)) from error


def compare(before: Stored, after: Stored) -> list[Difference]:
    return [_difference(name, before.series[name], after.series[name]) for name in _FIGURES]


def _difference(name: str, before: Sequence[float], after: Sequence[float]) -> Difference:
    old, new = (fmean(series) if series else None for series in (before, after))
    if old is None or new is None or min(len(before), len(after)) < FEWEST_SECONDS:
        return Difference(name, old, new, None, "inconclusive")
    first, second = ([fmean(block) for block in blocks(series)] for series in (before, after))
    dice = random.Random(0)
    drawn = sorted(
        fmean(dice.choices(second, k=len(second))) - fmean(dice.choices(first, k=len(first))) for _ in range(RESAMPLES)
    )
    edge = round(RESAMPLES * (1 - CONFIDENCE) / 2)
    low, high = drawn[edge], drawn[-edge - 1]
    if low <= 0 <= high or abs(new - old) < LEAST_CHANGE * old:
        return Difference(name, old, new, (low, high), "same")
    return Difference(name, old, new, (low, high), "better" if (new > old) == (name == "throughput") else "worse")
