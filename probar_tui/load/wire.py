"""One simulated user's HTTP. This is the hot loop: it copies no body, and calls Python once for each read."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from time import perf_counter_ns
from typing import Any

from httptools import HttpResponseParser

from probar_tui.core.text import shorten
from probar_tui.core.variables import MASK
from probar_tui.load.assertions import Assertion
from probar_tui.load.head import BAD_REPLY, Head
from probar_tui.load.plan import REDIRECTS
from probar_tui.load.route import Route, why
from probar_tui.load.samples import hides, masked, sample_of
from probar_tui.load.tally import Tally, Tick, bucket
from probar_tui.load.usual import CAN_DISCARD, NO_USUAL_REPLY, UsualReply, discard, usual_reply

MAX_HEAD_BYTES = 64 * 1024
AFTER_A_BREAK_S = 0.01
"""A user's pause once a connection has failed, or a dead server would be tried as fast as the CPU allows."""
_BYTES = bytearray(512 * 1024)
_BUFFER = memoryview(_BYTES)
_SHORT_BUFFER = _BUFFER[:4096]
_WORTH_DISCARDING = 64 * 1024
_SEEN_CHARS = 100
_IDEMPOTENT = (b"GET ", b"HEAD ", b"OPTIONS ", b"PUT ", b"DELETE ", b"TRACE ")


@dataclass(slots=True, kw_only=True)
class Endpoint:
    """One of the plan's requests, ready to be sent, and what came of it in this second."""

    data: bytes
    statuses: frozenset[int]
    think_s: float
    is_head: bool
    header_checks: list[tuple[int, Assertion]]
    reads_head: bool
    expects_redirect: bool
    tally: Tally = field(default_factory=Tally)
    sampled: set[str] = field(default_factory=set)
    """The causes of failure for which an example has been sent."""
    usual: UsualReply = NO_USUAL_REPLY


@dataclass(slots=True)
class UserPool:
    """What the users of a generator share."""

    route: Route
    timeout_ns: int
    keep_alive: bool
    on_free: Callable[["User"], object]
    secrets: list[str]
    tick: Tick = field(default_factory=Tick)
    is_plain: bool = False
    """Each user sends its next request as soon as it can: there is no rate, and no user has to stop."""
    replies_to_learn: int = 0
    """How many more may become a usual reply in this beat. Some servers never repeat a head."""


