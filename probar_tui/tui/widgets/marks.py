"""Lint's counts, as they stand beside a name."""

from collections import Counter

from rich.text import Text

from probar_tui.reports.lint import MARKS


def tally(counts: Counter[str] | None) -> Text:
    marks = ((MARKS[name], counts[name]) for name in ("error", "warning") if counts and counts[name])
    return Text(" ").join(Text(f"{mark} {number:,}", style) for (mark, style), number in marks)
