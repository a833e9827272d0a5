"""Figures, their files, and the comparison of two sets."""

import json
import math
import platform
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Any, Literal, NamedTuple

import psutil

from probar_tui.bench.units import factor, is_cost, is_higher_better, unit_in
from probar_tui.core.errors import InputError, Location
from probar_tui.core.storage import read_input, write_atomically

FORMAT_VERSION = 1
MAX_BYTES = 16 * 1024 * 1024
LEAST_MS = 2
"""A browser's timers and its scheduling cannot show a smaller change."""
_NOT_FIGURES = {"version", "format_version", "timestamp", "created", "date"}

Status = Literal["ok", "warn", "fail", "new", "inconclusive", "missing"]


class DamagedFigures(InputError):
    """A file that holds no figures that can be read."""


@dataclass
class Metric:
    samples: list[float]
    unit: str = ""
    higher_is_better: bool = False

    @property
    def value(self) -> float:
        return median(self.samples)


@dataclass
class Figures:
    metrics: dict[str, Metric] = field(default_factory=dict)
    date: str = ""
    commit: str = ""
    browser: str = ""
    machine: str = ""
    pace_ms: list[float] = field(default_factory=list)
    """What a fixed piece of work took, in each repeat."""
    playbook: str | None = None
    """The one that all are of. Empty where each name starts with its playbook's; None for another tool's figures."""

    def add(self, name: str, value: float, unit: str = "", *, higher_is_better: bool | None = None) -> None:
        better = is_higher_better(name, unit) if higher_is_better is None else higher_is_better
        self.metrics.setdefault(name, Metric([], unit, better)).samples.append(value)


class Row(NamedTuple):
    name: str
    baseline: float | None
    current: float | None
    delta_percent: float | None
    status: Status
    unit: str


def stamped(folder: Path) -> Figures:
    """No figures yet: only when, of what, and where."""
    commit = ""
    with suppress(OSError, subprocess.SubprocessError):
        asking = ["git", "rev-parse", "--short", "HEAD"]
        commit = subprocess.run(
            asking, cwd=folder, capture_output=True, text=True, timeout=5, check=True
        ).stdout.strip()
    size = f"{psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"
    return Figures(
        {},
        datetime.now(UTC).isoformat(timespec="seconds"),
        commit,
        "",
        f"{platform.system()} {platform.machine()}, {size}",
    )


def write_figures(path: Path, figures: Figures) -> None:
    metrics = {name: {"value": metric.value, **asdict(metric)} for name, metric in figures.metrics.items()}
    write_atomically(
        path, json.dumps({"format_version": FORMAT_VERSION, **asdict(figures), "metrics": metrics}, indent=2) + "\n"
    )


def read_figures(path: Path) -> Figures:
    """Ours, or any JSON with numbers in it. A number's name is the path to it."""
    content = read_input(path, MAX_BYTES, "Keep only the figures.")
    try:
        data = json.loads(content)
        top = data if isinstance(data, dict) else {}
        if top.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError("This baseline is from a newer probar.", "Update probar.", Location(path))
        metrics = dict(_metrics(top.get("metrics", data), ""))
    except (ValueError, RecursionError, OverflowError) as error:
        where = Location(path, getattr(error, "lineno", None))
        raise DamagedFigures(
            f"This is not JSON of numbers: {getattr(error, 'msg', error)}.", "Mend it, or write it again.", where
        ) from error
    if not metrics:
        raise DamagedFigures("There are no numbers in this file.", 'Write it as {"name": 12.5}.', Location(path))
    texts = {key: str(top.get(key) or "") for key in ("date", "commit", "browser", "machine")}
    texts["date"] = texts["date"] or str(top.get("created", ""))
    pace = top.get("pace_ms") if _are_numbers(top.get("pace_ms")) else []
    playbook = named if isinstance(named := top.get("playbook"), str) else None
    return Figures(metrics, pace_ms=pace or [], playbook=playbook, **texts)


def _are_numbers(values: object) -> bool:
    return isinstance(values, list) and bool(values) and all(type(value) in (int, float) for value in values)