class Wire(asyncio.BufferedProtocol):
    """A connection. Once its user has let go of it, nothing that happens to it counts."""

    def __init__(self) -> None:
        self.user: User | None = None
        self.transport: Any = None
        self.parser = HttpResponseParser(self)
        self.head, self.status, self.keep_alive, self.replies = b"", 0, False, 0
        self.buffer = _BUFFER
        self.usual_status = self.bytes_to_come = 0
        """Of a usual reply that is under way."""

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.buffer

    def on_message_complete(self) -> None:
        if (status := self.parser.get_status_code()) >= 200 and not self.status:
            self.status, self.keep_alive = status, self.parser.should_keep_alive()

    def buffer_updated(self, nbytes: int) -> None:
        now_ns = perf_counter_ns()
        if (user := self.user) is None:
            return None
        if (endpoint := user.endpoint) is None:  # Nothing was asked, as with a 408 for an idle connection.
            return user.hang_up()
        user.pool.tick.received_bytes += nbytes
        head, size, status = endpoint.usual
        if not self.head and nbytes <= size and _BYTES.startswith(head, 0, nbytes):
            if nbytes == size:
                return user.finish_usual(self, endpoint, now_ns)
            self.head, self.usual_status, self.bytes_to_come, user.first_ns = head, status, size, now_ns
        if self.bytes_to_come:
            return self._count_off(user, endpoint, nbytes)
        return self._parse(user, endpoint, now_ns, nbytes)

    def _count_off(self, user: "User", endpoint: Endpoint, nbytes: int) -> None:
        """Takes a part of a usual reply."""
        self.bytes_to_come -= nbytes
        if CAN_DISCARD and not user.route.tls and self.bytes_to_come > _WORTH_DISCARDING:
            self.buffer = _SHORT_BUFFER
        if self.buffer is _SHORT_BUFFER and self.bytes_to_come > 0:
            dropped = discard(self.transport.get_extra_info("socket").fileno(), self.bytes_to_come, _BUFFER)
            self.bytes_to_come -= dropped
            user.pool.tick.received_bytes += dropped
        if self.bytes_to_come <= 0:
            self.status, self.keep_alive, self.bytes_to_come = self.usual_status, self.bytes_to_come == 0, 0
            user.finish(self, endpoint, perf_counter_ns(), 0)

    def _parse(self, user: "User", endpoint: Endpoint, now_ns: int, nbytes: int) -> None:
        self.buffer = _BUFFER
        try:
            self.parser.feed_data(_BUFFER[:nbytes])
        except BAD_REPLY:
            self.keep_alive = False
            if not self.status:
                self.head = self.received(nbytes)
                return user.fail("the reply is not valid HTTP/1")
        if not self.status or endpoint.reads_head:
            user.first_ns = user.first_ns or now_ns
            if len(self.head) < MAX_HEAD_BYTES:
                self.head = self.received(nbytes)
            nbytes = 0
            if endpoint.is_head and (head := Head(self.head)).status:  # The parser would wait for a body.
                self.status, self.keep_alive = head.status, head.keep_alive
                self.reset_parser()
        if self.status:
            if user.pool.replies_to_learn and self.keep_alive and not endpoint.reads_head:
                user.pool.replies_to_learn -= 1
                if self.status in endpoint.statuses and self.status not in REDIRECTS and user.pool.keep_alive:
                    endpoint.usual = usual_reply(self.received(nbytes))
            user.finish(self, endpoint, now_ns, nbytes)
        return None

    def received(self, nbytes: int) -> bytes:
        """The reply's start. `nbytes` of the last read are not in `head` yet."""
        return self.head + _BUFFER[: min(nbytes, MAX_HEAD_BYTES)] if len(self.head) < MAX_HEAD_BYTES else self.head

    def reset_parser(self) -> None:
        self.parser = HttpResponseParser(self)

    def eof_received(self) -> bool:
        """A server may close an idle connection just as a request sets out. It then resets the connection, a round
        trip later at most, which a server that has read the request does not."""
        user = self.user
        if not (user and user.endpoint and self.replies and not self.head and not user.route.tls):
            self.connection_lost(None)
            return False

        def decide(*, may_wait: bool) -> None:
            if self.user is user:
                # One that hangs up after each reply may read on without listening.
                is_one_shot = self.replies == 1 and user.outgoing().startswith((b"GET ", b"HEAD "))
                if is_one_shot or self.transport.get_extra_info("socket").getsockopt(
                    socket.SOL_SOCKET, socket.SO_ERROR
                ):
                    user.resend()
                elif may_wait:
                    asyncio.get_running_loop().call_later(user.round_trip_s * 2 + 0.005, lambda: decide(may_wait=False))
                else:
                    user.fail("the server closed the connection with no reply")

        decide(may_wait=True)
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        if (user := self.user) is None:
            return
        if user.endpoint is None:
            user.hang_up()
        elif self.replies and not self.head:
            user.resend()
        elif exc is None and (head := Head(self.head)).ends_at_close:
            self.status, self.keep_alive = head.status, False
            user.finish(self, user.endpoint, perf_counter_ns(), 0)
        else:
            how = "in the middle of the reply" if self.head else "with no reply"
            user.fail(why(exc) if exc else f"the server closed the connection {how}")


