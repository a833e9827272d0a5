"""Lines over time in a terminal, drawn by plotext."""

import re
from collections.abc import Callable, Mapping, Sequence

from rich.text import Text

from probar_tui.reports.html import Points, round_up


def _label(value: float) -> str:
    return f"{value / 1000:g}k" if value >= 1000 else f"{value:g}"


def _seconds(value: float) -> str:
    return f"{value:.0f}s" if value >= 10 else f"{round(value, 1):g}s"


def plot(
    series: Mapping[str, Points],
    end: float,
    marks: Sequence[float],
    width: int,
    height: int,
    *,
    top: float = 0,
    label: Callable[[float], str] = _seconds,
) -> Text:
    """`series` is by colour. A mark is an upright line."""
    import plotext  # Slow to import.

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(width, height).theme("colorless").axes(False)
    top = top or round_up(max((y for points in series.values() for _, y in points if y), default=0))
    for x in marks:
        figure.line(x, "vertical", pixel="gray", style="dotted")
    for colour, points in reversed(list(series.items())):
        # Of more points than there are dots, the highest of each few is kept.
        known, few = [(x, y) for x, y in points if y is not None], 1 + len(points) // (2 * width)
        if kept := [max(known[n : n + few], key=lambda point: point[1]) for n in range(0, len(known), few)]:
            figure.draw(
                figure.signal(
                    *map(list, zip(*kept, strict=True)), marker=plotext.marker("braille", pixel=colour)
                ).lines()
            )
    levels = [0, top / 2, top] if height > 5 else [0, top]
    figure.ruler("y").lim(0, top).ticks(levels, [f"{_label(level):>4} " for level in levels])
    # plotext would draw a block in place of an empty label.
    moments = [moment for moment in (0, end / 2, end) if label(moment)] if height > 5 else []
    figure.ruler("x").lim(0, end).ticks(moments, list(map(label, moments)))
    drawn = Text.from_ansi(re.sub(r"\x1b\[48;[\d;]*m|\x1b\[38;5;8m", "", figure.build().string()), no_wrap=True)
    drawn.highlight_words(["┊"], "dim")
    return drawn
