"""The program that rewrites modules in a page, and what it has done to one.

The page sends no map of its work. The same program is run here, in Node.js, once for each module.
"""

import json
import os
import subprocess
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from probar_tui import wasm
from probar_tui.browser.find import bundled_node
from probar_tui.core.errors import SetupError
from probar_tui.diagnosis.stacks.parsing import RawFrame
from probar_tui.page import script
from probar_tui.wasm.module import Module

LEAST_BYTES = 100
"""A smaller module is a test of the browser, or wraps a callback."""
_IN_NODE = """
const {probes, shifts} = (%s)(require("fs").readFileSync(0), %s);
process.stdout.write(new Uint8Array(Uint32Array.from([probes.length].concat(probes, shifts)).buffer));
"""


class Patch(NamedTuple):
    """Bytes that replace as many in one module."""

    mark: str
    offset: int
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Instruments:
    """What to do to a run's modules."""

    coverage: bool = False
    leaks: bool = False
    trace: bool = False
    patch: Patch | None = None

    def __bool__(self) -> bool:
        return self.coverage or self.leaks or self.trace or self.patch is not None

    @property
    def _rewriting(self) -> dict[str, object]:
        return {"covers": self.coverage, "followsAllocator": self.leaks, "leastBytes": LEAST_BYTES}

    def program(self) -> str:
        """As `page/telemetry.js` takes one."""
        patch = self.patch and {"mark": self.patch.mark, "offset": self.patch.offset, "bytes": [*self.patch.content]}
        wanted = {"coverage": self.coverage, "leaks": self.leaks, "trace": self.trace}
        parts = ", ".join(script(f"instruments-{name}") for name, is_wanted in wanted.items() if is_wanted)
        options, rewriter = (
            json.dumps(self._rewriting | {"patch": patch}),
            _rewriter() if self.coverage or self.leaks else "null",
        )
        return f"((report) => ({script('instruments')})(report, {options}, {rewriter}, [{parts}]))"

    def layout_of(self, module: Module) -> "Layout":
        """It runs Node.js, so it is for a thread."""
        return _layout(module, json.dumps(self._rewriting))


@cache
def _rewriter() -> str:
    table = Path(wasm.__file__).with_name("opcodes.json").read_text(encoding="utf-8")
    reader = f"({script('wasm-decoder')})({table})"
    return f"((Reader) => ({script('wasm-rewriter')})(Reader, ({script('wasm-outline')})(Reader)))({reader})"


def mark_of(content: bytes) -> str:
    """A page has no better hash that it need not wait for."""
    return f"{len(content)}-{zlib.crc32(content)}"


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a rewritten module's probes and code were in the user's own."""

    module: Module
    probes: Sequence[int]
    """The offset of each, by its number."""
    new_starts: Sequence[int]
    old_starts: Sequence[int]
    """Of each stretch of code; 0 for one that is new."""

    def probe_at(self, offset: int) -> int:
        """The number of the probe that has run whenever the instruction at this offset has."""
        return self._numbers[bisect_right(self._offsets, offset) - 1]

    def first_probe_from(self, offset: int) -> int:
        return self._offsets[bisect_left(self._offsets, offset)]

    def restore(self, frame: RawFrame) -> RawFrame | None:
        """`None` for a frame of the rewriter's own. Raises `ValueError` if it cannot be of this module."""
        if frame.offset is None:
            return frame if frame.index in self.module.bodies or frame.index is None else None
        stretch = bisect_right(self.new_starts, frame.offset) - 1
        if stretch < 0:
            raise ValueError
        if not self.old_starts[stretch]:
            return None
        offset = self.old_starts[stretch] + frame.offset - self.new_starts[stretch]
        index = self.module.function_at(offset)
        is_moved = frame.index is not None and frame.index not in self.module.bodies
        if index is None or (frame.index not in (None, index) and not is_moved):
            raise ValueError
        return replace(frame, index=index, offset=offset)

    @cached_property
    def _numbers(self) -> list[int]:
        return sorted(range(len(self.probes)), key=self.probes.__getitem__)

    @cached_property
    def _offsets(self) -> list[int]:
        return sorted(self.probes)


@lru_cache(maxsize=8)
def _layout(module: Module, options: str) -> Layout:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NODE_")}
    command = [bundled_node(), "--eval", _IN_NODE % (_rewriter(), options)]
    done = subprocess.run(command, input=module.data, capture_output=True, env=environment, check=False)
    if done.returncode:
        raise SetupError(
            "Node.js could not rewrite a module that the browser did.", "Check that this computer has free memory."
        )
    count, *numbers = array("I", done.stdout)
    return Layout(module, numbers[:count], numbers[count::2], numbers[count + 1 :: 2])
