"""Variables as text, and the ways from a value to its parts. Each method may raise `Unavailable`."""

import json
import math
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from elftools.dwarf.die import DIE

from probar_tui.core.text import did_you_mean
from probar_tui.wasm.dwarf import types
from probar_tui.wasm.dwarf.entries import attribute, name_of
from probar_tui.wasm.dwarf.info import Dwarf
from probar_tui.wasm.dwarf.locations import OPTIMISED_AWAY, Machine, Storage, Unavailable, known
from probar_tui.wasm.dwarf.types import is_rust, plain, type_of

MAX_TEXT_BYTES = 200
_BOOLEAN, _FLOAT, _SIGNED, _SIGNED_CHAR, _UTF = 2, 4, 5, 6, 16
_MEMBER, _PARENT = "DW_TAG_member", "DW_TAG_inheritance"
_RUST_TEXT = re.compile(r"String$|(?:&(?:mut )?|\*\w+ |[\w:]*Box<)str\b")
_SMART_POINTERS = ("unique_ptr<", "shared_ptr<", "weak_ptr<")
_RUST_CELLS = ("RefCell<", "Cell<", "UnsafeCell<")
_MAX_WRAPPERS = 8


class Value(NamedTuple):
    type: DIE | None
    storage: Storage
    dimension: int = 0
    """How many of an array's dimensions have been indexed."""
    bits: range | None = None
    """For a bit field: its bits, from the lowest of its first byte."""


class _Elements(NamedTuple):
    """Of an array, a slice, a vector or a string."""

    first: Value
    stride: int
    length: int

    def at(self, place: int) -> Value:
        return self.first._replace(storage=_shifted(self.first.storage, place * self.stride))


def _shifted(storage: Storage, by_bytes: int) -> Storage:
    return Storage(data=storage.data[by_bytes:]) if storage.address is None else Storage(storage.address + by_bytes)


