"""A stopped frame's locals and memory."""

import asyncio
from base64 import b64decode
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any

from probar_tui.browser.cdp.inspector import CallFrame, Inspector
from probar_tui.browser.failure import PageFailure
from probar_tui.wasm.dwarf.locations import OPTIMISED_AWAY, Unavailable
from probar_tui.wasm.dwarf.values import float_text
from probar_tui.wasm.dwarf.variables import Variable

_BLOCK_BYTES = 4096
_PATIENCE_S = 5
_SLOTS = """((store) => {
  const slots = [];
  for (let slot; (slot = store[slots.length]); ) {
    const View = {i32: Int32Array, i64: BigInt64Array, f32: Float32Array, f64: Float64Array}[slot.type];
    slots.push([slot.type, View ? [...new Uint8Array(View.of(slot.value).buffer)] : []]);
  }
  return slots;
})(%s)"""
_BLOCK = f"btoa(String.fromCharCode(...new Uint8Array(memories[0].buffer, %d, {_BLOCK_BYTES})))"


class StoppedFrame:
    """A `Machine`. Make it on the event loop, and use it in another thread, which waits for each answer."""

    def __init__(self, inspector: Inspector, frame: CallFrame) -> None:
        self._inspector, self._frame, self._loop = inspector, frame, asyncio.get_running_loop()
        self._slots: dict[str, list[tuple[str, list[int]]]] = {}
        self._blocks: dict[int, bytes] = {}

    def memory(self, address: int, size_bytes: int) -> bytes:
        first = address - address % _BLOCK_BYTES
        for start in range(first, address + size_bytes, _BLOCK_BYTES):
            if start not in self._blocks:
                self._blocks[start] = b64decode(self._ask(_BLOCK % start, f"{address:#x} is outside the memory"))
        data = b"".join(self._blocks[start] for start in range(first, address + size_bytes, _BLOCK_BYTES))
        return data[address - first : address - first + size_bytes]

    def slot(self, store: str, index: int) -> bytes:
        slots = self._read(store)
        if index >= len(slots):
            raise Unavailable(OPTIMISED_AWAY)
        return bytes(slots[index][1])

    @cached_property
    def locals(self) -> list[Variable]:
        """As the module itself has them, for code with no DWARF."""
        found = []
        for index, (kind, data) in enumerate(self._read("locals")):
            number = float_text(bytes(data)) if kind[0] == "f" else str(int.from_bytes(data, "little", signed=True))
            found.append(Variable(f"$var{index}", kind, number if data else "…"))
        return found

    def _read(self, store: str) -> list[tuple[str, list[int]]]:
        if store not in self._slots:
            self._slots[store] = self._ask(_SLOTS % store, f"the browser does not show the frame's {store}")
        return self._slots[store]

    def _ask(self, expression: str, otherwise: str) -> Any:
        asking = asyncio.run_coroutine_threadsafe(self._inspector.evaluate(self._frame, expression), self._loop)
        try:
            return asking.result(_PATIENCE_S)
        except (PageFailure, TimeoutError, CancelledError) as error:
            raise Unavailable(otherwise) from error
