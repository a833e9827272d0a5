"""A page and its workers, each with a session of its own."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

from probar_tui.browser.failure import PageFailure

Message = dict[str, Any]
Handler = Callable[[Message], None]
_FOLLOWED = ("worker", "iframe")


class Thread(ABC):
    """The session of a page or a worker."""

    def __init__(self, name: str, *, is_page: bool) -> None:
        self.name, self.is_page = name, is_page
        self.has_ended = False
        self._tasks: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def send(self, method: str, **parameters: object) -> Message:
        """Raises `PageFailure`."""

    @abstractmethod
    def on(self, event: str, handler: Handler) -> None: ...

    def start(self, work: Awaitable[object]) -> None:
        """Does the work in the background. It ends quietly if the thread does."""

        async def quietly() -> None:
            with suppress(PageFailure):
                await work

        self._tasks.add(task := asyncio.create_task(quietly()))
        task.add_done_callback(self._tasks.discard)

    async def follow_workers(self, prepare: Callable[["Thread"], Awaitable[object]]) -> None:
        """Has `prepare` set up each worker, and each worker's workers.

        A new one waits for that before it runs, unless the driver starts it first.
        """
        workers: dict[str, _Worker] = {}

        async def attach(worker: _Worker, kind: str) -> None:
            try:
                if kind in _FOLLOWED:
                    await asyncio.gather(prepare(worker), worker.follow_workers(prepare))
            finally:
                if not worker.has_halted:  # Else the driver has started it, and this would end the halt.
                    await worker.send("Runtime.runIfWaitingForDebugger")

        def attached(event: Message) -> None:
            kind, url = event["targetInfo"]["type"], event["targetInfo"]["url"]
            name = f"{kind} {'' if url.startswith('blob:') else url.rpartition('/')[2]}".strip()
            worker = workers[event["sessionId"]] = _Worker(name, self, event["sessionId"])
            self.start(attach(worker, kind))

        def received(event: Message) -> None:
            if worker := workers.get(event["sessionId"]):
                worker.receive(json.loads(event["message"]))

        def detached(event: Message) -> None:
            if worker := workers.pop(event["sessionId"], None):
                worker.end()

        self.on("Target.attachedToTarget", attached)
        self.on("Target.receivedMessageFromTarget", received)
        self.on("Target.detachedFromTarget", detached)
        await self.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True)

    async def hold_modules(self, ready: Callable[[], Awaitable[object]]) -> None:
        """Each request for a module, by this page or by a worker of it, first waits for `ready`."""

        async def release(event: Message) -> None:
            await ready()
            await self.send("Fetch.continueRequest", requestId=event["requestId"])

        self.on("Fetch.requestPaused", lambda event: self.start(release(event)))
        await self.send("Fetch.enable", patterns=[{"urlPattern": "*.wasm*"}])


class _Worker(Thread):
    """A worker's session. Playwright offers none, so its messages go through its parent's session."""

    def __init__(self, name: str, parent: Thread, session_id: str) -> None:
        super().__init__(name, is_page=False)
        self._parent, self._session_id, self._numbers = parent, session_id, count(1)
        self.has_halted = False
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self._handlers: dict[str, Handler] = {}

    async def send(self, method: str, **parameters: object) -> Message:
        answer = self._answers[number := next(self._numbers)] = asyncio.Future()
        message = json.dumps({"id": number, "method": method, "params": parameters})
        await self._parent.send("Target.sendMessageToTarget", sessionId=self._session_id, message=message)
        if "error" in (reply := await answer):
            raise PageFailure(reply["error"]["message"])
        return dict(reply["result"])

    def on(self, event: str, handler: Handler) -> None:
        self._handlers[event] = handler

    def receive(self, message: Message) -> None:
        self.has_halted |= message.get("method") == "Debugger.paused"
        if (answer := self._answers.pop(message.get("id", 0), None)) and not answer.done():
            answer.set_result(message)
        elif handler := self._handlers.get(message.get("method", "")):
            handler(message.get("params", {}))

    def end(self) -> None:
        self.has_ended = True
        for number in list(self._answers):
            self.receive({"id": number, "error": {"message": "The worker has ended."}})