class Values:
    def __init__(self, dwarf: Dwarf, machine: Machine) -> None:
        self._dwarf, self._machine = dwarf, machine

    def type_name(self, value: Value) -> str:
        return types.type_name(self._dwarf, value.type, value.dimension)

    def number(self, value: Value) -> int:
        """An integer, an enumeration or a pointer."""
        kind = plain(value.type)
        if kind is None or kind.tag not in (types.BASE, types.ENUMERATION, *types.POINTERS):
            raise Unavailable(f"{self.type_name(value)} is not a number")
        bits = value.bits or range(8 * types.size_of(self._dwarf, kind))
        number = int.from_bytes(self._bytes(value, math.ceil(bits.stop / 8)), "little") >> bits.start
        number %= 1 << len(bits)
        underlying = (plain(type_of(kind)) or kind) if kind.tag == types.ENUMERATION else kind
        is_signed = attribute(underlying, "DW_AT_encoding") in (_SIGNED, _SIGNED_CHAR)
        return number - (1 << len(bits)) if is_signed and number >> len(bits) - 1 else number

    def target(self, value: Value) -> Value:
        if content := self._content(value):
            return content
        kind = plain(value.type)
        if kind is None or kind.tag not in types.POINTERS:
            if elements := self._elements(value):
                return elements.first
            raise Unavailable(f"{self.type_name(value)} is not a pointer")
        if not (address := self.number(value)):
            raise Unavailable("the pointer is null")
        return Value(type_of(kind), Storage(address))

    def member(self, value: Value, name: str) -> Value:
        """Through pointers too, so that `.` and `->` both work."""
        value = self._followed(value)
        members = self._all_members(self._variant(value) or value)
        if found := members.get(name) or members.get(f"__{name}"):
            return found
        raise Unavailable(f"{self.type_name(value)} has no member '{name}'. {did_you_mean(name, members)}".strip())

    def element(self, value: Value, place: int) -> Value:
        value = self._held_pointer(value) or value
        kind = plain(value.type)
        if kind is not None and kind.tag == types.POINTERS[0] and not name_of(kind).startswith(("&", "alloc::")):
            first = self.target(value)
            return _Elements(first, types.size_of(self._dwarf, first.type), 0).at(place)
        if (elements := self._elements(self._followed(value))) is None:
            raise Unavailable(f"{self.type_name(value)} has no elements")
        is_flexible = not elements.length and kind is not None and kind.tag == types.ARRAY
        if not (0 <= place < elements.length or is_flexible):
            raise Unavailable(f"[{place}] is outside its {elements.length:,} elements")
        return elements.at(place)

    def show(self, value: Value, depth: int, most: int) -> str:
        """With its parts so many levels deep, and at most so many at each level. It raises nothing."""
        try:
            return self._shown(value, depth, most)
        except Unavailable as why:
            return f"<{why}>"

    def _shown(self, value: Value, depth: int, most: int) -> str:
        if value.storage.address is None and all(byte is None for byte in value.storage.data):
            raise Unavailable(OPTIMISED_AWAY)
        if (kind := plain(value.type)) is None:
            return "<void>"
        if kind.tag == types.BASE:
            return self._scalar(value, kind)
        if kind.tag == types.ENUMERATION:
            number, modulus = self.number(value), 256 ** types.size_of(self._dwarf, kind)
            names = self._dwarf.children(kind, "DW_TAG_enumerator")
            same = (
                name_of(name) for name in names if ((_constant(name, "DW_AT_const_value") or 0) - number) % modulus == 0
            )
            return next(same, str(number))
        if kind.tag in types.POINTERS:
            return self._pointer(value, kind, depth, most)
        if (pointer := self._held_pointer(value)) and ("[]" in name_of(kind) or not self.number(pointer)):
            return self._shown(pointer, depth, most)
        if (engaged := self._all_members(value).get("__engaged_")) and not self.number(engaged):
            return "nullopt"
        if content := self._content(value):
            return self.show(content, depth, most) if depth >= 0 else "…"
        if elements := self._elements(value):
            if kind.tag == types.ARRAY and not elements.length and not is_rust(kind):
                raise Unavailable("its length is not in its type: name an element")
            if _RUST_TEXT.match(name_of(kind)) or _is_char(elements.first.type):
                return self._text(elements.first, elements.length, ends_at_zero=not is_rust(kind))
            shown = (
                self.show(elements.at(at), depth - 1, most) for at in range(min(elements.length, most if depth else 0))
            )
            return f"[{_listed(shown, elements.length)}]"
        if attribute(kind, "DW_AT_declaration") or kind.tag not in types.RECORDS:
            raise Unavailable("the build does not describe its type here")
        return self._record(self._variant(value) or value, depth, most)

    def _record(self, value: Value, depth: int, most: int) -> str:
        members = self._all_members(value)
        name = name_of(value.type).partition("<")[0] if value.type and is_rust(value.type) else ""
        wanted = list(members.items())[: most if depth > 0 else 0]
        if members and all(re.fullmatch(r"__\d+", key) for key in members):
            parts = (self.show(member, depth - 1, most) for _, member in wanted)
            return f"{'' if name.startswith('(') else name}({_listed(parts, len(members))})"
        parts = (f"{key}: {self.show(member, depth - 1, most)}" for key, member in wanted)
        return name if name and not members else f"{name} {{{_listed(parts, len(members))}}}".lstrip()

    def _scalar(self, value: Value, kind: DIE) -> str:
        encoding, size_bytes = attribute(kind, "DW_AT_encoding"), types.size_of(self._dwarf, kind)
        if not size_bytes:
            return "()"
        if encoding == _FLOAT:
            return float_text(self._bytes(value, size_bytes))
        number = self.number(value)
        if encoding == _BOOLEAN and number in (0, 1):
            return ("false", "true")[number]
        if encoding == _UTF and number < 0x110000:
            return repr(chr(number))
        return f"{number} {chr(number)!r}" if _is_char(value.type) and 32 <= number < 127 else str(number)

    def _pointer(self, value: Value, kind: DIE, depth: int, most: int) -> str:
        if not (address := self.number(value)):
            return "null"
        target = Value(type_of(kind), Storage(address))
        if kind.tag != types.POINTERS[0] or name_of(kind).startswith(("&", "alloc::boxed")):
            return self.show(target, depth, most) if depth >= 0 else hex(address)
        if _is_char(target.type):
            with suppress(Unavailable):
                return f"{address:#x} {self._text(target, MAX_TEXT_BYTES + 1, ends_at_zero=True)}"
        return hex(address)

    def _text(self, first: Value, length: int, *, ends_at_zero: bool) -> str:
        data = bytearray()
        for place in range(min(length, MAX_TEXT_BYTES)):
            byte = self._bytes(first._replace(storage=_shifted(first.storage, place)), 1)
            if ends_at_zero and byte == b"\0":
                length = place
                break
            data += byte
        return json.dumps(data.decode(errors="replace"), ensure_ascii=False) + ("…" if length > len(data) else "")

    def _elements(self, value: Value) -> _Elements | None:
        if (kind := plain(value.type)) is None:
            return None
        if kind.tag == types.ARRAY:
            length, *inner = types.lengths(self._dwarf, kind)[value.dimension :]
            first = value._replace(dimension=value.dimension + 1) if inner else Value(type_of(kind), value.storage)
            return _Elements(first, math.prod(inner) * types.size_of(self._dwarf, type_of(kind)), length)
        name, members = name_of(kind), self._all_members(value)
        if name == "String" and "vec" in members:
            return self._elements(members["vec"])
        if members.keys() == {"data_ptr", "length"}:
            return self._run_of(members["data_ptr"], self.number(members["length"]))
        if name.startswith("Vec<") and members.keys() == {"buf", "len"}:
            element = type_of(self._dwarf.children(kind, "DW_TAG_template_type_param")[0])
            return self._run_of(
                self._unwrapped(members["buf"], "inner", "ptr", "pointer"), self.number(members["len"]), element
            )
        if name.startswith("basic_string<"):
            return self._characters(value, types.size_of(self._dwarf, kind))
        if name.startswith("vector<") and {"__begin_", "__end_"} <= members.keys():
            found = self._run_of(members["__begin_"], self.number(members["__end_"]) - self.number(members["__begin_"]))
            return found._replace(length=max(0, found.length) // max(1, found.stride))
        return None

    def _characters(self, value: Value, size_bytes: int) -> _Elements | None:
        """Of libc++'s string, which holds a short text in itself. A bit at the far end from its pointer says so."""
        inner = self._unwrapped(value, "__r_", "__value_", "__rep_")
        if not {"__l", "__s"} <= (forms := self._all_members(inner)).keys():
            return None
        long, data = self._all_members(forms["__l"]), self._bytes(value, size_bytes)
        length, is_long = (
            (data[-1] & 127, data[-1] >> 7) if long["__data_"].storage == value.storage else divmod(data[0], 2)
        )
        if is_long:
            return self._run_of(long["__data_"], self.number(long["__size_"]))
        short = self._elements(self._all_members(forms["__s"])["__data_"])
        return short and short._replace(length=min(length, short.length))

    def _run_of(self, pointer: Value, length: int, element: DIE | None = None) -> _Elements:
        kind = plain(pointer.type)
        element = element or (type_of(kind) if kind else None)
        return _Elements(Value(element, Storage(self.number(pointer))), types.size_of(self._dwarf, element), length)

    def _unwrapped(self, value: Value, *names: str) -> Value:
        """Through the members with these names. A library's layers differ between its versions."""
        for _ in range(_MAX_WRAPPERS):
            members = self._all_members(value)
            value = next((members[name] for name in names if name in members), value)
        return value

    def _followed(self, value: Value) -> Value:
        for _ in range(_MAX_WRAPPERS):
            if (kind := plain(value.type)) is not None and kind.tag in types.POINTERS:
                value = self.target(value)
            value = self._content(value) or value
        return value

    def _content(self, value: Value) -> Value | None:
        """What a smart pointer, an `optional` or a cell of the standard library holds; `None` for any other value."""
        if (kind := plain(value.type)) is None or kind.tag not in types.RECORDS:
            return None
        if pointer := self._held_pointer(value):
            return self.target(pointer)
        name, members = name_of(kind), self._all_members(value)
        if name.startswith("optional<") and "__engaged_" in members:
            if not self.number(members["__engaged_"]):
                raise Unavailable("the optional is empty")
            return members["__val_"]
        if is_rust(kind) and name.startswith(_RUST_CELLS):
            return members.get("value")
        if is_rust(kind) and name.startswith(("Rc<", "Arc<")) and "ptr" in members:
            pointer = self._unwrapped(value, "ptr", "pointer")
            if (kind := plain(pointer.type)) is not None and kind.tag in types.POINTERS:  # Not so for Rc<str>.
                counted = self._all_members(self.target(pointer))
                return counted.get("value") or counted.get("data")
        return None

    def _held_pointer(self, value: Value) -> Value | None:
        """The plain pointer in one of libc++'s smart ones. It comes first, under layers that differ by version."""
        if (kind := plain(value.type)) is None or not name_of(kind).startswith(_SMART_POINTERS):
            return None
        for _ in range(_MAX_WRAPPERS):
            parts = self._dwarf.children(kind, _MEMBER, _PARENT)
            first = next((part for part in parts if not attribute(part, "DW_AT_declaration")), None)
            if first is None or (kind := plain(type_of(first))) is None:
                return None
            if kind.tag in types.POINTERS:
                return Value(kind, value.storage)
        return None

    def _variant(self, value: Value) -> Value | None:
        """What a Rust enum holds now. The variant with no tag of its own is the one whose data has the tag's place."""
        kind = plain(value.type)
        for part in self._dwarf.children(kind, "DW_TAG_variant_part") if kind else ():
            variants = {
                _constant(one, "DW_AT_discr_value"): one for one in self._dwarf.children(part, "DW_TAG_variant")
            }
            chosen = variants.get(None)
            if "DW_AT_discr" in part.attributes:
                tag = self._field(value, part.get_DIE_from_attribute("DW_AT_discr"))
                number, modulus = self.number(tag), 256 ** types.size_of(self._dwarf, tag.type)
                same = (one for key, one in variants.items() if isinstance(key, int) and (key - number) % modulus == 0)
                chosen = next(same, chosen)
            if chosen is None:
                raise Unavailable("it has no value yet")
            return self._field(value, self._dwarf.children(chosen, _MEMBER)[0])
        return None

    def _all_members(self, value: Value, depth: int = 0) -> dict[str, Value]:
        """With those of its base classes and of its unnamed unions."""
        kind, members = plain(value.type), dict[str, Value]()
        if kind is None or kind.tag not in types.RECORDS or depth > _MAX_WRAPPERS:
            return members
        for entry in self._dwarf.children(kind, _MEMBER, _PARENT):
            is_virtual_base = isinstance(attribute(entry, "DW_AT_data_member_location"), list)
            if attribute(entry, "DW_AT_declaration") or is_virtual_base or name_of(entry).startswith("_vptr"):
                continue
            field = self._field(value, entry)
            members |= {name_of(entry): field} if name_of(entry) else self._all_members(field, depth + 1)
        return members

    def _field(self, record: Value, member: DIE) -> Value:
        start, bits = attribute(member, "DW_AT_data_member_location", 0), None
        if width := attribute(member, "DW_AT_bit_size"):
            first = attribute(member, "DW_AT_data_bit_offset")
            if first is None:  # The older form counts from the top of a storage unit.
                first = (
                    8 * (start + attribute(member, "DW_AT_byte_size")) - attribute(member, "DW_AT_bit_offset") - width
                )
            start, bits = first // 8, range(first % 8, first % 8 + width)
        return Value(type_of(member), _shifted(record.storage, start), bits=bits)

    def _bytes(self, value: Value, size_bytes: int) -> bytes:
        address, data = value.storage
        return known(data, size_bytes) if address is None else self._machine.memory(address, size_bytes)


def _constant(entry: DIE, name: str) -> int | None:
    """One of more than 64 bits is stored as a block of bytes."""
    found: int | list[int] | None = attribute(entry, name)
    return int.from_bytes(found, "little") if isinstance(found, list) else found


def _is_char(kind: DIE | None) -> bool:
    """C's `char`. A `uint8_t` is a number."""
    kind = plain(kind)
    return kind is not None and name_of(kind) == "char" and not is_rust(kind)


def _listed(parts: Iterable[str], total: int) -> str:
    shown = list(parts)
    rest = [f"… {total:,} in all" if shown else "…"] if total > len(shown) else []
    return ", ".join([*shown, *rest])


def float_text(data: bytes) -> str:
    """With as few digits as give the same number back."""
    if len(data) == 8:
        return repr(struct.unpack("<d", data)[0])
    if len(data) == 16:  # A long double. One that a double has the range for is shown as that.
        bits = int.from_bytes(data, "little")
        exponent = (bits >> 112 & 0x7FFF) - 16383
        if abs(exponent) < 1023 or not bits % 2**127:
            return repr(math.ldexp((1 + bits % 2**112 / 2**112) * (-1) ** (bits >> 127), exponent))
    if len(data) != 4:
        return f"0x{data[::-1].hex()}"
    number = struct.unpack("<f", data)[0]
    for digits in range(1, 10):
        with suppress(OverflowError):
            if struct.pack("<f", short := float(f"{number:.{digits}g}")) == data:
                return repr(short)
    return repr(number)
