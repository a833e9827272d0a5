"""What arrays, and the containers and smart pointers of libc++ and of Rust's library, hold."""

import math
from typing import NamedTuple

from elftools.dwarf.die import DIE

from probar_tui.wasm.dwarf import types
from probar_tui.wasm.dwarf.entries import attribute, name_of
from probar_tui.wasm.dwarf.locations import Storage, Unavailable
from probar_tui.wasm.dwarf.reader import MAX_WRAPPERS, MEMBER, PARENT, Reader, Value, shifted
from probar_tui.wasm.dwarf.types import is_rust, plain, type_of

_SMART_POINTERS = ("unique_ptr<", "shared_ptr<", "weak_ptr<")
_RUST_CELLS = ("RefCell<", "Cell<", "UnsafeCell<")


class Elements(NamedTuple):
    """Values of one type, side by side."""

    first: Value
    stride: int
    length: int

    def at(self, place: int) -> Value:
        return self.first._replace(storage=shifted(self.first.storage, place * self.stride))


def elements_of(reader: Reader, value: Value) -> Elements | None:
    """Of an array, a slice, a vector or a string; `None` for any other value."""
    if (kind := plain(value.type)) is None:
        return None
    if kind.tag == types.ARRAY:
        length, *inner = types.lengths(reader.dwarf, kind)[value.dimension :]
        first = value._replace(dimension=value.dimension + 1) if inner else Value(type_of(kind), value.storage)
        return Elements(first, math.prod(inner) * types.size_of(reader.dwarf, type_of(kind)), length)
    name, members = name_of(kind), reader.members(value)
    if name == "String" and "vec" in members:
        return elements_of(reader, members["vec"])
    if members.keys() == {"data_ptr", "length"}:
        return _run_of(reader, members["data_ptr"], reader.number(members["length"]))
    if name.startswith("Vec<") and members.keys() == {"buf", "len"}:
        element = type_of(reader.dwarf.children(kind, "DW_TAG_template_type_param")[0])
        return _run_of(
            reader,
            _unwrapped(reader, members["buf"], "inner", "ptr", "pointer"),
            reader.number(members["len"]),
            element,
        )
    if name.startswith("basic_string<"):
        return _characters(reader, value, types.size_of(reader.dwarf, kind))
    if name.startswith("vector<") and {"__begin_", "__end_"} <= members.keys():
        found = _run_of(
            reader, members["__begin_"], reader.number(members["__end_"]) - reader.number(members["__begin_"])
        )
        return found._replace(length=max(0, found.length) // max(1, found.stride))
    return None


def content_of(reader: Reader, value: Value) -> Value | None:
    """What a smart pointer, an `optional` or a cell of the standard library holds; `None` for any other value."""
    if (kind := plain(value.type)) is None or kind.tag not in types.RECORDS:
        return None
    if pointer := held_pointer(reader, value):
        return reader.pointee(pointer)
    name, members = name_of(kind), reader.members(value)
    if name.startswith("optional<") and "__engaged_" in members:
        if not reader.number(members["__engaged_"]):
            raise Unavailable("the optional is empty")
        return members["__val_"]
    if is_rust(kind) and name.startswith(_RUST_CELLS):
        return members.get("value")
    if is_rust(kind) and name.startswith(("Rc<", "Arc<")) and "ptr" in members:
        pointer = _unwrapped(reader, value, "ptr", "pointer")
        if (kind := plain(pointer.type)) is not None and kind.tag in types.POINTERS:  # Not so for Rc<str>.
            counted = reader.members(reader.pointee(pointer))
            return counted.get("value") or counted.get("data")
    return None


def held_pointer(reader: Reader, value: Value) -> Value | None:
    """The plain pointer in one of libc++'s smart ones. It comes first, under layers that differ by version."""
    if (kind := plain(value.type)) is None or not name_of(kind).startswith(_SMART_POINTERS):
        return None
    for _ in range(MAX_WRAPPERS):
        parts = reader.dwarf.children(kind, MEMBER, PARENT)
        first = next((part for part in parts if not attribute(part, "DW_AT_declaration")), None)
        if first is None or (kind := plain(type_of(first))) is None:
            return None
        if kind.tag in types.POINTERS:
            return Value(kind, value.storage)
    return None


def _characters(reader: Reader, value: Value, size_bytes: int) -> Elements | None:
    """Of libc++'s string, which holds a short text in itself. A bit at the far end from its pointer says so."""
    inner = _unwrapped(reader, value, "__r_", "__value_", "__rep_")
    if not {"__l", "__s"} <= (forms := reader.members(inner)).keys():
        return None
    long, data = reader.members(forms["__l"]), reader.data(value, size_bytes)
    length, is_long = (
        (data[-1] & 127, data[-1] >> 7) if long["__data_"].storage == value.storage else divmod(data[0], 2)
    )
    if is_long:
        return _run_of(reader, long["__data_"], reader.number(long["__size_"]))
    short = elements_of(reader, reader.members(forms["__s"])["__data_"])
    return short and short._replace(length=min(length, short.length))


def _run_of(reader: Reader, pointer: Value, length: int, element: DIE | None = None) -> Elements:
    kind = plain(pointer.type)
    element = element or (type_of(kind) if kind else None)
    return Elements(Value(element, Storage(reader.number(pointer))), types.size_of(reader.dwarf, element), length)


def _unwrapped(reader: Reader, value: Value, *names: str) -> Value:
    """Through the members with these names. A library's layers differ between its versions."""
    for _ in range(MAX_WRAPPERS):
        members = reader.members(value)
        value = next((members[name] for name in names if name in members), value)
    return value
