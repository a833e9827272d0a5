"""A user with a state of its own: cookies and variables. It writes each request, and reads each reply."""

import asyncio
from collections.abc import Iterator, Sequence
from time import perf_counter_ns
from types import SimpleNamespace
from typing import Any, cast
from urllib.parse import urljoin, urlsplit

from httptools import HttpResponseParser

from probar_tui.core.variables import MASK
from probar_tui.load.cookies import MAX_COOKIES, CookieJar
from probar_tui.load.message import host_in, message, quote_target, target_in
from probar_tui.load.plan import REDIRECTS, Plan
from probar_tui.load.reply import Reply
from probar_tui.load.route import Origin, origin_of, route_to
from probar_tui.load.samples import hides, secrets_among
from probar_tui.load.step import Step
from probar_tui.load.tally import WRONG_BODY
from probar_tui.load.wire import Endpoint, User, UserPool, Wire

MAX_REDIRECTS = 20
"""As in browsers."""
MAX_ORIGINS = 8
"""For which one user keeps cookies and an idle connection."""


class SessionWire(Wire):
    """A connection that fills a `Reply`. It has two parsers, since one that hands over the body has to copy it."""

    def __init__(self) -> None:
        super().__init__()
        self.reply = Reply()
        self.wanted_headers: frozenset[bytes] = frozenset()
        self.reset_parser()

    def reset_parser(self) -> None:
        callbacks = {"on_header": self.on_header, "on_message_complete": self.on_message_complete}
        self.skipping = HttpResponseParser(self)
        self.keeping = HttpResponseParser(SimpleNamespace(on_body=self._add_chunk, **callbacks))

    def on_header(self, name: bytes, value: bytes) -> None:
        if (name := name.lower()) in self.wanted_headers and not self.status:
            if name != b"set-cookie":
                self.reply.headers[name] = value
            elif len(self.reply.cookies) < MAX_COOKIES:
                self.reply.cookies.append(value)

    def _add_chunk(self, chunk: bytes) -> None:
        self.reply.add_chunk(chunk)


