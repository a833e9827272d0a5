"""The instructions that are the compiler's own: the stack pointer, addresses, masks, and checks that end in a trap.

It follows values through the operand stack and the locals in the order of the code. That is exact for unoptimised
code, and good enough for the rest.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from probar_tui.wasm.instructions import BRANCHES, CALL, CALL_INDIRECT, END, LOOP, UNREACHABLE
from probar_tui.wasm.module import Module, signed, unsigned

CONSTANTS, LOADS, STORES = range(0x41, 0x45), range(0x28, 0x36), range(0x36, 0x3F)
BR_IF, EQZ, I32_CONST = 0x0D, 0x45, 0x41
_COMPARISONS = (*range(0x46, 0x50), *range(0x51, 0x67))
_BINARY = (*_COMPARISONS, *range(0x6A, 0x79), *range(0x7C, 0x8B), *range(0x92, 0x99), *range(0xA0, 0xA7))
_UNARY = [opcode for opcode in range(0x45, 0xC5) if opcode not in _BINARY]
_BLOCK, _IF, _RETURN, _DROP, _SELECT = 0x02, 0x04, 0x0F, 0x1A, 0x1B
_LOCAL_GET, _LOCAL_SET, _LOCAL_TEE, _GLOBAL_GET, _GLOBAL_SET = range(0x20, 0x25)
_ADD, _SUB, _MUL, _AND, _XOR, _SHL, _SHR_S = 0x6A, 0x6B, 0x6C, 0x71, 0x73, 0x74, 0x75
_NARROW = (*_COMPARISONS, EQZ, 0x50, _AND, _XOR, *range(0x2C, 0x30))
_RIGHT_SHIFTS = (_SHR_S, 0x76, 0x87, 0x88)
_LOWEST_ADDRESS = 1024
"""The linker puts no data below this."""


class _Value(NamedTuple):
    offset: int
    opcode: int
    operands: "tuple[_Value, ...]" = ()
    is_frame: bool = False
    """It is the stack pointer, or an address made from it."""
    slot: int | None = None
    """For such an address, how far it is into the function's frame, if that is a constant."""


_UNKNOWN = _Value(-1, -1)


def _store_bytes(opcode: int) -> int:
    return (4, 8, 4, 8, 1, 2, 1, 2, 4)[opcode - STORES.start]


def _load_bytes(opcode: int) -> int:
    return (4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4)[opcode - LOADS.start]


def stack_pointer(module: Module) -> int | None:
    """The global that functions most often read and then subtract from. Its number is a convention only."""
    data, seen = module.data, Counter[int]()
    for body in module.bodies.values():
        at = data.find(_GLOBAL_GET, body.start, min(body.stop, body.start + 24))
        if at >= 0 and 0x6B in data[at : at + 28]:
            seen[unsigned(data, at + 1)[0]] += 1
    return next((index for index, _ in seen.most_common(1)), None)


