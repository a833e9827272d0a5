"""A pane of lines over time."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.content import Content
from textual.widget import Widget

from probar_tui.reports.html import Points
from probar_tui.reports.plot import plot

COLOURS = ("cyan", "yellow", "magenta")
"""By name, so that the theme decides what they are."""


class Chart(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._data: tuple[Mapping[str, Points], float, Sequence[float]] = ({}, 1, ())
        self._drawn: tuple[object, Text] = (None, Text())

    def show(
        self, series: Mapping[str, Points], end: float, marks: Sequence[float] = (), legend: Text | None = None
    ) -> None:
        """Plotting is slow, so the rest of the screen goes first."""

        def take() -> None:
            self._data = series, end, marks
            if legend is not None:
                self.border_subtitle = Content.from_rich_text(legend)
            self.refresh()

        self.call_after_refresh(take)

    def render(self) -> Text:
        width, height = self.content_size
        if self._drawn[0] != (wanted := (self._data, width, height)) and self._data[0] and width > 10 and height > 1:
            self._drawn = wanted, plot(*self._data, width, height)
        return self._drawn[1]
