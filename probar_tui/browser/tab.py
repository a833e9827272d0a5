"""One page in a browser that probar drives: what it shows, logs and requests, and whether it is still sound."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from probar_tui.browser import selector_engine
from probar_tui.browser.cdp.sampler import HangWatch, Sampler
from probar_tui.browser.cdp.threads import Thread
from probar_tui.browser.failure import FailureKind, PageFailure, Unsupported, cannot
from probar_tui.browser.input import Input
from probar_tui.config.browsers import Viewport
from probar_tui.core.exchange import Exchange
from probar_tui.core.frames import Stack
from probar_tui.core.ring import Ring
from probar_tui.core.text import shorten
from probar_tui.core.waiting import within

LOG_SIZE = 500
SENT_KEPT = 5000
MAX_SENT_BYTES = 64 * 2**20
"""Of the bodies of one page's requests, in all."""
MAX_LINE_CHARS = 4000
QUIET_S = 0.5
PATIENCE_S = 3

Area = tuple[float, float, float, float]
"""x, y, width and height, in the whole document."""


@dataclass(frozen=True, slots=True)
class ConsoleLine:
    level: str
    text: str
    at: float = field(default_factory=time.time)


@dataclass(frozen=True, slots=True)
class PageRequest:
    method: str
    url: str
    status: int | None
    failure: str = ""
    kind: str = ""
    """What it was for, such as script or fetch, where the engine says."""
    at: float = field(default_factory=time.time)

    @property
    def failed(self) -> bool:
        return self.status is None or self.status >= 400


class Reply(NamedTuple):
    """What another server answered, as the browser saw it."""

    url: str
    status: int
    content_type: str
    kind: str
    body: bytes | None
    """Kept for workers only."""
    size_bytes: int | None = None


class SentRequest(NamedTuple):
    """A request as the page or one of its workers made it."""

    method: str
    url: str
    body: bytes | None
    """`None` where it may have one that the browser does not show, or that is too large to keep."""


class MockReply(NamedTuple):
    """What a request gets in place of its server's answer. A status of 0 breaks the connection."""

    status: int
    headers: dict[str, str]
    body: bytes


class Downloaded(NamedTuple):
    name: str
    path: Path
    """It lasts until the tab is closed."""


