"""A list that draws only the rows in view, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from probar_tui.tui.keys import LISTS, bindings

T = TypeVar("T")


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` against the right edge, and `left` cut to what remains."""
    left.truncate(max(1, width - right.cell_len - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def keep_end(text: str, width: int) -> str:
    """A path or URL cut from the left, where it says least."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) >= width:
        text = text[1:]
    return f"…{text}"


class Rows(ScrollView, Generic[T], can_focus=True):
    """A log (`follows`) stays at its newest row until the user moves away from it."""

    ALLOW_SELECT = False
    BINDINGS = bindings(LISTS)
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor", "rows--empty"}

    @dataclass
    class Moved(Message):
        """The user put the cursor on a row."""

        rows: "Rows[Any]"
        clicks: int = 0

    def __init__(self, draw: Callable[[T, int], Text], *, id: str, follows: bool = False) -> None:
        super().__init__(id=id, classes="pane")
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.following = follows
        self._draw, self._follows = draw, follows
        self._empty = ""

    @property
    def selected(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], cursor: int | None = None, empty: str = "") -> None:
        self.items, self._empty = items, empty
        self.virtual_size = Size(0, len(items))
        self._place(len(items) if self.following else self.cursor if cursor is None else cursor, reveal=self.following)
        self.refresh()

    def move_to(self, index: int, clicks: int = 0) -> None:
        self._place(index, reveal=True)
        self.following = self._follows and self.cursor >= len(self.items) - 1
        self.post_message(self.Moved(self, clicks))

    def reveal(self) -> None:
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True, force=True)

    def render_line(self, y: int) -> Strip:
        index, style = y + self.scroll_offset.y, self.rich_style
        width = max(1, self.scrollable_content_region.width - 2)
        if index < len(self.items):
            text = self._draw(self.items[index], width)
            if index == self.cursor and (self.has_focus or not self.following):
                style += self.get_component_rich_style("rows--cursor")
        else:
            advice = Text(self._empty).wrap(self.app.console, width) if not self.items else ()
            text = advice[y] if y < len(advice) else Text()
            style += self.get_component_rich_style("rows--empty")
        text = Text.assemble(text)
        text.truncate(width, overflow="ellipsis", pad=True)
        return Strip(Text.assemble(" ", text, " ").render(self.app.console)).apply_style(style)

    def on_resize(self) -> None:
        self.reveal()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y + self.scroll_offset.y < len(self.items):
            self.move_to(offset.y + self.scroll_offset.y, event.chain)

    def on_mouse_scroll_up(self) -> None:
        self.following = self.following and not self.max_scroll_y

    def on_mouse_scroll_down(self) -> None:
        self.following = self._follows and self.scroll_target_y >= self.max_scroll_y

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_move_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * self.scrollable_content_region.height)

    def action_move_to_start(self) -> None:
        self.move_to(0)

    def action_move_to_end(self) -> None:
        self.move_to(len(self.items))

    def _place(self, index: int, *, reveal: bool) -> None:
        self.cursor = max(0, min(index, len(self.items) - 1))
        if reveal:
            self.reveal()
        self.refresh()
