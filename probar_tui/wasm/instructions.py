"""Where each instruction of a function starts. `opcodes.json` has WebAssembly 3.0, threads and legacy exceptions."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from probar_tui.wasm.contents import TYPED_REFERENCES
from probar_tui.wasm.module import unsigned
from probar_tui.wasm.sections import CutShort, Malformed

UNREACHABLE, LOOP, END, CALL, CALL_INDIRECT, CALL_REF = 0x00, 0x03, 0x0B, 0x10, 0x11, 0x14
_BLOCK_STARTS, _BLOCK_ENDS = (0x02, LOOP, 0x04, 0x06, 0x1F), (END, 0x18)
BRANCHES = (0x0C, 0x0D, 0x0E)
_LOCAL_GET, _LOCAL_SET = 0x20, 0x21
_FIRST_PREFIX = 0xFB


@cache
def opcode_table() -> list[tuple[int, int, str, str]]:
    """Each instruction's prefix or 0, opcode, immediates and proposal. `page/wasm-decoder.js` takes it too.

    An immediate is a letter: n a LEB128 number, t a type, m a memory argument, b a byte, N and T vectors of numbers
    and of types, and C the catch clauses of try_table.
    """
    return [
        (int(row["prefix"] or "0", 16), opcode, row["immediates"], row["feature"])
        for row in json.loads(Path(__file__).with_name("opcodes.json").read_bytes())
        for span in row["opcodes"].split()
        for opcode in range(int(span.partition("-")[0], 16), int(span.rpartition("-")[2], 16) + 1)
    ]


@cache
def _immediates() -> dict[tuple[int, int], str]:
    return {(prefix, opcode): immediates for prefix, opcode, immediates, _ in opcode_table()}


def instruction_offsets(data: bytes, body: range) -> list[int]:
    """Raises `CutShort` or `Malformed`, also for an instruction of a proposal that it does not know."""
    groups, at = unsigned(data, body.start)
    for _ in range(groups):
        at = _skip("nt", data, at)
    offsets, table = [], _immediates()
    while at < body.stop:
        offsets.append(at)
        prefix, opcode, at = 0, data[at], at + 1
        if opcode >= _FIRST_PREFIX:
            prefix, (opcode, at) = opcode, unsigned(data, at)
        if (prefix, opcode) not in table:
            raise Malformed(f"the instruction at {offsets[-1]:#x} is not known")
        at = _skip(table[prefix, opcode], data, at)
    if at != body.stop:
        raise CutShort("a function ends inside an instruction")
    return offsets


def _skip(immediates: str, data: bytes, at: int) -> int:
    for kind in immediates:
        if kind == "b":
            at += 1
            continue
        number, at = unsigned(data, at)
        if kind == "t" and number in TYPED_REFERENCES and data[at - 1] == number:
            at = _skip("n", data, at)
        elif kind == "m":
            at = _skip("nn" if number & 0x40 else "n", data, at)  # That bit says that a memory's index follows.
        elif kind in "NT":
            for _ in range(number):
                at = _skip(kind.lower(), data, at)
        elif kind == "C":
            for _ in range(number):
                clause, at = unsigned(data, at)
                at = _skip("nn" if clause < 2 else "n", data, at)
    return at


def loops(data: bytes, offsets: list[int]) -> Iterator[range]:
    """Each loop among these instructions, an inner one before the one around it."""
    open_blocks = []
    for offset in offsets:
        if data[offset] in _BLOCK_STARTS:
            open_blocks.append(offset)
        elif data[offset] in _BLOCK_ENDS and open_blocks and data[start := open_blocks.pop()] == LOOP:
            yield range(start, offset)


def calls_of(data: bytes, offsets: list[int], callee: int | None) -> list[int]:
    """The instructions that call that function: directly if any does, else those that call through a pointer."""
    direct = [offset for offset in offsets if data[offset] == CALL and unsigned(data, offset + 1)[0] == callee]
    return direct or [offset for offset in offsets if data[offset] in (CALL_INDIRECT, CALL_REF)]


def is_unoptimised(data: bytes, offsets: list[int]) -> bool:
    """Whether the code often sets a local only to get it again, which every optimiser removes."""
    pairs = sum(
        data[first] == _LOCAL_SET
        and data[second] == _LOCAL_GET
        and unsigned(data, first + 1)[0] == unsigned(data, second + 1)[0]
        for first, second in pairwise(offsets)
    )
    return pairs * 25 >= len(offsets)
