"""Debug mode: the workspace's events as a trace, for the terminal and for `--log-file`."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.events import Warned
from probar_tui.core.text import count, ending
from probar_tui.core.units import format_ms
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.printer import Line, plain
from probar_tui.reports.stack_rows import frame_rows
from probar_tui.reports.trace import Block, Tracer, problem_lines, startup_blocks
from probar_tui.server import events

MINIMAL, NORMAL, VERBOSE, TRACE = range(4)
_LEVELS = {"minimal": MINIMAL, "normal": NORMAL, "verbose": VERBOSE, "trace": TRACE}
_FLUSH_S = 0.05


class DebugLog:
    """Make it before the engines start; it writes inside `writing`. Nothing is kept in memory."""

    def __init__(self, workspace: Workspace, show: Callable[[Line], None] | None = None) -> None:
        settings, subscribe = workspace.project.settings, workspace.bus.subscribe
        self._workspace, self._show = workspace, show
        self._level = _LEVELS[settings.tracing or "verbose"]
        self._tracer = Tracer(workspace)
        self._path = Path(settings.log_file) if settings.log_file else None
        self._file: TextIO | None = None
        self._flush_due = False
        subscribe(events.RequestServed, self._on_request)
        subscribe(events.FileChanged, self._on_change)
        subscribe(events.PageLogged, self._on_console)
        subscribe(events.BuildEnded, self._on_build)
        subscribe(events.Diagnosed, lambda e: self._say(MINIMAL, e.at, "ERROR", *problem_lines(e.problem)))
        subscribe(Warned, lambda e: self._say(NORMAL, e.at, "WARNING", *problem_lines(e.problem)))
        subscribe(events.RequestHeld, lambda e: self._say(VERBOSE, e.at, "BREAK", f"Holding {e.method} {e.url}"))
        subscribe(events.BuildStarted, lambda e: self._say(VERBOSE, e.at, "BUILD", f"Running {e.command}"))
        subscribe(events.PageConnected, lambda e: self._on_page(e.at, e.page, "connected"))
        subscribe(events.PageDisconnected, lambda e: self._on_page(e.at, e.page, "disconnected"))
        subscribe(events.WatchStarted, self._on_watch)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Enter it once the server is listening."""
        if self._path:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._path.open("a", encoding="utf-8")
            except OSError as error:
                message = f"Cannot write the log: {error.strerror}."
                raise InputError(message, "Give --log-file another path.", Location(self._path)) from error
        try:
            if self._level >= VERBOSE:
                self._write((("DEBUG MODE ACTIVE\n", "bold"), ("━" * 17, "dim")))
                self._emit(startup_blocks(self._workspace, time.time()))
            for warning in self._workspace.project.warnings:
                self._say(NORMAL, time.time(), "WARNING", *problem_lines(warning))
            yield
        finally:
            self._close()

    def _on_request(self, request: events.RequestServed) -> None:
        if self._level >= VERBOSE:
            self._emit(self._tracer.blocks(request, headers=self._level >= TRACE))
        else:
            self._emit(
                trouble
                for trouble in self._tracer.troubles(request)
                if self._level >= NORMAL or trouble.category == "ERROR"
            )

    def _on_change(self, change: events.FileChanged) -> None:
        # Output that goes to a file in the served folder is a change too, and a line about it would cause the next.
        if change.action == "none" or Path(self._workspace.server.access.locate(change.path)) == self._path:
            return
        told = f"{count(change.clients, 'client')} notified"
        self._say(VERBOSE, change.at, "RELOAD", f"{change.event.upper()} {change.path} ({change.diff_summary}), {told}")
        version, reloads = self._workspace.server.pages.version, self._workspace.reload_count
        self._say(
            TRACE,
            change.at,
            "STATE",
            f"Site version is now {version}; action {change.action}; {count(reloads, 'reload')}",
        )

    def _on_console(self, logged: events.PageLogged) -> None:
        level, category = {"error": (MINIMAL, "ERROR"), "warn": (NORMAL, "WARNING")}.get(
            logged.level, (VERBOSE, "CONSOLE")
        )
        lines = f"In {logged.source or 'the page'}: {logged.text}".splitlines()
        self._say(level, logged.at, category, *lines, *(row.text for row in frame_rows(logged.stack)))

    def _on_build(self, build: events.BuildEnded) -> None:
        if build.exit_code:
            self._say(MINIMAL, build.at, "ERROR", f"The build {ending(build.exit_code)}", *build.output.splitlines())
        else:
            self._say(VERBOSE, build.at, "BUILD", f"Done in {format_ms(build.duration_ms)}", *build.output.splitlines())

    def _on_page(self, at: float, page: events.Page, what: str) -> None:
        now = len(self._workspace.server.pages)
        self._say(
            TRACE, at, "STATE", f"Page {what}: {page.url or 'WebSocket client'} from {page.addr}; {now} connected"
        )

    def _on_watch(self, started: events.WatchStarted) -> None:
        how = "polling" if started.polling else "the system's events"
        self._say(TRACE, started.at, "STATE", f"Indexed {count(started.file_count, 'file')}; watching by {how}")

    def _say(self, level: int, at: float, category: str, *lines: str) -> None:
        if level <= self._level:
            self._emit([Block(at, category, list(lines))])

    def _emit(self, blocks: Iterable[Block]) -> None:
        """One request's blocks go out as one piece, so that another's never come between them."""
        if pieces := [piece for block in blocks for piece in ("\n", *block.pieces())]:
            self._write(tuple(pieces[1:]))

    def _write(self, line: Line) -> None:
        if self._show:
            self._show(line)
        if self._file:
            self._on_file(lambda file: file.write(plain(line) + "\n"))
            if not self._flush_due:
                self._flush_due = True
                asyncio.get_running_loop().call_later(_FLUSH_S, self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        self._on_file(lambda file: file.flush())

    def _on_file(self, use: Callable[[TextIO], object]) -> None:
        try:
            if self._file:
                use(self._file)
        except OSError as error:
            self._close()
            problem = Problem(f"The log file has stopped: {error.strerror}.", "Free some space, and restart probar.")
            self._workspace.bus.publish(Warned("log", problem))

    def _close(self) -> None:
        file, self._file = self._file, None
        with suppress(OSError):
            if file:
                file.close()
