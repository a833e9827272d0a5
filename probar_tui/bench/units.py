"""What a metric's name and unit say: which way is better, and how two units compare."""

import re

_SCALES = (
    {"ns": 1e-6, "us": 1e-3, "µs": 1e-3, "ms": 1, "s": 1e3, "sec": 1e3, "secs": 1e3, "seconds": 1e3, "min": 6e4},
    {"b": 1, "bytes": 1, "kb": 2**10, "kib": 2**10, "mb": 2**20, "mib": 2**20, "gb": 2**30, "gib": 2**30},
)
_NAMED_UNITS = {"ns", "us", "ms", "s", "sec", "secs", "seconds", "bytes", "kb", "mb", "gb"}
_HIGHER = {"fps", "rps", "qps", "ops", "hz", "throughput", "speedup", "score", "accuracy", "supported"}
_LOWER = {"error", "errors", "failed", "failures", "dropped", "latency", "duration", "time"}


def _words(name: str) -> list[str]:
    return re.findall(r"[a-zµ]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", name).lower().replace("/", " per "))


def unit_in(name: str) -> str:
    """As in render_ms or renderMs; not as in requests_per_s."""
    *before, last = _words(name) or [""]
    return last if last in _NAMED_UNITS and before and before[-1] != "per" and not name[-1].isdigit() else ""


def is_cost(unit: str) -> bool:
    """A time or a size."""
    return any(unit.lower() in scale for scale in _SCALES)


def is_higher_better(name: str, unit: str = "") -> bool:
    """The unit decides, and then the last word of the name that says anything."""
    if is_cost(unit or unit_in(name)):
        return False
    words = _words(name)
    for said in (_words(unit), words):
        if "per" in said[:-1] and said[said.index("per") + 1] in ("s", "sec", "second", "ms", "min", "minute"):
            return not _LOWER & set(words) and not _SCALES[0].keys() & set(said[: said.index("per")])
    return next((word in _HIGHER for word in reversed([*words, *_words(unit)]) if word in _HIGHER | _LOWER), False)


def factor(from_unit: str, to_unit: str) -> float | None:
    """What to multiply by. `None` if the two measure different things. A value with no unit is taken as it is."""
    source, target = from_unit.lower(), to_unit.lower()
    if source == target or not (source and target):
        return 1
    return next((scale[source] / scale[target] for scale in _SCALES if source in scale and target in scale), None)
