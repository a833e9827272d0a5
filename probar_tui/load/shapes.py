"""The keys of a scenario file."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from probar_tui.config import parsers
from probar_tui.config.fields import Milliseconds, Read, Shape, Text, compiled_regex, listed
from probar_tui.core.variables import REFERENCE
from probar_tui.load import plan
from probar_tui.load.assertions import read_assertion
from probar_tui.load.jsonpath import read_path

MAX_REQUESTS = 500
MAX_STAGES = 1000


def _checked(read: Callable[[object], object], accepts: Any) -> Read:
    """The field keeps its text, so that a mistake in it is reported with the file's others."""
    return Read(lambda value: value if value is None or read(value) is None else str(value), accepts)


def _assertion(value: object) -> object:
    read_assertion(value)
    return value


_Seconds = Annotated[float, Read(plan.read_seconds, float | str)]
_Headers = Annotated[dict[str, str], Read(plan.read_headers)]
_Assertions = Annotated[tuple[Annotated[str | dict[str, Any], Read(_assertion)], ...], Read(listed)]


@dataclass(frozen=True, kw_only=True)
class Stage(Shape):
    name: Text = ""
    duration: _Seconds
    users: Annotated[str | None, _checked(plan.read_users, int | str)] = None
    """50, or 1 -> 50 for a ramp. With a rate, the most requests under way at once."""
    rate: Annotated[str | None, _checked(plan.read_rate, float | str)] = None
    """Requests a second, whether or not the earlier ones are answered: 100, or 10 -> 100."""

    def __post_init__(self) -> None:
        if self.users is None and self.rate is None:
            raise ValueError("a stage needs 'users' or 'rate'")


@dataclass(frozen=True, kw_only=True)
class Capture(Shape):
    json: Annotated[str | None, _checked(lambda value: read_path(str(value)), str)] = None
    """A path into the body, such as access.token or items[0].id."""
    header: Text = ""
    cookie: Text = ""
    regex: Annotated[str | None, _checked(lambda value: compiled_regex(str(value)), str)] = None
    """Its first group is the value. It searches what one of the other keys finds, or else the body."""

    def __post_init__(self) -> None:
        sources = [source for source in (self.json, self.header, self.cookie) if source]
        if len(sources) > 1 or not (sources or self.regex):
            raise ValueError(
                "a capture needs one of 'json', 'header', 'cookie' and 'regex', as in {json: access.token}"
            )


@dataclass(frozen=True, kw_only=True)
class Request(Shape):
    name: Text = ""
    method: Annotated[str, Read(plan.read_method)] = "GET"
    path: Text
    weight: float = 1
    """How often it is made in one pass through the requests, on average."""
    headers: _Headers = field(default_factory=dict)
    body: Any = None
    """Text, or data to send as JSON."""
    body_file: Text = ""
    """From the scenario's folder."""
    form: dict[str, Text] | None = None
    """Fields to send as an HTML form does."""
    think_time: Milliseconds | None = None
    follow_redirects: bool | None = None
    """In place of the scenario's."""
    capture: dict[str, Capture] = field(default_factory=dict)
    """Variables to take from the reply, for later requests of the same user."""
    assertions: _Assertions = ()

    def __post_init__(self) -> None:
        if not 0.001 <= self.weight <= 1000:
            raise ValueError("weight must be from 0.001 to 1000")
        if self.body is not None and self.body_file:
            raise ValueError("it has both 'body' and 'body_file'; keep one")
        if self.form is not None and (self.body is not None or self.body_file):
            raise ValueError("it has both 'form' and a body; keep one")
        for name in self.capture:
            if not REFERENCE.fullmatch(f"${{{name}}}"):
                raise ValueError(f"'{name}' cannot be a variable's name; use letters, digits and _")
        if re.match(r"\w+://|//", self.path):
            raise ValueError("'path' is a whole address; give the server as 'url' at the top, and only the path here")


@dataclass(frozen=True, kw_only=True)
class Scenario(Shape):
    """A scenario file, as the user writes it."""

    version: Text = "1.0"
    name: Text = ""
    description: Text = ""
    citation: Text = ""
    url: Annotated[str, Read(lambda value: parsers.address(str(value)))] = ""
    """The server to test. Without it, the local app."""
    root: Text = ""
    """The local app's folder, from the scenario's. Without it, the project's."""
    stages: tuple[Stage, ...]
    setup: tuple[Request, ...] = ()
    """Requests that each user makes once, such as signing in."""
    requests: tuple[Request, ...]
    data: Text = ""
    """A CSV or JSON file with a row of variables for each user."""
    cookies: bool = False
    """Each user keeps the cookies that it is sent."""
    follow_redirects: bool = False
    compressed: bool = False
    """Ask for compression, as a browser does."""
    assertions: _Assertions = ()
    """On all requests together."""
    headers: _Headers = field(default_factory=dict)
    """For every request. ${NAME} inserts a variable, or else one of the environment."""
    think_time: Milliseconds = 0
    """A user's pause after each request."""
    timeout: Annotated[float, Read(plan.read_timeout, float | str)] = 30
    keep_alive: bool = True
    insecure: bool = False
    ca_file: Text = ""
    apdex_ms: Milliseconds = 100
    """The latency that satisfies a user."""

    def __post_init__(self) -> None:
        if not (0 < len(self.stages) <= MAX_STAGES and 0 < len(self.requests) <= MAX_REQUESTS):
            raise ValueError(f"it needs 1 to {MAX_STAGES:,} stages, and 1 to {MAX_REQUESTS} requests")
        if len(self.setup) > MAX_REQUESTS or any(request.weight != 1 for request in self.setup):
            raise ValueError(f"'setup' has up to {MAX_REQUESTS} requests, each made once and so with no 'weight'")
        if self.version.split(".")[0] != "1":
            raise ValueError(f'version {self.version} is not one that this probar reads; use "1.0"')
