"""Decides at each halt of a thread whether to ask the user, to step on or to let it run."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from probar_tui.browser.cdp.inspector import Halt, Inspector
from probar_tui.browser.cdp.threads import Thread
from probar_tui.browser.failure import PageFailure, Unsupported
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.config.allowed import allowing
from probar_tui.config.break_on import BreakOn, CodePlace
from probar_tui.debugger.commands import MOVES, STEPPING, Command
from probar_tui.debugger.source.modules import DebuggedModule, ThreadModules, reading
from probar_tui.debugger.source.stepper import Stepper
from probar_tui.debugger.source.stop import Stop
from probar_tui.diagnosis.stacks.sources import Source
from probar_tui.page import module_hook, script
from probar_tui.runner.run import Run

Ask = Callable[[str, Stop], Awaitable[Command]]
"""Is given the reason for a stop, and gives the user's answer."""

_MODULE_IS_READY = "probarModuleIsReady"
_STOPS = "globalThis[Symbol.for('probar.stops')]"


class SourceDebugger:
    """Follows the threads of a run's current page."""

    def __init__(self, run: Run, breakpoints: BreakOn, ask: Ask, may_stop: Callable[[Thread], bool]) -> None:
        self.is_attached = False
        self._run, self._breakpoints, self._ask, self._may_stop = run, breakpoints, ask, may_stop
        self._threads: dict[Inspector, ThreadModules] = {}
        self._modules: dict[bytes, DebuggedModule] = {}
        self._steppers: dict[Inspector, Stepper] = {}
        self._is_muted = False
        self._last_trap = ""

    async def attach(self, tab: Tab) -> None:
        """Raises `Unsupported` only if the user has asked for a stop that this engine cannot make."""
        self._threads, self._steppers = {}, {}
        try:
            page = await tab.session("stop inside a module")
        except Unsupported:
            if self._breakpoints.code or self._breakpoints.names_traps:
                raise
            return
        hook = f"{module_hook()}\n{script('stops')}"
        preparing: set[Thread] = set()

        async def follow(thread: Thread) -> None:
            inspector = Inspector(thread, self._halted)
            self._threads[inspector] = ThreadModules(inspector, self._run, self._modules)
            preparing.add(thread)
            try:
                await asyncio.gather(inspector.enable(), thread.send("Runtime.evaluate", expression=hook))
                await self._threads[inspector].set_breakpoints(self._places)
            finally:
                preparing.discard(thread)

        async def all_are_prepared() -> None:
            end_s = time.monotonic() + PATIENCE_S
            while preparing and time.monotonic() < end_s:
                await asyncio.sleep(0.005)

        await tab.prepare(hook)
        await asyncio.gather(follow(page), page.follow_workers(follow), page.hold_modules(all_are_prepared))
        self.is_attached = True

    async def toggle(self, place: CodePlace) -> str:
        """Sets a breakpoint, or clears it. Says what came of that."""
        if not self.is_attached:
            return "Only Chromium can stop inside a module."
        real, why_not = await self._find(place)
        same = {known for known in self._breakpoints.code if (await self._find(known))[0] == real}
        if same:
            self._breakpoints.code -= same
        elif not (why_not and self._modules):
            self._breakpoints.code.add(place)
        await self._update()
        if same:
            return f"Cleared the breakpoint at {real}."
        return f"No breakpoint at {place}: {why_not}" if why_not and self._modules else f"Set a breakpoint at {real}."

    async def places(self) -> set[CodePlace]:
        """The breakpoints, each at the file and the line where it really is."""
        return {(await self._find(place))[0] for place in list(self._breakpoints.code)}

    async def sources(self) -> list[Source]:
        """The user's own files that the modules so far were built from."""
        found = [await reading(module.sources) for module in await self._load_all()]
        return sorted({source for some in found for source in some if source.own})

    async def unmet(self) -> list[str]:
        """A sentence on each breakpoint that no module has had a place for."""
        found = {place: (await self._find(place))[1] for place in sorted(self._breakpoints.code)}
        return [f"The breakpoint at {place} was never set. {why}" for place, why in found.items() if why]

    async def unmute(self) -> None:
        """For the start of a step."""
        self._last_trap = ""
        if self._is_muted:
            self._is_muted = False
            await self._update()

    @property
    def _places(self) -> set[CodePlace]:
        return set() if self._is_muted else set(self._breakpoints.code)

    async def _load_all(self) -> list[DebuggedModule]:
        for modules in self._live_threads():
            await modules.all()
        return list(self._modules.values())

    def _live_threads(self) -> list[ThreadModules]:
        tracker = self._run.tracker
        is_open = tracker is not None and not tracker.tab.gone
        return [modules for inspector, modules in self._threads.items() if is_open and not inspector.thread.has_ended]

    async def _find(self, place: CodePlace) -> tuple[CodePlace, str]:
        """Where it really is; or why it is nowhere."""
        results = [await reading(partial(module.find, place)) for module in await self._load_all()]
        if real := next((real for real, offsets, _ in results if offsets), None):
            return real, ""
        return place, " ".join(dict.fromkeys(why for _, _, why in results)) or "No module was loaded."

    async def _update(self) -> None:
        await asyncio.gather(*(modules.set_breakpoints(self._places) for modules in self._live_threads()))

    async def _halted(self, inspector: Inspector, halt: Halt) -> None:
        began_s, modules = time.monotonic(), self._threads.get(inspector)
        if modules is None:
            return
        if halt.frames[0].name == _MODULE_IS_READY:
            with self._run.deadline.paused():
                await modules.set_breakpoints(self._places)
        if inspector.halt is not halt:
            return
        may_stop, stepper = self._may_stop(inspector.thread), self._steppers.pop(inspector, None)
        reason = self._reason(halt, modules) if may_stop else ""
        if stepper and may_stop and not reason:
            self._steppers[inspector] = stepper  # The next halt may come before the answer to the step does.
            if (has_arrived := await stepper.has_arrived(halt)) is not False:
                self._steppers.pop(inspector, None)
            if not has_arrived:
                return
            reason = STEPPING
        if not reason:
            await inspector.resume()
            return
        with self._run.deadline.paused():
            command = await self._stop(reason, halt, modules)
            if command is Command.STEP:  # The rest of the step is to run, though a breakpoint may be in a loop.
                self._is_muted = True
                await self._update()
            if self._run.environment.project.settings.hold_time:
                with suppress(PageFailure):
                    await inspector.evaluate(halt.frames[0], f"{_STOPS}?.skip({(time.monotonic() - began_s) * 1000})")
        if command in MOVES:
            stepper = self._steppers[inspector] = Stepper(modules, MOVES[command], halt)
            await stepper.begin()
        else:
            await inspector.resume()

    async def _stop(self, reason: str, halt: Halt, modules: ThreadModules) -> Command:
        stop = await Stop.of(halt, modules, self._run.environment.stacks, is_trap=halt.thrown is not None)
        holds_page = not modules.inspector.thread.is_page and self._run.environment.project.settings.hold_time
        if holds_page:
            await self._run.clock.hold(still=True)
        try:
            return await self._ask(reason, stop)
        finally:
            if holds_page:
                await self._run.clock.hold(still=False)

    def _reason(self, halt: Halt, modules: ThreadModules) -> str:
        """Empty for a halt that is not for the user."""
        if places := [modules.hits[hit] for hit in halt.breakpoints if hit in modules.hits]:
            return "" if self._is_muted else f"breakpoint at {places[0]}"
        is_trap = halt.thrown and halt.thrown.startswith("RuntimeError") and any(frame.is_wasm for frame in halt.frames)
        if not (halt.thrown and is_trap) or halt.thrown == self._last_trap:  # It may be caught, and thrown again.
            return ""
        self._last_trap, message = halt.thrown, halt.thrown.partition("\n")[0]
        return (
            ""
            if allowing(self._run.settings.allow_errors, message)
            else f"trap: {message.removeprefix('RuntimeError: ')}"
        )
