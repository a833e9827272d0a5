"""Chromium's CPU profiler, on a page and on each of its workers."""

import asyncio
import json
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession, Error

from probar_tui.browser.playwright.errors import translated
from probar_tui.core.waiting import within

INTERVAL_US = 250
PATIENCE_S = 10
_START: list[tuple[str, dict[str, Any]]] = [
    ("Profiler.enable", {}),
    ("Profiler.setSamplingInterval", {"interval": INTERVAL_US}),
    ("Profiler.start", {}),
]


class CdpSampler:
    """Playwright gives no session on a worker, so a worker's messages go through its page's."""

    def __init__(self, session: CDPSession) -> None:
        self._session, self._numbers = session, count(1)
        self._workers: dict[str, str] = {}
        self._answers: dict[int, asyncio.Future[Any]] = {}

    async def start(self) -> None:
        self._session.on("Target.attachedToTarget", self._attached)
        self._session.on("Target.detachedFromTarget", self._detached)
        self._session.on("Target.receivedMessageFromTarget", self._answered)
        with translated():
            await self._session.send("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True})
            for method, parameters in _START:
                await self._session.send(method, parameters)

    async def stop(self) -> list[tuple[str, dict[str, Any]]]:
        """Each thread's name and samples. A worker that has ended takes its samples with it."""
        with translated():
            found = [("page", (await self._session.send("Profiler.stop"))["profile"])]
        for worker, name in list(self._workers.items()):
            with suppress(Error, TimeoutError, KeyError):
                answer = await within(await self._tell(worker, "Profiler.stop", {}), PATIENCE_S)
                found.append((name, answer["profile"]))
        return found

    async def _attached(self, event: dict[str, Any]) -> None:
        is_worker = event["targetInfo"]["type"] == "worker"
        if is_worker:
            self._workers[event["sessionId"]] = f"worker {event['targetInfo']['url'].rpartition('/')[2]}".strip()
        with suppress(Error):
            for method, parameters in (*(_START if is_worker else ()), ("Runtime.runIfWaitingForDebugger", {})):
                await self._tell(event["sessionId"], method, parameters)

    def _detached(self, event: dict[str, Any]) -> None:
        self._workers.pop(event["sessionId"], None)

    async def _tell(self, worker: str, method: str, parameters: dict[str, Any]) -> asyncio.Future[Any]:
        answer = self._answers[number := next(self._numbers)] = asyncio.Future()
        message = json.dumps({"id": number, "method": method, "params": parameters})
        await self._session.send("Target.sendMessageToTarget", {"sessionId": worker, "message": message})
        return answer

    def _answered(self, event: dict[str, Any]) -> None:
        message = json.loads(event["message"])
        if (answer := self._answers.pop(message.get("id"), None)) and not answer.done():
            answer.set_result(message.get("result", {}))
