"""The texts and numbers that a module's own code mentions. They are what it is likely to compare its input with."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

from probar_tui.instruments.coverage import OwnCode
from probar_tui.wasm.module import Module, signed, unsigned
from probar_tui.wasm.sections import SectionId
from probar_tui.wasm.toolchains import is_runtime

MAX_CODE_BYTES = 200_000
MAX_WORDS, MAX_CHARS = 300, 40
_I32_CONST, _I64_CONST = 0x41, 0x42
_COMPARISONS = (*range(0x46, 0x50), *range(0x51, 0x5B))
_PRINTABLE = re.compile(rb"[ -~]{2,%d}" % MAX_CHARS)
_SMALL = 1024
_NEAR = 3
"""A text's length, or its next part, is within so many constants of it."""


@dataclass
class Words:
    """Each is a set that keeps its order, the likeliest first."""

    texts: dict[str, None] = field(default_factory=dict)
    numbers: dict[int, None] = field(default_factory=dict)
    other_numbers: dict[int, None] = field(default_factory=dict)
    """Small ones that it only calculates with."""

    def add(self, code: OwnCode) -> None:
        """Use it under `READING`."""
        module, budget = code.symbols.module, MAX_CODE_BYTES
        data, guesses = _Data(module), dict[str, None]()
        with suppress(ValueError, IndexError):  # What cannot be decoded has no words.
            for index in _own_functions(code):
                if (budget := budget - len(module.bodies[index])) < 0:
                    break
                constants = list(_constants(module.data, code.symbols.instructions(index)))
                values = [value for value, _ in constants]
                self.numbers |= dict.fromkeys(value for value, is_compared in constants if is_compared)
                self.other_numbers |= dict.fromkeys(value for value in values if abs(value) < _SMALL)
                self.texts |= dict.fromkeys(_pointed_at(values, data))
                self.texts |= dict.fromkeys(_spelt_out([value for value, is_compared in constants if is_compared]))
                guesses |= dict.fromkeys(_spelt_out(values))
                guesses |= dict.fromkeys(_cut_to_length(values, data))
        self.texts = dict.fromkeys([*self.texts, *guesses][:MAX_WORDS])
        self.numbers = dict.fromkeys([*self.numbers][:MAX_WORDS])
        self.other_numbers = dict.fromkeys([*self.other_numbers][:MAX_WORDS])


class _Data:
    """A module's memory as it starts."""

    def __init__(self, module: Module) -> None:
        self._segments: list[tuple[int, bytes]] = []
        with suppress(ValueError, IndexError):
            for section in (section for section in module.sections if section.id is SectionId.DATA):
                count, at = unsigned(module.data, section.offset)
                for _ in range(count):
                    if module.data[at] or module.data[at + 1] != _I32_CONST:  # Its address is known only when it runs.
                        break
                    address, at = signed(module.data, at + 2)
                    size, at = unsigned(module.data, at + 1)
                    self._segments.append((address, module.data[at : at + size]))
                    at += size
        self._segments.sort()

    def at(self, address: int) -> bytes:
        place = bisect_right(self._segments, address, key=itemgetter(0))
        start, content = self._segments[place - 1] if place else (0, b"")
        return content[address - start : address - start + MAX_CHARS + 1] if place else b""


def _own_functions(code: OwnCode) -> list[int]:
    names = code.symbols.module.names
    of_go = [index for index, name in names.items() if name.startswith("main.")]
    return (
        code.indexes or of_go or [index for index in code.symbols.module.bodies if not is_runtime(names.get(index, ""))]
    )


def _constants(data: bytes, instructions: list[int]) -> Iterator[tuple[int, bool]]:
    """Each with whether a comparison follows soon. Unoptimised code passes it through locals first."""
    for place, offset in enumerate(instructions):
        if data[offset] in (_I32_CONST, _I64_CONST):
            following = (data[later] for later in instructions[place + 1 : place + 9])
            operation = next((opcode for opcode in following if opcode not in (0x20, 0x21, 0x22, 0xA7)), 0)
            yield signed(data, offset + 1)[0], operation in _COMPARISONS


def _pointed_at(values: list[int], data: _Data) -> Iterator[str]:
    """C's texts end at a zero. Rust may point at a text's address and length."""
    for found in map(data.at, values):
        address, length = int.from_bytes(found[:4], "little"), int.from_bytes(found[4:8], "little")
        for text in (found.partition(b"\0")[0], data.at(address)[:length]):
            if _PRINTABLE.fullmatch(text):
                yield text.decode()


def _cut_to_length(values: list[int], data: _Data) -> Iterator[str]:
    """Rust's and Go's texts lie end to end, and the code has their lengths."""
    for place, value in enumerate(values):
        for length in values[max(0, place - _NEAR) : place + _NEAR + 1]:
            if 2 < length <= MAX_CHARS and _PRINTABLE.fullmatch(text := data.at(value)[:length]):
                yield text.decode()


def _spelt_out(values: list[int]) -> Iterator[str]:
    """An optimiser compares a short text as a few numbers, which may overlap and come in either order."""
    parts = [value.to_bytes(8, "little").rstrip(b"\0") for value in values if value > 0]
    texts = [part.decode() for part in parts if re.fullmatch(rb"[\w -]+", part)]
    for first, second in pairwise(texts):
        for left, right in ((first, second), (second, first)):
            if len(left) > 1:
                yield from (left + right[shared:] for shared in range(len(right)) if left.endswith(right[:shared]))
    yield from (text for text in texts if len(text) > 2)
    letters = "".join(text if len(text) == 1 else "\n" for text in texts)
    yield from (word for word in letters.split("\n") if 2 < len(word) <= MAX_CHARS)
