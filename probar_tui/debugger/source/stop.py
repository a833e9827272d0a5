"""A thread that stands still inside a module, as the user sees it."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self, TypeVar

from probar_tui.browser.cdp.inspector import CallFrame, Halt
from probar_tui.browser.failure import PageFailure
from probar_tui.core.frames import Frame, Stack
from probar_tui.debugger.source.machine import StoppedFrame
from probar_tui.debugger.source.modules import DebuggedModule, ThreadModules, reading
from probar_tui.diagnosis.stacks.hangs import halted_frame
from probar_tui.diagnosis.stacks.parsing import MAX_FRAMES
from probar_tui.diagnosis.stacks.resolver import Stacks, notes_on
from probar_tui.wasm.dwarf.locations import Unavailable
from probar_tui.wasm.dwarf.variables import Variable, Variables

T = TypeVar("T")


class _Origin(NamedTuple):
    """What a frame of the stack is in the browser."""

    call: CallFrame
    module: DebuggedModule | None
    level: int
    """Among the frames that inlining has made of that call."""


class Stop:
    """`selected` is the frame whose variables are shown: at first the user's own innermost."""

    def __init__(self, modules: ThreadModules, stack: Stack, origins: list[_Origin], *, is_trap: bool) -> None:
        self.thread, self.stack, self.is_trap = modules.inspector.thread.name, stack, is_trap
        self.selected = stack.frames.index(stack.headline) if stack.headline else 0
        if not is_trap and not any(
            frame.own for frame, origin in zip(stack.frames, origins, strict=True) if origin.call is origins[0].call
        ):
            self.selected = 0
        self._inspector, self._origins = modules.inspector, origins
        self._machines: dict[str, StoppedFrame] = {}

    @classmethod
    async def of(cls, halt: Halt, modules: ThreadModules, stacks: Stacks, *, is_trap: bool) -> Self:
        calls = [
            call for call in halt.frames[:MAX_FRAMES] if call.is_wasm or (call.url and "/__probar/" not in call.url)
        ]
        found = {call.script: await modules.module(call.script) for call in calls if call.is_wasm}

        def resolve() -> tuple[Stack, list[_Origin]]:
            frames, origins = list[Frame](), []
            for call in calls:
                module = found.get(call.script)
                for level, frame in enumerate(stacks.frames_of(halted_frame(call), module.loaded if module else None)):
                    frames.append(frame)
                    origins.append(_Origin(call, module, level))
            notes = notes_on(frames, [module.loaded for module in found.values() if module])
            return Stack(tuple(frames), (), notes), origins

        return cls(modules, *await reading(resolve), is_trap=is_trap)

    @property
    def frame(self) -> Frame:
        return self.stack.frames[self.selected]

    async def variables(self) -> list[Variable]:
        """Of the selected frame. With no DWARF they are the module's own locals."""
        if not self._origins[self.selected].call.is_wasm:
            return []
        try:
            return await self._with_variables(
                lambda known: known.listed(self.frame.line), lambda machine: machine.locals
            )
        except Unavailable as why:
            return [Variable("", "", f"<{why}>")]

    async def evaluate(self, expression: str) -> str:
        """A variable of the source. In a frame of JavaScript, any expression."""
        call = self._origins[self.selected].call

        def among_locals(machine: StoppedFrame) -> Variable:
            named = (local for local in machine.locals if local.name[1:] == expression.removeprefix("$"))
            if local := next(named, None):
                return local
            raise Unavailable("this code has no DWARF, so its variables are $var0, $var1 and so on")

        try:
            if not call.is_wasm:
                return json.dumps(await self._inspector.evaluate(call, expression), ensure_ascii=False)
            found = await self._with_variables(lambda known: known.evaluate(expression), among_locals)
        except Unavailable as why:
            return f"Cannot show that: {str(why).rstrip('.?')}{'?' if str(why).endswith('?') else '.'}"
        except PageFailure as failure:
            return failure.message
        return f"{expression}: {found.type} = {found.value}"

    async def _with_variables(self, with_dwarf: Callable[[Variables], T], without: Callable[[StoppedFrame], T]) -> T:
        origin = self._origins[self.selected]
        machine = self._machines.setdefault(origin.call.id, StoppedFrame(self._inspector, origin.call))
        return await reading(partial(_look, origin, machine, with_dwarf, without))


def _look(
    origin: _Origin, machine: StoppedFrame, with_dwarf: Callable[[Variables], T], without: Callable[[StoppedFrame], T]
) -> T:
    symbols, offset = origin.module and origin.module.symbols, origin.call.column
    index = symbols.module.function_at(offset) if symbols else None
    try:
        dwarf = symbols.dwarf if symbols and index is not None and symbols.rows(index) else None
        if symbols and dwarf and index is not None and (calls := dwarf.scopes(symbols.module.bodies[index], offset)):
            return with_dwarf(Variables(dwarf, machine, calls, offset, origin.level))
    except Unavailable:
        raise
    except Exception as error:  # Broken DWARF can raise anything.
        raise Unavailable("its debug information is broken") from error
    return without(machine)
