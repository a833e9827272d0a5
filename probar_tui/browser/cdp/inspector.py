"""The DevTools debugger on one thread, for WebAssembly: a place in a module is line 0, at the offset as its column."""

import asyncio
from base64 import b64decode
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from probar_tui.browser.cdp.threads import Message, Thread
from probar_tui.browser.failure import PageFailure

_LOOKS, _LOOK_S = 15, 3


class CallFrame(NamedTuple):
    id: str
    name: str
    script: str
    url: str
    is_wasm: bool
    line: int
    column: int
    """Both count from 0. In a module, the column is the offset."""
    is_entering: bool
    """Its function has not begun."""


class Halt(NamedTuple):
    """The thread stands still until it is told to go on."""

    frames: list[CallFrame]
    breakpoints: list[str]
    """The ids of those that it hit."""
    thrown: str | None
    """What is being thrown, with its stack."""


class Inspector:
    def __init__(self, thread: Thread, on_halt: Callable[["Inspector", Halt], Awaitable[None]]) -> None:
        self.thread = thread
        self.modules: dict[str, str] = {}
        """By its script's id, the address of each module that the thread has."""
        self.sizes: dict[str, int] = {}
        """By its script's id, each module's size in bytes."""
        self.halt: Halt | None = None
        """Where it stands now. A worker's start may end a halt, so one that is being dealt with may be over."""
        self._urls: dict[str, str] = {}
        self._on_halt = on_halt
        thread.on("Debugger.scriptParsed", self._parsed)
        thread.on("Debugger.paused", self._paused)
        thread.on("Debugger.resumed", self._resumed)
        thread.on("Page.frameNavigated", self._navigated)

    async def enable(self) -> None:
        """Turns the debugger on. It pauses at every exception: a trap that a runtime rethrows has lost its frames."""
        await asyncio.gather(
            self.thread.send("Debugger.enable"),
            self.thread.send("Debugger.setPauseOnExceptions", state="all"),
            *([self.thread.send("Page.enable")] if self.thread.is_page else []),
        )

    async def bytecode(self, script: str) -> bytes:
        return b64decode((await self.thread.send("Debugger.getScriptSource", scriptId=script))["bytecode"])

    async def set_breakpoint(self, script: str, offset: int) -> str:
        location = {"scriptId": script, "lineNumber": 0, "columnNumber": offset}
        return str((await self.thread.send("Debugger.setBreakpoint", location=location))["breakpointId"])

    async def remove_breakpoint(self, breakpoint_id: str) -> None:
        await self.thread.send("Debugger.removeBreakpoint", breakpointId=breakpoint_id)

    async def resume(self) -> None:
        await self.thread.send("Debugger.resume")

    async def step_out(self) -> None:
        await self.thread.send("Debugger.stepOut")

    async def step(self, script: str, skipped: Iterable[range], *, enters_calls: bool) -> None:
        """Goes on to the next instruction that is in none of these ranges, which must be in order."""
        skip_list = [
            {
                "scriptId": script,
                "start": {"lineNumber": 0, "columnNumber": part.start},
                "end": {"lineNumber": 0, "columnNumber": part.stop},
            }
            for part in skipped
            if part
        ]
        await self.thread.send("Debugger.stepInto" if enters_calls else "Debugger.stepOver", skipList=skip_list)

    async def evaluate(self, frame: CallFrame, expression: str) -> Any:
        """In a module's frame, `locals`, `globals`, `stack` and `memories` are at hand. Raises `PageFailure`."""
        answer = await self.thread.send(
            "Debugger.evaluateOnCallFrame",
            callFrameId=frame.id,
            expression=expression,
            returnByValue=True,
            timeout=3000,
        )
        if "exceptionDetails" in answer:
            raise PageFailure(answer["result"].get("description", "It threw.").partition("\n")[0])
        return answer["result"].get("value")

    def _paused(self, event: Message) -> None:
        self.halt = self._halt(event)
        self.thread.start(self._on_halt(self, self.halt))

    def _resumed(self, _event: Message) -> None:
        self.halt = None

    def _parsed(self, event: Message) -> None:
        if event.get("scriptLanguage") == "WebAssembly":
            self.modules[event["scriptId"]] = event["url"]
            self.sizes[event["scriptId"]] = event["endColumn"]
        if event["url"]:
            self._urls[event["scriptId"]] = event["url"]

    def _navigated(self, event: Message) -> None:
        if "parentId" not in event["frame"]:
            self.modules.clear()

    def _halt(self, event: Message) -> Halt:
        frames = []
        for frame in event["callFrames"]:
            script, line, column = (frame["location"].get(key, 0) for key in ("scriptId", "lineNumber", "columnNumber"))
            is_entering = frame["location"] == frame.get("functionLocation")
            url, name = self._urls.get(script, ""), frame["functionName"]
            frames.append(
                CallFrame(frame["callFrameId"], name, script, url, script in self.modules, line, column, is_entering)
            )
        is_throwing = event["reason"] in ("exception", "promiseRejection")
        thrown = str(event.get("data", {}).get("description", "")) if is_throwing else None
        return Halt(frames, event.get("hitBreakpoints", []), thrown)


async def look_at_workers(page: Thread) -> list[tuple[str, list[list[CallFrame]]]]:
    """The name of each worker that is running code, and its stack at several moments."""
    looks: dict[Thread, list[list[CallFrame]]] = {}

    async def halted(inspector: Inspector, halt: Halt) -> None:
        looks.setdefault(inspector.thread, []).append(halt.frames[halt.frames[0].is_entering :])
        await inspector.resume()

    async def follow(worker: Thread) -> None:
        Inspector(worker, halted)
        await worker.send("Debugger.enable")
        workers.append(worker)

    workers: list[Thread] = []
    await page.follow_workers(follow)
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOOK_S):
            while not any(len(stacks) >= _LOOKS for stacks in looks.values()):
                for worker in workers:
                    worker.start(worker.send("Debugger.pause"))
                await asyncio.sleep(0.02)
    for worker in workers:
        worker.start(worker.send("Debugger.disable"))
    return [(worker.name, list(stacks)) for worker, stacks in looks.items() if len(stacks) >= _LOOKS]
