"""Replies that need no parsing.

A server answers the same request with the same status line and headers, byte for byte, until its `Date` changes. A
reply that starts with those bytes has the same status and length, so it is only counted.
"""

import socket
import sys
from contextlib import suppress
from typing import NamedTuple

from probar_tui.load.head import Head

CAN_DISCARD = sys.platform == "linux"
"""Only there does `MSG_TRUNC` drop the bytes of a TCP stream without copying them."""


class UsualReply(NamedTuple):
    head: bytes
    size: int
    """Of the head and the body together."""
    status: int


NO_USUAL_REPLY = UsualReply(b"", -1, 0)


def usual_reply(start: bytes) -> UsualReply:
    """What the start of a whole, valid reply says about others that start in the same way."""
    text, end, _ = start.partition(b"\r\n\r\n")
    head = Head(text + end)
    length = head.headers.get("content-length", "")
    if head.status in (0, 204, 304) or not length.isdecimal() or "transfer-encoding" in head.headers:
        return NO_USUAL_REPLY
    return UsualReply(text + end, len(text + end) + int(length), head.status)


def discard(descriptor: int, most: int, buffer: memoryview) -> int:
    """Drops up to `most` of the bytes that a connection has received, and returns how many that was."""
    dropped = 0
    if sys.platform == "linux":
        connection = socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, descriptor)
        with suppress(OSError):  # Nothing is waiting, or the connection broke, which the event loop will see too.
            while dropped < most:
                wanted = min(most - dropped, len(buffer))
                dropped += (count := connection.recv_into(buffer, wanted, socket.MSG_TRUNC | socket.MSG_DONTWAIT))
                if count < wanted:
                    break
        connection.detach()
    return dropped
