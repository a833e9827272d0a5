"""What describes a runtime."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from probar_tui.core.text import shorten
from probar_tui.diagnosis.report import Report
from probar_tui.wasm.checks import Diagnostic

LINES_KEPT = 120
NOTHING = re.compile(r"(?!)")
TRAP = re.compile(r"^RuntimeError: |^WebAssembly\.Exception|^C\+\+ exception ")
"""An error that came out of a module."""


def brief(text: str) -> str:
    return shorten(" ".join(text.split()), 200).rstrip(".")


class Output:
    """The last things that a page and its workers logged, threw, showed and exited with."""

    def __init__(self) -> None:
        self.reports: deque[Report] = deque(maxlen=LINES_KEPT)

    def text(self, *channels: str) -> str:
        """The lines of these channels, in order. A channel is a log's level, or another report's kind."""
        return "\n".join(report.text for report in self.reports if _channel(report) in channels)

    @property
    def logged(self) -> str:
        return self.text("debug", "log", "info", "warn", "error")

    @property
    def stderr(self) -> str:
        return self.text("warn", "error")

    @property
    def thrown(self) -> str:
        return self.text("uncaught")


def _channel(report: Report) -> str:
    return report.level if report.kind == "log" else report.kind


@dataclass(frozen=True, kw_only=True)
class Runtime:
    sign: re.Pattern[str] = NOTHING
    """Matches a line that may belong to a crash. `crash` is asked only after such a line."""
    sign_kinds: tuple[str, ...] = ()
    """Kinds of report that are such a sign, whatever their text."""
    crash: Callable[[Output], Diagnostic | None] = lambda _output: None
    """The crash in the runtime's own words, or `None` if the output shows none so far."""
    on_purpose: re.Pattern[str] = NOTHING
    """Matches what it throws as part of working."""
    hang: Callable[[Output], Diagnostic | None] = lambda _output: None
    """Why the page has stopped responding, if the output says."""
    waiting_for: str = "null"
    """A JavaScript expression that says what keeps an instantiated program from starting, if anything does."""
