"""Listens to the pages in the user's own browser: passes on what they log, and keeps the diagnosis up to date."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, cast

from probar_tui.config.project import Project
from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.ring import RecentKeys
from probar_tui.core.waiting import within
from probar_tui.diagnosis.causes import cut_off_popups, diagnose
from probar_tui.diagnosis.errors import Errors
from probar_tui.diagnosis.memory import MemoryGrew, Profile
from probar_tui.diagnosis.report import Report, read_report
from probar_tui.diagnosis.runtimes.registry import RUNTIMES
from probar_tui.diagnosis.served import Served
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.stale_cache import StaleCache
from probar_tui.diagnosis.visit import Fetched, Visit, name_of, path_of
from probar_tui.files.index import FileIndex
from probar_tui.files.resolve import resolve
from probar_tui.server.app import DevServer
from probar_tui.server.events import Diagnosed, Page, PageLogged

MAX_PER_S = 1000
MAX_VISITS = 20
SETTLE_S = 0.5
"""A cause is named this long after the first sign of it, by when the app's fallbacks and other signs are in."""
_IDS_KEPT = 2000
_CRASHES = ("trap", "panic", "abort", "sanitizer")


def console_lines(reports: Sequence[Report], stacks: Stacks, fetched: Sequence[Fetched]) -> list[PageLogged]:
    """The lines that these reports stand for. It may read modules, so call it in a thread."""
    read = cache(lambda trace: stacks.read(trace, fetched))
    lines = []
    for report in reports:
        source, level = name_of(report.source), cast(Any, report.level)
        if report.kind == "log":
            lines.append(PageLogged(level, report.text, source, read(report.stack)))
        elif report.kind == "uncaught" and not any(runtime.on_purpose.search(report.text) for runtime in RUNTIMES):
            lines.append(PageLogged("error", f"Uncaught {report.text}", source, read(report.stack)))
        elif report.kind == "worker_failed":
            text = report.text or "The worker did not load."
            lines.append(PageLogged("error", text, name_of(report.url), read(report.stack)))
    return lines


