"""The files that a page has downloaded, and that no action has taken yet."""

import asyncio
import shutil
from collections import deque
from pathlib import Path
from tempfile import mkdtemp

from playwright.async_api import Download

from probar_tui.browser.playwright.errors import translated
from probar_tui.browser.tab import LOG_SIZE, Downloaded
from probar_tui.files.stamp import stamp_of

POLL_S = 0.05


class Downloads:
    """The downloads that Playwright reports."""

    def __init__(self) -> None:
        self._begun: deque[Download] = deque(maxlen=LOG_SIZE)

    def note(self, download: Download) -> None:
        self._begun.append(download)

    def clear(self) -> None:
        self._begun.clear()

    async def take(self) -> Downloaded:
        """The oldest, once it is whole."""
        while not self._begun:
            await asyncio.sleep(POLL_S)
        download = self._begun.popleft()
        with translated("The download failed"):
            return Downloaded(download.suggested_filename, await download.path())


class DownloadFolder(Downloads):
    """The downloads that appear in Firefox's folder. Playwright misses one that a script makes from a Blob.

    The folder is the whole browser's, so only one tab at a time can use this.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)

    def clear(self) -> None:
        for path in self._sizes():
            path.unlink(missing_ok=True)

    async def take(self) -> Downloaded:
        before: dict[Path, int] = {}
        while not (now := self._sizes()) or now != before or any(path.suffix == ".part" for path in now):
            before = now
            await asyncio.sleep(2 * POLL_S)
        oldest = min(now, key=lambda path: path.stat().st_mtime_ns)
        # Out of the way, or Firefox would number the next file of this name.
        return Downloaded(oldest.name, oldest.rename(Path(mkdtemp(dir=self._folder), oldest.name)))

    def _sizes(self) -> dict[Path, int]:
        return {path: stamp.size for path in self._folder.iterdir() if (stamp := stamp_of(str(path)))}
