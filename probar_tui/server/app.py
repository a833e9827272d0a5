"""The server: checks each request, routes it, and says what happened."""

import asyncio
import logging
import time
from typing import Any, Self

from aiohttp import web

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.project import Project
from probar_tui.files.access import Access
from probar_tui.files.mime import HTML, JAVASCRIPT
from probar_tui.files.resolve import Resolution, resolve, unreadable, url_for
from probar_tui.files.scan import list_folder
from probar_tui.page import script
from probar_tui.server import views
from probar_tui.server.content import ContentCache
from probar_tui.server.events import RequestServed
from probar_tui.server.inject import CLIENT_URL, OWN_PREFIX, client_tag, is_navigation
from probar_tui.server.listen import BACKLOG, listen, url_of
from probar_tui.server.pages import Pages
from probar_tui.server.policy import Policy
from probar_tui.server.repeats import Connection, Repeats
from probar_tui.server.static import Answer, answer_file, vary_by_navigation
from probar_tui.server.traffic import Traffic

SOCKET_URL = f"{OWN_PREFIX}ws"
_METHODS = "GET, HEAD, OPTIONS"
_ASKED_BY_BROWSERS = frozenset(
    {
        "favicon.ico",
        "apple-touch-icon.png",
        "apple-touch-icon-precomposed.png",
        ".well-known/appspecific/com.chrome.devtools.json",
    }
)

# aiohttp logs a traceback for every malformed request, which would land in the middle of the dashboard.
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())
_LOGGER.propagate = False


