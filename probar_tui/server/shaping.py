"""Makes the network slow or unreliable on purpose."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Sequence

from probar_tui.config.parsers import Link
from probar_tui.config.settings import Fault
from probar_tui.core.globs import url_matches

_CHUNK_S = 0.025


class Pace:
    """One link that all answers share, as they would share a real one."""

    def __init__(self, link: Link) -> None:
        self.latency_s = link.latency_ms / 1000
        self._bytes_per_s = link.kilobits_per_s * 1000 / 8
        self.chunk_bytes = min(max(512, round(self._bytes_per_s * _CHUNK_S)), 1 << 20)
        self._free_at_s = 0.0

    async def carry(self, size_bytes: int) -> None:
        """Returns when so many more bytes would have arrived."""
        now_s = time.monotonic()
        # A sleep overshoots a little, and that is not held against the next chunk.
        self._free_at_s = max(self._free_at_s, now_s - _CHUNK_S / 5) + size_bytes / self._bytes_per_s
        await asyncio.sleep(self._free_at_s - now_s)


class Faults:
    def __init__(self, faults: Sequence[Fault]) -> None:
        self._faults = faults
        self._applied: Counter[int] = Counter()

    def reset(self) -> None:
        """Starts counting each fault's `times` again."""
        self._applied.clear()

    def meeting(self, url_paths: Sequence[str]) -> list[Fault]:
        """The faults to apply to a request. `url_paths` has its path with and without the base."""
        struck = []
        for place, fault in enumerate(self._faults):
            spent = fault.times is not None and self._applied[place] >= fault.times
            if (
                not spent
                and any(url_matches(fault.path, path) for path in url_paths)
                and random.random() < fault.chance
            ):
                self._applied[place] += 1
                struck.append(fault)
        return struck
