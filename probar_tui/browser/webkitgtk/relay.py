"""A proxy between WebKitGTK and the app.

WebDriver cannot inject a script before the page loads, or receive its messages, so this does both.
"""

import re
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from probar_tui.browser.tab import MockReply
from probar_tui.server.inject import inject, is_navigation
from probar_tui.server.proxy import Proxy, Unreachable

_SCRIPT, _SOCKET = "/__probar/first.js", "/__probar/relay"
_MAX_PEEKED_BYTES = 8 * 2**20
_POLICY = re.compile(rb"""<meta[^>]+http-equiv\s*=\s*["']?content-security-policy[^>]*>""", re.IGNORECASE)
_DROPPED = {
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "content-security-policy",
    "etag",
    "last-modified",
}


class Relay:
    """For one origin. A page's Content Security Policy is taken off, or it would keep probar out."""

    def __init__(
        self,
        origin: str,
        *,
        first_script: Callable[[], str],
        on_socket: Callable[[web.WebSocketResponse], Awaitable[None]],
        on_request: Callable[[str, str, bool], Callable[[int | None, str], None]],
        on_sent: Callable[[str, str, bytes | None], None],
        mocked: Callable[[str, str], Awaitable[MockReply | None]],
    ) -> None:
        self._on_sent, self._mocked = on_sent, mocked
        self.origin, self.url = origin, ""
        self._first_script, self._on_socket, self._on_request = first_script, on_socket, on_request
        self._proxy = Proxy({"/": origin}, None)
        self._runner = web.ServerRunner(
            web.Server(self._answer, access_log=None, handler_cancellation=True), shutdown_timeout=0.1
        )

    async def start(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://localhost:{self._runner.addresses[0][1]}"

    async def close(self) -> None:
        await self._runner.cleanup()
        await self._proxy.close()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if f"http://{request.host}" != self.url or request.headers.get("Origin", self.url) != self.url:
            return web.Response(status=403)
        if request.path == _SCRIPT:
            return web.Response(
                text=self._first_script(), content_type="text/javascript", headers={"Cache-Control": "no-store"}
            )
        if request.path == _SOCKET:
            await (socket := web.WebSocketResponse(max_msg_size=0)).prepare(request)
            await self._on_socket(socket)
            return socket
        url, is_page = self.origin + request.raw_path, is_navigation(request.headers)
        ended = self._on_request(request.method, url, is_page)
        status, reason = None, "aborted"
        try:
            self._on_sent(request.method, url, await _peek_at_body(request))
            if reply := await self._mocked(request.method, url):
                status, reason = reply.status or None, "mocked"
                return _mock_response(request, reply)
            response = await self._page(request) if is_page else (await self._proxy.forward(request, "", {})).response
            status, reason = response.status, response.reason
            return response
        except (Unreachable, aiohttp.ClientError) as error:
            reason = (
                error.problem.message
                if isinstance(error, Unreachable)
                else f"{urlsplit(self.origin).netloc} did not answer"
            )
            return web.Response(status=502, text=reason)
        finally:
            ended(status, reason)

    async def _page(self, request: web.BaseRequest) -> web.Response:
        asked = {
            name: value
            for name, value in request.headers.items()
            if not re.match(r"host|origin|if-|accept-enc|content-len", name.lower())
        }
        async with (
            aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session,
            session.request(
                request.method,
                self.origin + request.raw_path,
                headers=asked,
                data=await request.read() or None,
                allow_redirects=False,
            ) as reply,
        ):
            body = await reply.read()
        headers = [
            (name, value.removeprefix(self.origin) if name.lower() == "location" else value)
            for name, value in reply.headers.items()
            if name.lower() not in _DROPPED
        ]
        if reply.content_type == "text/html":
            with suppress(UnicodeError):
                body, _ = inject(_POLICY.sub(b"", body), f'<script src="{_SCRIPT}"></script>')
        return web.Response(status=reply.status, reason=reply.reason, body=body, headers=headers)


async def _peek_at_body(request: web.BaseRequest) -> bytes | None:
    """Reads it, and leaves it for the proxy to read again. `None` if it is large, or of no stated length."""
    if not request.body_exists:
        return b""
    if request.content_length is None or request.content_length > _MAX_PEEKED_BYTES:
        return None
    body = await request.content.read()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # aiohttp has no other way.
        request.content.unread_data(body)
    return body


def _mock_response(request: web.BaseRequest, reply: MockReply) -> web.Response:
    if not reply.status and request.transport:
        request.transport.write(b"aborted\r\n\r\n")  # After no reply at all, WebKit would ask again.
        request.transport.close()
    return web.Response(status=reply.status or 502, headers=reply.headers, body=reply.body)
