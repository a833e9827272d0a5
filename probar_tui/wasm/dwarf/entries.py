"""A unit's tree of entries. Stepping over one is cheap, so pyelftools parses only those that are wanted."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE

from probar_tui.wasm.module import unsigned

_MAX_ORIGINS = 8
_NUMBER, _STRING, _BLOCK, _BLOCK1, _BLOCK2, _BLOCK4 = range(-1, -7, -1)
_FORM_SIZES = {
    f"DW_FORM_{form}": size
    for size, forms in {
        0: "flag_present implicit_const",
        1: "data1 flag ref1 strx1 addrx1",
        2: "data2 ref2 strx2 addrx2",
        3: "strx3 addrx3",
        4: "data4 ref4 strx4 addrx4",
        8: "data8 ref8 ref_sig8",
        16: "data16",
        _NUMBER: "sdata udata ref_udata strx addrx loclistx rnglistx GNU_addr_index GNU_str_index",
        _STRING: "string",
        _BLOCK: "block exprloc",
        _BLOCK1: "block1",
        _BLOCK2: "block2",
        _BLOCK4: "block4",
    }.items()
    for form in forms.split()
}
_LENGTH_BYTES = {_BLOCK1: 1, _BLOCK2: 2, _BLOCK4: 4}


class _Shape(NamedTuple):
    """What all entries of one abbreviation have in common."""

    tag: str
    has_children: bool
    sizes: tuple[int, ...]
    """Of its attributes: a number of bytes, or one of the negative codes above. Fixed ones in a row are added up."""
    low_pc: tuple[tuple[int, ...], str] | None
    """The sizes of the attributes before DW_AT_low_pc, and its form."""


def owner_of(entry: DIE, name: str) -> DIE | None:
    """The entry that has this attribute: itself, or the declaration or the abstract entry that it stands for."""
    for _ in range(_MAX_ORIGINS):
        if name in entry.attributes:
            return entry
        link = next((key for key in ("DW_AT_abstract_origin", "DW_AT_specification") if key in entry.attributes), None)
        if link is None:
            return None
        entry = entry.get_DIE_from_attribute(link)
    raise ValueError("its entries refer to each other in a circle")


def attribute(entry: DIE, name: str, default: Any = None) -> Any:
    owner = owner_of(entry, name)
    return owner.attributes[name].value if owner else default


def name_of(entry: DIE, key: str = "DW_AT_name") -> str:
    name = attribute(entry, key)
    return name.decode(errors="replace") if isinstance(name, bytes) else ""


class Entries:
    """The entries of one unit."""

    def __init__(self, unit: CompileUnit, section: bytes) -> None:
        self._unit, self._data = unit, section
        self._end = min(len(section), unit.cu_offset + unit.size)
        self._shapes: dict[int, _Shape] = {}
        self._children: dict[int, list[tuple[int, str]]] = {}

    def children(self, parent: DIE, *tags: str) -> list[DIE]:
        if parent.offset not in self._children:
            found = self._children[parent.offset] = []
            for offset, depth, shape, _ in self._walk(parent.offset + parent.size) if parent.has_children else ():
                if not depth:
                    found.append((offset, shape.tag))
        return [self._unit.get_DIE_from_refaddr(at) for at, tag in self._children[parent.offset] if tag in tags]

    def function_at(self, address: int) -> DIE | None:
        """The function that starts at that address."""
        offset = self._functions.get(address)
        return None if offset is None else self._unit.get_DIE_from_refaddr(offset)

    @cached_property
    def _functions(self) -> dict[int, int]:
        functions: dict[int, int] = {}
        for offset, _, shape, start in self._walk(self._unit.cu_die_offset):
            if shape.low_pc and shape.tag == "DW_TAG_subprogram":
                before, form = shape.low_pc
                at = self._skip(before, start)
                if form == "DW_FORM_addr":
                    address = int.from_bytes(self._data[at : at + self._unit["address_size"]], "little")
                else:
                    address = self._unit.get_DIE_from_refaddr(offset).attributes["DW_AT_low_pc"].value
                functions.setdefault(address, offset)
        return functions

    def _walk(self, at: int) -> Iterator[tuple[int, int, _Shape, int]]:
        """From `at` to the end of its parent: each entry's offset, depth and shape, and where its attributes start."""
        data, shapes, depth = self._data, self._shapes, 0
        while at < self._end and depth >= 0:
            code, start = (data[at], at + 1) if data[at] < 0x80 else unsigned(data, at)
            if not code:
                at, depth = start, depth - 1
                continue
            shape = shapes.get(code) or self._learn(code)
            yield at, depth, shape, start
            sizes = shape.sizes
            at = start + sizes[0] if len(sizes) == 1 else self._skip(sizes, start)
            depth += shape.has_children

    def _skip(self, sizes: tuple[int, ...], at: int) -> int:
        data = self._data
        for size in sizes:
            if size >= 0:
                at += size
            elif size == _STRING:
                at = data.index(0, at) + 1
            elif size in (_NUMBER, _BLOCK):
                length, at = unsigned(data, at)
                at += length if size == _BLOCK else 0
            else:
                start = at + _LENGTH_BYTES[size]
                at = start + int.from_bytes(data[at:start], "little")
        return at

    def _learn(self, code: int) -> _Shape:
        declared, offset_bytes = self._unit.get_abbrev_table().get_abbrev(code), self._unit.dwarf_format() // 8
        known = _FORM_SIZES | {"DW_FORM_addr": self._unit["address_size"]}
        known |= {f"DW_FORM_{form}": offset_bytes for form in ("strp", "line_strp", "sec_offset", "ref_addr")}
        sizes, low_pc = [0], None
        for name, form in declared.iter_attr_specs():
            if name == "DW_AT_low_pc":
                low_pc = tuple(sizes), form
            if known[form] >= 0 and sizes[-1] >= 0:
                sizes[-1] += known[form]
            else:
                sizes.append(known[form])
        self._shapes[code] = _Shape(declared["tag"], declared.has_children(), tuple(sizes), low_pc)
        return self._shapes[code]
