"""Runs a user's shell command, and ends it with all its children when it is no longer wanted."""

import asyncio
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Protocol

from probar_tui.core.waiting import within

MAX_OUTPUT_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    """Only the last `MAX_OUTPUT_BYTES` are kept, here and in `stderr`."""
    stderr: str


async def run_shell(
    command: str | list[str], folder: Path, environment: Mapping[str, str] | None = None, *, merged: bool = False
) -> Finished:
    """A list is a program and its arguments. With `merged`, both streams end up in `stdout`, in their order."""
    # Files, not pipes: a daemon that the command leaves running would hold a pipe open for ever.
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        process = await _start(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stdout if merged else stderr,
            start_new_session=True,
        )
        try:
            exit_code = await process.wait()
        except asyncio.CancelledError:
            _kill_with_children(process.pid)
            await process.wait()
            raise
        if exit_code < 0:  # The shell was killed, and what it was waiting for is still at work.
            _kill_with_children(process.pid)
        return Finished(exit_code, _tail(stdout), _tail(stderr))


class _Process(Protocol):
    @property
    def pid(self) -> int: ...

    async def wait(self) -> int: ...


class _WindowsProcess:
    """asyncio cannot start a command line as it is written: it would quote it again, or hand it to a second cmd."""

    def __init__(self, line: str, options: dict[str, Any]) -> None:
        self._process = subprocess.Popen(line, **options)
        self.pid = self._process.pid

    async def wait(self) -> int:
        return await asyncio.to_thread(self._process.wait)


def cmd_line(command: str) -> str:
    """The line that runs `command` on Windows. As in sh, a variable is inserted after the line is parsed."""
    delayed, variables = re.subn(r"\$\{(\w+)\}", r"!\1!", command)
    return f'cmd /d /v:{"on" if variables else "off"} /s /c "{delayed}"'


async def _start(command: str | list[str], **options: Any) -> _Process:
    if not isinstance(command, str):
        return await asyncio.create_subprocess_exec(*command, **options)
    if os.name == "nt":
        return _WindowsProcess(cmd_line(command), options)
    return await asyncio.create_subprocess_shell(command, **options)


def split_words(text: str) -> list[str]:
    """A setting's words, as in a shell. On Windows a backslash is part of a path. Raises `ValueError`."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


@asynccontextmanager
async def background(
    command: list[str],
    environment: Mapping[str, str] | None = None,
    stdout: int = subprocess.DEVNULL,
    stderr: int = subprocess.DEVNULL,
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A helper program, which is asked to end, and is then ended with all its children."""
    process = await asyncio.create_subprocess_exec(
        *command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
    )
    try:
        yield process
    finally:
        try:
            with suppress(ProcessLookupError, TimeoutError):
                process.terminate()
                await within(process.wait(), 2)
        finally:
            _kill_with_children(process.pid)
        await process.communicate()


def _kill_with_children(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/f", "/t", "/pid", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
