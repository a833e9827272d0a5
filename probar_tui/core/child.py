"""A Python process of our own for work that holds the CPU, and the messages to and from it.

The child ends when its standard input does, so it never outlives a parent that was killed.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from probar_tui.core.errors import ProbarError, SetupError
from probar_tui.core.text import ending

_LENGTH_BYTES = 8


def _framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(_LENGTH_BYTES) + data


class Child:
    def __init__(self, name: str, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.pid, self._name, self._process = process.pid, name, process
        self._input, self._output, self._errors = process.stdin, process.stdout, process.stderr

    def send(self, message: object) -> None:
        if not self._input.is_closing():
            self._input.write(_framed(message))

    async def receive(self) -> Any:
        """Raises an error that the child sent, and `SetupError` if it has died."""
        try:
            size_bytes = int.from_bytes(await self._output.readexactly(_LENGTH_BYTES))
            message = pickle.loads(await self._output.readexactly(size_bytes))
        except asyncio.IncompleteReadError:
            last_words = (await self._errors.read()).decode(errors="replace").strip().rpartition("\n")[2]
            code = await self._process.wait()
            how = last_words or f"it {ending(code)}"
            raise SetupError(f"The {self._name} stopped: {how}.", "Check that this computer has free memory.") from None
        if isinstance(message, ProbarError):
            raise message
        return message


@asynccontextmanager
async def child(name: str, module: str) -> AsyncIterator[Child]:
    """Starts `module` as a child. `-P` keeps the user's folder off its import path, and Ctrl+C does not reach it."""
    pipe = subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", module, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    try:
        yield Child(name, process)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate(b"")


def hear_parent(receive: Callable[[Any], object]) -> None:
    """In the child: calls `receive` with each message from the parent, on another thread."""

    def listen() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            while size_bytes := int.from_bytes(stream.read(_LENGTH_BYTES)):
                receive(pickle.loads(stream.read(size_bytes)))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()


def parents_messages() -> asyncio.Queue[Any]:
    """`hear_parent`, for a child that runs an event loop."""
    inbox, loop = asyncio.Queue[Any](), asyncio.get_running_loop()
    hear_parent(lambda message: loop.call_soon_threadsafe(inbox.put_nowait, message))
    return inbox


def tell_parent(message: object) -> None:
    sys.stdout.buffer.write(_framed(message))
    sys.stdout.buffer.flush()