class DevServer:
    """Serves `project.root` while it is entered. It watches nothing: see `Workspace`."""

    def __init__(self, project: Project, bus: Bus) -> None:
        self.url = ""
        """Ends in a slash. Set on entry."""
        self.traffic = Traffic()
        self.pages = Pages(bus, reloads=project.settings.watch)
        self.access = Access(project.root, project.settings)
        self._settings = project.settings
        self._bus = bus
        self._policy = Policy(project.settings)
        self._contents = ContentCache()
        self._repeats = Repeats(self.access, self._record)
        self._listeners: list[asyncio.Server] = []
        self._handlers: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        sockets = listen(self._settings.host, self._settings.port)
        self.url = url_of(self._settings.host, sockets[0].getsockname()[1])
        self._http = web.Server(self._handle)
        loop = asyncio.get_running_loop()
        self._listeners = [await loop.create_server(self._connect, sock=one, backlog=BACKLOG) for one in sockets]
        return self

    async def __aexit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.close()
        await asyncio.sleep(0)  # Lets connections that were just accepted register.
        transports = [connection.transport for connection in self._http.connections]
        self._http.pre_shutdown()
        # Handlers go first: asyncio cannot abort a transport in the middle of a sendfile.
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers, return_exceptions=True)
        for transport in filter(None, transports):
            transport.abort()
        await self._http.shutdown(timeout=0.1)

    def _connect(self) -> Connection:
        return Connection(self._http, self._repeats, access_log=None, logger=_LOGGER, auto_decompress=False)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        handler = asyncio.current_task()
        assert handler is not None
        self._handlers.add(handler)
        try:
            return await self._respond(request)
        finally:
            self._handlers.discard(handler)

    async def _respond(self, request: web.BaseRequest) -> web.StreamResponse:
        began_s = time.perf_counter()
        url_path = request.rel_url.raw_path
        try:
            answer = await self._route(request, url_path)
        except ConnectionError:
            raise
        except Exception as error:
            bug = Problem(f"probar failed on this request: {error!r}.", "This is a bug in probar.")
            answer = self._error(request, 500, bug, self._policy.own_headers.copy())
        response, size_bytes, kind, file, problem, holds_for = answer
        took_ms = (time.perf_counter() - began_s) * 1000
        served = RequestServed(
            request.method, request.raw_path, response.status, size_bytes, kind, took_ms, file, problem
        )
        if not url_path.startswith(OWN_PREFIX):
            self._record(served)
        await self._repeats.finish(request, response, served, None if problem else holds_for)
        return response

    def _record(self, served: RequestServed) -> None:
        self.traffic.record(served)
        self._bus.publish(served)

    async def _route(self, request: web.BaseRequest, url_path: str) -> Answer:
        host, origin = request.headers.get("Host", "localhost"), request.headers.get("Origin")
        if problem := self._policy.refuse_host(host):
            return self._error(request, 403, problem, self._policy.own_headers.copy(), heals=False)
        if url_path.startswith(OWN_PREFIX):
            return await self._answer_own(request, url_path, host, origin)
        headers = self._policy.headers(origin)
        if request.method in ("GET", "HEAD"):
            answer = await self._answer(request, resolve(self.access, url_path), headers)
        elif request.method == "OPTIONS":
            answer = _answer_options(request, headers)
        else:
            headers["Allow"] = _METHODS
            problem = Problem(
                f"{request.method} is not supported: probar serves files.", "Send it to the app's backend."
            )
            return self._error(request, 405, problem, headers)
        if origin and not answer.problem:
            return answer._replace(problem=self._policy.refuse_reader(origin, host))
        return answer

    async def _answer(self, request: web.BaseRequest, found: Resolution, headers: dict[str, str]) -> Answer:
        if found.problem and found.rule == "refused":
            return self._error(request, 403, found.problem, headers)
        if found.problem:
            answer = self._error(request, 404, found.problem, headers)._replace(file=found.path)
            return answer._replace(problem=None) if found.path in _ASKED_BY_BROWSERS else answer
        if found.rule == "redirect":
            # Not permanent: a browser would remember that for whatever project has this port next.
            query = request.rel_url.raw_query_string
            headers["Location"] = url_for(f"{found.path}/") + (f"?{query}" if query and query.isascii() else "")
            return Answer(web.Response(status=302, headers=headers))
        try:
            if found.stamp is None:
                return await self._answer_listing(request, found.path, headers)
            version = self.pages.version  # Before the file is read, so that a page is never older than its mark.
            content = await self._contents.get(self.access.locate(found.path), found.stamp)
        except OSError as error:
            status = {FileNotFoundError: 404, PermissionError: 403}.get(type(error), 500)
            return self._error(request, status, unreadable(found.path, error), headers)._replace(file=found.path)
        try:
            return await answer_file(request, found.path, content, headers, version)
        finally:
            if content.file:
                content.file.close()

    async def _answer_listing(self, request: web.BaseRequest, folder: str, headers: dict[str, str]) -> Answer:
        tag = client_tag(self.pages.version, reload_on_any=True) if is_navigation(request.headers) else ""
        page = await asyncio.to_thread(lambda: views.listing_page(folder, list_folder(self.access, folder), tag))
        vary_by_navigation(headers)
        return _written(request, 200, page, HTML, headers)

    async def _answer_own(self, request: web.BaseRequest, url_path: str, host: str, origin: str | None) -> Answer:
        headers = self._policy.own_headers.copy()
        if url_path == CLIENT_URL:
            return _written(request, 200, script("client").encode(), JAVASCRIPT, headers)
        if url_path != SOCKET_URL:
            return self._error(request, 404, Problem(f"{OWN_PREFIX} is reserved for probar's own routes."), headers)
        if problem := self._policy.refuse_socket(origin, host):
            self._bus.publish(Warned("server", problem))
            return self._error(request, 403, problem, headers)
        if not web.WebSocketResponse().can_prepare(request):
            return self._error(request, 400, Problem("This is a WebSocket.", "Connect with a ws:// URL."), headers)
        return Answer(await self.pages.connect(request, headers))

    def _error(
        self, request: web.BaseRequest, status: int, problem: Problem, headers: dict[str, str], *, heals: bool = True
    ) -> Answer:
        """A page for a person, with the client so that it reloads when the file comes; plain text for a program."""
        vary_by_navigation(headers)
        if is_navigation(request.headers):
            tag = client_tag(self.pages.version, reload_on_any=True) if heals else ""
            answer = _written(request, status, views.error_page(status, problem, tag), HTML, headers)
        else:
            answer = _written(request, status, views.error_text(status, problem), "text/plain", headers)
        return answer._replace(problem=problem)


def _written(request: web.BaseRequest, status: int, body: bytes, kind: str, headers: dict[str, str]) -> Answer:
    headers["Content-Type"] = f"{kind}; charset=utf-8"
    headers["X-Content-Type-Options"] = "nosniff"
    return Answer(web.Response(status=status, body=body, headers=headers), len(body) * (request.method != "HEAD"), kind)


def _answer_options(request: web.BaseRequest, headers: dict[str, str]) -> Answer:
    headers["Allow"] = _METHODS
    if "Access-Control-Allow-Origin" in headers:
        headers["Access-Control-Allow-Methods"] = _METHODS
        wanted = request.headers.get("Access-Control-Request-Headers", "*")
        headers["Access-Control-Allow-Headers"] = wanted if wanted.isascii() else "*"
    return Answer(web.Response(status=204, headers=headers))
