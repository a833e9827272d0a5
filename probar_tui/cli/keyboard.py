"""Lines from standard input, whether a terminal or a pipe, without holding up the loop or the exit."""

import asyncio
import sys
import threading
from contextlib import suppress


async def read_line() -> str | None:
    """`None` when there is nothing more to read."""
    if sys.__stdin__ is None:  # It was closed at the start, so descriptor 0 is some other file by now.
        return None
    loop = asyncio.get_running_loop()
    line: asyncio.Future[bytes] = loop.create_future()

    def read() -> None:
        raw = b""
        # Not sys.stdin: a thread that holds its lock at exit aborts Python.
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as stream:
            raw = stream.readline(100_000)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lambda: None if line.done() else line.set_result(raw))

    threading.Thread(target=read, daemon=True).start()
    raw = await line
    return raw.decode("utf-8-sig", errors="replace").strip() if raw else None
