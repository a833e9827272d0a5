"""A file's bytes and its validator: small files from a cache that every request checks, large ones left open."""

import asyncio
import os
import zlib
from collections import OrderedDict
from stat import S_ISREG
from typing import BinaryIO, NamedTuple

from probar_tui.files.stamp import FINE_TICK_NS, Stamp

SMALL_BYTES = 64 * 1024
CACHE_BYTES = 16 * 1024 * 1024
_ENTRY_BYTES = 512  # Counted for each entry, so that empty files cannot fill memory either.
_HEAD_BYTES = 16


class Content(NamedTuple):
    stamp: Stamp
    tag: str
    """The ETag, without its quotes."""
    data: bytes
    """All of a small file; the first few bytes of a large one."""
    file: BinaryIO | None = None
    """A large file, which the receiver closes."""
    is_settled: bool = False
    """Its bytes and its tag stay the same for as long as it has this stamp."""

    @property
    def size_bytes(self) -> int:
        return self.stamp.size if self.file else len(self.data)


def _tag(stamp: Stamp) -> str:
    return "-".join(f"{number:x}" for number in stamp)


def _without_blocking(location: str, flags: int) -> int:
    """An opener that never blocks. A named pipe in the file's place would otherwise stop the whole server."""
    return os.open(location, flags | getattr(os, "O_NONBLOCK", 0))


class ContentCache:
    """The bytes and validators of files that were served, up to a total size."""

    def __init__(self) -> None:
        self.size_bytes = 0
        self._small: OrderedDict[str, Content] = OrderedDict()

    async def get(self, location: str, stamp: Stamp) -> Content:
        """`stamp` is the file's as of now. Raises `OSError`."""
        if (cached := self._small.get(location)) and cached.stamp == stamp:
            self._small.move_to_end(location)
            return cached
        if stamp.size > SMALL_BYTES and stamp.is_racy():
            await asyncio.sleep(FINE_TICK_NS / 1e9)  # Cheaper than hashing it, and then its stamp can be trusted.
        file = open(location, "rb", opener=_without_blocking)  # noqa: SIM115 (a large file stays open)
        try:
            content = self._read(location, file)
        except BaseException:
            file.close()
            raise
        if content.file is None:
            file.close()
        return content

    def _read(self, location: str, file: BinaryIO) -> Content:
        status = os.fstat(file.fileno())
        if not S_ISREG(status.st_mode):
            raise FileNotFoundError(location)
        stamp = Stamp.of(status)
        is_racy = stamp.is_racy()
        if stamp.size > SMALL_BYTES:
            # A tag that is used once matches nothing later.
            tag = f"{_tag(stamp)}-{os.urandom(4).hex()}" if is_racy else _tag(stamp)
            return Content(stamp, tag, file.read(_HEAD_BYTES), file, not is_racy)
        data = file.read(stamp.size)
        content = Content(stamp, f"{_tag(stamp)}-{zlib.crc32(data):x}", data, is_settled=not is_racy)
        if content.is_settled:
            self._keep(location, content)
        return content

    def _keep(self, location: str, content: Content) -> None:
        if replaced := self._small.pop(location, None):
            self.size_bytes -= len(replaced.data) + _ENTRY_BYTES
        self._small[location] = content
        self.size_bytes += len(content.data) + _ENTRY_BYTES
        while self.size_bytes > CACHE_BYTES:
            self.size_bytes -= len(self._small.popitem(last=False)[1].data) + _ENTRY_BYTES
