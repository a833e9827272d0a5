"""Boxed tables, and the times that stand in them."""

from collections.abc import Collection, Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from probar_tui.core.units import format_ms


def ms(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}ms" if value < 0.995 else format_ms(value)


def boxed(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> Iterator[Text]:
    """The first row is the heading. The columns in `left` are set left, and the others right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def rule(left: str, middle: str, right: str) -> Text:
        return Text(left + middle.join("─" * (width + 2) for width in widths) + right, "dim")

    for place, row in enumerate(rows):
        if place == 0:
            yield rule(*"┌┬┐")
        elif place == 1:
            yield rule(*"├┼┤")
        cells = [set_cell_size(cell, widths[n]) if n in left else cell.rjust(widths[n]) for n, cell in enumerate(row)]
        yield Text.assemble(
            *(part for cell in cells for part in (("│", "dim"), (f" {cell} ", "" if place else "bold"))), ("│", "dim")
        )
    yield rule(*"└┴┘")