def _metrics(data: Any, name: str) -> Iterator[tuple[str, Metric]]:
    said: Mapping[str, Any] = data if isinstance(data, dict) else {}
    given = said.get("samples", said.get("value")) if said else data
    if name and _are_numbers(samples := given if isinstance(given, list) else [given]):
        if not all(map(math.isfinite, samples)):
            raise ValueError(f"'{name}' is not a finite number")
        unit = str(said.get("unit") or unit_in(name))
        yield name, Metric(samples, unit, bool(said.get("higher_is_better", is_higher_better(name, unit))))
    elif isinstance(data, list):
        for entry in data:
            if isinstance(entry, dict) and "name" in entry:
                yield from _metrics(entry, f"{name}.{entry['name']}".lstrip("."))
    else:
        for key, value in said.items():
            if name or key not in _NOT_FIGURES:
                yield from _metrics(value, f"{name}.{key}".lstrip("."))


def compare(baseline: Figures | None, current: Figures, threshold: float) -> list[Row]:
    paces = baseline and baseline.pace_ms and current.pace_ms
    drift = max(0, _good(current.pace_ms) / (_good(baseline.pace_ms) or 1) - 1) if baseline and paces else 0
    rows = []
    for name, new in current.metrics.items():
        if not (old := baseline.metrics.get(name) if baseline else None):
            rows.append(Row(name, None, new.value, None, "new", new.unit))
            continue
        if (scale := factor(old.unit, new.unit)) is None:
            message = f"'{name}' is in {new.unit} now, and in {old.unit} in the baseline."
            raise InputError(message, "Give both in one unit, or replace the baseline with --update-baseline.")
        # A baseline may have the wrong direction for a time or a size, from a word in its name.
        old = Metric(
            [sample * scale for sample in old.samples], new.unit, old.higher_is_better and not is_cost(new.unit)
        )
        delta = (new.value - old.value) / abs(old.value) * 100 if old.value else None if new.value else 0
        status = _status(old, new, threshold, 0 if new.unit == "bytes" else drift, measured=bool(current.pace_ms))
        rows.append(Row(name, old.value, new.value, delta, status, new.unit))
    gone = {name: old for name, old in (baseline.metrics if baseline else {}).items() if name not in current.metrics}
    return rows + [Row(name, old.value, None, None, "missing", old.unit) for name, old in gone.items()]


def _good(samples: list[float]) -> float:
    """The lower quartile: a repeat that noise has spared, and no lone lucky one."""
    return sorted(samples)[len(samples) // 4]


def _status(old: Metric, new: Metric, threshold: float, drift: float, *, measured: bool) -> Status:
    """Noise only ever slows a run, so a real change shows in the good repeats as well as in the usual ones."""
    sign = -1 if new.higher_is_better or old.higher_is_better else 1
    before, after = (sorted(sign * value for value in metric.samples) for metric in (old, new))

    def worse(earlier: float, later: float) -> float:
        return round((later - earlier) / abs(earlier), 9) if earlier else math.inf if later > 0 else 0

    if (change := worse(median(before), median(after))) <= threshold:
        return "ok"
    if len(before) > 1 or len(after) > 1:
        is_tiny = measured and new.unit == "ms" and median(after) - median(before) < LEAST_MS
        overlaps = _good(after) <= before[len(before) * 3 // 4]
        if is_tiny or overlaps or min(change, worse(_good(before), _good(after))) <= threshold + drift:
            return "inconclusive"
    return "fail" if change > 2 * threshold else "warn"


def align_names(names: Sequence[str], old: Figures | None, new: Figures, *, is_part: bool) -> dict[str, Metric]:
    """Changes both sets of figures so that they name the metrics of the playbooks in `names` alike.

    A lone playbook's metrics have plain names, and several playbooks' start with their own. With `is_part`, the other
    playbooks' metrics are taken out of `old` and returned.
    """
    is_plain = len(names) == 1 and (old is None or old.playbook in (None, names[0]) or (old.playbook and not is_part))
    new.playbook = names[0] if is_plain else ""
    if is_plain or old is None or old.playbook is None:
        return {}
    if old.playbook:
        old.metrics = {f"{old.playbook}.{name}": metric for name, metric in old.metrics.items()}
    own = tuple(f"{name}." for name in names)
    return {name: old.metrics.pop(name) for name in list(old.metrics) if is_part and not name.startswith(own)}


def has_alarms(rows: Sequence[Row]) -> bool:
    return any(row.status in ("warn", "fail", "missing") for row in rows)
