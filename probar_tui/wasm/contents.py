"""What a module imports and exports, and what its functions are called. Raises `CutShort` or `Malformed`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from probar_tui.wasm.sections import CutShort, Malformed, SectionId, read_sections, read_u32

MAX_NAME_BYTES = 100_000
_KINDS = ("function", "table", "memory", "global", "tag")
TYPED_REFERENCES = (0x63, 0x64)
_FUNCTION_NAMES = 1


@dataclass(frozen=True, slots=True)
class Import:
    module: str
    name: str
    kind: str
    shared: bool = False


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    kind: str
    index: int


def read_imports(file: BinaryIO) -> list[Import]:
    imports = []
    for _ in _entries(file, SectionId.IMPORT):
        module, name, kind, shared = _name(file), _name(file), _kind(file), False
        if kind in ("table", "global") and _byte(file) in TYPED_REFERENCES:
            _skip_number(file)
        if kind in ("table", "memory"):
            flags = _byte(file)
            shared = bool(flags & 2)
            for _ in range(1 + bool(flags & 1) + bool(flags & 8)):  # The minimum, a maximum, a page size.
                _skip_number(file)
        else:
            for _ in range(2 if kind == "tag" else 1):
                _skip_number(file)
        imports.append(Import(module, name, kind, shared))
    return imports


def read_exports(file: BinaryIO) -> list[Export]:
    return [Export(_name(file), _kind(file), read_u32(file)) for _ in _entries(file, SectionId.EXPORT)]


def function_names(file: BinaryIO) -> dict[int, str]:
    """From the name section; a stripped module still names what it exports."""
    names = {export.index: export.name for export in read_exports(file) if export.kind == "function"}
    for section in read_sections(file):
        file.seek(section.offset)
        if section.id is not SectionId.CUSTOM or _name(file) != "name":
            continue
        while file.tell() < section.offset + section.size_bytes:
            kind, size_bytes = _byte(file), read_u32(file)
            if kind == _FUNCTION_NAMES:
                return names | {read_u32(file): _name(file) for _ in range(read_u32(file))}
            file.seek(file.tell() + size_bytes)
    return names


def custom_sections(file: BinaryIO) -> dict[str, int]:
    """Their sizes in bytes, by name."""
    sizes: dict[str, int] = {}
    for section in read_sections(file):
        if section.id is SectionId.CUSTOM:
            file.seek(section.offset)
            name = _name(file)
            sizes[name] = sizes.get(name, 0) + section.size_bytes
    return sizes


def _entries(file: BinaryIO, wanted: SectionId) -> Iterator[int]:
    """Leaves `file` at each entry of the section in turn."""
    for section in read_sections(file):
        if section.id is wanted:
            file.seek(section.offset)
            yield from range(read_u32(file))
            return


def _byte(file: BinaryIO) -> int:
    if not (byte := file.read(1)):
        raise CutShort("it ends inside a section")
    return byte[0]


def _kind(file: BinaryIO) -> str:
    if (number := _byte(file)) >= len(_KINDS):
        raise Malformed(f"there is no import or export of kind {number}")
    return _KINDS[number]


def _skip_number(file: BinaryIO) -> None:
    while _byte(file) >= 0x80:
        pass


def _name(file: BinaryIO) -> str:
    if (size_bytes := read_u32(file)) > MAX_NAME_BYTES:
        raise Malformed("a name is too long")
    return file.read(size_bytes).decode(errors="replace")
