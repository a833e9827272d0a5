"""What every job says on its way, on standard error."""

import sys
import time
from contextlib import suppress

import click

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.text import one_line
from probar_tui.reports.console import warn
from probar_tui.server.events import BuildStarted

LOG_EVERY_S = 10
_ERASE_LINE = "\r\x1b[K"


def progress_bus() -> Bus:
    """A bus for a job. It prints the start of a build, and each warning once."""
    bus, told = Bus(), set[Problem]()

    def warned(event: Warned) -> None:
        if event.problem not in told:
            told.add(event.problem)
            warn([event.problem])

    bus.subscribe(Warned, warned)
    bus.subscribe(BuildStarted, lambda event: click.echo(f"Building: {one_line(event.command)}", err=True))
    return bus


class ProgressLine:
    """Progress on standard error: on a terminal one line that changes, and in a log a line now and then."""

    def __init__(self, log_every_s: float = LOG_EVERY_S) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._log_every_s, self._logged_s = log_every_s, time.monotonic()

    def show(self, text: str) -> None:
        if self._is_terminal:
            self._write(f"{text}\r")
        elif time.monotonic() - self._logged_s >= self._log_every_s:
            self._logged_s = time.monotonic()
            self._write(f"{text}\n")

    def keep(self, text: str) -> None:
        """Prints a line that stays."""
        self._write(f"{text}\n")

    def clear(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        with suppress(OSError):  # The job goes on if nobody reads this.
            click.echo(_ERASE_LINE + text if self._is_terminal else text, err=True, nl=False)
