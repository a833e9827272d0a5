"""A text, or a part of one, that knows the true line of each of its characters."""

import re
from bisect import bisect_right
from functools import cached_property

from probar_tui.config.lint_codes import Code
from probar_tui.lint.results import Finding, Spot


class PastLimit(Exception):
    def __init__(self, what: str, spot: Spot) -> None:
        suggestion = f"Split it, or turn {Code.PAST_LIMIT} off for it under lint_rules."
        self.finding = Finding(spot, "warning", Code.PAST_LIMIT, f"Not checked: {what}", suggestion)


class Source:
    def __init__(self, file: str, text: str, whole: "Source | None" = None, start: int = 0) -> None:
        self.file, self.text = file, text
        self._whole, self._start = whole, start

    def part(self, start: int, text: str) -> "Source":
        return Source(self.file, text, self, start)

    def at(self, offset: int) -> Spot:
        if self._whole:
            return self._whole.at(max(0, self._start + offset))
        line = bisect_right(self._lines, offset)
        return Spot(self.file, line, offset - self._lines[line - 1] + 1)

    def offset(self, line: int, column: int) -> int:
        return min(len(self.text), self._lines[min(line, len(self._lines)) - 1] + column - 1)

    @cached_property
    def _lines(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]
