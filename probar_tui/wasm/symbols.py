"""From an offset in a module to its source lines, by whatever debug information there is.

Nothing is read until it is needed. What is broken, or describes other code, gives a note and no line.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

from probar_tui.core.text import decode, shorten
from probar_tui.wasm.demangle import demangle
from probar_tui.wasm.instructions import BRANCHES, calls_of, instruction_offsets, is_unoptimised, loops
from probar_tui.wasm.module import Module
from probar_tui.wasm.places import Misfit, Place, Row, SourceFile
from probar_tui.wasm.sourcemap import SourceMap

if TYPE_CHECKING:
    from probar_tui.wasm.dwarf.info import Dwarf

ReadBeside = Callable[[str], bytes | None]
"""Gives the file at an address that is relative to the module's own, or `None` if it is missing or may not be read."""

_OFFSET = attrgetter("offset")
_SAMPLED_FUNCTIONS = 20
_ONLY_MOVE_VALUES = frozenset((*range(0x20, 0x24), *range(0x41, 0x45)))
"""Constants, and the getting and setting of locals."""
_REBUILD = "Build both again; give wasm-opt the flag -g, or turn it off."


class Symbols:
    """Use it from one thread at a time."""

    def __init__(self, module: Module, name: str, read_beside: ReadBeside) -> None:
        self.module, self.name, self._read_beside = module, name, read_beside
        self.trouble = ""
        """A sentence on why its debug information is of no use, or some of it."""
        self.lacks_a_file = False
        self._rows: dict[int, list[Row]] = {}
        self._unoptimised: dict[int, bool] = {}
        self._instructions: dict[int, list[int]] = {}

    @cached_property
    def dwarf(self) -> "Dwarf | None":
        with self.guarded():
            holder = self.module if self.module.has(".debug_info") else self._debug_file()
            if holder and holder.has(".debug_info"):
                from probar_tui.wasm.dwarf.info import Dwarf  # Slow to import.

                dwarf = Dwarf(holder, self.module)
                dwarf.require_fit()
                return dwarf
        return None

    @cached_property
    def source_map(self) -> SourceMap | None:
        """The module's source map. A map has no checksum, so its offsets are checked against some functions."""
        with self.guarded():
            if (content := self._linked("sourceMappingURL")) is not None:
                source_map, bodies = SourceMap(content), list(self.module.bodies.items())
                for index, body in bodies[:: len(bodies) // _SAMPLED_FUNCTIONS + 1] + bodies[-1:]:
                    self._require_fit(index, source_map.rows(body))
                if source_map.rows(range(self.module.code.stop + 1, 2**64)):
                    raise Misfit
                return source_map
        return None

    @property
    def has_names(self) -> bool:
        """Whether at least half of its functions have names. A stripped module names only its exports."""
        return 2 * len(self._names.keys() & self.module.bodies.keys()) >= len(self.module.bodies)

    def function_name(self, index: int) -> str:
        return demangle(self._names.get(index, ""))

    def rows(self, index: int) -> list[Row]:
        """The line table of one function."""
        if index not in self._rows:
            self._rows[index] = []
            with self.guarded():
                self._rows[index] = self._read_rows(index)
        return self._rows[index]

    def instructions(self, index: int) -> list[int]:
        """Their offsets. Empty if the function has one that probar does not know."""
        if index not in self._instructions:
            self._instructions[index] = []
            with suppress(ValueError):
                self._instructions[index] = instruction_offsets(self.module.data, self.module.bodies[index])
        return self._instructions[index]

    def is_instruction(self, index: int, offset: int) -> bool:
        """Whether a frame of this function can be at this offset. One that has not begun is at its body's start."""
        body = self.module.bodies.get(index, range(0))
        return offset in body and (offset == body.start or offset in (self.instructions(index) or [offset]))

    def places(self, offset: int) -> list[Place]:
        """Innermost first. Without debug information there is one, with the function's name alone."""
        if (index := self.module.function_at(offset)) is None:
            return []
        name, rows = self.function_name(index), self.rows(index)
        if not (after := bisect_right(rows, offset, key=_OFFSET)):
            return [Place(name, rows[0].file, rows[0].line, is_exact=False) if rows else Place(name)]
        row, body = rows[after - 1], self.module.bodies[index]
        places = [Place(name, row.file, row.line, row.column)]
        with self.guarded():
            if self.dwarf and self.dwarf.unit_at(body.start):
                places = self.dwarf.places(body, offset, row)
                places[-1] = places[-1]._replace(function=places[-1].function or name)
                if not self._is_certain(index, row, offset):
                    places = [place._replace(is_exact=False) for place in places]
        if not row.line:  # The compiler has merged the code of several lines.
            earlier = (other for other in reversed(rows[:after]) if other.line and other.file == row.file)
            places[0] = places[0]._replace(line=next(earlier, row).line, is_exact=False)
        if not places[-1].is_exact and places[-1].file != rows[0].file:  # The row is that of an inlined neighbour.
            earlier = (other for other in reversed(rows[:after]) if other.line and other.file == rows[0].file)
            places[-1] = places[-1]._replace(file=rows[0].file, line=next(earlier, rows[0]).line)
        return places

    def places_of_function(self, index: int, callee: int | None = None) -> list[Place]:
        """For a frame with no offset. It has a line only if all of its calls of `callee` are on one."""
        calls = calls_of(self.module.data, self.instructions(index), callee) if callee is not None else []
        if len({tuple(place._replace(column=0) for place in self.places(offset)) for offset in calls}) == 1:
            return self.places(calls[0])
        return [self.places(self.module.bodies[index].start)[-1]._replace(column=0, is_exact=False)]

    def loop_in(self, index: int, callees: set[int]) -> int | None:
        """The last branch of the loop that a function never leaves, given what it calls. `None` if unclear."""
        data, offsets = self.module.data, self.instructions(index)
        calls = [calls_of(data, offsets, callee) for callee in callees]
        found = [loop for loop in loops(data, offsets) if all(any(at in loop for at in some) for some in calls)]
        outermost = [loop for loop in found if not any(other.start < loop.start < other.stop for other in found)]
        if len(outermost) != 1:
            return None
        return next((at for at in reversed(offsets) if at in outermost[0] and data[at] in BRANCHES), None)

    def home_of(self, index: int) -> SourceFile | None:
        """The file that a function starts in. It is quick, since it does not check the rows against the code."""
        body = self.module.bodies[index]
        with self.guarded():
            if self.dwarf and (table := self.dwarf.table_at(body.start)):
                return table.first_file(body)
        return next((row.file for row in self.source_map.rows(body) if row.file), None) if self.source_map else None

    def files(self) -> set[SourceFile]:
        """Every source file that the debug information names."""
        with self.guarded():
            if self.dwarf:
                tables = filter(None, map(self.dwarf.table, self.dwarf.units))
                return {file for table in tables for file in table.files.values()}
        return {row.file for row in self.source_map.rows(self.module.code) if row.file} if self.source_map else set()

    def functions_with(self, files: set[SourceFile]) -> set[int]:
        """The functions that have code from these files."""
        rows = []
        with self.guarded():
            if self.dwarf:
                tables = filter(None, map(self.dwarf.table, self.dwarf.units))
                wanted = (table for table in tables if not files.isdisjoint(table.files.values()))
                rows = [row for table in wanted for row in table.rows(self.module.code)]
            elif self.source_map:
                rows = self.source_map.rows(self.module.code)
        found = (self.module.function_at(row.offset) for row in rows if row.file in files)
        return {index for index in found if index is not None}

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns any error in reading debug information into `trouble`."""
        try:
            yield
        except Misfit:
            self.trouble = f"The debug information of {self.name} is for other code, so it is not used. {_REBUILD}"
        except Exception as error:
            why = f" ({shorten(str(error), 80)})" if isinstance(error, ValueError) else ""
            self.trouble = f"The debug information of {self.name} is broken{why}. Build it again."

    def _read_rows(self, index: int) -> list[Row]:
        body, rows = self.module.bodies[index], []
        if self.dwarf and (table := self.dwarf.table_at(body.start)):
            rows = table.rows(body)
            if not self.dwarf.function(body) and rows and rows[0].offset != body.start:
                raise Misfit
        elif self.source_map:
            rows = self.source_map.rows(body)
        self._require_fit(index, rows)
        return rows

    def _require_fit(self, index: int, rows: list[Row]) -> None:
        if rows and (offsets := self.instructions(index)):
            starts = set(offsets)
            if any(row.offset not in starts for row in rows if row.offset > offsets[0]):
                raise Misfit

    def _is_certain(self, index: int, row: Row, offset: int) -> bool:
        """After wasm-opt, an instruction whose own row is gone would pass for a part of the statement before it."""
        table = self.dwarf and self.dwarf.table_at(offset)
        offsets = self.instructions(index)
        if not (table and table.is_rewritten) or self.is_unoptimised(index):
            return True
        between = offsets[bisect_left(offsets, row.offset) : bisect_left(offsets, offset)]
        return row.offset == offset or (
            row.offset in between and all(self.module.data[at] in _ONLY_MOVE_VALUES for at in between)
        )

    def is_unoptimised(self, index: int) -> bool:
        if index not in self._unoptimised:
            self._unoptimised[index] = is_unoptimised(self.module.data, self.instructions(index))
        return self._unoptimised[index]

    def _linked(self, section: str) -> bytes | None:
        if not (address := self.module.link(section)):
            return None
        if (content := self._read_beside(address)) is None:
            self.lacks_a_file = True
            self.trouble = (
                f"The debug information of {self.name} is in '{shorten(address, 100)}', which is not in the project."
                " Put it beside the module."
            )
        return content

    def _debug_file(self) -> Module | None:
        if (content := self._linked("external_debug_info")) is None:
            return None
        holder, own = Module(content), self.module
        has_other_id = (
            holder.has("build_id") and own.has("build_id") and holder.custom("build_id") != own.custom("build_id")
        )
        code, own_code = (one.data[one.code.start : one.code.stop] for one in (holder, own))
        if has_other_id or (code and code != own_code):
            raise Misfit
        return holder

    @cached_property
    def _names(self) -> dict[int, str]:
        if self.module.has("name"):
            return self.module.names
        return self.module.names | self._symbol_map()

    def _symbol_map(self) -> dict[int, str]:
        """What emcc --emit-symbol-map writes: a line for each function."""
        stem = self.name.rpartition("/")[2].removesuffix(".wasm")
        candidates = (self._read_beside(f"{stem}{ending}.symbols") for ending in (".js", ".html", ".mjs", ".wasm"))
        lines = re.findall(r"^(\d{1,9}):(.*)$", decode(next(filter(None, candidates), b"")), re.MULTILINE)
        names = {
            int(index): re.sub(r"\\([0-9a-f]{2})", lambda code: chr(int(code[1], 16)), name) for index, name in lines
        }
        if names and max(names) != max(self.module.bodies, default=-1):
            self.trouble = f"The symbol map of {self.name} is from another build, so it is not used."
            return {}
        return names
