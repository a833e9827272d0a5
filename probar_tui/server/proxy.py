"""Passes requests and WebSockets on to the app's backend, and streams the replies back."""

import asyncio
import os
import re
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from probar_tui.core.errors import Problem
from probar_tui.server.answer import Answer
from probar_tui.server.shaping import Pace

CONNECT_TIMEOUT_S = 10
HEAD_LIMITS: dict[str, Any] = {"max_line_size": 2**17, "max_field_size": 2**17}
"""aiohttp's own is 8,190 bytes, and the cookies of all the apps on localhost can pass that."""
_PER_HOP = {"connection", "expect", "host", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
_PER_HOP |= {"proxy-authenticate", "proxy-authorization", "proxy-connection"}
_COOKIE_PATH = re.compile(r"(;\s*path\s*=\s*)(/[^;\s]*)", re.IGNORECASE)
_LOOK_S = 0.5

_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse[bool]


class Unreachable(Exception):
    def __init__(self, status: int, problem: Problem) -> None:
        self.status, self.problem = status, problem


def _end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    dropped = _PER_HOP | {name.strip() for name in headers.get("Connection", "").lower().split(",")}
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in dropped)


class Proxy:
    """Forwards the paths that `proxy` names to their backends."""

    def __init__(self, targets: Mapping[str, str], pace: Pace | None) -> None:
        self._targets = {quote(prefix).rstrip("/"): URL(url) for prefix, url in sorted(targets.items(), reverse=True)}
        self._pace = pace
        self._via = f"1.1 probar-{os.urandom(4).hex()}"
        self._session: aiohttp.ClientSession | None = None

    def prefix_of(self, url_path: str) -> str | None:
        """The longest that matches. A path with `..` in it could leave the prefix, and is left to be refused."""
        prefix = next((target for target in self._targets if f"{url_path}/".startswith(f"{target}/")), None)
        return None if prefix is None or ".." in unquote(url_path).replace("\\", "/").split("/") else prefix

    def address(self, prefix: str, url: URL) -> URL:
        """A target with a path, even just `/`, takes the prefix's place. One without keeps the whole path."""
        target = self._targets[prefix]
        path = self._mapped(prefix) + url.raw_path[len(prefix) :]
        return (
            target.with_user(None)
            .with_path(path or "/", encoded=True)
            .join(URL(f"?{url.raw_query_string}", encoded=True))
        )

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def forward(self, request: web.BaseRequest, prefix: str, own_headers: Mapping[str, str]) -> Answer:
        """`own_headers` are added where the backend has none of that name. Raises `Unreachable`."""
        url = self.address(prefix, request.rel_url)
        shown = url.origin()
        if self._via in request.headers.get("Via", ""):
            raise Unreachable(
                508, Problem("The proxy leads back to probar itself.", "Give --proxy the backend's port.")
            )
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            **HEAD_LIMITS,
        )
        try:
            if request.headers.get("Upgrade", "").lower() == "websocket":
                return await self._bridge(self._session, request, prefix)
            return await self._relay(self._session, request, prefix, own_headers)
        except aiohttp.WSServerHandshakeError as error:
            problem = Problem(
                f"{shown} refused the WebSocket with {error.status}.", "Check the path and the backend's log."
            )
            raise Unreachable(error.status if error.status >= 400 else 502, problem) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            hint = f"Start the backend, or correct the proxy for {prefix or '/'}."
            raise Unreachable(502, Problem(f"{shown} did not answer: {_reason(error)}.", hint)) from error

    def _mapped(self, prefix: str) -> str:
        target = self._targets[prefix]
        return prefix if str(target).count("/") == 2 else target.raw_path.rstrip("/")

    def _outgoing(self, request: web.BaseRequest, prefix: str) -> CIMultiDict[str]:
        headers, url = _end_to_end(request.headers), self._targets[prefix]
        if url.user is not None:
            secret = f"{url.user}:{url.password or ''}"
            headers.setdefault("Authorization", f"Basic {b64encode(secret.encode()).decode()}")
        # The backend sees its own Host, so the app's Origin has to match it. Another site's stays foreign.
        if headers.get("Origin") == f"{request.scheme}://{request.host}":
            headers["Origin"] = str(url.origin())
        headers["Via"] = ", ".join(filter(None, (headers.get("Via"), self._via)))
        headers["X-Forwarded-For"] = request.remote or ""
        headers["X-Forwarded-Host"], headers["X-Forwarded-Proto"] = request.host, request.scheme
        return headers

    def _incoming(self, received: MultiMapping[str], prefix: str) -> CIMultiDict[str]:
        """The backend's headers, with each cookie's path changed to the one that the browser sees."""
        inside = self._mapped(prefix)

        def outside(found: re.Match[str]) -> str:
            is_below = f"{found[2]}/".startswith(f"{inside}/") and found[2] != "/"
            return found[1] + (prefix + found[2][len(inside) :] or "/") if is_below else found[0]

        return CIMultiDict(
            (name, _COOKIE_PATH.sub(outside, value) if name.lower() == "set-cookie" else value)
            for name, value in _end_to_end(received).items()
        )

    async def _relay(
        self, session: aiohttp.ClientSession, request: web.BaseRequest, prefix: str, own_headers: Mapping[str, str]
    ) -> Answer:
        url = self.address(prefix, request.rel_url)
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = request.content if request.body_exists else None
        outgoing = self._outgoing(request, prefix)
        async with _while_connected(request):
            reply = await session.request(request.method, url, headers=outgoing, data=body, allow_redirects=False)
        async with reply:
            headers = self._incoming(reply.headers, prefix)
            headers.setdefault("Content-Type", "")  # Or aiohttp calls it a download, and the browser may not sniff.
            for name, value in own_headers.items():
                headers.setdefault(name, value)
            location, inside = headers.get("Location", "").removeprefix(str(url.origin())), self._mapped(prefix)
            if location and f"{location}/".startswith((f"{inside}/", f"{inside}?")) and not location.startswith("//"):
                headers["Location"] = "/" + (prefix + location[len(inside) :]).lstrip("/")
            response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=headers)
            size_bytes, problem = 0, None
            try:
                await response.prepare(request)
                async with _while_connected(request):
                    async for chunk in reply.content.iter_chunked(self._pace.chunk_bytes if self._pace else 1 << 18):
                        if self._pace:
                            await self._pace.carry(len(chunk))
                        await response.write(chunk)
                        size_bytes += len(chunk)
            except (aiohttp.ClientError, OSError):
                if request.transport and not request.transport.is_closing():
                    problem = Problem(
                        "The backend closed the connection in the middle of its reply.", "Look at its log."
                    )
                    request.transport.close()  # Ending the body properly would pass a part off as the whole.
            if reply.status >= 400:
                problem = Problem(f"The backend answered {reply.status}.", "Look at its log.")
            return Answer(response, size_bytes, reply.content_type, problem=problem)

    async def _bridge(self, session: aiohttp.ClientSession, request: web.BaseRequest, prefix: str) -> Answer:
        url, outgoing = self.address(prefix, request.rel_url), self._outgoing(request, prefix).items()
        headers = CIMultiDict(pair for pair in outgoing if not pair[0].lower().startswith("sec-websocket-"))
        protocols = [
            name.strip() for name in request.headers.get("Sec-WebSocket-Protocol", "").split(",") if name.strip()
        ]
        async with session.ws_connect(url, headers=headers, protocols=protocols, max_msg_size=0) as backend:
            page = web.WebSocketResponse(
                protocols=[backend.protocol] if backend.protocol else (), max_msg_size=0, timeout=1
            )
            handshake = backend._response  # aiohttp has no public way to it.
            for cookie in self._incoming(handshake.headers, prefix).getall("Set-Cookie", ()):
                page.headers.add("Set-Cookie", cookie)
            if not backend.protocol:
                request = request.clone(
                    headers=[pair for pair in request.headers.items() if pair[0].lower() != "sec-websocket-protocol"]
                )
            await page.prepare(request)
            await asyncio.gather(
                _pump(page, backend, handshake.connection and handshake.connection.transport),
                _pump(backend, page, request.transport),
            )
            return Answer(page)


