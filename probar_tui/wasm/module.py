"""A module in memory: its custom sections, and where each function lies. Raises `CutShort` or `Malformed`."""

from bisect import bisect_right
from functools import cached_property
from io import BytesIO

from probar_tui.wasm.contents import function_names, read_imports
from probar_tui.wasm.sections import CutShort, Malformed, Section, SectionId, read_sections


def unsigned(data: bytes, at: int) -> tuple[int, int]:
    """The LEB128 number at `at`, and the place after it."""
    if at < len(data) and data[at] < 0x80:
        return data[at], at + 1
    value = 0
    for shift in range(0, 140, 7):
        if at >= len(data):
            raise CutShort("it ends inside a number")
        byte, at = data[at], at + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise Malformed("a number does not end")


def signed(data: bytes, at: int) -> tuple[int, int]:
    value, end = unsigned(data, at)
    return (value - (1 << 7 * (end - at)) if data[end - 1] & 0x40 else value), end


def text_at(data: bytes, at: int) -> tuple[str, int]:
    """The length-prefixed text at `at`, and the place after it."""
    size_bytes, start = unsigned(data, at)
    return data[start : start + size_bytes].decode(errors="replace"), start + size_bytes


class Module:
    """Offsets count from the start of the file, as in a stack trace."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.sections = list(read_sections(BytesIO(data)))
        code = next((section for section in self.sections if section.id is SectionId.CODE), None)
        self.code = range(code.offset, code.offset + code.size_bytes) if code else range(0)
        self._custom: dict[str, slice] = {}
        for section in self.sections:
            if section.id is SectionId.CUSTOM:
                name, start = text_at(data, section.offset)
                self._custom.setdefault(name, slice(start, section.offset + section.size_bytes))

    def has(self, custom_name: str) -> bool:
        return custom_name in self._custom

    def custom(self, name: str) -> bytes:
        """The contents of a custom section; empty if there is none."""
        return self.data[self._custom[name]] if name in self._custom else b""

    def link(self, name: str) -> str:
        """The address in a section such as sourceMappingURL; empty if there is none."""
        return text_at(content, 0)[0] if (content := self.custom(name)) else ""

    def section_name(self, section: Section) -> str:
        return text_at(self.data, section.offset)[0] if section.id is SectionId.CUSTOM else section.id.name.lower()

    @cached_property
    def bodies(self) -> dict[int, range]:
        """By its index, each function's body: from its locals to its end."""
        index = sum(wanted.kind == "function" for wanted in read_imports(BytesIO(self.data)))
        bodies = {}
        at = unsigned(self.data, self.code.start)[1] if self.code else 0
        while at < self.code.stop:
            size_bytes, start = unsigned(self.data, at)
            if (at := start + size_bytes) > self.code.stop or not size_bytes:
                raise Malformed("a function does not fit its section")
            bodies[index] = range(start, at)
            index += 1
        return bodies

    @cached_property
    def names(self) -> dict[int, str]:
        """As the name section and the exports have them. A browser ignores a broken name section, and so does this."""
        try:
            return function_names(BytesIO(self.data))
        except ValueError:
            return {}

    def function_at(self, offset: int) -> int | None:
        index = next(iter(self.bodies), 0) + bisect_right(self._starts, offset) - 1
        return index if offset in self.bodies.get(index, ()) else None

    @cached_property
    def _starts(self) -> list[int]:
        return [body.start for body in self.bodies.values()]
