"""Watches a page that probar drives, with its frames, popups and workers, and says when the app has failed."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.browser.tab import PageRequest, Reply, Tab
from probar_tui.config.settings import Settings
from probar_tui.core.ring import RecentKeys
from probar_tui.diagnosis.errors import Errors
from probar_tui.diagnosis.pairing import GRACE_S, Pairing
from probar_tui.diagnosis.report import Report, read_report
from probar_tui.diagnosis.runtimes.base import brief
from probar_tui.diagnosis.visit import Visit
from probar_tui.page import profiler, script, telemetry, together
from probar_tui.server.inject import WORKER_URL, prefix_worker, worker_script
from probar_tui.wasm.checks import Diagnostic

_MAX_IDS = 5000
_MAX_TROUBLES = 10
_MAX_ERRORS = 50


class PageWatch:
    """Calls the tab's `on_failure` for an uncaught error, a runtime's crash, and what `fail_on` names."""

    def __init__(self, tab: Tab, settings: Settings, instruments: str = "") -> None:
        """`instruments` is a program for the page and its workers, as telemetry takes one."""
        self.on_instrument: Callable[[str, str, Any], object] = lambda _context, _worker, _facts: None
        """Is given what that program reports, unchecked, with the page or worker that it is from."""
        self.allowed = Counter[str]()
        self.on_report: Callable[[Report, bool], object] = lambda _report, _counts: None
        """Is also told whether the report bears on the diagnosis."""
        self.troubles: list[Diagnostic] = []
        """What `fail_on` has caught."""
        self._tab, self._settings = tab, settings
        self.program = together(instruments, profiler(settings.memory_counter) if settings.profiles_memory else "")
        self.visit = self._new_visit(None)
        self._pairing = Pairing(self._accept)
        self._ids = RecentKeys(_MAX_IDS)
        self._worker_urls: set[str] = set()
        self._prefixed_urls: set[str] = set()
        self._own_server = True
        self._thrown: dict[str, None] = {}
        self._crashes: dict[Visit, str] = {}

    @property
    def errors(self) -> list[str]:
        """What the app has crashed with or thrown in this tab, each once. A trap counts also if it was only logged."""
        return [*self._crashes.values(), *self._thrown]

    async def install(self, *, own_server: bool) -> None:
        self._own_server = own_server
        has_policy = "content-security-policy" in map(str.lower, self._settings.headers)
        send = f"({script('console')})((report) => window.__probarTell(report))"
        program = f"({telemetry()})({send}, {json.dumps(has_policy)}, {self.program});"
        self._tab.on_uncaught, self._tab.on_failed_request = self._pairing.from_driver, self._request_failed
        self._tab.on_download_failed = self._download_failed
        await self._tab.listen_everywhere("__probarTell", self._hear, program, self._late_script)

    def _late_script(self, url: str) -> str:
        """For a worker whose own script did not get the reporter. It may miss the worker's first moments."""
        return "" if self._own_server or url in self._prefixed_urls else worker_script().decode()

    async def intercept_workers(self, seen: Callable[[Reply], object] = lambda _reply: None) -> None:
        """probar's own server adds the reporter to workers' scripts. This does it for another server."""

        def note(reply: Reply) -> None:
            if reply.kind == "worker":
                self._prefixed_urls.add(reply.url)
            seen(reply)

        rewrite = partial(prefix_worker, profile=self.program)
        await self._tab.watch_responses(
            note, self._worker_urls.__contains__, rewrite, {WORKER_URL: worker_script(self.program)}
        )

    @property
    def is_settled(self) -> bool:
        """False while an error that the browser has told of is still to be judged."""
        return self._pairing.is_settled

    async def settle(self) -> None:
        """Waits for the errors so far to be judged. A page that keeps throwing always has more."""
        end_s = time.monotonic() + 1.2 * GRACE_S
        while not self.is_settled and time.monotonic() < end_s:
            await asyncio.sleep(0.005)

    def _new_visit(self, hello: Report | None) -> Visit:
        return Visit(hello, Errors(self._settings.allow_errors, self.allowed))

    def _hear(self, data: Any, popup: str) -> None:
        # Every page of the origin passes on what its workers say, so a popup doubles it.
        if (report := read_report(data)) is None or not self._ids.add(report.id):
            return
        if report.kind == "instrument":
            self.on_instrument(report.id.partition("/")[0], report.source, data.get("facts"))
            return
        if popup:
            report = replace(report, top=False, type="popup" if report.kind == "uncaught" else report.type)
        if report.kind == "worklet":
            self._tab.hear_worklets()
        elif report.kind in ("worker", "registers") and report.type != "worklet":
            self._worker_urls.add(report.url)
        if report.kind == "worker" and report.type == "shared":
            self._tab.has_shared_worker = True
        if report.kind == "hello" and report.top:
            self.visit = self._new_visit(report)
        if report.kind == "uncaught":
            self._pairing.from_page(report)
        else:
            self._accept(report)

    def _accept(self, report: Report) -> None:
        errors = self.visit.errors
        had_crashed = errors.crash is not None
        counts = self.visit.add(report)
        self.on_report(report, counts)
        is_trap = report.kind == "log" and report.level == "error" and report.text.startswith("RuntimeError")
        if errors.crash and len(self._crashes) < _MAX_ERRORS:
            self._crashes[self.visit] = errors.crash.what
        if counts and (report.kind == "uncaught" or is_trap) and len(self._thrown) < _MAX_ERRORS:
            self._thrown[f"{'Logged' if is_trap else 'Uncaught'} {brief(report.text)}"] = None
        if had_crashed or not counts:
            return
        if errors.crash:
            self._fail(errors.crash.what, errors.crash.remedy)
        elif report.kind == "uncaught":
            self._fail(f"Uncaught {report.text}", "", report)
        elif report.kind == "log" and report.level == "error" and "console_error" in self._settings.fail_on:
            self._note_trouble("console_error", f"The page logged an error: {brief(report.text)}.")

    def _request_failed(self, request: PageRequest) -> None:
        what = f"{request.method} {request.url} → {request.status or request.failure}"
        if "failed_request" in self._settings.fail_on and not self.visit.errors.allows(what):
            self._note_trouble("failed_request", f"A request failed: {what}.")

    def _download_failed(self, message: str) -> None:
        if not self.visit.errors.allows(message):
            self._fail(message, "Check that the file is there: a 404 fails a download.")

    def _note_trouble(self, name: str, what: str) -> None:
        remedy = f"'fail_on' has {name}. If this one is expected, add a part of it to allow_errors."
        if len(self.troubles) < _MAX_TROUBLES:
            self.troubles.append(Diagnostic(name.replace("_", "-"), what, remedy))
        self._fail(what, remedy)

    def _fail(self, message: str, hint: str, error: Report | None = None) -> None:
        self._tab.on_failure(AppFailure(message, hint, error))


class AppFailure(PageFailure):
    """The app has crashed or thrown. `error` is what it threw, if that is all that is known so far."""

    kind = FailureKind.APP_ERROR

    def __init__(self, message: str, hint: str, error: Report | None) -> None:
        super().__init__(message, hint)
        self.error = error