class User:
    """One simulated user, with one connection and one request at a time."""

    new_wire: type[Wire] = Wire

    def __init__(self, pool: UserPool, passes: Iterator[Endpoint]) -> None:
        self.pool, self.passes, self.route = pool, passes, pool.route
        self.endpoint: Endpoint | None = None
        """The request that is under way."""
        self.wire: Wire | None = None
        self.connecting: asyncio.Task[None] | None = None
        self.early: dict[str, int] = {}
        """Its phases before it was sent."""
        self.began_ns = self.first_ns = 0
        self.pause_s = self.round_trip_s = 0.0

    def begin(self, endpoint: Endpoint) -> None:
        self.endpoint, self.began_ns = endpoint, perf_counter_ns()
        if self.wire:
            self.wire.transport.write(endpoint.data)
        else:
            self.connecting = asyncio.create_task(self._connect())

    def outgoing(self) -> bytes:
        """The request that is under way."""
        return self.endpoint.data if self.endpoint else b""

    def finish(self, wire: Wire, endpoint: Endpoint, now_ns: int, nbytes: int, fault: str = "") -> None:
        """A whole reply has come. `fault` is what is wrong with its content; `nbytes` is for `Wire.received`."""
        pool, status, latency_ns = self.pool, wire.status, now_ns - self.began_ns
        wire.status = 0
        wire.replies += 1
        if not (wire.keep_alive and pool.keep_alive):
            self.hang_up()
        if latency_ns > pool.timeout_ns:
            self._count_failure("timeout", wire, nbytes)
        elif fault:
            endpoint.tally.faults[fault] += 1
            self._count_failure(fault, wire, nbytes)
        elif status not in endpoint.statuses:
            self._count_failure(f"HTTP {status}", wire, nbytes)
        else:
            if status > 300 and status in REDIRECTS and not endpoint.expects_redirect:
                pool.tick.redirected += 1
            if self.first_ns or self.early:
                latency_ns = self._count_phases(latency_ns, now_ns)
                if endpoint.header_checks:
                    self._check_headers(endpoint, Head(wire.head).headers)
            endpoint.tally.add_success(latency_ns)
        self.endpoint, self.first_ns, self.pause_s, wire.head = None, 0, endpoint.think_s, b""
        pool.on_free(self)

    def finish_usual(self, wire: Wire, endpoint: Endpoint, now_ns: int) -> None:
        """`finish` and `begin` in one, for the most common case: a plain success, and the next request at once."""
        pool, latency_ns = self.pool, now_ns - self.began_ns
        if not pool.is_plain or self.early or endpoint.think_s or latency_ns > pool.timeout_ns:
            wire.status, wire.keep_alive = endpoint.usual.status, True
            self.finish(wire, endpoint, now_ns, endpoint.usual.size)
            return
        wire.replies += 1
        endpoint.tally.add_success(latency_ns)
        self.endpoint = endpoint = next(self.passes)
        self.began_ns = perf_counter_ns()
        wire.transport.write(endpoint.data)

    def fail(self, cause: str) -> None:
        assert self.endpoint
        self._count_failure(cause, self.wire, 0)
        self.hang_up()
        self.pause_s = max(self.endpoint.think_s, AFTER_A_BREAK_S)
        self.endpoint, self.first_ns = None, 0
        self.pool.on_free(self)

    def resend(self) -> None:
        """On a new connection. The time lost is part of the latency.

        The server may have acted on the request, so only an idempotent one is sent again (RFC 9110, 9.2.2).
        """
        if not self.outgoing().startswith(_IDEMPOTENT):
            self.fail("the server closed the connection with no reply")
            return
        self.pool.tick.resent += 1
        self.hang_up()
        self.connecting = asyncio.create_task(self._connect())

    def hang_up(self) -> None:
        if self.connecting:
            self.connecting.cancel()
        if wire := self.wire:
            wire.transport.abort()
            wire.user = None
        self.wire = self.connecting = None

    def leave(self) -> None:
        """The user makes no more requests."""
        self.hang_up()

    def _write(self, wire: Wire) -> None:
        wire.transport.write(self.outgoing())

    async def _connect(self) -> None:
        loop, route, began_ns = asyncio.get_running_loop(), self.route, perf_counter_ns()
        try:
            transport, wire = await loop.create_connection(self.new_wire, route.address, route.port)
            connect_ns = perf_counter_ns() - began_ns
            self.early["connect"] = self.early.get("connect", 0) + connect_ns
            self.round_trip_s, wire.transport = connect_ns / 1e9, transport
            if route.tls:
                patience_s = self.pool.timeout_ns / 1e9 + 1
                wire.transport = await loop.start_tls(
                    transport, wire, route.tls, server_hostname=route.host, ssl_handshake_timeout=patience_s
                )
                self.early["tls"] = self.early.get("tls", 0) + perf_counter_ns() - began_ns - connect_ns
            if wire.transport.is_closing():
                raise OSError("the server closed the connection with no reply")
        except (OSError, RuntimeError, UnicodeError) as error:
            self.connecting = None
            self.fail(why(error))
        else:
            self.connecting, self.wire, wire.user = None, wire, self
            self._write(wire)

    def _count_phases(self, service_ns: int, now_ns: int) -> int:
        tick, early = self.pool.tick, self.early
        key = bucket(latency_ns := service_ns + early.get("queue", 0))
        early["transfer"] = now_ns - (self.first_ns or now_ns)
        for phase, nanoseconds in early.items():
            tick.phases[key, phase] += nanoseconds
        if latency_ns != service_ns:
            tick.service[key] -= 1
            tick.service[bucket(service_ns)] += 1
        early.clear()
        return latency_ns

    def _count_failure(self, cause: str, wire: Wire | None, nbytes: int) -> None:
        endpoint = self.endpoint
        assert endpoint
        endpoint.tally.failures[cause] += 1
        self.pool.tick.failed_latencies[bucket(perf_counter_ns() - self.began_ns + self.early.get("queue", 0))] += 1
        self.early.clear()
        if cause not in endpoint.sampled:
            endpoint.sampled.add(cause)
            reply = wire.received(nbytes) if wire else b""
            endpoint.tally.samples[cause] = sample_of(self.outgoing(), reply, self._secrets())

    def _secrets(self) -> list[str]:
        return self.pool.secrets

    def _check_headers(self, endpoint: Endpoint, headers: dict[str, str]) -> None:
        for place, assertion in endpoint.header_checks:
            if not assertion.accepts(headers):
                seen = headers.get(assertion.header)
                if seen and hides(assertion.header, seen):
                    seen = MASK
                self._count_wrong(endpoint, place, "no such header" if seen is None else seen)

    def _count_wrong(self, endpoint: Endpoint, assertion: int, seen: str) -> None:
        endpoint.tally.wrong[assertion] += 1
        if assertion not in endpoint.tally.seen:
            endpoint.tally.seen[assertion] = shorten(masked(seen[:MAX_HEAD_BYTES], self._secrets()), _SEEN_CHARS)
