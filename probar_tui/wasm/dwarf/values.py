"""Variables as text, and the ways from a value to its parts. Each method may raise `Unavailable`."""

import json
import math
import re
import struct
from collections.abc import Iterable
from contextlib import suppress

from elftools.dwarf.die import DIE

from probar_tui.core.text import did_you_mean
from probar_tui.wasm.dwarf import types
from probar_tui.wasm.dwarf.containers import Elements, content_of, elements_of, held_pointer
from probar_tui.wasm.dwarf.entries import attribute, name_of
from probar_tui.wasm.dwarf.locations import OPTIMISED_AWAY, Storage, Unavailable
from probar_tui.wasm.dwarf.reader import MAX_WRAPPERS, Reader, Value, constant, shifted
from probar_tui.wasm.dwarf.types import is_rust, plain, type_of

MAX_TEXT_BYTES = 200
_BOOLEAN, _FLOAT, _UTF = 2, 4, 16
_RUST_TEXT = re.compile(r"String$|(?:&(?:mut )?|\*\w+ |[\w:]*Box<)str\b")


class Values:
    """Shows values, and follows an expression's `*`, `.` and `[]`."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._dwarf = reader, reader.dwarf

    def target(self, value: Value) -> Value:
        if content := content_of(self._reader, value):
            return content
        if elements := elements_of(self._reader, value):
            return elements.first
        return self._reader.pointee(value)

    def member(self, value: Value, name: str) -> Value:
        """Through pointers too, so that `.` and `->` both work."""
        value = self._followed(value)
        members = self._reader.members(self._reader.variant(value) or value)
        if found := members.get(name) or members.get(f"__{name}"):
            return found
        raise Unavailable(
            f"{self._reader.type_name(value)} has no member '{name}'. {did_you_mean(name, members)}".strip()
        )

    def element(self, value: Value, place: int) -> Value:
        value = held_pointer(self._reader, value) or value
        kind = plain(value.type)
        if kind is not None and kind.tag == types.POINTERS[0] and not name_of(kind).startswith(("&", "alloc::")):
            first = self.target(value)
            return Elements(first, types.size_of(self._dwarf, first.type), 0).at(place)
        if (elements := elements_of(self._reader, self._followed(value))) is None:
            raise Unavailable(f"{self._reader.type_name(value)} has no elements")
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
            number, modulus = self._reader.number(value), 256 ** types.size_of(self._dwarf, kind)
            names = self._dwarf.children(kind, "DW_TAG_enumerator")
            same = (
                name_of(name) for name in names if ((constant(name, "DW_AT_const_value") or 0) - number) % modulus == 0
            )
            return next(same, str(number))
        if kind.tag in types.POINTERS:
            return self._pointer(value, kind, depth, most)
        if (pointer := held_pointer(self._reader, value)) and (
            "[]" in name_of(kind) or not self._reader.number(pointer)
        ):
            return self._shown(pointer, depth, most)
        if (engaged := self._reader.members(value).get("__engaged_")) and not self._reader.number(engaged):
            return "nullopt"
        if content := content_of(self._reader, value):
            return self.show(content, depth, most) if depth >= 0 else "…"
        if elements := elements_of(self._reader, value):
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
        return self._record(self._reader.variant(value) or value, depth, most)

    def _record(self, value: Value, depth: int, most: int) -> str:
        members = self._reader.members(value)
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
            return float_text(self._reader.data(value, size_bytes))
        number = self._reader.number(value)
        if encoding == _BOOLEAN and number in (0, 1):
            return ("false", "true")[number]
        if encoding == _UTF and number < 0x110000:
            return repr(chr(number))
        return f"{number} {chr(number)!r}" if _is_char(value.type) and 32 <= number < 127 else str(number)

    def _pointer(self, value: Value, kind: DIE, depth: int, most: int) -> str:
        if not (address := self._reader.number(value)):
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
            byte = self._reader.data(first._replace(storage=shifted(first.storage, place)), 1)
            if ends_at_zero and byte == b"\0":
                length = place
                break
            data += byte
        return json.dumps(data.decode(errors="replace"), ensure_ascii=False) + ("…" if length > len(data) else "")

    def _followed(self, value: Value) -> Value:
        for _ in range(MAX_WRAPPERS):
            if (kind := plain(value.type)) is not None and kind.tag in types.POINTERS:
                value = self.target(value)
            value = content_of(self._reader, value) or value
        return value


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
