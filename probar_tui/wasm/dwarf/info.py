"""The units of a module, and what they say of an offset. Broken DWARF can raise any `Exception`, from pyelftools."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from itertools import takewhile
from operator import itemgetter

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo
from elftools.dwarf.ranges import BaseAddressEntry

from probar_tui.wasm.demangle import demangle
from probar_tui.wasm.dwarf.entries import Entries, attribute, name_of
from probar_tui.wasm.dwarf.lines import LineTable, as_path
from probar_tui.wasm.module import Module
from probar_tui.wasm.places import Misfit, Place, Row

INLINED = "DW_TAG_inlined_subroutine"
_SCOPES = (INLINED, "DW_TAG_lexical_block")
_SECTIONS = "info abbrev str loc ranges line addr str_offsets line_str loclists rnglists types"
_UNUSED = "debug_aranges debug_frame eh_frame debug_pubtypes debug_pubnames debug_sup gnu_debugaltlink"


class Dwarf:
    """Reads one unit at a time, as it is needed. It takes and gives offsets in the module's file."""

    def __init__(self, holder: Module, module: Module) -> None:
        """`holder` has the debug sections: it is the module itself, or its separate debug file."""
        self.code, self._bodies = module.code, module.bodies.values()
        self._sections = {name: holder.custom(f".debug_{name}") for name in _SECTIONS.split()}
        described = {
            f"debug_{name}_sec": DebugSectionDescriptor(BytesIO(content), name, None, len(content), 0)
            if content
            else None
            for name, content in self._sections.items()
        }
        described |= {f"{name}_sec": None for name in _UNUSED.split()}
        is_64_bit = self._sections["info"][7 if self._sections["info"][4:5] == b"\5" else 10 :][:1] == b"\x08"
        self.info = DWARFInfo(DwarfConfig(True, "wasm", 8 if is_64_bit else 4), **described)
        self._entries: dict[int, Entries] = {}
        self._ranges: dict[int, list[range]] = {}
        self._tables: dict[int, LineTable | None] = {}

    @cached_property
    def units(self) -> list[CompileUnit]:
        units = list(self.info.iter_CUs())
        if units and units[-1].cu_offset + units[-1].size > len(self._sections["info"]):
            raise ValueError("it is cut short")
        return units

    def unit_at(self, offset: int) -> CompileUnit | None:
        after = bisect_right(self._unit_ranges, offset, key=itemgetter(0))
        return self._unit_ranges[after - 1][2] if after and offset < self._unit_ranges[after - 1][1] else None

    def require_fit(self) -> None:
        """Raises `Misfit` unless the units' code starts where functions do. Binaryen gets a few of them wrong."""
        function_starts = {body.start for body in self._bodies}
        fitting = sum(start in function_starts for start, _, _ in self._unit_ranges)
        if fitting < 0.8 * len(self._unit_ranges):
            raise Misfit

    def has_name(self, name: str) -> bool:
        """Whether the name occurs anywhere in the debug information. If not, no unit needs to be read."""
        return any(f"{name}\0".encode() in self._sections[section] for section in ("str", "info"))

    def entries(self, unit: CompileUnit) -> Entries:
        if unit.cu_offset not in self._entries:
            self._entries[unit.cu_offset] = Entries(unit, self._sections["info"])
        return self._entries[unit.cu_offset]

    def children(self, parent: DIE, *tags: str) -> list[DIE]:
        if isinstance(parent.cu, CompileUnit):
            return self.entries(parent.cu).children(parent, *tags)
        return []

    def table(self, unit: CompileUnit) -> LineTable | None:
        if unit.cu_offset not in self._tables:
            program, folder = self.info.line_program_for_CU(unit), attribute(unit.get_top_DIE(), "DW_AT_comp_dir")
            table = LineTable(program, self._sections["line"], as_path(folder), self.code) if program else None
            self._tables[unit.cu_offset] = table
        return self._tables[unit.cu_offset]

    def table_at(self, offset: int) -> LineTable | None:
        unit = self.unit_at(offset)
        return self.table(unit) if unit else None

    def function(self, body: range) -> DIE | None:
        """Raises `Misfit` if it is described as ending elsewhere. Line tables alone need not describe it."""
        unit = self.unit_at(body.start)
        entry = self.entries(unit).function_at(body.start - self.code.start) if unit else None
        if entry and self.ranges(entry) not in ([body], []):  # Binaryen sometimes loses the end.
            raise Misfit
        return entry

    def scopes(self, body: range, offset: int) -> list[list[DIE]]:
        """For each call at the offset, innermost first: its function, and then the blocks around the offset."""
        if (function := self.function(body)) is None:
            return []
        table, calls = self.table_at(body.start), [[function]]
        for scope in self._blocks_around(function, offset, trusts_outer=not (table and table.is_rewritten)):
            if scope.tag == INLINED:
                calls.insert(0, [scope])
            else:
                calls[0].append(scope)
        return calls

    def _blocks_around(self, outer: DIE, offset: int, *, trusts_outer: bool) -> list[DIE]:
        """Outermost first. Binaryen may lose a block's range and keep those inside it."""
        for child in reversed(self.children(outer, *_SCOPES)):
            is_around = any(offset in part for part in self.ranges(child))
            if is_around or not trusts_outer:
                inner = self._blocks_around(child, offset, trusts_outer=trusts_outer)
                if is_around or inner:
                    return [child, *inner]
        return []

    def inlined_in(self, scope: DIE) -> Iterator[DIE]:
        """The calls that were inlined directly in this function."""
        for child in self.children(scope, *_SCOPES):
            yield from [child] if child.tag == INLINED else self.inlined_in(child)

    def calls_in(self, body: range) -> Iterator[tuple[str, int]]:
        """The name and the first offset of this function, and of each call that was inlined in it."""
        waiting = list(filter(None, [self.function(body)]))
        while waiting:
            entry = waiting.pop()
            waiting += self.inlined_in(entry)
            if parts := self.ranges(entry):
                yield function_name(entry), min(part.start for part in parts)

    def places(self, body: range, offset: int, row: Row) -> list[Place]:
        """`row` is the offset's own. A function with no name here is one that the line table alone knows."""
        table, (file, line, column) = self.table_at(body.start), (row.file, row.line, row.column)
        places = []
        for function, *_ in self.scopes(body, offset):
            places.append(Place(function_name(function), file, line, column, function.tag == INLINED))
            file = table.files.get(attribute(function, "DW_AT_call_file", -1)) if table else None
            line, column = attribute(function, "DW_AT_call_line", 0), attribute(function, "DW_AT_call_column", 0)
        return places or [Place("", file, line, column)]

    def ranges(self, entry: DIE) -> list[range]:
        """The code of a unit, a function or a block, less what the linker dropped."""
        if entry.offset not in self._ranges:
            self._ranges[entry.offset] = self._read_ranges(entry)
        return self._ranges[entry.offset]

    def _read_ranges(self, entry: DIE) -> list[range]:
        attributes = entry.attributes
        if "DW_AT_ranges" in attributes:
            pairs = list(self._range_list(entry))
        elif "DW_AT_low_pc" in attributes and "DW_AT_high_pc" in attributes:
            low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
            pairs = [(low, high.value if high.form.startswith("DW_FORM_addr") else low + high.value)]
        else:
            pairs = []
        start = self.code.start
        return [range(start + low, start + high) for low, high in pairs if 0 < low < high <= len(self.code)]

    def base_address(self, entry: DIE) -> int:
        """What the addresses in its lists count from."""
        return int(attribute(entry.cu.get_top_DIE(), "DW_AT_low_pc", 0))

    def _range_list(self, entry: DIE) -> Iterator[tuple[int, int]]:
        unit, at, base = entry.cu, entry.attributes["DW_AT_ranges"].value, self.base_address(entry)
        if unit["version"] < 5:  # A unit's list has a pair for each function: too many for pyelftools to be quick.
            pair = struct.Struct("<QQ" if unit["address_size"] == 8 else "<II")
            data = memoryview(self._sections["ranges"])[at:]
            for low, high in takewhile(any, pair.iter_unpack(data[: len(data) - len(data) % pair.size])):
                if low == 256 ** unit["address_size"] - 1:
                    base = high
                else:
                    yield base + low, base + high
        elif (lists := self.info.range_lists()) and isinstance(unit, CompileUnit):
            for item in lists.get_range_list_at_offset(at, unit):
                if isinstance(item, BaseAddressEntry):
                    base = item.base_address
                else:
                    shift = 0 if item.is_absolute else base
                    yield shift + item.begin_offset, shift + item.end_offset

    @cached_property
    def _unit_ranges(self) -> list[tuple[int, int, CompileUnit]]:
        """Two units may claim a C++ function that both had a copy of. The one that has its length comes last."""
        ends = {body.stop for body in self._bodies}
        parts = ((part.start, part.stop, unit) for unit in self.units for part in self._read_ranges(unit.get_top_DIE()))
        return sorted(parts, key=lambda part: (part[0], part[1] in ends))


def function_name(entry: DIE) -> str:
    mangled = name_of(entry, "DW_AT_linkage_name")
    return demangle(mangled) if mangled.startswith(("_Z", "_R")) else name_of(entry)
