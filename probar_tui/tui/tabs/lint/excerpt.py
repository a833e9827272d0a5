"""The lines around a finding, highlighted."""

from collections.abc import Iterator
from pathlib import Path

from rich.syntax import Syntax
from rich.text import Text

from probar_tui.core.text import decode, printable
from probar_tui.lint.results import Finding
from probar_tui.reports.lint import MARKS

_LEXERS = {"js": "javascript"}


def excerpt(file: Path, kind: str, finding: Finding, width: int, height: int) -> Iterator[Text]:
    """Reads the file, so it is for a thread. Every line is cut alike, to keep the finding's column in view."""
    _, line, column = finding.spot
    try:
        lines = decode(file.read_bytes()).split("\n") if line else []
    except OSError:
        return
    if not line or not column or line > len(lines):
        return
    first = max(1, line - max(0, height - 2) // 2)
    numbers = range(first, min(len(lines), first + max(0, height - 2)) + 1)
    gutter = len(str(numbers[-1])) + 3
    room = max(10, width - gutter - 2)
    start = column - room // 2 if column > room else 0
    shown = [printable(lines[number - 1][start : start + room]) for number in numbers]
    coloured = (
        Syntax("", _LEXERS.get(kind, kind), theme="ansi_dark").highlight("\n".join(shown)).split(allow_blank=True)
    )
    style = f"bold {MARKS[finding.severity][1]}"
    for number, text in zip(numbers, coloured, strict=False):
        text.truncate(room, overflow="ellipsis")
        yield Text.assemble(
            (f"{'▶' if number == line else ' '} {number:>{gutter - 3}} ", style if number == line else "dim"), text
        )
        if number == line:
            yield Text(" " * (gutter + Text(printable(lines[line - 1][start : column - 1])).cell_len) + "^", style)