class Listener:
    """Keeps a `Visit` for each connected page, and publishes its diagnosis."""

    def __init__(self, server: DevServer, index: FileIndex, bus: Bus, project: Project) -> None:
        self._settings = project.settings
        self.diagnoses: list[Diagnosed] = []
        """What is wrong with the pages that are open, or with the last one that was."""
        self.profile = Profile(self._settings.memory_threshold)
        """Of the page that was loaded last."""
        self._profiled, self._alerted = "", set[str]()
        self._server, self._bus = server, bus
        self._served, self._stacks = Served(server.access, index, bus), Stacks(project)
        self._visits: dict[str, Visit] = {}
        self._inbox: deque[Report] = deque(maxlen=MAX_PER_S)
        self._ids = RecentKeys(_IDS_KEPT)
        self._second, self._heard = 0, 0
        self._woken = asyncio.Event()
        self._due_at: float | None = None
        self._reloaded = False
        self._overlaid: set[str] = set()
        server.pages.on_message = self._hear
        self._served.on_trouble = self._diagnose_soon
        self._stale_cache = StaleCache(bus, self._has_service_worker)

    def _has_service_worker(self) -> bool:
        return any(visit.counts["registers"] or (visit.hello and visit.hello.text) for visit in self._visits.values())

    async def run(self) -> None:
        self._stacks.files.url = self._server.url
        while True:
            with suppress(TimeoutError):
                await within(self._woken.wait(), self._due_at and max(0, self._due_at - time.monotonic()))
            self._woken.clear()
            if self._inbox:
                await self._pass_on([self._inbox.popleft() for _ in range(len(self._inbox))])
            if self._due_at and time.monotonic() >= self._due_at:
                self._due_at = None
                await self._diagnose()

    def _hear(self, page: Page, text: str) -> None:
        second = int(time.monotonic())
        self._second, self._heard = second, self._heard + 1 if second == self._second else 1
        try:
            report = read_report(json.loads(text)) if self._heard <= MAX_PER_S else None
        except (ValueError, RecursionError):
            return
        if report is None or not self._ids.add(report.id):
            return
        if page.id not in self._visits:
            self._begin(page, report if report.kind == "hello" and not report.source else None)
        self._profile(page, report)
        is_first_popup = report.kind == "popup_cut_off" and not self._visits[page.id].counts[report.kind]
        if self._visits[page.id].add(report):
            self._diagnose_soon()
        for popup in cut_off_popups(self._visits[page.id]) if is_first_popup else ():
            self._bus.publish(Warned("server", Problem(popup.what, popup.remedy)))
        self._inbox.append(report)
        self._woken.set()

    def _profile(self, page: Page, report: Report) -> None:
        if report.kind == "hello" and report.top:
            self.profile, self._profiled, self._alerted = Profile(self._settings.memory_threshold), page.id, set()
        version = self.profile.version
        if page.id == self._profiled:
            self.profile.hear(report)
        if version != self.profile.version and (memory := self.profile.summary()):
            for kind, text in (("alert", memory.alert), ("leak", memory.leak)):
                if text and kind not in self._alerted:
                    self._alerted.add(kind)
                    self._bus.publish(Warned("memory", Problem(text, "Its growth events name the functions.")))

    def _begin(self, page: Page, hello: Report | None) -> None:
        still_open = {connected.id for connected in self._server.pages}
        kept = [(page_id, visit) for page_id, visit in self._visits.items() if page_id in still_open]
        self._visits = dict(kept[-MAX_VISITS:])
        self._visits[page.id] = Visit(hello, Errors(self._settings.allow_errors))
        self._reloaded = True

    def _diagnose_soon(self) -> None:
        if not self._due_at:
            self._due_at = time.monotonic() + SETTLE_S
            self._woken.set()

    async def _pass_on(self, reports: list[Report]) -> None:
        fetched = (
            self._served.since(0) if any("wasm-function" in report.stack + report.text for report in reports) else []
        )
        for line in await asyncio.to_thread(console_lines, reports, self._stacks, fetched):
            self._bus.publish(line)
        for growth in await self.profile.locate(self._stacks, fetched):
            self._bus.publish(MemoryGrew(growth))

    async def _diagnose(self) -> None:
        # A service worker may keep the page from ever reaching us, which leaves only the browser's requests.
        page_ids = list(self._visits)
        visits = [(visit, self._evidence(visit)) for visit in self._visits.values()]
        if not len(self._server.pages):
            left = [
                fetched for fetched in self._served.since(time.time() - 60) if fetched.destination == "serviceworker"
            ]
            if not any(visit.counts["registers"] for visit, _ in visits):
                visits.append((Visit(), left))
        known = set() if self._reloaded else {diagnosis.problem for diagnosis in self.diagnoses}
        self._reloaded = False
        found = await asyncio.to_thread(lambda: [diagnose(visit, seen, self._stacks) for visit, seen in visits])
        self.diagnoses[:] = {diagnosed.problem: diagnosed for some in found for diagnosed in some}.values()
        for diagnosis in self.diagnoses:
            if diagnosis.problem not in known:
                self._bus.publish(diagnosis)
        for page_id, some in zip(page_ids, found, strict=False):
            self._show_crash(page_id, some)

    def _show_crash(self, page_id: str, diagnoses: list[Diagnosed]) -> None:
        """Shows an overlay, once, on the page whose module has crashed. It has frames, and never source code."""
        crashes = [found for found in diagnoses if found.code in _CRASHES and found.stack]
        if crashes and page_id in self._visits and page_id not in self._overlaid:
            self._overlaid = {*(self._overlaid & self._visits.keys()), page_id}
            problem, stack = crashes[0].problem, crashes[0].stack
            rows = [*map(str, stack.folded()), *stack.notes]
            message = {"type": "crash", "title": problem.message, "hint": problem.hint, "output": "\n".join(rows)}
            self._server.pages.tell(page_id, message)

    def _evidence(self, visit: Visit) -> list[Fetched]:
        fetched = self._served.since(visit.began)
        controller = path_of(visit.hello.text) if visit.hello else ""
        if (
            controller
            and not self._settings.is_proxied(controller)
            and resolve(self._server.access, controller).rule == "missing"
        ):
            fetched.append(Fetched(controller, 404, destination="serviceworker"))
        return fetched
