"""The line at the bottom of a terminal that says how far a suite has come."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from probar_tui.core.events import Bus
from probar_tui.core.text import one_line
from probar_tui.jobs.assembly import RunEnded, RunStarted
from probar_tui.jobs.suite.results import RoundEnded, RunSettled, SuiteStarted
from probar_tui.reports.steps import MARKS
from probar_tui.runner.runner import Runner

BAR_CELLS = 20


class _Progress:
    def __init__(self) -> None:
        self.total, self.began_s = 0, time.monotonic()
        self.tally = Counter[str]()
        self.running: dict[Runner, str] = {}

    def line(self) -> Text:
        """Rich's own thread calls it, so it reads copies."""
        tally, done = self.tally.copy(), self.tally.total()
        filled = BAR_CELLS * done // max(1, self.total)
        line = Text.assemble(("━" * filled, "cyan"), ("─" * (BAR_CELLS - filled), "dim"), f" {done}/{self.total}")
        for status, number in tally.items():
            line.append(f"  {MARKS[status][0]} {number}", MARKS[status][1])
        return line.append(
            f"  {time.monotonic() - self.began_s:.0f}s  {', '.join(self.running.copy().values())}", "dim"
        )


@contextmanager
def showing_progress(bus: Bus, console: Console) -> Iterator[None]:
    """What `console` prints meanwhile goes above the line. It is shown for a suite of several runs."""
    progress = _Progress()

    def fitted() -> Text:
        (line := progress.line()).truncate(console.width - 1, overflow="ellipsis")
        return line

    live = Live(console=console, get_renderable=fitted, transient=True, redirect_stdout=False, redirect_stderr=False)

    def started(event: SuiteStarted) -> None:
        progress.total, progress.began_s = event.total, time.monotonic()
        progress.tally.clear()
        if event.total > 1 and console.is_terminal and not console.is_dumb_terminal:
            live.start(refresh=True)

    def settled(event: RunSettled) -> None:
        progress.tally[event.result.status] += 1
        if progress.tally.total() == progress.total:
            live.stop()

    subscriptions = (
        bus.subscribe(SuiteStarted, started),
        bus.subscribe(
            RunStarted, lambda event: progress.running.update({event.runner: one_line(event.runner.run.playbook.name)})
        ),
        bus.subscribe(RunEnded, lambda event: progress.running.pop(event.runner, None)),
        bus.subscribe(RunSettled, settled),
        bus.subscribe(RoundEnded, lambda _: live.stop()),
    )
    try:
        yield
    finally:
        live.stop()
        for unsubscribe in subscriptions:
            unsubscribe()
