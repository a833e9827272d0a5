"""What tells one version of a file from the next without reading it."""

import os
import time
from stat import S_ISREG
from typing import NamedTuple

_SECOND_NS = 1_000_000_000
FINE_TICK_NS = 20_000_000
"""Kernels date files by a clock that moves every 1 to 16 ms, however many digits they show."""
_COARSE_TICK_NS = 2 * _SECOND_NS  # FAT's; some network mounts keep whole seconds.


class Stamp(NamedTuple):
    size: int
    mtime_ns: int
    ctime_ns: int
    """Moves even when a build tool puts the old mtime back."""
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        if os.name == "nt":  # There st_ctime is when the file was made, and a folder's listing has no inode numbers.
            return cls(status.st_size, status.st_mtime_ns, status.st_mtime_ns, 0)
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def is_racy(self) -> bool:
        """Whether the file is so new that another write could leave this stamp as it is."""
        tick_ns = FINE_TICK_NS if self.ctime_ns % 10_000_000 else _COARSE_TICK_NS
        now_ns = time.time_ns()
        return abs(now_ns - self.ctime_ns) < tick_ns or abs(now_ns - self.mtime_ns) < tick_ns


def stamp_of(location: str) -> Stamp | None:
    """None unless this is, or links to, a regular file."""
    try:
        status = os.stat(location)
    except (OSError, ValueError):
        return None
    return Stamp.of(status) if S_ISREG(status.st_mode) else None
