"""A report as one HTML file: no script, nothing fetched, and every text escaped."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from probar_tui.reports.formats import REPORT_MARK

Points = Sequence[tuple[float, float | None]]

_STYLE = """
:root { color-scheme: light dark; --a: #6d4fe0; --b: #0f95ad; --c: #d6336c; --line: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; border-bottom: 1px solid var(--line); text-align: right }
th:first-child, td:first-child { text-align: left }
ul { padding: 0; list-style: none } li { white-space: pre-wrap; overflow-wrap: anywhere }
figure { margin: 0 } h2 { font-size: 1.1rem }
.grid { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 1rem 2rem }
svg text { font-size: 11px; fill: currentColor; opacity: .75 } svg line { stroke: var(--line) }
"""
_WIDTH, _HEIGHT, _LEFT, _EDGE = 520, 200, 52, 20


def document(title: str, parts: Iterable[str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">' + REPORT_MARK
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}<title>{escape(title)}</title><style>{_STYLE}</style></head>\n'
        f"<body><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</body></html>\n"
    )


def listing(title: str, lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<section><h2>{escape(title)}</h2><ul>{items}</ul></section>" if items else ""


def table(rows: Sequence[Sequence[str]]) -> str:
    tags = ["th", *["td"] * len(rows)]
    cells = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=False))
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def grid(parts: Iterable[str]) -> str:
    return f'<div class="grid">{"".join(parts)}</div>'


def round_up(value: float) -> float:
    """A top for an axis whose half is a round number too."""
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= value)


def chart(title: str, series: Mapping[str, Points], end: float, marks: Mapping[float, str], unit: str = "s") -> str:
    """Lines from 0 to `end`, with a named upright at each mark."""
    top = round_up(max((y for points in series.values() for _, y in points if y), default=0))

    def x_of(x: float) -> str:
        return f"{_LEFT + x / (end or 1) * (_WIDTH - _LEFT - _EDGE):.1f}"

    def y_of(y: float) -> str:
        return f"{_HEIGHT - _EDGE - y / top * (_HEIGHT - 2 * _EDGE):.1f}"

    drawn, legend = [], ""
    for y in (0, top / 2, top):
        drawn.append(f'<line x1="{_LEFT}" x2="{x_of(end)}" y1="{y_of(y)}" y2="{y_of(y)}"/>')
        drawn.append(f'<text x="{_LEFT - 6}" y="{y_of(y)}" dy="4" text-anchor="end">{y:,g}</text>')
    for x in (0, end / 2, end):
        drawn.append(f'<text x="{x_of(x)}" y="{_HEIGHT - 4}" text-anchor="middle">{round(x, 1):g}{escape(unit)}</text>')
    for x, name in marks.items():
        drawn.append(f'<line x1="{x_of(x)}" x2="{x_of(x)}" y1="4" y2="{y_of(0)}" stroke-dasharray="3"/>')
        drawn.append(f'<text x="{x_of(x)}" y="13" dx="3">{escape(name[:12])}</text>')
    for (name, points), colour, dashes in zip(series.items(), "abc", ("", "6 2", "2 2"), strict=False):
        path = " ".join(f"{x_of(x)},{y_of(y)}" for x, y in points if y is not None)
        stroke = f'stroke="var(--{colour})" stroke-width="2" stroke-dasharray="{dashes or "none"}"'
        drawn.append(
            f'<polyline points="{path} {path.rpartition(" ")[2]}" fill="none" stroke-linecap="round" {stroke}/>'
        )
        if len(series) > 1:
            legend += f' <span style="color: var(--{colour})">{escape(name)}</span>'
    svg = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">{"".join(drawn)}</svg>'
    return f"<figure><figcaption><b>{escape(title)}</b>{legend}</figcaption>{svg}</figure>"
