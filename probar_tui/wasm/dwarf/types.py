"""The names, sizes and shapes of types."""

import math
import re

from elftools.dwarf.die import DIE

from probar_tui.wasm.dwarf.entries import attribute, name_of, owner_of
from probar_tui.wasm.dwarf.info import Dwarf

POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
ARRAY, ENUMERATION, BASE = "DW_TAG_array_type", "DW_TAG_enumeration_type", "DW_TAG_base_type"
_QUALIFIERS = {f"DW_TAG_{word}_type": word for word in ("const", "volatile", "restrict", "atomic")}
_DEFAULT_ARGUMENT = re.compile(r", (?:std::\w+::(?:allocator|default_delete|char_traits|less)<|alloc::alloc::Global\b)")
_MAX_LINKS = 32
_RUST = 0x1C


def type_of(entry: DIE) -> DIE | None:
    """`None` is void."""
    owner = owner_of(entry, "DW_AT_type")
    return owner.get_DIE_from_attribute("DW_AT_type") if owner else None


def plain(kind: DIE | None) -> DIE | None:
    """Without typedefs and qualifiers."""
    for _ in range(_MAX_LINKS):
        if kind is None or not (kind.tag == "DW_TAG_typedef" or kind.tag in _QUALIFIERS):
            return kind
        kind = type_of(kind)
    raise ValueError("its types refer to each other in a circle")


def is_rust(entry: DIE) -> bool:
    return bool(attribute(entry.cu.get_top_DIE(), "DW_AT_language") == _RUST)


def lengths(dwarf: Dwarf, array: DIE) -> list[int]:
    """Of each dimension; 0 where it is known only at run time."""
    found = []
    for dimension in dwarf.children(array, "DW_TAG_subrange_type"):
        count, upper = dimension.attributes.get("DW_AT_count"), dimension.attributes.get("DW_AT_upper_bound")
        given = count or upper
        is_constant = given is not None and "data" in given.form
        found.append(given.value + (given is upper) if given and is_constant else 0)
    return found or [0]


def size_of(dwarf: Dwarf, kind: DIE | None) -> int:
    if (kind := plain(kind)) is None:
        return 0
    if kind.tag == ARRAY:
        return math.prod(lengths(dwarf, kind)) * size_of(dwarf, type_of(kind))
    return int(attribute(kind, "DW_AT_byte_size", kind.cu["address_size"] if kind.tag in POINTERS else 0))


def _as_written(name: str) -> str:
    """Without the arguments that the standard libraries fill in, such as a vector's allocator."""
    while found := _DEFAULT_ARGUMENT.search(name):
        end, depth = found.end(), found[0].count("<")
        while depth and end < len(name):
            depth += {"<": 1, ">": -1}.get(name[end], 0)
            end += 1
        name = name[: found.start()] + name[end:]
    return name.replace("std::__2::", "std::").replace(" >", ">")


def type_name(dwarf: Dwarf, kind: DIE | None, dimension: int = 0) -> str:
    if kind is None:
        return "void"
    if kind.tag == "DW_TAG_typedef" and name_of(kind).startswith("__unique_"):  # What make_unique returns.
        return type_name(dwarf, type_of(kind))
    if name := name_of(kind):
        return _as_written(name)
    if kind.tag in RECORDS or kind.tag == ENUMERATION:
        return "enum" if kind.tag == ENUMERATION else "union" if "union" in str(kind.tag) else "struct"
    inner = type_name(dwarf, type_of(kind))
    if kind.tag == ARRAY:
        counts = lengths(dwarf, kind)[dimension:]
        return f"[{inner}; {counts[0]}]" if is_rust(kind) else inner + "".join(f"[{count or ''}]" for count in counts)
    if kind.tag in _QUALIFIERS:
        return f"{inner} {_QUALIFIERS[kind.tag]}" if inner.endswith("*") else f"{_QUALIFIERS[kind.tag]} {inner}"
    if kind.tag in POINTERS:
        return f"{inner} {('*', '&', '&&')[POINTERS.index(kind.tag)]}".replace("* *", "**")
    return f"{inner} (…)"
