"""Lines over time, drawn by plotext."""

import re
from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.widget import Widget

from probar_tui.reports.html import Points, round_up

COLOURS = ("cyan", "yellow", "magenta")
"""By name, so that the theme decides what they are."""


def _label(value: float) -> str:
    return f"{value / 1000:g}k" if value >= 1000 else f"{value:g}"


def plot(series: Mapping[str, Points], end: float, marks: Sequence[float], width: int, height: int) -> Text:
    """`series` is by colour. A mark is an upright line."""
    import plotext  # Slow to import.

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(width, height).theme("colorless").axes(False)
    top = round_up(max((y for points in series.values() for _, y in points if y), default=0))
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
    moments = [0, end / 2, end] if height > 5 else []
    figure.ruler("x").lim(0, end).ticks(moments, [f"{moment:.0f}s" for moment in moments])
    drawn = Text.from_ansi(re.sub(r"\x1b\[48;[\d;]*m|\x1b\[38;5;8m", "", figure.build().string()), no_wrap=True)
    drawn.highlight_words(["┊"], "dim")
    return drawn


class Chart(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._data: tuple[Mapping[str, Points], float, Sequence[float]] = ({}, 1, ())

    def show(self, series: Mapping[str, Points], end: float, marks: Sequence[float] = ()) -> None:
        self._data = series, end, marks
        self.refresh()

    def render(self) -> Text:
        width, height = self.content_size
        return plot(*self._data, width, height) if self._data[0] and width > 10 and height > 1 else Text()
