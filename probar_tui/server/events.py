"""What the server and hot reload publish. Paths are posix and relative to the served folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from probar_tui.core.errors import Problem
from probar_tui.core.events import Event
from probar_tui.core.frames import Stack

ChangeKind = Literal["created", "modified", "deleted", "renamed"]
Action = Literal["reload", "css", "none"]


@dataclass(slots=True)
class Page:
    """A client of the reload socket."""

    id: str
    url: str
    """Empty for a client that is not probar's own script."""
    addr: str
    user_agent: str
    connected_at: float
    last_reload: float | None = None
    """When it last reloaded or swapped a style sheet, in seconds since the epoch."""


class Route(NamedTuple):
    """How a request came by its answer, for its trace."""

    rule: str = ""
    """One of `files.resolve.Rule`, or `proxy`, `fault`, `held` or `options`."""
    searched: tuple[str, ...] = ()
    """The paths that were tried, in order; for a proxy, the address."""
    note: str = ""


@dataclass(frozen=True, slots=True)
class RequestServed(Event):
    method: str
    url: str
    """The path and query, as they were sent."""
    status: int
    size_bytes: int
    content_type: str
    duration_ms: float
    file: str | None = None
    """The file that was served, or on a 404 the one that was looked for."""
    problem: Problem | None = None
    route: Route = Route()  # noqa: RUF009 (a tuple)
    request_headers: Mapping[str, str] = field(default_factory=dict)
    response_headers: Mapping[str, str] = field(default_factory=dict)
    client: str = ""
    """Its address and port."""


@dataclass(frozen=True, slots=True)
class RequestHeld(Event):
    method: str
    url: str


@dataclass(frozen=True, slots=True)
class PageLogged(Event):
    """Console output or an uncaught error, from a page or one of its workers."""

    level: Literal["debug", "log", "info", "warn", "error"]
    text: str
    source: str = ""
    """Empty for the page itself, else its worker's script."""
    stack: Stack = Stack()


@dataclass(frozen=True, slots=True)
class Diagnosed(Event):
    """Why a page does not work."""

    code: str
    problem: Problem
    stack: Stack = Stack()


@dataclass(frozen=True, slots=True)
class BuildStarted(Event):
    command: str
    because: str
    """The source that was saved; empty for the first build."""


@dataclass(frozen=True, slots=True)
class BuildEnded(Event):
    exit_code: int
    output: str
    duration_ms: float


@dataclass(frozen=True, slots=True)
class FileChanged(Event):
    event: ChangeKind
    path: str
    size_before: int | None
    size_after: int | None
    diff_summary: str
    action: Action
    """What pages do: reload, swap the style sheet, or nothing, for a document that no page has asked for."""
    clients: int
    """How many were notified."""
    renamed_from: str | None = None


@dataclass(frozen=True, slots=True)
class PageConnected(Event):
    page: Page


@dataclass(frozen=True, slots=True)
class PageDisconnected(Event):
    page: Page


@dataclass(frozen=True, slots=True)
class WatchStarted(Event):
    """Changes are noticed from now on. With `watch` off they reach the file index only."""

    root: Path
    file_count: int
    polling: bool
