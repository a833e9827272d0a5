"""Boots an app in a browser that probar drives, waits for it to settle, and says whether it started."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from probar_tui.browser.failure import BrowserDied, FailureKind, NetworkFailure, PageFailure
from probar_tui.browser.tab import Reply, Tab
from probar_tui.config.settings import Settings
from probar_tui.core.errors import Problem, SetupError
from probar_tui.core.frames import Stack
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.diagnosis.causes import diagnose, mishaps
from probar_tui.diagnosis.crashes import failed_fetch
from probar_tui.diagnosis.fetching import as_evidence, with_body
from probar_tui.diagnosis.listener import console_lines
from probar_tui.diagnosis.memory import UNSEEN_HINT, Memory, Profile
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.runtimes.base import brief
from probar_tui.diagnosis.runtimes.registry import RUNTIMES
from probar_tui.diagnosis.served import Served
from probar_tui.diagnosis.stacks.hangs import hung_stack, spinning
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched, Visit, is_probe, name_of, source_of
from probar_tui.diagnosis.watch import PageWatch
from probar_tui.server.events import Diagnosed, PageLogged

QUIET_S = 1.0
"""How long a page that has started must do nothing more."""
IDLE_S = 5.0
"""How long a page that has not started may do nothing before it is given up on."""
MAX_SETTLE_S = 10
LINES_KEPT = 200
NAMELESS = "a buffer"
_UNTRUSTED = "Have the browser trust its certificate, or set chrome_args to --ignore-certificate-errors."
_WAITING_FOR = " || ".join(f"({runtime.waiting_for})" for runtime in RUNTIMES)


@dataclass(frozen=True)
class Boot:
    url: str
    problems: tuple[Diagnosed, ...]
    modules: tuple[tuple[str, str], ...] = ()
    """Each one instantiated, and the worker that did it; empty for the page."""
    boot_ms: float | None = None
    settle_ms: float = 0
    """How long it went on working after that."""
    isolated: bool = False
    console: tuple[PageLogged, ...] = ()
    warnings: tuple[Diagnosed, ...] = ()
    profiled: bool = False
    memory: Memory | None = None
    allowed_errors: Mapping[str, int] = field(default_factory=dict)
    """How many errors each entry of `allow_errors` let pass."""

    @property
    def passed(self) -> bool:
        return bool(self.modules) and not self.problems

    @property
    def lacks_only_a_module(self) -> bool:
        return [found.code for found in self.problems] == ["no-module"]


def _found(code: str, message: str, hint: str, stack: Stack = Stack()) -> Diagnosed:
    return Diagnosed(code, Problem(message, hint), stack)


class Booting:
    """One boot of an app. `served` has the requests to probar's own server; without it, the browser's view is used."""

    def __init__(self, tab: Tab, served: Served | None, settings: Settings, stacks: Stacks) -> None:
        self._profile = Profile(settings.memory_threshold)
        self._threshold = settings.memory_threshold
        self._tab, self._served, self._settings = tab, served, settings
        self._watch, self._stacks = PageWatch(tab, settings), stacks
        self._watch.on_report = self._hear
        self._lines: list[Report] = []
        self._replies: list[Reply] = []
        self._active_at = time.monotonic()
        self._started_at: float | None = None
        self._probed_at: float | None = None
        self._death: PageFailure | None = None
        self._waiting_for = ""

    @property
    def _visit(self) -> Visit:
        return self._watch.visit

    async def run(self, url: str, timeout_ms: float, click: str = "") -> Boot:
        """`click` is the selector of what starts an app that waits for its user."""
        tab, began, timed_out = self._tab, time.monotonic(), False
        tab.on_failure = self._note_failure
        await self._watch.install(own_server=self._served is not None)
        await tab.watch_for_hangs()
        if self._served is None:
            await self._watch.intercept_workers(self._replies.append)
        try:
            async with asyncio.timeout(timeout_ms / 1000):
                await tab.goto(url)
                if click:
                    await tab.loaded()
                    with suppress(TimeoutError):  # It may be covered.
                        await within(tab.input.click(click), IDLE_S)
                    self._active_at = time.monotonic()
                await self._settle()
        except TimeoutError:
            timed_out = True
        except PageFailure as failure:
            if isinstance(failure, NetworkFailure):
                hint = _UNTRUSTED if "ERR_CERT_" in failure.message else "Is its server running?"
                raise SetupError(f"{failure.message.partition(' at ')[0]}.", hint) from failure
            if isinstance(failure, BrowserDied):
                self._death = failure
            if not self._death:
                return Boot(url, (_found("no-page", failure.message, "Check the address, and run the build."),))
        await self._watch.settle()
        if self._is_troubled and not timed_out:
            latest = {reply.url: reply for reply in self._replies}
            self._replies = [await with_body(tab, reply) for reply in latest.values()]
        fetched = self._fetched()
        problems = await asyncio.to_thread(diagnose, self._visit, fetched, self._stacks)
        if not problems:
            problems += [_found(*trouble) for trouble in dict.fromkeys(self._watch.troubles)]
        if not self._started_at and not (self._served and self._served.has_module()):
            # The site has no .wasm file, so a tiny module made from bytes in a script is the app.
            self._started_at = self._probed_at
        if verdict := await self._unsettled(timeout_ms if timed_out else None, explained=bool(problems)):
            problems.append(verdict)
        await self._profile.locate(self._stacks, fetched)
        if (memory := self._profile.summary()) and memory.alert:
            problems.append(_found("memory-threshold", memory.alert, "Its growth events name the functions."))
        elif memory and memory.leak and "leak" in self._settings.fail_on:
            problems.append(_found("leak", memory.leak, "Its growth events name the functions."))
        elif self._threshold and self._profile.unseen and not problems:
            problems.append(
                _found("memory-unseen", f"The threshold was not checked. {self._profile.unseen}", UNSEEN_HINT)
            )
        elif self._threshold and not memory and not problems:
            problems.append(
                _found(
                    "memory-unseen", "The threshold was not checked: no memory was seen.", "Export the module's memory."
                )
            )
        made = [(source_of(report, fetched), report) for report in self._visit.said("instantiated")]
        modules = [
            (name_of(found.path if found else report.url) or NAMELESS, name_of(report.source)) for found, report in made
        ]
        return Boot(
            url=tab.url if not tab.gone else url,
            problems=tuple(problems),
            modules=tuple(dict.fromkeys(modules)),
            boot_ms=self._started_at and (self._started_at - began) * 1000,
            settle_ms=max(0, self._active_at - (self._started_at or self._active_at)) * 1000,
            isolated=bool(self._visit.hello and self._visit.hello.isolated),
            console=tuple(await asyncio.to_thread(console_lines, self._lines, self._stacks, fetched)),
            warnings=() if problems else tuple(mishaps(self._visit, fetched)),
            profiled=self._settings.profiles_memory,
            allowed_errors=dict(self._watch.allowed),
            memory=memory,
        )

    @property
    def _is_troubled(self) -> bool:
        kinds = ("uncaught", "refused", "worker_failed", "unloaded")
        logged_errors = any(report.level == "error" and report.stack for report in self._visit.said("log"))
        has_failed = self._visit.errors.crash or any(self._visit.counts[kind] for kind in kinds)
        return bool(has_failed or (logged_errors and self._started_at))

    async def _settle(self) -> None:
        tab = self._tab
        while not self._death:
            await asyncio.sleep(0.05)
            visit, asked_at = self._visit, time.monotonic()
            with suppress(PageFailure):  # It returns only when the page's own work leaves room for it.
                self._waiting_for = str(await tab.evaluate(_WAITING_FOR) or "")
            now = time.monotonic()
            if visit.compiling or tab.busy or (self._started_at and tab.has_busy_worker()) or now - asked_at > 0.25:
                self._active_at = now
            has_started = self._started_at and not self._waiting_for
            if now - self._active_at > (QUIET_S if has_started or self._is_troubled else IDLE_S):
                return
            # A game draws, and a dashboard polls, for ever.
            if self._started_at and has_started and not visit.compiling and now - self._started_at > MAX_SETTLE_S:
                return

    async def _unsettled(self, timeout_ms: float | None, *, explained: bool) -> Diagnosed | None:
        if self._death:
            code = "out-of-memory" if self._death.kind is FailureKind.PAGE_CRASH else "browser-died"
            return _found(code, self._death.message, self._death.hint)
        if timeout_ms and not self._tab.navigating and not await self._tab.responds():
            known = next(filter(None, (runtime.hang(self._visit.errors.output) for runtime in RUNTIMES)), None)
            if known:
                return _found(*known)
            stack = await hung_stack(self._tab, self._stacks, self._fetched())
            hint = "Make that loop end, or yield." if stack else "Look for a loop that never ends or yields."
            return _found("page-hangs", f"The page stopped responding.{spinning(stack)}", hint, stack)
        if self._waiting_for and self._started_at and not explained:
            message = f"The program never ran: it still waits for {brief(self._waiting_for)}."
            hint = "Check that each preloaded file loads, and that each addRunDependency() is removed."
            return _found("never-ran", message, hint + failed_fetch(self._fetched()))
        if explained or (self._started_at and not self._visit.compiling):
            return None
        if timeout_ms:
            hint = "If the app is just slow, pass a longer --timeout."
            return _found("timeout", f"The page was still loading after {format_ms(timeout_ms)}.", hint)
        hint = "Check that the page loads its script and calls init(). If it waits for a user, it needs a playbook."
        but = ", except a few bytes from a script" if self._probed_at else ""
        message = f"The page loaded, and instantiated no WebAssembly module{but}."
        return _found("no-module", message, hint + failed_fetch(self._fetched()))

    def _fetched(self) -> Sequence[Fetched]:
        return self._served.since(0) if self._served else list(map(as_evidence, self._replies))

    def _hear(self, report: Report, counts: bool) -> None:
        self._profile.hear(report)
        if report.kind == "hello" and report.top:
            self._started_at, self._probed_at = None, None
        if counts and report.kind != "log":
            self._active_at = time.monotonic()
        if report.kind == "instantiated" and is_probe(report, self._fetched()):
            self._probed_at = self._probed_at or time.monotonic()
        elif report.kind == "instantiated":
            self._started_at = self._started_at or time.monotonic()
        is_line = report.kind == "log" or (counts and report.kind in ("uncaught", "worker_failed"))
        if is_line and len(self._lines) < LINES_KEPT:
            self._lines.append(report)

    def _note_failure(self, failure: PageFailure) -> None:
        if self._tab.gone:
            self._death = failure
