"""A unit's line table. pyelftools reads its header."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import Any

from elftools.dwarf.lineprogram import LineProgram

from probar_tui.wasm.module import signed, unsigned
from probar_tui.wasm.places import Row, SourceFile

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN, _NEGATE_STATEMENT = range(7)
_CONST_ADD_PC, _FIXED_ADVANCE_PC, _SET_PROLOGUE_END = 8, 9, 10
_END_SEQUENCE, _SET_ADDRESS = 1, 2
_ADDRESS = itemgetter(0)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|\w+://")

_RawRow = tuple[int, int, int, int, bool, bool]
"""Address, file number, line, column, whether it starts a statement, and whether it ends the prologue."""


def as_path(raw: Any) -> str:
    return raw.decode(errors="replace").replace("\\", "/") if isinstance(raw, bytes) else ""


def _joined(*parts: str) -> str:
    first = max((place for place, part in enumerate(parts) if _ABSOLUTE.match(part)), default=0)
    return posixpath.normpath("/".join(filter(None, parts[first:])))


class LineTable:
    """Takes and gives offsets in the module's file."""

    def __init__(self, program: LineProgram, section: bytes, build_folder: str, code: range) -> None:
        self._program, self._section, self._build_folder, self._code = program, section, build_folder, code
        self._is_rewritten = False

    @cached_property
    def files(self) -> dict[int, SourceFile]:
        """Before DWARF 5, files and folders are numbered from 1."""
        header, folder = self._program.header, self._build_folder
        first = 0 if header["version"] >= 5 else 1
        folders = dict(enumerate(map(as_path, header["include_directory"] or ()), first))
        return {
            number: SourceFile(_joined(folder, folders.get(entry["dir_index"], ""), as_path(entry["name"])), folder)
            for number, entry in enumerate(header["file_entry"] or (), first)
        }

    @property
    def is_rewritten(self) -> bool:
        """Whether Binaryen rewrote it. It sets each row's address anew, and drops the rows of removed instructions."""
        return bool(self._rows) and self._is_rewritten

    def rows(self, within: range) -> list[Row]:
        base, files = self._code.start, self.files
        start, stop = (bisect_left(self._rows, edge - base, key=_ADDRESS) for edge in (within.start, within.stop))
        return [
            Row(address + base, files.get(file), line, column, is_statement, ends_prologue)
            for address, file, line, column, is_statement, ends_prologue in self._rows[start:stop]
        ]

    def first_file(self, within: range) -> SourceFile | None:
        start = bisect_left(self._rows, within.start - self._code.start, key=_ADDRESS)
        is_inside = start < len(self._rows) and self._rows[start][0] + self._code.start in within
        return self.files.get(self._rows[start][1]) if is_inside else None

    @cached_property
    def _rows(self) -> list[_RawRow]:
        """All rows by address, except those of functions that the linker dropped: they are at 0 or past the code."""
        live = (rows for rows in self._sequences() if rows and 0 < rows[0][0] < len(self._code))
        return sorted((row for rows in live for row in rows), key=_ADDRESS)

    def _sequences(self) -> Iterator[list[_RawRow]]:
        """Runs the program. WebAssembly's instructions have no least length, so an advance needs no scaling."""
        header, data = self._program.header, self._section
        base, line_base, line_range = header["opcode_base"], header["line_base"], header["line_range"]
        at, end = self._program.program_start_offset, self._program.program_end_offset
        if end > len(data):
            raise ValueError("a line table is cut short")
        while at < end:
            rows: list[_RawRow] = []
            address, file, line, column = 0, 1, 1, 0
            is_statement, ends_prologue = bool(header["default_is_stmt"]), False
            while at < end:
                opcode, at = data[at], at + 1
                if opcode >= base or opcode == _COPY:
                    if opcode >= base:
                        address += (opcode - base) // line_range
                        line += line_base + (opcode - base) % line_range
                    rows.append((address, file, line, column, is_statement, ends_prologue))
                    ends_prologue = False
                elif opcode == _SET_COLUMN:
                    column, at = (data[at], at + 1) if data[at] < 0x80 else unsigned(data, at)
                elif opcode == _NEGATE_STATEMENT:
                    is_statement = not is_statement
                elif opcode == _ADVANCE_LINE:
                    step, at = signed(data, at)
                    line += step
                elif opcode == _ADVANCE_PC:
                    step, at = unsigned(data, at)
                    address += step
                elif opcode == _SET_FILE:
                    file, at = unsigned(data, at)
                elif opcode == _CONST_ADD_PC:
                    address += (255 - base) // line_range
                elif opcode == _FIXED_ADVANCE_PC:
                    address, at = address + int.from_bytes(data[at : at + 2], "little"), at + 2
                elif opcode == _SET_PROLOGUE_END:
                    ends_prologue = True
                elif opcode == _EXTENDED:
                    size_bytes, start = unsigned(data, at)
                    at = start + size_bytes
                    if data[start] == _END_SEQUENCE:
                        break
                    if data[start] == _SET_ADDRESS:
                        address = int.from_bytes(data[start + 1 : min(at, start + 9)], "little")
                        self._is_rewritten |= bool(rows)
                else:
                    for _ in range(header["standard_opcode_lengths"][opcode - 1]):
                        at = unsigned(data, at)[1]
            yield rows
