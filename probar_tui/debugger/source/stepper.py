"""A step by line, into a call or out of one. It takes several of the browser's steps, which go by instruction."""

from functools import partial
from itertools import pairwise

from probar_tui.browser.cdp.inspector import CallFrame, Halt
from probar_tui.debugger.source.modules import ThreadModules, reading
from probar_tui.wasm.stepping import Move, step_targets


class Stepper:
    def __init__(self, modules: ThreadModules, move: Move, start: Halt) -> None:
        self._modules, self._inspector, self._move = modules, modules.inspector, move
        self._start, self._depth = _in_module(start), len(start.frames)
        self._by_instruction = False

    async def begin(self) -> None:
        """In code with no source of the user's, a step is one instruction."""
        self._by_instruction = not await self._targets(self._start, None)
        targets = await self._targets(self._start, self._move)
        if self._move == "out" and not targets:
            await self._inspector.step_out()
        elif self._by_instruction:
            await self._inspector.step(self._start.script, (), enters_calls=self._move == "into")
        else:
            await self._run_to(self._start, targets, enters_calls=self._move == "into")

    async def has_arrived(self, halt: Halt) -> bool | None:
        """If not, it has sent the thread on. `None` if that has left the module, so that the step is over."""
        top, depth = halt.frames[0], len(halt.frames)
        if top.is_wasm and self._by_instruction:
            return True
        statements = await self._targets(top, None) if top.is_wasm else set()
        if not statements:
            callers = [frame for frame in halt.frames[1:] if frame.is_wasm]
            await (self._inspector.step_out() if callers else self._inspector.resume())
            return False if callers else None
        if depth < self._depth:
            return True
        move = self._move if depth == self._depth else None
        targets = await self._targets(self._start, move) if move else statements
        if top.column in targets:
            return True
        await self._run_to(top, targets, enters_calls=move == "into")
        return False

    async def _targets(self, frame: CallFrame, move: Move | None) -> set[int]:
        module = await self._modules.module(frame.script)
        return (
            await reading(partial(step_targets, module.symbols, frame.column, move, module.is_own)) if module else set()
        )

    async def _run_to(self, frame: CallFrame, targets: set[int], *, enters_calls: bool) -> None:
        debugged = await self._modules.module(frame.script)
        module = debugged.symbols.module if debugged else None
        body = module.bodies.get(module.function_at(frame.column) or 0, range(0)) if module else range(0)
        edges = [body.start - 1, *sorted(targets), body.stop]
        skipped = (range(before + 1, after) for before, after in pairwise(edges))
        await self._inspector.step(frame.script, skipped, enters_calls=enters_calls)


def _in_module(halt: Halt) -> CallFrame:
    return next((frame for frame in halt.frames if frame.is_wasm), halt.frames[0])