class SessionUser(User):
    """Makes the setup's requests once, and then the others again and again."""

    new_wire = SessionWire

    def __init__(
        self, pool: UserPool, plan: Plan, row: dict[str, Any], setup: Sequence[Endpoint], passes: Iterator[Endpoint]
    ) -> None:
        super().__init__(pool, self._steps(setup, passes))
        self.is_setting_up = self.has_given_up = False
        self._plan, self._values = plan, plan.environment | row
        self._home = self._origin = origin_of(plan.url)
        self._jar = CookieJar(self._home)
        self._jars = {self._home: self._jar}
        self._idle_wires: dict[Origin, Wire] = {}
        self._method, self._target, self._body, self._data = "", b"", b"", b""
        self._redirects, self._has_left_home = 0, False

    def _steps(self, setup: Sequence[Endpoint], passes: Iterator[Endpoint]) -> Iterator[Endpoint]:
        self.is_setting_up = True
        yield from setup
        self.is_setting_up = False
        for step in cast(Iterator[Step], passes):
            if self._values.keys() >= step.needs:
                yield step
            else:
                self.pool.tick.skipped += 1

    def begin(self, endpoint: Endpoint) -> None:
        step, values = cast("Step", endpoint), self._values
        if self._has_left_home:
            self._move_to(self._home, self._plan.url)
        self._method, self._target, self._body = step.method, step.target.fill(values), step.body.fill(values)
        self.endpoint, self._redirects, self._has_left_home = step, 0, False
        if step.starts_with_variable and not self._resolve_target():
            self.began_ns, self._data = perf_counter_ns(), message(self._method, self._target, b"", b"")
            self.hang_up()
            self.connecting = asyncio.create_task(self._refuse("its path leads to another origin"))
            return
        self._compose(step, step.headers.fill(values))
        self.began_ns = perf_counter_ns()
        self._send()

    def outgoing(self) -> bytes:
        return self._data

    def finish(self, wire: Wire, endpoint: Endpoint, now_ns: int, nbytes: int, fault: str = "") -> None:
        step, reply = cast("Step", endpoint), cast("SessionWire", wire).reply
        for cookie in reply.cookies:
            self._jar.store(cookie, self._target)
        if step.follows_redirects and wire.status in REDIRECTS and (location := reply.header(b"location")):
            if cause := self._follow(wire, step, location):
                wire.head = wire.received(nbytes)
                self.fail(cause)
            return
        if step.is_read and wire.status in step.statuses:
            fault = self._read(step, reply)
        reply.chunks.clear()
        super().finish(wire, step, now_ns, nbytes, fault)

    def leave(self) -> None:
        super().leave()
        while self._idle_wires:
            self._idle_wires.popitem()[1].transport.abort()

    def _resolve_target(self) -> bool:
        """For a path that a variable gave. False if it is on another origin, where the headers must not go."""
        try:
            url = urljoin(self._plan.url, self._target.decode())
            self._target = target_in(url).encode()
            return origin_of(url) == self._home
        except ValueError:
            return False

    async def _refuse(self, cause: str) -> None:
        """In a task, so that a user whose every request is refused does not call itself without end."""
        self.connecting = None
        self.fail(cause)

    def _compose(self, step: Step, headers: bytes) -> None:
        cookies = self._jar.header(self._target) if self._plan.cookies else b""
        if step.cookies and not self._has_left_home:
            cookies = _merged(step.cookies.fill(self._values), cookies)
        if cookies:
            headers += b"Cookie: %b\r\n" % cookies
        self._data = message(self._method, self._target, headers, self._body)

    def _send(self) -> None:
        if self.wire:
            self._write(self.wire)
        else:
            self.connecting = asyncio.create_task(self._connect())

    def _write(self, wire: Wire) -> None:
        step, wire = cast("Step", self.endpoint), cast("SessionWire", wire)
        wire.parser = wire.keeping if step.reads_body else wire.skipping
        wire.reply, wire.wanted_headers = Reply(), step.wanted_headers
        wire.transport.write(self._data)

    def _read(self, step: Step, reply: Reply) -> str:
        """Takes the captures and tries the assertions. Returns the first thing that is wrong, or nothing."""
        fault = ""
        try:
            if step.reads_body:
                reply.read_body()
        except ValueError as error:
            for place, _, _ in step.body_checks:
                self._count_wrong(step, place, str(error))
            return str(error)
        for capture in step.captures:
            cookie = self._jar.value_of(capture.cookie) if capture.cookie else None
            if (value := reply.captured(capture, cookie)) is None:
                fault = fault or f"capture {capture.name} found nothing"
            else:
                self._values[capture.name] = value
        for place, assertion, has_variables in step.body_checks:
            if (seen := reply.fault(assertion, self._values if has_variables else None)) is not None:
                is_secret = seen.startswith('"') and any(hides(str(key), seen) for key in assertion.path[-1:])
                self._count_wrong(step, place, MASK if is_secret else seen)
                fault = fault or WRONG_BODY + assertion.name.removeprefix(f"{step.name} ")
        return fault

    def _follow(self, wire: Wire, step: Step, location: str) -> str:
        """Sends the next request of a chain of redirects. Returns why it cannot, or nothing."""
        if self._redirects == MAX_REDIRECTS:
            return f"more than {MAX_REDIRECTS} redirects"
        scheme, host, port = self._origin
        here = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{self._target.decode()}"
        try:
            url = urljoin(here, location)
            origin, other_host = origin_of(url), host_in(url).removesuffix(":443" if url[4] == "s" else ":80")
        except ValueError:
            return "a redirect to something that is not an address"
        if origin == self._home and (path := urlsplit(url).path) in step.sign_in_paths:
            return f"redirected to the sign-in at {path}, so the user is not signed in"
        becomes_get = self._method != "HEAD" if wire.status == 303 else wire.status < 303 and self._method == "POST"
        if origin != self._origin and self._body and not becomes_get:
            return "a redirect would take the body to another origin"
        if becomes_get:
            self._method, self._body = "GET", b""
        wire.status, wire.head, self.first_ns = 0, b"", 0
        wire.replies += 1
        if not (wire.keep_alive and self.pool.keep_alive):
            self.hang_up()
        self._redirects += 1
        self.pool.tick.followed += 1
        self._has_left_home |= origin != self._home
        self._move_to(origin, url)
        self._target = quote_target(target_in(url)).encode()
        if self._has_left_home:
            self._compose(step, b"Host: %b\r\n%b" % (other_host.encode(), step.public_headers))
        else:
            self._compose(step, (step.headers if self._body else step.headers_without_body).fill(self._values))
        self._send()
        return ""

    def _move_to(self, origin: Origin, url: str) -> None:
        """Takes up that origin's connection and cookies, and keeps the present one's for later."""
        if origin == self._origin:
            return
        if self.wire and self._origin in self._jars:
            self._idle_wires[self._origin], self.wire.user, self.wire = self.wire, None, None
        self.hang_up()
        self._origin, self._jar = origin, self._jars.get(origin) or CookieJar(origin)
        if len(self._jars) < MAX_ORIGINS:
            self._jars[origin] = self._jar
        self.route = self.pool.route if origin == self._home else route_to(self._plan, url)
        if (wire := self._idle_wires.pop(origin, None)) and not wire.transport.is_closing():
            self.wire, wire.user = wire, self

    def _count_failure(self, cause: str, wire: Wire | None, nbytes: int) -> None:
        super()._count_failure(cause, wire, nbytes)
        self.has_given_up = self.is_setting_up
        for name in cast("Step", self.endpoint).forgets:
            self._values.pop(name, None)

    def _secrets(self) -> list[str]:
        cookies = [value for jar in self._jars.values() for value in jar.values()]
        return [*self.pool.secrets, *secrets_among(self._values), *cookies]


def _merged(written: bytes, stored: bytes) -> bytes:
    """The cookies of a Cookie header in the scenario, less those that the server has set anew."""
    pairs = {pair.strip().partition(b"=")[0]: pair.strip() for pair in (written + b";" + stored).split(b";")}
    return b"; ".join(pair for pair in pairs.values() if pair)
