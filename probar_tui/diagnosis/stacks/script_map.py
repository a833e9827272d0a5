"""A script's source map, checked against the script: a map may be left over from another build."""

import re
from itertools import pairwise
from pathlib import Path

from probar_tui.wasm.places import Row
from probar_tui.wasm.sourcemap import SourceMap

_LINE_END = re.compile("\r\n|[\n\r\u2028\u2029]")
_INSIDE_A_WORD = re.compile(r"[A-Za-z]{2}")
_MOST_MISPLACED = 0.05
_LINES_CHECKED = 2000


class ScriptMap:
    """Lines and columns count from 1, as in a stack trace. `folder` is what the map's paths start from."""

    def __init__(self, source_map: SourceMap, script: bytes, folder: Path) -> None:
        self.ignored, self.folder, self._map = source_map.ignored, folder, source_map
        self._lines = _LINE_END.split(script.decode("utf-8-sig", errors="replace"))
        self.is_stale = self._misplaced_share() > _MOST_MISPLACED

    def at(self, line: int, column: int) -> Row | None:
        """In a page with no charset, a browser takes each byte of the script for a column."""
        if self.is_stale or line > len(self._lines):
            return None
        row, before = self._map.at(line, column), self._lines[line - 1].encode()[: column - 1]
        offset = len(_in_columns(before.decode(errors="replace")))
        other = self._map.at(line, offset + 1)
        return other if other and other.offset == offset and not (row and row.offset == column - 1) else row

    def _misplaced_share(self) -> float:
        """Of the mappings, those past the end of their line or inside a word. Some tools map each letter."""
        misplaced = total = 0
        for number, text in enumerate(map(_in_columns, self._lines[:_LINES_CHECKED]), 1):
            for before, row in pairwise(self._map.line(number)):
                is_in_a_word = row.offset > before.offset + 1 and _INSIDE_A_WORD.match(text, row.offset - 1)
                misplaced += bool(row.offset > len(text) or is_in_a_word)
                total += 1
        return misplaced / max(1, total)


def _in_columns(text: str) -> str:
    """A column is a unit of UTF-16, so some characters take two."""
    return re.sub("[\U00010000-\U0010ffff]", "..", text)