@asynccontextmanager
async def _while_connected(request: web.BaseRequest) -> AsyncIterator[None]:
    """Raises `ConnectionResetError` soon after the client has gone. A quiet stream has no write that would tell."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        if request.transport is None or request.transport.is_closing():
            limit.reschedule(0)
        else:
            timer = loop.call_later(_LOOK_S, look)

    try:
        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(_LOOK_S, look)
            try:
                yield
            finally:
                timer.cancel()
    except TimeoutError:
        if limit.expired():
            raise ConnectionResetError from None
        raise


async def _pump(source: _Socket, sink: _Socket, sinks_transport: asyncio.Transport | None) -> None:
    with suppress(ConnectionError, aiohttp.ClientError):
        while (message := await source.receive()).type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
            await (sink.send_str(message.data) if isinstance(message.data, str) else sink.send_bytes(message.data))
        if message.type is aiohttp.WSMsgType.CLOSE:
            await sink.close(code=message.data or 1000, message=(message.extra or "").encode())
        elif source.close_code == aiohttp.WSCloseCode.ABNORMAL_CLOSURE and sinks_transport and not sink.closed:
            sinks_transport.close()  # That code cannot be sent. It is what a broken connection looks like.
            return
    await sink.close(code=aiohttp.WSCloseCode.GOING_AWAY)


def _reason(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "its certificate is not trusted"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "nothing is listening there" if isinstance(error.os_error, ConnectionError) else "it cannot be reached"
    return str(error) or "it took too long"
