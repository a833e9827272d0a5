"""A benchmark against its baseline, as text and JSON; and a CPU profile as a flame graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any
from zlib import crc32

from rich.text import Text

from probar_tui.bench.flame import Call
from probar_tui.bench.metrics import Figures, Row, has_alarms
from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_size
from probar_tui.reports.tables import boxed, ms

_STATUS = {
    "ok": "✓ OK",
    "warn": "⚠ WARN",
    "fail": "✗ FAIL",
    "new": "+ NEW",
    "inconclusive": "? INCONCLUSIVE",
    "missing": "✗ MISSING",
}
_STYLES = {
    "ok": "green",
    "warn": "yellow",
    "fail": "bold red",
    "new": "cyan",
    "inconclusive": "dim",
    "missing": "bold red",
}
_WIDTH, _ROW, _CHAR = 1200, 18, 7


def _shown(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    if unit == "ms" and value >= 0:
        return ms(value)
    return format_size(value) if unit == "bytes" else f"{value:,.6g}{one_line(unit)}"


def _origin(figures: Figures) -> str:
    return one_line((figures.date[:10] or "undated") + (f" (commit {figures.commit})" if figures.commit else ""))


def bench_lines(
    baseline: Figures | None, current: Figures, rows: Sequence[Row], notes: Sequence[str]
) -> Iterator[Text]:
    yield from (Text("PERFORMANCE REGRESSION CHECK", "bold"), Text("━" * 40, "dim"))
    yield Text(f"\nBaseline: {_origin(baseline) if baseline else 'none'}\nCurrent:  {_origin(current)}\n")
    cells = [["Metric", "Baseline", "Current", "Delta", "Status"]]
    for name, old, new, delta, status, unit in rows:
        change = "-" if delta is None else f"{delta:+.1f}%"
        cells.append([shorten(one_line(name), 50), _shown(old, unit), _shown(new, unit), change, _STATUS[status]])
    for line in boxed(cells, left=(0, 4)):
        for key, words in _STATUS.items():
            line.highlight_words([words], _STYLES[key])
        yield line
    yield Text()
    yield from (Text(f"⚠ {one_line(note)}", "yellow") for note in notes)
    tally = Counter(row.status for row in rows)
    unsure = f", {tally['inconclusive']} inconclusive" if tally["inconclusive"] else ""
    why = "? The repeats overlap, the change is under 2 ms, or the machine was that much slower. Try more --repeats."
    if unsure:
        yield Text(why, "dim")
    yield Text(
        f"Result: {count(tally['warn'], 'warning')}, {count(tally['fail'] + tally['missing'], 'failure')}{unsure}",
        "bold",
    )


def hottest_lines(root: Call) -> Iterator[Text]:
    yield Text("\nHottest functions, by their own time:", "bold")
    for name, own_ms in root.hottest(10):
        yield Text(f"  {own_ms / root.total_ms:4.0%} {ms(own_ms):>7}  {shorten(one_line(name), 80)}")


def bench_json(current: Figures, rows: Sequence[Row], notes: Sequence[str], root: Call | None) -> dict[str, Any]:
    return {
        "passed": not has_alarms(rows),
        **{key: getattr(current, key) for key in ("date", "commit", "browser", "machine")},
        "metrics": [
            row._asdict() | {"samples": current.metrics[row.name].samples} for row in rows if row.current is not None
        ],
        "missing": [row.name for row in rows if row.current is None],
        "warnings": notes,
        "hottest": root and [{"name": name, "own_ms": round(own_ms, 2)} for name, own_ms in root.hottest(20)],
    }


def flame_svg(root: Call) -> str:
    """Callers above what they call. WebAssembly is violet, and JavaScript amber."""
    boxes, deepest = [], 0

    def draw(call: Call, left_ms: float, depth: int) -> None:
        nonlocal deepest
        x, width = (value / (root.total_ms or 1) * _WIDTH for value in (left_ms, call.total_ms))
        if width < 0.5:
            return
        deepest, name = max(deepest, depth), one_line(call.name)
        colour = f"hsl({(255 if call.is_wasm else 30) + crc32(name.encode()) % 20}, 85%, 78%)"
        label = shorten(name, room) if (room := int(width // _CHAR) - 1) > 2 else ""
        boxes.append(
            f'<g transform="translate({x:.1f} {depth * _ROW})"><title>{escape(name)}: {ms(call.total_ms)}</title>'
            f'<rect width="{width:.1f}" height="{_ROW - 1}" rx="2" fill="{colour}" stroke="#fff" stroke-width=".5"/>'
            f'<text x="4" y="13">{escape(label)}</text></g>'
        )
        for inner in sorted(call.inner.values(), key=lambda call: -call.total_ms):
            draw(inner, left_ms, depth + 1)
            left_ms += inner.total_ms

    draw(root, 0, 0)
    size = f'width="{_WIDTH}" height="{(deepest + 1) * _ROW}" viewBox="0 0 {_WIDTH} {(deepest + 1) * _ROW}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="11">\n'
        + "\n".join(boxes)
        + "\n</svg>\n"
    )
