"""Which snapshots are real pictures, and of what."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.files.stamp import Stamp

LEAST_SIDE = 64
WORTH_CACHING = 12


class Picture(NamedTuple):
    path: Path
    width: int
    height: int
    lightness: float
    digest: str
    """Of its pixels, so that a copy in another encoding is known too."""
    fault: str = ""

    @property
    def screen(self) -> str:
        """One element's picture is narrower than the viewport that its name gives."""
        said = re.search(r"\.(\d+)x(\d+)\.(light|dark)$", self.path.stem)
        width = int(said[1]) if said and self.width <= int(said[1]) and self.height <= int(said[2]) else self.width
        return "mobile" if width < 600 else "tablet" if width < 1024 else "desktop"

    def is_named(self, word: str) -> bool:
        return _words(word) in _words(f"{self.path.parent.name} {self.path.stem}")


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def read_pictures(paths: list[Path], cache: Path) -> list[Picture]:
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError):
        known = {key: row for key, row in dict(json.loads(cache.read_bytes())).items() if len(row) == 5}
    keys = {
        path: f"{path.name} {(status := path.stat()).st_size} {status.st_ino} {Stamp.of(status).ctime_ns}"
        for path in paths
    }
    if new := [path for path in paths if keys[path] not in known]:
        with ThreadPoolExecutor() as pool:
            known |= zip(map(keys.__getitem__, new), pool.map(_look_at, new), strict=True)
        if len(paths) >= WORTH_CACHING:
            with suppress(SetupError):
                write_atomically(cache, json.dumps({key: known[key] for key in keys.values()}))
    return [Picture(path, *known[keys[path]]) for path in paths]


def _look_at(path: Path) -> tuple[int, int, float, str, str]:
    from probar_tui.actions import pixels  # Pillow is slow to import.

    try:
        image = pixels.opened(path.read_bytes())
    except OSError:
        return 0, 0, 0, "", "it is not a picture"
    width, height = image.size
    if min(width, height) < LEAST_SIDE:
        return width, height, 0, "", f"it is {width}×{height}, and a snapshot has sides of {LEAST_SIDE} or more"
    lightness = sum(image.reduce((width, height)).tobytes()) / 3
    return (
        width,
        height,
        lightness,
        hashlib.sha256(image.tobytes()).hexdigest(),
        "it is blank" if pixels.is_blank(image) else "",
    )
