"""A load test, settled in full: all that a generator needs, on this machine or another."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from probar_tui.config.parsers import header_pairs
from probar_tui.core.units import parse_ms
from probar_tui.load.assertions import Assertion
from probar_tui.load.jsonpath import JsonPath

MAX_USERS = 100_000
MAX_RATE = 10_000_000
MAX_DURATION_S = 24 * 3600
MAX_TIMEOUT_S = 3600
MAX_BODY_BYTES = 64 * 1024 * 1024
USERS_AT_A_RATE = 1000
SIGN_OUT = re.compile(r"/(log|sign)[-_]?(out|off)\b", re.IGNORECASE)
REDIRECTS = (301, 302, 303, 307, 308)


class Span(NamedTuple):
    start: float
    end: float

    def at(self, part: float) -> float:
        return self.start + (self.end - self.start) * part

    def __str__(self) -> str:
        return f"{self.start:g}" if self.start == self.end else f"{self.start:g} → {self.end:g}"


@dataclass(frozen=True)
class Stage:
    name: str
    duration_s: float
    users: Span
    """At a rate, the most requests that may be under way at once."""
    rate: Span | None = None


@dataclass(frozen=True)
class Capture:
    """Takes a variable's value from a reply: from its JSON, a header or a cookie, or else from its body's text."""

    name: str
    json: JsonPath | None = None
    header: str = ""
    cookie: str = ""
    pattern: re.Pattern[str] | None = None
    """Narrows the value to its first group."""

    @property
    def reads_body(self) -> bool:
        return not (self.header or self.cookie)


class BodyKind(Enum):
    FILE = auto()
    """It is sent as it is."""
    TEXT = auto()
    """Its Content-Type says how a variable is escaped."""
    DATA = auto()
    """JSON, in which a text that is only `${name}` becomes the value, of whatever type."""


@dataclass(frozen=True)
class Request:
    name: str
    path: str = ""
    """Empty for the plan's address itself."""
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    weight: float = 1
    think_s: float = 0
    body_kind: BodyKind = BodyKind.FILE
    captures: tuple[Capture, ...] = ()
    follows_redirects: bool = False
    is_setup: bool = False
    """Each user makes it once, before the others."""


