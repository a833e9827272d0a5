"""Sorts what a page logs and throws: part of working, allowed by the user, or a crash of its runtime."""

import time
from collections import Counter
from collections.abc import Sequence

from probar_tui.config.allowed import allowing
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.runtimes.base import LINES_KEPT, TRAP, Output, Runtime
from probar_tui.diagnosis.runtimes.registry import RUNTIMES
from probar_tui.wasm.checks import Diagnostic

_REPORT_LINES = LINES_KEPT * 2 // 3
"""How many lines a runtime's report of one crash may take."""
_AFTERMATH_S = 1
"""For so long after a crash that is allowed, a trap or an exit is taken to be a part of it."""


class Errors:
    """Reads a page's output line by line. `allowed` counts the errors that each entry of `allow_errors` let pass."""

    def __init__(self, allow_errors: Sequence[str] = (), allowed: Counter[str] | None = None) -> None:
        self.allowed = Counter[str]() if allowed is None else allowed
        self._allow_errors = allow_errors
        self._allowed_at = -float("inf")
        self.forget()

    def forget(self) -> None:
        """Starts again, with no crash."""
        self.crash: Diagnostic | None = None
        self.output = Output()
        self._lines_left: dict[Runtime, int] = {}
        """For each runtime that has shown a sign, how much longer it is asked."""
        self._lines_after_crash = 0

    def allows(self, text: str) -> bool:
        if entry := allowing(self._allow_errors, text):
            self.allowed[entry] += 1
        return entry is not None

    def counts(self, report: Report) -> bool:
        """Takes in one report. False if it is thrown on purpose or is allowed."""
        if report.kind not in ("log", "uncaught", "exit", "shown", "worker_failed"):
            return True
        is_error = report.kind in ("uncaught", "worker_failed") or (report.kind == "log" and report.level == "error")
        if is_error and any(runtime.on_purpose.search(report.text) for runtime in RUNTIMES):
            return False
        if report.kind == "uncaught" and report.handled and not TRAP.search(report.text):
            return False
        is_aftermath = not self.crash and time.monotonic() - self._allowed_at < _AFTERMATH_S
        if is_aftermath and (report.kind == "exit" or (is_error and TRAP.search(report.text))):
            return False
        was_crashed = self.crash is not None
        self._read(report)
        if self.crash and not was_crashed and self.allows(f"{self.crash.what}\n{report.text}"):
            self.forget()
            self._allowed_at = time.monotonic()
            return False
        return not (is_error and self.allows(report.text))

    def _read(self, report: Report) -> None:
        if self._lines_after_crash >= _REPORT_LINES:
            return
        self.output.reports.append(report)
        self._lines_left = {runtime: left - 1 for runtime, left in self._lines_left.items() if left > 1 or self.crash}
        for runtime in RUNTIMES:
            if report.kind in runtime.sign_kinds or runtime.sign.search(report.text):
                self._lines_left[runtime] = _REPORT_LINES
        crashes = (runtime.crash(self.output) for runtime in RUNTIMES if runtime in self._lines_left)
        self.crash = next(filter(None, crashes), self.crash)
        if self.crash:
            self._lines_after_crash += 1
