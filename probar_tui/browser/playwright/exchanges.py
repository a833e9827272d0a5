"""Keeps each request that reaches a server, with its reply."""

import asyncio
from contextlib import suppress

from playwright.async_api import APIResponse, BrowserContext, Error, Request, Response, Route

from probar_tui.core.exchange import Exchange

MAX_EXCHANGES = 5000
MAX_REPLY_BYTES = 2**20
PATIENCE_S = 3
_API_CALLS = ("fetch", "xhr")
_TEXTS = ("json", "html", "text/plain")


class ExchangeLog:
    def __init__(self) -> None:
        self._log: dict[Request, Exchange | None] = {}
        self._reading: set[asyncio.Task[None]] = set()

    async def watch(self, context: BrowserContext) -> None:
        context.on("request", self._began)
        context.on("response", self._answered)
        await context.route("**/*", self._pass_on)

    async def exchanges(self) -> list[Exchange]:
        if self._reading:
            _, unfinished = await asyncio.wait(self._reading, timeout=PATIENCE_S)
            for task in unfinished:
                task.cancel()
        return [exchange for exchange in self._log.values() if exchange]

    def _began(self, request: Request) -> None:
        if len(self._log) < MAX_EXCHANGES:
            self._log[request] = None

    def _answered(self, response: Response) -> None:
        if self._log.get(response.request, "too many") is None:
            self._reading.add(task := asyncio.create_task(self._read(response)))
            task.add_done_callback(self._reading.discard)

    async def _read(self, response: Response) -> None:
        with suppress(Error):
            # What a mock or a service worker answers has no server.
            if not response.from_service_worker and await response.server_addr():
                await self._keep(response.request, response, await response.all_headers())

    async def _pass_on(self, route: Route) -> None:
        """Has the driver send each fetch or XHR that has a body, so that its reply can be read.

        A page navigates as soon as it has signed in, and the browser then forgets the reply that holds the token.
        """
        request = route.request
        with suppress(Error):
            is_upload = request.headers.get("content-type", "").startswith("multipart/")
            if request.resource_type not in _API_CALLS or request.post_data_buffer is None or is_upload:
                await route.fallback()
                return
            try:
                reply = await route.fetch(max_redirects=0)
            except Error:
                await route.fallback()
                return
            await self._keep(request, reply, reply.headers)
            await route.fulfill(response=reply)

    async def _keep(self, request: Request, reply: Response | APIResponse, reply_headers: dict[str, str]) -> None:
        # Those that the network adds, such as Cookie, are not known while a request is held.
        headers = request.headers if isinstance(reply, APIResponse) else await request.all_headers()
        body = request.post_data_buffer
        if body is None and "content-type" not in headers:
            body = b""
        exchange = Exchange(request.method, request.url, headers, body, reply.status, reply_headers, "")
        if request in self._log:
            self._log[request] = exchange
        is_text = any(kind in reply_headers.get("content-type", "") for kind in _TEXTS)
        if is_text and request in self._log and request.resource_type in (*_API_CALLS, "document"):
            with suppress(Error):
                if len(content := await reply.body()) <= MAX_REPLY_BYTES:
                    self._log[request] = exchange._replace(reply_text=content.decode(errors="replace"))
