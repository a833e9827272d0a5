"""The connected pages, and the WebSocket that tells them of changes."""

import asyncio
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from aiohttp import web

from probar_tui.core.events import Bus
from probar_tui.core.text import shorten
from probar_tui.server.events import Page, PageConnected, PageDisconnected
from probar_tui.server.response_cache import client_of

MAX_QUEUED = 10_000
_MAX_INCOMING_BYTES = 256 * 1024


class Pages:
    """A collection of `Page`, oldest first."""

    def __init__(self, bus: Bus, *, reloads: bool) -> None:
        self._bus = bus
        self._reloads = reloads
        self._outboxes: dict[str, tuple[Page, asyncio.Queue[str]]] = {}
        self.on_message: Callable[[Page, str], object] = lambda _page, _text: None
        self.greeting: Mapping[str, object] | None = None
        """A message that still stands, for clients that connect after it."""
        self._run_id = os.urandom(4).hex()
        self._change_count = 0
        self.version = f"{self._run_id}.0"
        """Differs after each change and each restart. A page carries the one it was served with."""

    def __iter__(self) -> Iterator[Page]:
        return iter([page for page, _ in self._outboxes.values()])

    def __len__(self) -> int:
        return len(self._outboxes)

    def broadcast(self, message: Mapping[str, object], *, outdates_pages: bool) -> int:
        """Returns how many clients will get it. Never waits for a slow one."""
        if outdates_pages:
            self._change_count += 1
            self.version = f"{self._run_id}.{self._change_count}"
        text = json.dumps({**message, "version": self.version})
        reached = 0
        for page, outbox in self._outboxes.values():
            if not outbox.full():
                outbox.put_nowait(text)
                reached += 1
                if outdates_pages:
                    page.last_reload = time.time()
        return reached

    def tell(self, page_id: str, message: Mapping[str, object]) -> None:
        if page_id in self._outboxes and not (outbox := self._outboxes[page_id][1]).full():
            outbox.put_nowait(json.dumps(message))

    def reload(self) -> int:
        """Reloads every page though no file has changed."""
        return self.broadcast({"type": "outdated"}, outdates_pages=True)

    async def connect(self, request: web.BaseRequest, headers: Mapping[str, str]) -> web.StreamResponse:
        """Holds one client's socket until it closes."""
        socket = web.WebSocketResponse(compress=False, max_msg_size=_MAX_INCOMING_BYTES, timeout=1)
        socket.headers.update(headers)
        await socket.prepare(request)
        page, outbox = _describe(request), asyncio.Queue[str](MAX_QUEUED)
        # What changed while the page was loading, asleep or cut off never reached it.
        if self._reloads and request.query.get("version", self.version) != self.version:
            outbox.put_nowait(json.dumps({"type": "outdated", "version": self.version}))
        if self.greeting:
            outbox.put_nowait(json.dumps(self.greeting))
        self._outboxes[page.id] = (page, outbox)
        self._bus.publish(PageConnected(page))
        sender = asyncio.create_task(_deliver(outbox, socket))
        try:
            async for message in socket:
                if isinstance(message.data, str):
                    self.on_message(page, message.data)
        finally:
            sender.cancel()
            del self._outboxes[page.id]
            self._bus.publish(PageDisconnected(page))
        return socket


async def _deliver(outbox: asyncio.Queue[str], socket: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while True:
            await socket.send_str(await outbox.get())


def _describe(request: web.BaseRequest) -> Page:
    now = time.time()
    return Page(
        id=str(uuid.uuid4()),
        url=shorten(request.query.get("url", ""), 500),
        addr=client_of(request),
        user_agent=shorten(request.headers.get("User-Agent", ""), 300),
        connected_at=now,
        last_reload=now if "reloaded" in request.query else None,
    )
