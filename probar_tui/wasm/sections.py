"""Walks a module's section headers. It seeks past the contents, so size costs nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import BinaryIO

MAGIC = b"\0asm"
_CORE_VERSION = b"\1\0\0\0"
_HEADER_BYTES = 8


class SectionId(IntEnum):
    CUSTOM = 0
    TYPE = 1
    IMPORT = 2
    FUNCTION = 3
    TABLE = 4
    MEMORY = 5
    GLOBAL = 6
    EXPORT = 7
    START = 8
    ELEMENT = 9
    CODE = 10
    DATA = 11
    DATA_COUNT = 12
    TAG = 13


@dataclass(frozen=True, slots=True)
class Section:
    id: SectionId
    offset: int
    """Where the contents start."""
    size_bytes: int


class Malformed(ValueError):
    """No further bytes would make this a module."""


class CutShort(ValueError):
    """The beginning of a module."""


def read_u32(file: BinaryIO) -> int:
    """An unsigned LEB128 number."""
    value = 0
    for shift in range(0, 35, 7):
        if not (byte := file.read(1)):
            raise CutShort("it ends inside a number")
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise Malformed("a number is longer than five bytes")


def read_sections(file: BinaryIO) -> Iterator[Section]:
    """The caller may move about in `file` between sections. Raises `CutShort` or `Malformed`."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    # Zeros are room that a linker has reserved and not yet filled.
    if not any(header) or (len(header) < _HEADER_BYTES and MAGIC.startswith(header[:4])):
        raise CutShort("it has no header yet")
    if not header.startswith(MAGIC):
        raise Malformed("it does not start with the WebAssembly magic number")
    position = _HEADER_BYTES
    while position < end:
        file.seek(position)
        number = int.from_bytes(file.read(1))
        if number > max(SectionId):
            raise Malformed(f"there is no section of kind {number}")
        kind, size_bytes = SectionId(number), read_u32(file)
        position = file.tell() + size_bytes
        if position > end:
            raise CutShort(f"its {kind.name.lower()} section lacks {position - end:,} of {size_bytes:,} bytes")
        if kind is SectionId.CUSTOM and not size_bytes:
            raise CutShort("its end is not filled in yet")
        yield Section(kind, file.tell(), size_bytes)


def why_incomplete(file: BinaryIO) -> str | None:
    """Says how a partly written module is cut short. None if it is complete, or can never become a module."""
    try:
        sections = {section.id: section for section in read_sections(file)}
        file.seek(len(MAGIC))
        if file.read(4) != _CORE_VERSION:  # A component numbers its sections differently.
            return None
        # Lengths add up when the cut falls between sections, but earlier sections promise later ones.
        for promise, due in ((SectionId.FUNCTION, SectionId.CODE), (SectionId.DATA_COUNT, SectionId.DATA)):
            if promise in sections and due not in sections:
                file.seek(sections[promise].offset)
                if read_u32(file):
                    return f"it ends before its {due.name.lower()} section"
    except CutShort as error:
        return str(error)
    except Malformed:
        return None
    return None
