"""The server: checks each request, routes it, and says what happened."""

import asyncio
import logging
import time
from functools import partial
from socket import socket
from typing import TYPE_CHECKING, Any, Self

from aiohttp import web

from probar_tui.config import parsers
from probar_tui.config.project import Project
from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.units import format_ms
from probar_tui.files.access import Access
from probar_tui.files.mime import JAVASCRIPT
from probar_tui.files.resolve import url_for
from probar_tui.page import client
from probar_tui.server.accepting import handle_accept_errors
from probar_tui.server.answer import METHODS, Answer, broken_off, options, written
from probar_tui.server.events import RequestServed, Route
from probar_tui.server.holds import Holds
from probar_tui.server.inject import CLIENT_URL, OWN_PREFIX, WORKER_URL, own_url, worker_script
from probar_tui.server.listen import BACKLOG, host_and_port, listen, network_addresses, origin_of
from probar_tui.server.pages import Pages
from probar_tui.server.policy import Policy
from probar_tui.server.proxy import HEAD_LIMITS, Proxy, Unreachable
from probar_tui.server.response_cache import Connection, ResponseCache, client_of
from probar_tui.server.shaping import Faults, Pace
from probar_tui.server.site import Site
from probar_tui.server.traffic import Traffic

if TYPE_CHECKING:
    from ssl import SSLContext

SOCKET_URL = f"{OWN_PREFIX}ws"

# aiohttp logs a traceback for every malformed request, which would land in the middle of the dashboard.
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())
_LOGGER.propagate = False


