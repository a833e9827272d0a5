"""The server's events as plain lines."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from probar_tui.core.errors import short_path
from probar_tui.core.events import Bus, Warned
from probar_tui.core.project import Project
from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_clock, format_ms, format_size
from probar_tui.reports.printer import Line, Printer
from probar_tui.server.events import FileChanged, Page, PageConnected, PageDisconnected, RequestServed, WatchStarted

LINES_PER_S = 50
_TOTALS_DELAY_S = 0.25
_ECHO_S = 2
_BAR = (" │ ", "dim")
CHANGE_STYLES = {"created": "green", "modified": "yellow", "deleted": "red", "renamed": "cyan"}
_ACTIONS = {"reload": "pages reload", "css": "style sheet swapped in place", "none": "no page has asked for it"}


class Totals(NamedTuple):
    clients: int
    files: int
    reloads: int


def _row(at: float, label: str, style: str, *cells: str) -> Line:
    rest = (piece for cell in cells for piece in (_BAR, cell))
    return ((format_clock(at), "dim"), _BAR, (f"{label:<8}", style), *rest)


def request_line(request: RequestServed) -> Line:
    style = "bold red" if request.problem else "green" if request.status < 300 else "dim"
    url = shorten(one_line(request.url), 200)
    cells = [f"{url:<24}", f"{format_size(request.size_bytes):<12}", format_ms(request.duration_ms)]
    line = _row(request.at, f"{one_line(request.method)} {request.status}", style, *cells)
    if problem := request.problem:
        return (*line, (f"\n  {shorten(one_line(problem.message), 300)}", "red"), (f" {one_line(problem.hint)}", "dim"))
    return line


def change_line(change: FileChanged, *, verbose: bool = False) -> Line:
    notified = f"{count(change.clients, 'client')} notified" + (", no reload" if change.action == "none" else "")
    cells = [f"{one_line(change.path):<24}", f"{one_line(change.diff_summary):<12}", notified]
    if verbose:
        before, after = (
            "none" if size is None else count(size, "byte") for size in (change.size_before, change.size_after)
        )
        cells += [f"{before} → {after}", _ACTIONS[change.action]]
    return _row(change.at, change.event.upper(), CHANGE_STYLES[change.event], *cells)


def page_line(at: float, page: Page, what: str, *, verbose: bool = False) -> Line:
    cells = [f"{shorten(one_line(page.url), 200) or 'WebSocket client':<24}", f"{what:<12}", page.addr]
    return _row(at, "PAGE", "blue", *cells, *([one_line(page.user_agent)] if verbose else []))


def totals_line(totals: Totals) -> Line:
    clients, files, reloads = totals
    return ((f"Connected clients: {clients} │ Files watched: {files} │ Reload count: {reloads}", "bold"),)


class _Budget:
    """Lets so many lines through in a second, and then says how many it kept back."""

    def __init__(self, printer: Printer, noun: str) -> None:
        self._printer = printer
        self._noun = noun
        self._seen = 0

    def spend(self) -> bool:
        if not self._seen:
            asyncio.get_running_loop().call_later(1, self.settle)
        self._seen += 1
        return self._seen <= LINES_PER_S

    def settle(self) -> None:
        if self._seen > LINES_PER_S:
            self._printer.print(((f"... {count(self._seen - LINES_PER_S, f'more {self._noun}')}", "dim"),))
        self._seen = 0


class ServingReport:
    """Make it before the engines start, so that it misses nothing; it prints inside `printing`."""

    def __init__(self, project: Project, bus: Bus, totals: Callable[[], Totals]) -> None:
        self._settings = project.settings
        self._totals = totals
        self._printer = Printer()
        nouns = ("request", "failed request", "change", "page event", "warning")
        self._budgets = {noun: _Budget(self._printer, noun) for noun in nouns}
        self._totals_timer: asyncio.TimerHandle | None = None
        self._printed_totals: Totals | None = None
        self._last_change: FileChanged | None = None
        for warning in project.warnings:
            self._printer.print(warning)
        bus.subscribe(RequestServed, self._on_request)
        bus.subscribe(FileChanged, self._on_change)
        bus.subscribe(WatchStarted, self._on_watch)
        bus.subscribe(Warned, self._on_warning)
        bus.subscribe(PageConnected, lambda event: self._on_page(event.at, event.page, "connected"))
        bus.subscribe(PageDisconnected, lambda event: self._on_page(event.at, event.page, "disconnected"))

    @contextmanager
    def printing(self, url: str) -> Iterator[None]:
        with suppress(OSError):
            sys.stdout.write(f"Served at: {url}\n")
            sys.stdout.flush()
        self._printer.start()
        try:
            yield
        finally:
            for budget in self._budgets.values():
                budget.settle()
            if self._totals() != self._printed_totals:
                self._print_totals()
            self._printer.stop()

    def _on_request(self, request: RequestServed) -> None:
        if self._budgets["failed request" if request.problem else "request"].spend():
            self._printer.print(request_line(request))

    def _on_change(self, change: FileChanged) -> None:
        last, self._last_change = self._last_change, change
        # With this output going to a file in the served folder, each line about that file would cause the next.
        if change.action == "none" and last and last.path == change.path and change.at - last.at < _ECHO_S:
            return
        if self._budgets["change"].spend():
            self._printer.print(change_line(change, verbose=self._settings.verbose))
        if self._totals_timer:
            self._totals_timer.cancel()
        self._totals_timer = asyncio.get_running_loop().call_later(_TOTALS_DELAY_S, self._print_totals)

    def _on_page(self, at: float, page: Page, what: str) -> None:
        if self._budgets["page event"].spend():
            self._printer.print(page_line(at, page, what, verbose=self._settings.verbose))

    def _on_warning(self, warning: Warned) -> None:
        if self._budgets["warning"].spend():
            self._printer.print(warning.problem)

    def _on_watch(self, started: WatchStarted) -> None:
        folder = one_line(short_path(started.root)).rstrip("/") + "/"
        if not self._settings.watch:
            self._printer.print((f"Hot reload is off. Serving {folder}",))
            return
        how = " by polling" if started.polling else ""
        self._printer.print((("HOT RELOAD ACTIVE", "bold green"), f" - Watching {folder}{how}\n", ("━" * 60, "dim")))
        self._print_totals()

    def _print_totals(self) -> None:
        if self._settings.watch:
            self._printed_totals = self._totals()
            self._printer.print(totals_line(self._printed_totals))
