"""Source maps, by ECMA-426. A module's map has one line, whose columns are offsets in the file."""

import json
import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Any
from urllib.parse import unquote

from probar_tui.core.text import decode
from probar_tui.wasm.places import Row, SourceFile

_DIGITS = {
    digit: value for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_MAX_SEGMENT_CHARS = 40
_SCHEME = re.compile(r"^(?:webpack://[^/]*/|file://|source://)")
_OFFSET = attrgetter("offset")


@lru_cache(maxsize=2**16)
def _numbers(segment: str) -> tuple[int, ...]:
    if len(segment) > _MAX_SEGMENT_CHARS or not _DIGITS.keys() >= set(segment):
        raise ValueError("a mapping is not Base64 VLQ")
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, segment):
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    if shift or len(numbers) not in (1, 4, 5):
        raise ValueError("a mapping is cut short")
    return tuple(numbers)


class SourceMap:
    """Raises `ValueError` for one that is broken. A row's offset is its column in the generated line, from 0."""

    def __init__(self, content: bytes) -> None:
        self.ignored: set[SourceFile] = set()
        """The sources that it says are not the user's."""
        self._lines: dict[int, list[Row]] = {}
        try:
            data = json.loads(decode(content).removeprefix(")]}'"))
            parts = data.get("sections") or [{"offset": {"line": 0, "column": 0}, "map": data}]
            for part in parts:
                self._read(part["map"], int(part["offset"]["line"]), int(part["offset"]["column"]))
        except (AttributeError, LookupError, TypeError, RecursionError, OverflowError) as error:
            raise ValueError("it is not a source map") from error
        for rows in self._lines.values():
            rows.sort(key=_OFFSET)

    def rows(self, within: range) -> list[Row]:
        """Of a module."""
        rows = self._lines.get(0, [])
        return rows[bisect_left(rows, within.start, key=_OFFSET) : bisect_left(rows, within.stop, key=_OFFSET)]

    def line(self, number: int) -> list[Row]:
        """Of a script, from 1."""
        return self._lines.get(number - 1, [])

    def at(self, line: int, column: int) -> Row | None:
        """Of a script. Both count from 1, as in a stack trace."""
        rows = self.line(line)
        after = bisect_right(rows, column - 1, key=_OFFSET)
        return rows[after - 1] if after and rows[after - 1].file else None

    def _read(self, data: dict[str, Any], first_line: int, first_column: int) -> None:
        root = data.get("sourceRoot") or ""
        paths = (_SCHEME.sub("", posixpath.join(root, source or "")) for source in data["sources"])
        files = [
            SourceFile(posixpath.normpath(unquote(path).replace("\\", "/")), root and posixpath.normpath(root))
            for path in paths
        ]
        self.ignored |= {files[index] for index in data.get("ignoreList") or data.get("x_google_ignoreList") or ()}
        for number, rows in enumerate(_decoded(data["mappings"], files, first_column), first_line):
            if rows:
                self._lines.setdefault(number, []).extend(rows)


def _decoded(mappings: str, files: list[SourceFile], offset: int) -> Iterator[list[Row]]:
    source = line = column = 0
    for generated_line in mappings.split(";"):
        rows = []
        for numbers in map(_numbers, filter(None, generated_line.split(","))):
            offset += numbers[0]
            if len(numbers) == 1:
                rows.append(Row(offset, None, 0, 0))
                continue
            source, line, column = source + numbers[1], line + numbers[2], column + numbers[3]
            if not 0 <= source < len(files):
                raise ValueError("a mapping names a source that is not listed")
            rows.append(Row(offset, files[source], max(0, line + 1), max(0, column + 1)))
        yield rows
        offset = 0
