"""Sizes, durations and times of day, read and written one way everywhere. A KB is 1,024 bytes."""

import re
from datetime import datetime

_MS = {
    **dict.fromkeys(("", "ms", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hour", "hours"), 3_600_000),
}
_DURATION = re.compile(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)")


def parse_ms(value: object) -> float:
    """Milliseconds from `250`, `250ms`, `30s` or `1.5 min`."""
    match = _DURATION.fullmatch(str(value).strip().lower())
    if not match or match[2] not in _MS:
        raise ValueError(f"'{value}' is not a duration; write it as 250ms, 30s or 2m")
    return float(match[1]) * _MS[match[2]]


def parse_bytes(value: object) -> int:
    """From `100MB`, `1.5 GiB` or a number of bytes."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmg])i?)?b?", str(value).strip().lower())
    if not match or not float(match[1]):
        raise ValueError(f"'{value}' is not a size; write it as 100MB")
    return round(float(match[1]) * (1 << 10 * " kmg".index(match[2] or " ")))


def format_size(size_bytes: float) -> str:
    if size_bytes < 1024:
        return f"{size_bytes:.0f} B"
    for unit in ("KB", "MB", "GB", "TB"):
        size_bytes /= 1024
        if size_bytes < 1023.5 or unit == "TB":
            break
    return f"{size_bytes:.1f} {unit}" if size_bytes < 99.95 else f"{size_bytes:.0f} {unit}"


def format_ms(ms: float) -> str:
    if ms < 9.95:
        return f"{ms:.1f}ms"
    if ms < 999.5:
        return f"{ms:.0f}ms"
    return f"{ms / 1000:.1f}".removesuffix(".0") + "s"


def format_clock(at: float) -> str:
    """The local time of day, to the millisecond."""
    return datetime.fromtimestamp(at).time().isoformat("milliseconds")
