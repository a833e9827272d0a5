"""Reads a value as DWARF describes it: its number, its members, what it points at. May raise `Unavailable`."""

import math
from typing import NamedTuple

from elftools.dwarf.die import DIE

from probar_tui.wasm.dwarf import types
from probar_tui.wasm.dwarf.entries import attribute, name_of
from probar_tui.wasm.dwarf.info import Dwarf
from probar_tui.wasm.dwarf.locations import Machine, Storage, Unavailable, known
from probar_tui.wasm.dwarf.types import plain, type_of

MEMBER, PARENT = "DW_TAG_member", "DW_TAG_inheritance"
MAX_WRAPPERS = 8
_SIGNED, _SIGNED_CHAR = 5, 6


class Value(NamedTuple):
    type: DIE | None
    storage: Storage
    dimension: int = 0
    """How many of an array's dimensions have been indexed."""
    bits: range | None = None
    """For a bit field: its bits, from the lowest of its first byte."""


class Reader:
    """Reads values from a stopped machine."""

    def __init__(self, dwarf: Dwarf, machine: Machine) -> None:
        self.dwarf, self._machine = dwarf, machine

    def type_name(self, value: Value) -> str:
        return types.type_name(self.dwarf, value.type, value.dimension)

    def number(self, value: Value) -> int:
        """An integer, an enumeration or a pointer."""
        kind = plain(value.type)
        if kind is None or kind.tag not in (types.BASE, types.ENUMERATION, *types.POINTERS):
            raise Unavailable(f"{self.type_name(value)} is not a number")
        bits = value.bits or range(8 * types.size_of(self.dwarf, kind))
        number = int.from_bytes(self.data(value, math.ceil(bits.stop / 8)), "little") >> bits.start
        number %= 1 << len(bits)
        underlying = (plain(type_of(kind)) or kind) if kind.tag == types.ENUMERATION else kind
        is_signed = attribute(underlying, "DW_AT_encoding") in (_SIGNED, _SIGNED_CHAR)
        return number - (1 << len(bits)) if is_signed and number >> len(bits) - 1 else number

    def pointee(self, pointer: Value) -> Value:
        """What a plain pointer points at."""
        kind = plain(pointer.type)
        if kind is None or kind.tag not in types.POINTERS:
            raise Unavailable(f"{self.type_name(pointer)} is not a pointer")
        if not (address := self.number(pointer)):
            raise Unavailable("the pointer is null")
        return Value(type_of(kind), Storage(address))

    def members(self, value: Value, depth: int = 0) -> dict[str, Value]:
        """With those of its base classes and of its unnamed unions."""
        kind, members = plain(value.type), dict[str, Value]()
        if kind is None or kind.tag not in types.RECORDS or depth > MAX_WRAPPERS:
            return members
        for entry in self.dwarf.children(kind, MEMBER, PARENT):
            is_virtual_base = isinstance(attribute(entry, "DW_AT_data_member_location"), list)
            if attribute(entry, "DW_AT_declaration") or is_virtual_base or name_of(entry).startswith("_vptr"):
                continue
            field = self._field(value, entry)
            members |= {name_of(entry): field} if name_of(entry) else self.members(field, depth + 1)
        return members

    def variant(self, value: Value) -> Value | None:
        """What a Rust enum holds now. The variant with no tag of its own is the one whose data has the tag's place."""
        kind = plain(value.type)
        for part in self.dwarf.children(kind, "DW_TAG_variant_part") if kind else ():
            variants = {constant(one, "DW_AT_discr_value"): one for one in self.dwarf.children(part, "DW_TAG_variant")}
            chosen = variants.get(None)
            if "DW_AT_discr" in part.attributes:
                tag = self._field(value, part.get_DIE_from_attribute("DW_AT_discr"))
                number, modulus = self.number(tag), 256 ** types.size_of(self.dwarf, tag.type)
                same = (one for key, one in variants.items() if isinstance(key, int) and (key - number) % modulus == 0)
                chosen = next(same, chosen)
            if chosen is None:
                raise Unavailable("it has no value yet")
            return self._field(value, self.dwarf.children(chosen, MEMBER)[0])
        return None

    def _field(self, record: Value, member: DIE) -> Value:
        start, bits = attribute(member, "DW_AT_data_member_location", 0), None
        if width := attribute(member, "DW_AT_bit_size"):
            first = attribute(member, "DW_AT_data_bit_offset")
            if first is None:  # The older form counts from the top of a storage unit.
                first = (
                    8 * (start + attribute(member, "DW_AT_byte_size")) - attribute(member, "DW_AT_bit_offset") - width
                )
            start, bits = first // 8, range(first % 8, first % 8 + width)
        return Value(type_of(member), shifted(record.storage, start), bits=bits)

    def data(self, value: Value, size_bytes: int) -> bytes:
        address, data = value.storage
        return known(data, size_bytes) if address is None else self._machine.memory(address, size_bytes)


def shifted(storage: Storage, by_bytes: int) -> Storage:
    return Storage(data=storage.data[by_bytes:]) if storage.address is None else Storage(storage.address + by_bytes)


def constant(entry: DIE, name: str) -> int | None:
    """One of more than 64 bits is stored as a block of bytes."""
    found: int | list[int] | None = attribute(entry, name)
    return int.from_bytes(found, "little") if isinstance(found, list) else found
