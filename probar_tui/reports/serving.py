"""The server's events as plain lines."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from probar_tui.core.errors import short_path
from probar_tui.core.events import Warned
from probar_tui.core.text import count, ending, one_line, printable, shorten
from probar_tui.core.units import format_clock, format_ms, format_size
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.printer import Line, Printer
from probar_tui.reports.stack_rows import excerpt_rows, frame_rows
from probar_tui.server.events import (
    BuildEnded,
    BuildStarted,
    Diagnosed,
    FileChanged,
    Page,
    PageConnected,
    PageDisconnected,
    PageLogged,
    RequestServed,
    WatchStarted,
)

LINES_PER_S = 50
_TOTALS_DELAY_S = 0.25
_ECHO_S = 2
_BAR = (" │ ", "dim")
CHANGE_STYLES = {"created": "green", "modified": "yellow", "deleted": "red", "renamed": "cyan"}
CONSOLE_STYLES = {"error": "red", "warn": "yellow"}
_ACTIONS = {"reload": "pages reload", "css": "style sheet swapped in place", "none": "pages stay as they are"}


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


def console_line(logged: PageLogged) -> Line:
    style = CONSOLE_STYLES.get(logged.level, "")
    text = printable((f"[{logged.source}] " if logged.source else "") + logged.text).replace("\n", "\n  ")
    frames = "".join(f"\n  {row.text}" for row in frame_rows(logged.stack))
    return (*_row(logged.at, logged.level.upper(), style or "dim"), _BAR, (text, style), (frames, "dim"))


def diagnosis_line(found: Diagnosed) -> Line:
    cause, remedy = one_line(found.problem.message), one_line(found.problem.hint)
    source = "".join(f"\n  {row.text}" for row in excerpt_rows(found.stack))
    return (*_row(found.at, "CAUSE", "bold reverse red"), _BAR, (cause, "bold"), f" {remedy}", source)


def build_started_line(build: BuildStarted) -> Line:
    return _row(
        build.at,
        "BUILD",
        "magenta",
        one_line(build.command),
        *([f"{one_line(build.because)} changed"] if build.because else []),
    )


def build_ended_line(build: BuildEnded, *, verbose: bool = False) -> Line:
    took = format_ms(build.duration_ms)
    output = [f"\n{printable(build.output)}"] if build.output and (verbose or build.exit_code) else []
    if build.exit_code:
        failure = f"failed: it {ending(build.exit_code)} after {took}; what is served is stale"
        return (*_row(build.at, "BUILD", "bold red", failure), *output)
    return (*_row(build.at, "BUILD", "green", f"ok in {took}"), *output)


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


def announce(workspace: Workspace) -> None:
    """The first lines, written at once: a script may be waiting for them."""
    with suppress(OSError):
        sys.stdout.write(
            "".join(f"{line}\n" for line in (f"Served at: {workspace.server.url}", *address_notes(workspace)))
        )
        sys.stdout.flush()


def address_notes(workspace: Workspace) -> Iterator[str]:
    yield from (f"On your network: {url}" for url in workspace.server.network_urls)
    if workspace.project.settings.https:
        from probar_tui.server.tls import authority_file

        yield f"For browsers not to warn, trust {authority_file()}"


class ServingReport:
    """Make it before the engines start, so that it misses nothing."""

    def __init__(self, workspace: Workspace, printer: Printer) -> None:
        self._workspace, self._printer = workspace, printer
        self._settings = workspace.project.settings
        nouns = ("request", "failed request", "change", "page event", "warning", "console line")
        self._budgets = {noun: _Budget(printer, noun) for noun in nouns}
        self._totals_timer: asyncio.TimerHandle | None = None
        self._printed_totals: Totals | None = None
        self._last_change: FileChanged | None = None
        for warning in workspace.project.warnings:
            printer.print(warning)
        bus = workspace.bus
        bus.subscribe(RequestServed, self._on_request)
        bus.subscribe(FileChanged, self._on_change)
        bus.subscribe(WatchStarted, self._on_watch)
        bus.subscribe(Warned, self._on_warning)
        bus.subscribe(PageConnected, lambda event: self._on_page(event.at, event.page, "connected"))
        bus.subscribe(PageDisconnected, lambda event: self._on_page(event.at, event.page, "disconnected"))
        bus.subscribe(PageLogged, self._on_console)
        bus.subscribe(Diagnosed, lambda event: printer.print(diagnosis_line(event)))
        bus.subscribe(BuildStarted, lambda event: printer.print(build_started_line(event)))
        bus.subscribe(BuildEnded, lambda event: printer.print(build_ended_line(event, verbose=self._settings.verbose)))

    def close(self) -> None:
        for budget in self._budgets.values():
            budget.settle()
        if self._totals() != self._printed_totals:
            self._print_totals()

    def _totals(self) -> Totals:
        workspace = self._workspace
        return Totals(len(workspace.server.pages), workspace.index.file_count, workspace.reload_count)

    def _on_console(self, logged: PageLogged) -> None:
        if self._budgets["console line"].spend():
            self._printer.print(console_line(logged))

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
