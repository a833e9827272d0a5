"""The page as text: its roles and names, with the selector of the row that is picked."""

from collections.abc import Sequence

from rich.text import Text

from probar_tui.browser.outline import OutlineRow
from probar_tui.core.text import one_line
from probar_tui.tui.widgets.notes import entitle
from probar_tui.tui.widgets.rows import Rows

MAX_INDENT = 8


def _row(row: OutlineRow, _width: int) -> Text:
    indent, name = "  " * min(row.depth, MAX_INDENT), one_line(row.name)
    if row.role == "text":
        return Text(indent + name)
    return Text.assemble(
        indent, (row.role, "cyan"), (f' "{name}"' if name else "", "bold"), (f" {one_line(row.state)}", "dim")
    )


class Outline(Rows[OutlineRow]):
    def __init__(self) -> None:
        super().__init__(_row, id="outline")

    def pull(self, rows: Sequence[OutlineRow], otherwise: str) -> None:
        if rows is not self.items:
            self.show(rows, empty=otherwise)
        entitle(
            self,
            "Page as text" + (" · y copies the selector" if rows else ""),
            self.selected.selector if self.selected else "",
        )
