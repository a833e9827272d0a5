"""Prints from a thread of its own, so that a slow terminal or a full pipe never holds up the event loop."""

import os
import queue
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from probar_tui.core.errors import Problem

Line = tuple[str | tuple[str, str], ...]
"""Pieces of text, each plain or with a rich style."""

MAX_QUEUED = 2000
_LAST_WORDS_S = 0.5


class Printer:
    """Lines go to standard output and warnings to standard error. Both wait in a queue until `start`."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Line | Problem | None] = queue.SimpleQueue()
        self._dropped = 0
        self._thread = threading.Thread(target=self._run, name="probar-printer", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._queue.put(None)
        if self._thread.is_alive():
            self._thread.join(_LAST_WORDS_S)

    def print(self, item: Line | Problem) -> None:
        if self._queue.qsize() >= MAX_QUEUED:
            self._dropped += 1
            return
        if self._dropped:
            self._queue.put((f"... {self._dropped:,} lines were dropped while nothing read the output",))
            self._dropped = 0
        self._queue.put(item)

    def _run(self) -> None:
        while (item := self._queue.get()) is not None:
            with suppress(OSError, ValueError):  # The reader has gone; pages still want their files.
                print_now(item)


def print_now(item: Line | Problem) -> None:
    if isinstance(item, Problem):
        _write(sys.stderr, _styled(item))
    else:
        _write(sys.stdout, _styled(item) if sys.stdout.isatty() or "FORCE_COLOR" in os.environ else plain(item) + "\n")


def joined(lines: Iterable[Line]) -> Line:
    return tuple(piece for line in lines for piece in ("\n", *line))[1:]


def plain(line: Line) -> str:
    return "".join([piece if isinstance(piece, str) else piece[0] for piece in line])


def _styled(item: Line | Problem) -> str:
    # Imported here so that the first response does not wait for rich.
    from rich.text import Text

    from probar_tui.reports.console import console, problem_text

    target = console(stderr=isinstance(item, Problem))
    with target.capture() as rendered:
        target.print(problem_text(item, "warning") if isinstance(item, Problem) else Text.assemble(*item))
    return rendered.get()


def _write(stream: TextIO, text: str) -> None:
    """Goes around the stream's buffer: Python cannot exit while a thread is stuck holding that buffer's lock."""
    raw = getattr(stream.buffer, "raw", stream.buffer)
    data = text.encode(stream.encoding, "replace")
    while data:
        data = data[raw.write(data) or 0 :]
