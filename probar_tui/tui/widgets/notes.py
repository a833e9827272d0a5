"""Panes of wrapped text, and their titles. Nothing given to them is read as markup."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from probar_tui.core.text import one_line


def entitle(pane: Widget, title: str, subtitle: str = "") -> None:
    """Setting a title redraws the pane, so an unchanged one is left alone."""
    titles = Content(one_line(title)), Content(one_line(subtitle))
    if (pane.border_title or "", pane.border_subtitle or "") != tuple(title.markup for title in titles):
        pane.border_title, pane.border_subtitle = titles


class Notes(VerticalScroll):
    def __init__(self, *, id: str, can_focus: bool = True) -> None:
        super().__init__(id=id, classes="pane", can_focus=can_focus)
        self.text = Text()
        self._body = Static(markup=False)

    def compose(self) -> ComposeResult:
        yield self._body

    def show(self, lines: Iterable[Text]) -> None:
        text = Text("\n").join(lines)
        if text != self.text:
            self.text = text
            self.on_resize()

    def on_resize(self) -> None:
        """Wraps by hand, so that a line's continuation keeps its indent."""
        # A pane that has just been shown has no width yet. Wrapping it narrowly would leave it too tall.
        width, wrapped = max(20, (self.content_size.width or self.app.size.width) - 1), list[Text]()
        for line in self.text.split(allow_blank=True):
            indent = min(len(line.plain) - len(line.plain.lstrip(" ✓✗⚠│")), width // 2)
            first, *rest = line[indent:].wrap(self.app.console, width - indent) or [Text()]
            wrapped += [line[:indent] + first, *(Text(" " * indent) + part for part in rest)]
        self._body.update(Text("\n").join(wrapped))
