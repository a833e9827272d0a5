"""Where each instruction of a function starts. It knows WebAssembly 3.0, threads, and the legacy exceptions."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from probar_tui.wasm.module import unsigned
from probar_tui.wasm.sections import CutShort, Malformed

UNREACHABLE, LOOP, END, CALL, CALL_INDIRECT, CALL_REF = 0x00, 0x03, 0x0B, 0x10, 0x11, 0x14
_BLOCK_STARTS, _BLOCK_ENDS = (0x02, LOOP, 0x04, 0x06, 0x1F), (END, 0x18)
BRANCHES = (0x0C, 0x0D, 0x0E)
_LOCAL_GET, _LOCAL_SET = 0x20, 0x21
_TYPED_REFERENCES = (0x63, 0x64)


def _table(*rows: tuple[str, Iterable[int]]) -> dict[int, str]:
    return {opcode: immediates for immediates, opcodes in rows for opcode in opcodes}


# An instruction's immediates, a letter each: n a LEB128 number, t a type, m a memory argument, b a byte,
# N and T vectors of numbers and of types, and C the catch clauses of try_table.
_PLAIN = _table(
    ("", [0x00, 0x01, 0x05, 0x0A, 0x0B, 0x0F, 0x19, 0x1A, 0x1B, *range(0x45, 0xC5), 0xD1, 0xD3, 0xD4]),
    ("t", [0x02, 0x03, 0x04, 0x06]),
    ("n", [0x07, 0x08, 0x09, 0x0C, 0x0D, 0x10, 0x12, 0x14, 0x15, 0x18, *range(0x20, 0x27), *range(0x3F, 0x43)]),
    ("n", [0xD0, 0xD2, 0xD5, 0xD6]),
    ("nn", [0x11, 0x13]),
    ("Nn", [0x0E]),
    ("T", [0x1C]),
    ("tC", [0x1F]),
    ("m", [*range(0x28, 0x3F)]),
    ("b" * 4, [0x43]),
    ("b" * 8, [0x44]),
)
_PREFIXED = {
    0xFB: _table(
        ("", [15, *range(26, 31)]),
        ("n", [0, 1, 6, 7, 11, 12, 13, 14, 16, 20, 21, 22, 23]),
        ("nn", [2, 3, 4, 5, 8, 9, 10, 17, 18, 19]),
        ("bnnn", [24, 25]),
    ),
    0xFC: _table(("", [*range(8), *range(19, 23)]), ("n", [9, 11, 13, 15, 16, 17]), ("nn", [8, 10, 12, 14])),
    0xFD: _table(
        ("", [*range(0x114)]),
        ("m", [*range(12), 92, 93]),
        ("b" * 16, [12, 13]),
        ("b", [*range(21, 35)]),
        ("mb", [*range(84, 92)]),
    ),
    0xFE: _table(("m", [*range(0x4F)]), ("b", [3])),
}


def instruction_offsets(data: bytes, body: range) -> list[int]:
    """Raises `CutShort` or `Malformed`, also for an instruction of a proposal that it does not know."""
    groups, at = unsigned(data, body.start)
    for _ in range(groups):
        at = _skip("nt", data, at)
    offsets = []
    while at < body.stop:
        offsets.append(at)
        opcode, at = data[at], at + 1
        table = _PREFIXED.get(opcode, _PLAIN)
        if table is not _PLAIN:
            opcode, at = unsigned(data, at)
        if opcode not in table:
            raise Malformed(f"the instruction at {offsets[-1]:#x} is not known")
        at = _skip(table[opcode], data, at)
    if at != body.stop:
        raise CutShort("a function ends inside an instruction")
    return offsets


def _skip(immediates: str, data: bytes, at: int) -> int:
    for kind in immediates:
        if kind == "b":
            at += 1
            continue
        number, at = unsigned(data, at)
        if kind == "t" and number in _TYPED_REFERENCES and data[at - 1] == number:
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
    """Such code keeps setting a local only to get it again, which is the first thing that any optimiser removes."""
    pairs = sum(
        data[first] == _LOCAL_SET
        and data[second] == _LOCAL_GET
        and unsigned(data, first + 1)[0] == unsigned(data, second + 1)[0]
        for first, second in pairwise(offsets)
    )
    return pairs * 25 >= len(offsets)