class Bookkeeping:
    """Of one function."""

    def __init__(self, data: bytes, instructions: list[int], stack_pointer: int | None) -> None:
        self._data, self._instructions, self._stack_pointer = data, instructions, stack_pointer
        self._own, self._used = set[int](), set[int]()
        self._stack, self._locals = list[_Value](), dict[int, _Value]()
        self._targets = self._branch_targets()
        self._stored_slots: dict[int, int] = {}
        """By the offset of each store into the frame."""
        self._read_slots: set[int | None] = {0}
        """Those that are loaded, or whose address is taken. `None` stands for one that is not known."""
        self._is_frame_shared = False
        """An address in the frame is passed to a call, or stored."""
        for place, offset in enumerate(instructions):
            self._step(place, offset, data[offset])

    def __contains__(self, offset: int) -> bool:
        return offset in self._own or (self._data[offset] in CONSTANTS and offset not in self._used)

    def unread_stores(self, variable_slots: Collection[int]) -> set[int]:
        """The stores to variables that nothing reads. Unoptimised Rust keeps such a copy of each, for debuggers.

        If the frame is shared, a slot where no variable starts may be a field that another function reads.
        """
        if None in self._read_slots:
            return set()
        return {
            offset
            for offset, slot in self._stored_slots.items()
            if (slot in variable_slots or not self._is_frame_shared)
            and self._read_slots.isdisjoint(range(slot, slot + _store_bytes(self._data[offset])))
        }

    def _note_access(self, offset: int, address: _Value) -> None:
        if not address.is_frame:
            return
        _, after_alignment = unsigned(self._data, offset + 1)
        slot = None if address.slot is None else address.slot + unsigned(self._data, after_alignment)[0]
        if self._data[offset] in LOADS:
            self._read_slots.update([None] if slot is None else range(slot, slot + _load_bytes(self._data[offset])))
        elif slot is not None:
            self._stored_slots[offset] = slot

    def _slot(self, opcode: int, left: _Value, right: _Value) -> int | None:
        if opcode == _SUB and left.opcode == _GLOBAL_GET and left.is_frame:
            return 0
        if opcode == _ADD and left.slot is not None and (distance := self._constant(right)) is not None:
            self._read_slots.add(left.slot + distance)
            return left.slot + distance
        return None

    def _pop(self) -> _Value:
        value = self._stack.pop() if self._stack else _UNKNOWN
        self._used.add(value.offset)
        return value

    def _step(self, place: int, offset: int, opcode: int) -> None:
        number = unsigned(self._data, offset + 1)[0] if _LOCAL_GET <= opcode <= _GLOBAL_SET else 0
        if opcode in CONSTANTS or opcode == _GLOBAL_GET:
            self._stack.append(_Value(offset, opcode, is_frame=opcode == _GLOBAL_GET and number == self._stack_pointer))
        elif opcode == _LOCAL_GET:
            self._stack.append(self._locals.get(number, _UNKNOWN))
        elif opcode in (_LOCAL_SET, _LOCAL_TEE):
            self._locals[number] = self._stack.pop() if self._stack else _UNKNOWN
            if opcode == _LOCAL_TEE:
                self._stack.append(self._locals[number])
        elif opcode in LOADS or opcode in STORES:
            if opcode in STORES:
                self._hand_on(self._pop())
            self._address(address := self._pop())
            self._note_access(offset, address)
            if opcode in LOADS:
                self._stack.append(_Value(offset, opcode))
        elif opcode in _BINARY:
            right, left = self._pop(), self._pop()
            self._stack.append(self._binary(offset, opcode, left, right))
        elif opcode in _UNARY:
            self._stack.append(_Value(offset, opcode, (self._pop(),)))
        elif opcode in (BR_IF, _IF):
            self._branch(place, offset, self._pop())
        elif opcode == _SELECT:
            operands = (self._pop(), self._pop(), self._pop())
            self._is_frame_shared |= any(operand.is_frame for operand in operands)
            self._stack.append(_Value(offset, opcode, operands))
        elif opcode in (_DROP, _GLOBAL_SET):
            self._pop()
        elif opcode not in (_BLOCK, LOOP):
            while self._stack:  # How many a call takes is not worth working out.
                self._hand_on(self._pop())

    def _binary(self, offset: int, opcode: int, left: _Value, right: _Value) -> _Value:
        is_frame = (left.is_frame or right.is_frame) and opcode not in _COMPARISONS
        value = _Value(offset, opcode, (left, right), is_frame, self._slot(opcode, left, right))
        is_mask = opcode in (_AND, _XOR) and self._constant(right) in (1, -1, 0xFF, 0xFFFF) and left.opcode in _NARROW
        is_widening = opcode == _SHR_S and left.opcode == _SHL and self._constant(right) in (16, 24)
        if value.is_frame:
            self._address(value)
            self._own.add(offset)
        if value.is_frame or is_mask or is_widening:
            self._own |= {offset, *(part.offset for part in value.operands if part.opcode == I32_CONST)}
        if is_widening:
            self._own |= {left.offset, left.operands[1].offset}
        if opcode == _ADD:
            self._may_be_pointer(left)
            self._may_be_pointer(right)
        return value

    def _address(self, value: _Value) -> None:
        """Its last sum, and the scaling of an index by its element's size. The index itself is the user's."""
        if value.opcode in (I32_CONST, _ADD):
            self._own.add(value.offset)
        for part in value.operands if value.opcode == _ADD else ():
            if part.opcode == I32_CONST:
                self._own.add(part.offset)
            elif part.opcode in (_SHL, _MUL) and part.operands[1].opcode == I32_CONST:
                self._own |= {part.offset, part.operands[1].offset}

    def _hand_on(self, value: _Value) -> None:
        """It is stored, or given to a call."""
        self._is_frame_shared |= value.is_frame
        self._may_be_pointer(value)

    def _may_be_pointer(self, value: _Value) -> None:
        if (self._constant(value) or 0) >= _LOWEST_ADDRESS:
            self._own.add(value.offset)

    def _constant(self, value: _Value) -> int | None:
        return signed(self._data, value.offset + 1)[0] if value.opcode == I32_CONST else None

    def _branch(self, place: int, offset: int, condition: _Value) -> None:
        """An overflow or bounds check, or an assertion: one of its two ways goes straight to a trap."""
        ways = [place + 1, *([self._targets[offset]] if offset in self._targets else [])]
        if any(map(self._ends_in_a_trap, ways)):
            self._own.add(offset)
            self._sign_tests(condition)
            while condition.opcode in _NARROW and condition.operands:
                self._own |= {
                    condition.offset,
                    *(part.offset for part in condition.operands[1:] if part.opcode in CONSTANTS),
                }
                condition = condition.operands[0]
        elif condition.opcode == EQZ:  # It only turns the branch round, and the branch has a mutant of its own.
            self._own.add(condition.offset)

    def _sign_tests(self, value: _Value, depth: int = 0) -> None:
        """A product is checked by comparing its upper half with the sign of its lower."""
        amount = value.operands[1] if value.opcode in _RIGHT_SHIFTS else _UNKNOWN
        if amount.opcode in CONSTANTS[:2] and signed(self._data, amount.offset + 1)[0] in (31, 32, 63):
            self._own |= {value.offset, amount.offset}
        for part in value.operands if depth < 5 else ():
            self._sign_tests(part, depth + 1)

    def _ends_in_a_trap(self, start: int) -> bool:
        calls = 0
        for place in range(start, min(start + 60, len(self._instructions))):
            opcode = self._data[self._instructions[place]]
            calls += opcode in (CALL, CALL_INDIRECT)
            if opcode == UNREACHABLE or opcode in (*BRANCHES, _RETURN, _IF, LOOP) or calls > 2:
                return opcode == UNREACHABLE
        return False

    def _branch_targets(self) -> dict[int, int]:
        """For each br_if that leaves a block, the place of that block's end among the instructions."""
        targets, open_blocks = dict[int, int](), list[tuple[int, list[int]]]()
        for place, offset in enumerate(self._instructions):
            opcode = self._data[offset]
            if opcode in (_BLOCK, LOOP, _IF, 0x06, 0x1F):
                open_blocks.append((opcode, []))
            elif opcode == BR_IF and (depth := unsigned(self._data, offset + 1)[0]) < len(open_blocks):
                open_blocks[-1 - depth][1].append(offset)
            elif opcode in (END, 0x18) and open_blocks:
                kind, branches = open_blocks.pop()
                targets |= dict.fromkeys(branches if kind != LOOP else (), place)
        return targets
