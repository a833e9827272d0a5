"""The changes that can be made to a module. Each has the length of what it replaces, so no offset moves."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from probar_tui.instruments.coverage import OwnCode
from probar_tui.instruments.rewriting import Patch
from probar_tui.mutation.bookkeeping import BR_IF, CONSTANTS, EQZ, STORES, Bookkeeping, stack_pointer
from probar_tui.wasm.dwarf.entries import attribute
from probar_tui.wasm.dwarf.info import INLINED
from probar_tui.wasm.dwarf.values import float_text
from probar_tui.wasm.module import signed
from probar_tui.wasm.stepping import first_statement
from probar_tui.wasm.symbols import Symbols

_VARIABLES_AND_SCOPES = ("DW_TAG_variable", "DW_TAG_formal_parameter", "DW_TAG_lexical_block", INLINED)
_FROM_FRAME_BASE = 0x91
_NOP, _DROP = b"\x01", b"\x1a"
_INTEGER_COMPARISONS = "== != < < > > <= <= >= >="
_FLOAT_COMPARISONS = "== != < > <= >="
_INTEGER_ARITHMETIC = "+ - * / / % % & | ^ << >> >>"
_FLOAT_ARITHMETIC = "+ - * / min max"
_REPLACEMENTS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "+": "-", "-": "+", "*": "/"}
_REPLACEMENTS |= {"/": "*", "%": "/", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<", "min": "max", "max": "min"}


def _swaps() -> dict[int, tuple[int, str]]:
    """By opcode, another of the same type and signedness, and what that does."""
    families = {
        0x46: _INTEGER_COMPARISONS,
        0x51: _INTEGER_COMPARISONS,
        0x5B: _FLOAT_COMPARISONS,
        0x61: _FLOAT_COMPARISONS,
    }
    families |= {0x6A: _INTEGER_ARITHMETIC, 0x7C: _INTEGER_ARITHMETIC, 0x92: _FLOAT_ARITHMETIC, 0xA0: _FLOAT_ARITHMETIC}
    swaps = {}
    for first, family in families.items():
        signs = family.split()
        for place, sign in enumerate(signs):
            other = _REPLACEMENTS[sign]
            is_unsigned = signs.index(sign) < place and signs.count(other) > 1
            is_comparison = signs[0] == "=="  # A compiler often tests for the opposite of what the source says.
            change = "a comparison was reversed" if is_comparison else f"{sign} became {other}"
            swaps[first + place] = first + signs.index(other) + is_unsigned, change
    return swaps


_SWAPS = _swaps()


@dataclass(frozen=True, kw_only=True)
class Mutant:
    id: str
    """Its module's name and its offset, which stay the same for as long as the build does."""
    file: str
    line: int
    column: int
    function: str
    change: str
    patch: Patch


def mutants_of(code: OwnCode, mark: str) -> Iterator[Mutant]:
    """In the user's own lines, after each function's prologue."""
    symbols, data = code.symbols, code.symbols.module.data
    pointer = stack_pointer(symbols.module)
    for index in code.indexes:
        instructions, start = symbols.instructions(index), first_statement(symbols, index)
        bookkeeping = Bookkeeping(data, instructions, pointer)
        unread = bookkeeping.unread_stores(_variable_slots(symbols, index))
        for offset, end in pairwise(instructions):
            if offset < start or offset in bookkeeping or offset in unread:
                continue
            if not (changed := _changed(data[offset:end])):
                continue
            place = symbols.places(offset)[0]
            if place.is_exact and place.file and code.source(place.file).own:
                yield Mutant(
                    id=f"{symbols.name}@{offset:#x}",
                    file=code.source(place.file).name,
                    line=place.line,
                    column=place.column,
                    function=place.function,
                    change=changed[1],
                    patch=Patch(mark, offset, changed[0]),
                )


def _variable_slots(symbols: Symbols, index: int) -> set[int]:
    """How far into a function's frame each of its variables starts, where DWARF says so."""
    dwarf, slots = symbols.dwarf, set[int]()
    if dwarf is None:
        return slots
    with symbols.guarded():
        function = dwarf.function(symbols.module.bodies[index])
        waiting = [function] if function else []
        while waiting:
            entry = waiting.pop()
            waiting += dwarf.children(entry, *_VARIABLES_AND_SCOPES)
            location = attribute(entry, "DW_AT_location")
            if isinstance(location, list) and location[:1] == [_FROM_FRAME_BASE]:
                slots.add(signed(bytes(location), 1)[0])
    return slots


def _changed(instruction: bytes) -> tuple[bytes, str] | None:
    opcode = instruction[0]
    if opcode in _SWAPS:
        return bytes([_SWAPS[opcode][0]]), _SWAPS[opcode][1]
    if opcode in STORES:
        return (_DROP * 2).ljust(len(instruction), _NOP), "a store was dropped"
    if opcode == BR_IF:
        return _DROP.ljust(len(instruction), _NOP), "a branch was never taken"
    if opcode == EQZ:
        return _NOP, "a test for zero was dropped"
    if opcode in CONSTANTS[:2]:
        changed = bytes([opcode, instruction[1] ^ 1, *instruction[2:]])
        return changed, f"{signed(instruction, 1)[0]} became {signed(changed, 1)[0]}"
    if opcode in CONSTANTS:
        form = "<f" if len(instruction) == 5 else "<d"
        (number,) = struct.unpack(form, instruction[1:])
        other = struct.pack(form, 0 if number else 1)
        return bytes([opcode]) + other, f"{float_text(instruction[1:])} became {float_text(other)}"
    return None
