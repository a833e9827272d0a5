"""Where a variable is at some instruction. See "DWARF for WebAssembly" for DW_OP_WASM_location."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from elftools.dwarf.die import DIE
from elftools.dwarf.dwarf_expr import DWARFExprOp, DWARFExprParser
from elftools.dwarf.locationlists import BaseAddressEntry, LocationEntry

from probar_tui.wasm.dwarf.entries import attribute
from probar_tui.wasm.dwarf.info import Dwarf

_STORES = ("locals", "globals", "stack", "globals")
_MAX_PIECE_BYTES = 2**16
_BINARY: dict[str, Callable[[int, int], int]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda value, bits: value << min(bits, 64),
    "shr": operator.rshift,
}


class Unavailable(Exception):
    """A value cannot be shown. Its text says why."""


OPTIMISED_AWAY = "optimised away"


class Machine(Protocol):
    """A frame that is stopped. Both methods raise `Unavailable`."""

    def memory(self, address: int, size_bytes: int) -> bytes: ...

    def slot(self, store: str, index: int) -> bytes:
        """One of the `locals`, the `globals` or the operands on the `stack`."""


class Storage(NamedTuple):
    """An address in memory; or else the value's own bytes, with `None` for those that were optimised away."""

    address: int | None = None
    data: Sequence[int | None] = ()


class Locations:
    """For one frame."""

    def __init__(self, dwarf: Dwarf, machine: Machine, function: DIE, offset: int) -> None:
        """`function` is the one that really runs, around any that were inlined."""
        self._dwarf, self._machine, self._function, self._offset = dwarf, machine, function, offset
        self._address_bytes = function.cu["address_size"]

    def of(self, variable: DIE) -> Storage:
        constant = attribute(variable, "DW_AT_const_value")
        if "DW_AT_location" in variable.attributes:
            return self._run(variable, self._expression(variable, "DW_AT_location"))
        if isinstance(constant, int):
            return Storage(data=(constant % 2**128).to_bytes(16, "little"))
        return Storage(data=constant or ())

    def _expression(self, entry: DIE, name: str) -> list[DWARFExprOp]:
        given = entry.attributes[name]
        code = given.value if isinstance(given.value, list) else self._listed(entry, given.value)
        return DWARFExprParser(entry.cu.structs).parse_expr(code)

    def _listed(self, entry: DIE, at: int) -> list[int]:
        lists, base = self._dwarf.info.location_lists(), self._dwarf.base_address(entry)
        address = self._offset - self._dwarf.code.start
        for item in lists.get_location_list_at_offset(at, entry) if lists else ():
            if isinstance(item, BaseAddressEntry):
                base = item.base_address
            elif isinstance(item, LocationEntry) and (
                item.begin_offset <= address - (0 if item.is_absolute else base) < item.end_offset
            ):
                return item.loc_expr
        return []

    def _run(self, entry: DIE, operations: list[DWARFExprOp]) -> Storage:
        """A value may come in pieces, each with an expression of its own."""
        data: list[int | None] = []
        start = 0
        for place, operation in enumerate(operations):
            if operation.op_name == "DW_OP_piece":
                size_bytes = min(operation.args[0], _MAX_PIECE_BYTES)
                address, piece = self._run_piece(entry, operations[start:place])
                piece = piece if address is None else self._machine.memory(address, size_bytes)
                data += [*piece, *[None] * size_bytes][:size_bytes]
                start = place + 1
        return Storage(data=data) if start else self._run_piece(entry, operations)

    def _run_piece(self, entry: DIE, operations: list[DWARFExprOp]) -> Storage:
        stack: list[int] = []
        for operation in operations:
            name = operation.op_name.removeprefix("DW_OP_")
            if name == "stack_value":
                return Storage(data=(stack[-1] % 2**128).to_bytes(16, "little"))
            if name == "implicit_value":
                return Storage(data=operation.args[0])
            if name in _BINARY:
                right = stack.pop()
                stack.append(_BINARY[name](stack.pop(), right))
            elif name in ("deref", "deref_size"):
                size_bytes = operation.args[0] if operation.args else self._address_bytes
                stack.append(int.from_bytes(self._machine.memory(self._address(stack.pop()), size_bytes), "little"))
            elif name == "plus_uconst":
                stack[-1] += operation.args[0]
            elif name == "dup":
                stack.append(stack[-1])
            else:
                stack.append(self._operand(entry, name, operation.args))
        return Storage(self._address(stack[-1])) if stack else Storage()

    def _operand(self, entry: DIE, name: str, arguments: list[Any]) -> int:
        if name == "WASM_location":
            return int.from_bytes(self._machine.slot(_STORES[arguments[0]], arguments[1]), "little")
        if name == "fbreg" and entry is not self._function:
            base = self._run_piece(self._function, self._expression(self._function, "DW_AT_frame_base"))
            return int(arguments[0]) + (base.address or int.from_bytes(known(base.data, self._address_bytes), "little"))
        if name in ("addr", "addrx"):
            address = self._dwarf.info.get_addr(entry.cu, arguments[0]) if name == "addrx" else int(arguments[0])
            if address >= 256**self._address_bytes - 2:  # The linker dropped it.
                raise Unavailable(OPTIMISED_AWAY)
            return address
        if name.startswith("lit"):
            return int(name[3:])
        if name.startswith("const") and len(arguments) == 1:
            return int(arguments[0])
        raise Unavailable(f"probar cannot follow its DW_OP_{name}")

    def _address(self, value: int) -> int:
        return int(value % 256**self._address_bytes)


def known(data: Sequence[int | None], size_bytes: int) -> bytes:
    present = bytes(byte for byte in data[:size_bytes] if byte is not None)
    if len(present) < size_bytes:
        raise Unavailable(OPTIMISED_AWAY)
    return present