class DevServer:
    """Serves `project.root` while it is entered. It watches nothing: see `Workspace`."""

    def __init__(self, project: Project, bus: Bus) -> None:
        self.url = ""
        """The app's address, ending in a slash. Set on entry, as are the next three."""
        self.port = 0
        self.network_urls: list[str] = []
        self.bound: list[str] = []
        self.traffic = Traffic()
        self.pages = Pages(bus, reloads=project.settings.watch)
        self.access = Access(project.root, project.settings)
        self.holds = Holds(bus)
        self.policy = Policy(project.settings)
        self._settings = settings = project.settings
        self.bus = bus
        self._own_prefix = own_url(OWN_PREFIX, self.access.base)
        link = parsers.link(settings.throttle)
        self._pace = Pace(link) if link else None
        self.faults = Faults(settings.faults)
        self._site = Site(self.access, settings, self.pages, self._pace)
        self._proxy = Proxy(settings.proxy, self._pace)
        self._response_cache = ResponseCache(self.access, self._record)
        self._listeners: list[asyncio.Server] = []
        self._handlers: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        settings, addresses = self._settings, network_addresses(self._settings.host)
        tls = self._tls(addresses) if settings.https else None
        sockets = listen(settings.host, settings.port)
        self.port, base = sockets[0].getsockname()[1], url_for("", settings.base)
        self.url, *self.network_urls = (
            origin_of(host, self.port, https=bool(tls)) + base for host in (settings.host, *addresses)
        )
        self.bound = [host_and_port(bound.getsockname()[0], self.port) for bound in sockets]
        self._http = web.Server(self._handle)
        await self._accept_on(sockets, tls)
        self._stop_handling = handle_accept_errors(self._is_listening, self.bus, partial(self._listen_again, tls))
        return self

    async def _accept_on(self, sockets: list[socket], tls: "SSLContext | None") -> None:
        loop = asyncio.get_running_loop()
        self._listeners = [
            await loop.create_server(self._connect, sock=bound, backlog=BACKLOG, ssl=tls) for bound in sockets
        ]

    def _is_listening(self, descriptor: int) -> bool:
        return any(bound.fileno() == descriptor for listener in self._listeners for bound in listener.sockets)

    def _listen_again(self, tls: "SSLContext | None") -> None:
        for listener in self._listeners:
            listener.close()
        self._reopening = asyncio.create_task(self._accept_on(listen(self._settings.host, self.port), tls))

    async def __aexit__(self, *_: object) -> None:
        self._stop_handling()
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
        await self._proxy.close()

    def _tls(self, addresses: list[str]) -> "SSLContext":
        from probar_tui.server.tls import server_context  # Slow to import.

        names = [name.lstrip("*.") for name in self._settings.allow_hosts]
        below = [f"*{name.lstrip('*')}" for name in self._settings.allow_hosts if name.startswith((".", "*."))]
        return server_context([*(addresses or [self._settings.host.strip("[]")]), *names, *below])

    def _connect(self) -> Connection:
        return Connection(
            self._http, self._response_cache, access_log=None, logger=_LOGGER, auto_decompress=False, **HEAD_LIMITS
        )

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
        if url_path.startswith(self._own_prefix):
            url_path = OWN_PREFIX + url_path.removeprefix(self._own_prefix)
        try:
            answer = await self._route(request, url_path)
        except ConnectionError:
            raise
        except Exception as error:
            bug = Problem(f"probar failed on this request: {error!r}.", "This is a bug in probar.")
            answer = self._site.error(request, 500, bug, self.policy.own_headers.copy())
        response, size_bytes, kind, file, problem, holds_for, route = answer
        outcome = (response.status, size_bytes, kind, (time.perf_counter() - began_s) * 1000, file, problem, route)
        exchange = (request.headers, response.headers, client_of(request))
        served = RequestServed(request.method, request.raw_path, *outcome, *exchange)
        if not url_path.startswith(OWN_PREFIX):
            self._record(served)
        await self._response_cache.finish(request, response, served, None if problem else holds_for)
        return response

    def _record(self, served: RequestServed) -> None:
        self.traffic.record(served)
        self.bus.publish(served)

    async def _route(self, request: web.BaseRequest, url_path: str) -> Answer:
        host, origin = request.headers.get("Host", "localhost"), request.headers.get("Origin")
        if problem := self.policy.refuse_host(host):
            refusal = self._site.error(request, 403, problem, self.policy.own_headers.copy(), heals=False)
            return refusal._replace(route=Route("refused"))
        if url_path.startswith(OWN_PREFIX):
            return await self._answer_own(request, url_path, host, origin)
        if self._pace or self._settings.faults or self.holds.globs:
            return await self._hinder(request, url_path, host, origin)
        return await self._answer(request, url_path, host, origin)

    async def _hinder(self, request: web.BaseRequest, url_path: str, host: str, origin: str | None) -> Answer:
        """Answers the request after applying breakpoints, faults and throttling."""
        url_paths = (url_path, "/" + url_path.removeprefix(url_for("", self.access.base)).lstrip("/"))
        headers, notes = self.policy.headers(origin), []
        if self.holds.match(url_paths):
            if not await self.holds.hold(request):
                problem = Problem(
                    "This request was stopped at a breakpoint and not released.", "Release it, or remove --break-on."
                )
                return self._site.error(request, 503, problem, headers)._replace(route=Route("held"))
            notes.append("released from a breakpoint")
        faults = self.faults.meeting(url_paths)
        if delay_ms := sum(fault.delay_ms for fault in faults):
            notes.append(f"delayed {format_ms(delay_ms)} by a fault")
        await asyncio.sleep(delay_ms / 1000 + (self._pace.latency_s if self._pace else 0))
        if fault := next((fault for fault in faults if fault.status or fault.drop), None):
            problem = Problem(f"The fault for '{fault.path}' failed this request.", "See 'faults' in probar.yaml.")
            failed = (
                self._site.error(request, fault.status, problem, headers)
                if fault.status
                else await broken_off(request, headers)
            )
            return failed._replace(problem=problem, route=Route("fault", note=", ".join(notes)))
        answer = await self._answer(request, url_path, host, origin)
        if self._pace:
            notes.append(f"throttled to {self._settings.throttle}")
            await self._pace.carry(0 if answer.response.prepared else answer.size_bytes)
        return answer._replace(holds_for=None, route=answer.route._replace(note=", ".join(notes)))

    def give_workers(self, program: str) -> None:
        """Sets the script that runs in workers. It replaces the memory profiler, so it must include that if needed."""
        self._site.profile = program

    async def _answer(self, request: web.BaseRequest, url_path: str, host: str, origin: str | None) -> Answer:
        headers = self.policy.headers(origin)
        if self._settings.proxy and (prefix := self._proxy.prefix_of(url_path)) is not None:
            route = Route("proxy", (str(self._proxy.address(prefix, request.rel_url)),))
            return (await self._forward(request, prefix, headers, host, origin))._replace(route=route)
        if request.method in ("GET", "HEAD"):
            answer = await self._site.answer(request, url_path, headers)
        elif request.method == "OPTIONS":
            answer = options(request, headers)
        else:
            headers["Allow"] = METHODS
            hint = "To pass it on to the app's backend, use --proxy."
            return self._site.error(
                request, 405, Problem(f"{request.method} is not supported: probar serves files.", hint), headers
            )
        if origin and not answer.problem and (problem := self.policy.refuse_reader(origin, host)):
            return answer._replace(problem=problem)
        return answer

    async def _forward(
        self, request: web.BaseRequest, prefix: str, headers: dict[str, str], host: str, origin: str | None
    ) -> Answer:
        if "Upgrade" in request.headers and origin and (problem := self.policy.refuse_reader(origin, host)):
            return self._site.error(request, 403, problem, headers)
        try:
            # How long a reply may be kept is the backend's affair.
            return await self._proxy.forward(
                request, prefix, {k: v for k, v in headers.items() if k != "Cache-Control"}
            )
        except Unreachable as failure:
            return self._site.error(request, failure.status, failure.problem, headers)

    async def _answer_own(self, request: web.BaseRequest, url_path: str, host: str, origin: str | None) -> Answer:
        headers, error = self.policy.own_headers.copy(), self._site.error
        if url_path == CLIENT_URL:
            return written(request, 200, client(self._site.profile).encode(), JAVASCRIPT, headers)
        if url_path == WORKER_URL:
            return written(request, 200, worker_script(self._site.profile), JAVASCRIPT, headers)
        if url_path != SOCKET_URL:
            return error(request, 404, Problem(f"{OWN_PREFIX} is reserved for probar's own routes."), headers)
        if problem := self.policy.refuse_socket(origin, host):
            self.bus.publish(Warned("server", problem))
            return error(request, 403, problem, headers)
        if not web.WebSocketResponse().can_prepare(request):
            return error(request, 400, Problem("This is a WebSocket.", "Connect with a ws:// URL."), headers)
        return Answer(await self.pages.connect(request, headers))