class Tab(ABC):
    """A page that probar drives. A method raises `Unsupported` if this browser cannot do it."""

    input: Input

    def __init__(self, engine: str) -> None:
        self.engine = engine
        self.console: Ring[ConsoleLine] = Ring(LOG_SIZE)
        self.requests: Ring[PageRequest] = Ring(LOG_SIZE)
        self.sent: Ring[SentRequest] = Ring(SENT_KEPT)
        self._sent_bytes = 0
        self.on_failure: Callable[[PageFailure], object] = lambda _failure: None
        self.on_uncaught: Callable[[str, list[str]], object] = self._fail_for
        """Is given the text and the frames of each error that the browser says was not caught."""
        self.on_failed_request: Callable[[PageRequest], object] = lambda _request: None
        self.on_download_failed: Callable[[str], object] = lambda message: self.on_failure(PageFailure(message))
        self.gone = False
        self.hang_watch: HangWatch | None = None
        self.has_shared_worker = False
        self.may_have_written = False
        """The page or a worker has sent a request that may change something on a server, or has opened a socket."""
        self.granted: set[str] = set()
        self._in_flight: set[Any] = set()
        self._last_traffic = time.monotonic()

    @property
    @abstractmethod
    def url(self) -> str: ...

    @property
    @abstractmethod
    def navigating(self) -> bool:
        """The page's own request is out. Until it is answered, the page can be neither asked nor pictured."""

    @abstractmethod
    async def prepare(self, script: str) -> None:
        """Runs `script` in every document from now on, before the document's own."""

    @abstractmethod
    async def expose(self, name: str, receive: Callable[[Any], object]) -> None: ...

    @abstractmethod
    async def evaluate(self, expression: str) -> Any: ...

    @abstractmethod
    async def goto(self, url: str) -> None:
        """Returns once the page's own response has begun."""

    @abstractmethod
    async def loaded(self) -> None: ...

    @abstractmethod
    async def screenshot(
        self, *, jpeg: bool = False, selector: str | None = None, area: Area | None = None
    ) -> bytes: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def listen_everywhere(
        self, name: str, receive: Callable[[Any, str], object], script: str, worker_script: Callable[[str], str]
    ) -> None:
        """`expose` and `prepare`, also for popups. `receive` is told the address of a popup that calls it.

        Where the engine can, `worker_script(url)` is run in each worker soon after it starts, unless it is empty.
        """
        await self.expose(name, lambda data: receive(data, ""))
        await self.prepare(script)

    async def evaluate_briefly(self, expression: str) -> Any:
        """For what a user types. Raises `TimeoutError`."""
        return await within(self.evaluate(expression), PATIENCE_S)

    async def watch_responses(
        self,
        seen: Callable[[Reply], object],
        is_worker: Callable[[str], bool],
        rewrite: Callable[[bytes], bytes],
        own_scripts: Mapping[str, bytes],
    ) -> None:
        """Shows `seen` what another server answers, and has `rewrite` add to its workers' scripts."""
        raise self.cannot("see into another server's workers")

    async def intercept(self, matches: Callable[[str], bool], decide: Callable[[str, str], Awaitable[bool]]) -> None:
        """Holds each request whose URL matches until `decide(method, url)` lets it go or fails it."""
        raise self.cannot("hold requests")

    async def mock(
        self, matches: Callable[[str], bool], answer: Callable[[str, str], Awaitable[MockReply | None]]
    ) -> None:
        """Has `answer(method, url)` reply to each request whose URL matches. With `None`, it goes to its server."""
        raise self.cannot("mock requests")

    async def watch_exchanges(self) -> Callable[[], Awaitable[list[Exchange]]]:
        """Returns a function that gives what servers have been asked, in order. Call this before `mock`."""
        raise self.cannot("read requests with their replies")

    def unseen_requests(self, glob: str) -> str:
        """Which requests that match the glob may be neither in `sent` nor mocked. Empty if there are none."""
        return "a shared worker's requests" if self.has_shared_worker else ""

    async def popup(self) -> "Tab":
        """The newest window that the page has opened, once one is open. It is only for actions."""
        raise self.cannot("act in a popup")

    @abstractmethod
    async def frame(self, selector: str) -> "Tab":
        """The document in that frame, once there is one. It is only for actions."""

    async def next_download(self, *, after: Callable[[], Awaitable[None]] | None = None) -> Downloaded:
        """The oldest one that has not been taken; with `after`, the first to end once that has been called."""
        raise self.cannot("see downloads")

    async def set_offline(self, offline: bool) -> None:
        raise self.cannot("go offline")

    async def storage(self, origin: str) -> dict[str, Any]:
        """Playwright's storage state, with `cookies` and `origins`; and `indexed_db`, of this origin alone."""
        raise self.cannot("save storage")

    async def restore_storage(self, origin: str, state: dict[str, Any]) -> None:
        raise self.cannot("load storage")

    async def need_selectors(self) -> None:
        """Gives the current document the selector engine, unless it has it."""
        if not await self.evaluate(f"Boolean({selector_engine.ENGINE})"):
            await self.evaluate(selector_engine.installation())

    async def grant(self, devices: set[str]) -> None:
        """Grants the page these devices, and denies all others."""
        if devices:
            raise self.cannot("grant a fake microphone or camera")

    async def session(self, purpose: str) -> Thread:
        """A new DevTools session. `purpose` says what cannot be done in an engine that has none."""
        raise self.cannot(purpose)

    async def sample(self) -> Sampler:
        """Starts a CPU profiler."""
        sampler = Sampler(await self.session("take a CPU profile"))
        await sampler.start()
        return sampler

    async def watch_for_hangs(self) -> None:
        """Where the engine can, sets `hang_watch`."""
        with suppress(Unsupported):
            self.hang_watch = HangWatch(await self.session("watch for hangs"))
            await self.hang_watch.start()

    @property
    def has_workers(self) -> bool:
        """Where the engine can tell."""
        return False

    def has_busy_worker(self) -> bool:
        """Where the engine can tell: a worker has not answered for a while. Each call asks them again."""
        return False

    def hear_worklets(self) -> None:
        """Where the engine can, passes the errors of worklets to `on_uncaught`, those so far included."""
        return

    async def was_closed_by_user(self) -> bool:
        """For a tab that is gone: whether its browser is still running."""
        return False

    def cannot(self, what: str) -> Unsupported:
        return cannot(self.engine, what)

    def _require(self, url: str, status: int, reason: str) -> None:
        if status >= 400:
            hint = "Check the playbook's url, and the folder that is served (--root)."
            raise PageFailure(f"{url} answered {status} {reason}.", hint)

    def _uncaught(self, summary: str, frames: list[str]) -> None:
        summary = shorten(summary, MAX_LINE_CHARS)
        self.console.append(ConsoleLine("error", f"Uncaught {summary}"))
        self.on_uncaught(summary, frames)

    def _fail_for(self, summary: str, frames: list[str]) -> None:
        self.on_failure(PageFailure(f"Uncaught {summary}", stack=Stack.of_texts(frames), kind=FailureKind.APP_ERROR))

    @property
    def busy(self) -> bool:
        """A request is out, or has only just ended."""
        return bool(self._in_flight) or time.monotonic() - self._last_traffic < 0.1

    async def network_idle(self, quiet_s: float = QUIET_S) -> None:
        while self._in_flight or time.monotonic() - self._last_traffic < quiet_s:
            await asyncio.sleep(0.02)

    async def try_screenshot(self, *, jpeg: bool = True) -> bytes | None:
        """A screenshot, or nothing from a page that is hung, gone or between documents."""
        with suppress(PageFailure, TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                return await self.screenshot(jpeg=jpeg)
        return None

    async def responds(self) -> bool:
        try:
            async with asyncio.timeout(PATIENCE_S):
                await self.evaluate("0")
        except TimeoutError:
            return False
        except PageFailure:
            pass  # Between documents.
        return True

    def _lost(self, failure: PageFailure) -> None:
        if not self.gone:
            self.gone = True
            self.on_failure(failure)

    def _note_sent(self, method: str, url: str, body: bytes | None) -> None:
        if "/__probar/" not in url:
            self.may_have_written |= method not in ("GET", "HEAD", "OPTIONS")
            fits = self._sent_bytes + len(body or b"") <= MAX_SENT_BYTES
            self._sent_bytes += len(body or b"") if fits else 0
            self.sent.append(SentRequest(method, url[:MAX_LINE_CHARS], body if fits else None))

    def _note(self, method: str, url: str, status: int | None, failure: str = "", kind: str = "") -> None:
        if "/__probar/" not in url and not url.endswith("/favicon.ico"):
            self.requests.append(request := PageRequest(method, shorten(url, MAX_LINE_CHARS), status, failure, kind))
            if request.failed:
                self.on_failed_request(request)


class Browser(Protocol):
    engine: str
    name: str
    """With the version that really runs."""

    async def new_tab(self, viewport: Viewport, *, audio: Path | None = None, loop: bool = False) -> Tab:
        """A page with its own storage, cookies and cache. Its microphone hears `audio`."""

    def open_ahead(self) -> None:
        """A hint that another tab like the last will be wanted, which the browser may start to open."""