@dataclass(frozen=True)
class Plan:
    """The requests, the stages and the limits of one load test."""

    name: str
    url: str
    """Empty until the local app's server has started."""
    stages: tuple[Stage, ...]
    requests: tuple[Request, ...]
    assertions: tuple[Assertion, ...] = ()
    timeout_s: float = 30
    keep_alive: bool = True
    insecure: bool = False
    authority: str = ""
    """Certificates to trust in place of the system's, as PEM."""
    apdex_ms: float = 100
    cookies: bool = False
    compressed: bool = False
    rows: tuple[dict[str, Any], ...] = ()
    """Each user starts with one of these as its variables."""
    environment: dict[str, str] = field(default_factory=dict)
    """The environment's variables that the scenario refers to."""
    notes: tuple[str, ...] = ()

    @property
    def has_variables(self) -> bool:
        """Otherwise `${name}` is plain text, as it was in the scenarios that came before these keys."""
        return self.cookies or bool(self.rows) or any(request.is_setup or request.captures for request in self.requests)

    @property
    def has_sessions(self) -> bool:
        """Whether a user has to read its replies, or to write its own requests."""
        follows = any(request.follows_redirects for request in self.requests)
        return self.has_variables or follows or any(assertion.is_on_body for assertion in self.assertions)

    @property
    def duration_s(self) -> float:
        return sum(stage.duration_s for stage in self.stages)

    @property
    def most_users(self) -> int:
        return int(max(max(stage.users) for stage in self.stages))

    def timetable(self) -> Iterator[tuple[float, Stage]]:
        start_s = 0.0
        for stage in self.stages:
            yield start_s, stage
            start_s += stage.duration_s

    def stage_at(self, at_s: float) -> tuple[Stage, float]:
        """The stage, and how much of it has gone by."""
        for start_s, stage in self.timetable():
            if at_s < start_s + stage.duration_s:
                return stage, (at_s - start_s) / stage.duration_s
        return self.stages[-1], 1

    def arrivals_s(self, first: int, step: int) -> Iterator[float]:
        """When each `step`th request of the stages with a rate is due."""
        for start_s, stage in self.timetable():
            if rate := stage.rate:
                growth = (rate.end - rate.start) / stage.duration_s
                for number in range(first, math.ceil(round(rate.at(0.5) * stage.duration_s, 6)), step):
                    speed = math.sqrt(max(0, rate.start**2 + 2 * growth * number))
                    yield start_s + (number and 2 * number / (rate.start + speed))

    def assertions_on(self, request: int) -> list[tuple[int, Assertion]]:
        """A request's own and the general ones, each with its place in the plan."""
        return [(place, found) for place, found in enumerate(self.assertions) if found.request in (None, request)]

    def expects_redirect(self, request: int) -> bool:
        """Whether the scenario asserts one, or reads where it leads."""
        headers = {assertion.header for _, assertion in self.assertions_on(request)}
        headers |= {capture.header for capture in self.requests[request].captures}
        return "location" in headers or 200 not in self.statuses(request)

    def statuses(self, request: int) -> frozenset[int]:
        """Those that count as a success. A request's own assertions take the place of the general ones."""
        general, own = (
            [assertion for assertion in self.assertions if assertion.metric == "status" and assertion.request == n]
            for n in (None, request)
        )
        asserted = own or general
        highest = 599 if any(assertion.operator != "!=" for assertion in asserted) else 399
        return frozenset(
            status for status in range(200, highest + 1) if all(assertion.holds(status) for assertion in asserted)
        )


class Job(NamedTuple):
    """One generator's part."""

    plan: Plan
    place: int
    generators: int


def read_users(value: object) -> Span:
    users = _span(value, MAX_USERS, "a number of users")
    if not all(number == int(number) for number in users):
        raise ValueError(f"'{value}' is not a whole number of users")
    return users


def read_rate(value: object) -> Span:
    return _span(re.sub(r"\s*(/s|rps)", "", str(value).lower()), MAX_RATE, "a number of requests a second")


def _span(value: object, most: int, what: str) -> Span:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(?:\s*(?:->|-|→|–|\.\.)\s*(\d+(?:\.\d+)?))?", str(value).strip())
    if not found or max(span := Span(float(found[1]), float(found[2] or found[1]))) > most:
        raise ValueError(f"'{value}' is not {what} up to {most:,}; write it as 50, or 1-50 for a ramp")
    return span


def read_seconds(value: object) -> float:
    """A bare number is seconds: nobody means a load test of 30 ms."""
    text = str(value).strip()
    seconds = parse_ms(f"{text}s" if re.fullmatch(r"[\d.]+", text) else text) / 1000
    if not 0 < seconds <= MAX_DURATION_S:
        raise ValueError(f"a duration must be more than 0 and at most 24h, and '{value}' is not")
    return seconds


def read_timeout(value: object) -> float:
    if (seconds := read_seconds(value)) > MAX_TIMEOUT_S:
        raise ValueError("a timeout must be at most 1h")
    return seconds


def read_method(value: object) -> str:
    if not re.fullmatch(r"[A-Z-]+", method := str(value).strip().upper()) or method == "CONNECT":
        raise ValueError(f"'{value}' is not a method; use GET, POST, PUT, DELETE, HEAD or the like")
    return method


def read_headers(value: object) -> dict[str, str]:
    headers = header_pairs(value)
    for name in headers:
        if name.lower() in ("content-length", "transfer-encoding"):
            raise ValueError(f"probar sets {name} from the body; leave it out")
    return headers
