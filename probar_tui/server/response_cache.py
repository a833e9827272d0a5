"""Answers a request for a file without parsing it, when the very same bytes have been answered before.

Browsers and load generators repeat their requests exactly, and aiohttp's tasks and objects are most of what a
file costs. The path is still resolved for every request, so a changed file or a new refusal takes the ordinary way.
"""

import asyncio
import os
import time
from collections.abc import Callable
from email.utils import formatdate
from functools import lru_cache
from typing import Any, NamedTuple

from aiohttp import HttpVersion11, web

from probar_tui.files.access import Access
from probar_tui.files.resolve import resolve
from probar_tui.files.stamp import Stamp
from probar_tui.server import sendfile
from probar_tui.server.events import RequestServed
from probar_tui.server.listen import host_and_port

MAX_CACHED = 256
_MAX_REQUEST_BYTES = 8192
_END_OF_HEAD = b"\r\n\r\n"


class _CachedResponse(NamedTuple):
    url_path: str
    stamp: Stamp
    head: bytes
    """Up to the Date header."""
    body: bytes | None
    """`None` for a large file, which is sent from the disk."""
    served: RequestServed


@lru_cache(maxsize=1)
def _date_line(second: int) -> bytes:
    return f"Date: {formatdate(second, usegmt=True)}".encode() + _END_OF_HEAD


class ResponseCache:
    """Whole responses, by the bytes of the request that they answered."""

    def __init__(self, access: Access, record: Callable[[RequestServed], None]) -> None:
        self._access = access
        self._record = record
        self._known: dict[bytes, _CachedResponse] = {}

    async def finish(
        self, request: web.BaseRequest, response: web.StreamResponse, served: RequestServed, stamp: Stamp | None
    ) -> None:
        """Sends `response`. With a `stamp`, the same bytes get it again for as long as the file keeps that stamp."""
        connection = request.protocol
        assert isinstance(connection, Connection)
        await response.prepare(request)
        await response.write_eof()
        is_plain = request.version == HttpVersion11 and not request.body_exists and "Upgrade" not in request.headers
        asked = connection.end_exchange(is_plain=is_plain and bool(response.keep_alive))
        is_small = isinstance(response, web.Response)
        if asked and stamp and (is_small or (sendfile.POSSIBLE and not request.secure)):
            if len(self._known) >= MAX_CACHED and asked not in self._known:
                del self._known[next(iter(self._known))]
            lines = (f"{name}: {value}\r\n" for name, value in response.headers.items() if name != "Date")
            head = f"HTTP/1.1 {response.status} {response.reason}\r\n{''.join(lines)}".encode()
            body = (getattr(response, "body", None) or b"") if is_small else None
            self._known[asked] = _CachedResponse(request.rel_url.raw_path, stamp, head, body, served)

    def answer(self, asked: bytes, transport: asyncio.Transport, connection: "Connection") -> bool:
        """Sends the cached response. Returns False if there is none, and aiohttp must handle the request."""
        began_s = time.perf_counter()
        cached = self._known.get(asked)
        # aiohttp knows how to wait for a client that is not reading.
        if cached is None or transport.get_write_buffer_size():
            return False
        url_path, stamp, head, body, first = cached
        found = resolve(self._access, url_path)
        if found.stamp != stamp or found.path != first.file:
            del self._known[asked]
            return False

        def done(size_bytes: int) -> None:
            took_ms = (time.perf_counter() - began_s) * 1000
            answered = (first.status, size_bytes, first.content_type, took_ms, first.file, None, first.route)
            exchange = (first.request_headers, first.response_headers, connection.client)
            self._record(RequestServed("GET", first.url, *answered, *exchange))

        head += _date_line(int(time.time()))
        if body is not None:
            transport.write(head + body)
            done(len(body))
            return True
        try:
            connection.sendfile = connection.sendfile or sendfile.Sendfile(transport)
            file = os.open(self._access.locate(found.path), sendfile.OPEN_FLAGS)
        except OSError:
            return False
        is_sent = Stamp.of(os.fstat(file)) == stamp and connection.sendfile.send(head, file, stamp.size, done)
        if not is_sent:
            os.close(file)
        return is_sent


def client_of(request: web.BaseRequest) -> str:
    assert isinstance(request.protocol, Connection)
    return request.protocol.client


class Connection(web.RequestHandler):
    """A connection that tries the response cache first, as long as each read is exactly one request with no body."""

    def __init__(self, server: web.Server, cache: ResponseCache, **options: Any) -> None:
        super().__init__(server, loop=asyncio.get_running_loop(), **options)
        self._response_cache = cache
        self.client = ""
        self.sendfile: sendfile.Sendfile | None = None
        self._is_between_exchanges = True
        self._sole_request: bytes | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        host, port, *_ = transport.get_extra_info("peername") or ("unknown", 0)
        self.client = host_and_port(host, port)
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        if self.sendfile:
            self.sendfile.close()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._sole_request = None
        if self._is_between_exchanges and self.transport and len(data) <= _MAX_REQUEST_BYTES:
            if self._response_cache.answer(data, self.transport, self):
                return
            if data.startswith(b"GET ") and data.find(_END_OF_HEAD) == len(data) - len(_END_OF_HEAD):
                self._sole_request = data
        self._is_between_exchanges = False
        super().data_received(data)

    def end_exchange(self, *, is_plain: bool) -> bytes | None:
        """The bytes of the request just answered, if nothing else has arrived with or since them."""
        asked, self._sole_request = self._sole_request if is_plain else None, None
        self._is_between_exchanges = asked is not None
        return asked
