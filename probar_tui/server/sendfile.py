"""Sends a large file straight to a socket. asyncio's own sendfile spends a task and several system calls on each."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

POSSIBLE = sys.platform == "linux"
_sendfile: Any = getattr(os, "sendfile", None)
OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)


class Sendfile:
    """Sends files on one connection. Nothing else may be written to the transport while a file is under way."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop = transport, asyncio.get_running_loop()
        # The loop refuses to watch a descriptor that a transport owns.
        self._socket: socket.socket = transport.get_extra_info("socket").dup()
        self._file = self._sent = self._size = 0
        self._done: Callable[[int], object] | None = None
        self._is_waiting = False

    def send(self, head: bytes, file: int, size_bytes: int, done: Callable[[int], object]) -> bool:
        """Takes over `file`, and calls `done` with the bytes sent. False, with nothing done, if the socket is full."""
        try:
            is_whole = self._socket.send(head, getattr(socket, "MSG_MORE", 0)) == len(head)
        except OSError:
            return False
        self._file, self._sent, self._size, self._done = file, 0, size_bytes, done
        if is_whole:
            self._pump()
        else:
            self._finish()
        return True

    def close(self) -> None:
        self._finish()
        self._socket.close()

    def _pump(self) -> None:
        try:
            sent = _sendfile(self._socket.fileno(), self._file, self._sent, self._size - self._sent)
            self._sent += sent
            has_more = sent and self._sent < self._size
        except BlockingIOError:
            has_more = True
        except OSError:
            has_more = False
        if not has_more:
            self._finish()
        elif not self._is_waiting:
            self._is_waiting = True
            self._transport.pause_reading()
            self._loop.add_writer(self._socket.fileno(), self._pump)

    def _finish(self) -> None:
        done, self._done = self._done, None
        if done is None:
            return
        os.close(self._file)
        if self._is_waiting:
            self._is_waiting = False
            self._loop.remove_writer(self._socket.fileno())
            self._transport.resume_reading()
        if self._sent < self._size:  # The client has gone, or the file shrank and the client would wait for ever.
            self._transport.abort()
        done(self._sent)
