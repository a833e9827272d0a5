"""The live snapshot of the served folder. Read and updated on the event loop's thread only."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from probar_tui.files.scan import Listing, join


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    path: str
    """Posix, from the root, which is `""`."""
    is_dir: bool
    size: int
    """In bytes. A folder's is the total of all below it."""


def _order(name: str) -> tuple[str, str]:
    return name.casefold(), name


class FileIndex:
    """Every served file and folder, by path and by parent."""

    def __init__(self) -> None:
        self.ready = False
        """The first scan is in. Bulky folders such as node_modules fill in afterwards."""
        self.version = 0
        self.file_count = 0
        self._listings: dict[str, Listing] = {}
        self._bytes: dict[str, int] = {}

    @property
    def total_bytes(self) -> int:
        return self._bytes.get("", 0)

    def children(self, folder: str) -> list[Entry]:
        """Folders first, then files, each by name. Empty for an unknown folder."""
        if (listing := self._listings.get(folder)) is None:
            return []
        folders = [self._folder(join(folder, name)) for name in sorted(listing.folders, key=_order)]
        names = sorted(listing.files, key=_order)
        return folders + [Entry(name, join(folder, name), False, listing.files[name].size) for name in names]

    def names_in(self, folder: str) -> Collection[str]:
        """The files directly in it."""
        return self._listings.get(folder, Listing()).files.keys()

    def paths_named(self, name: str) -> list[str]:
        return [join(folder, name) for folder, listing in self._listings.items() if name in listing.files]

    def child_count(self, folder: str) -> int:
        listing = self._listings.get(folder, Listing())
        return len(listing.files) + len(listing.folders)

    def snapshot(self) -> "FileIndex":
        """A copy that another thread can read. It costs by the number of folders, not of files."""
        twin = copy.copy(self)
        twin._listings, twin._bytes = self._listings.copy(), self._bytes.copy()
        return twin

    def get(self, path: str) -> Entry | None:
        folder, _, name = path.rpartition("/")
        if (listing := self._listings.get(folder)) is None:
            return None
        if stamp := listing.files.get(name):
            return Entry(name, path, False, stamp.size)
        return self._folder(path) if not path or name in listing.folders else None

    def paths(self) -> list[str]:
        """Every file, in no set order."""
        return [join(folder, name) for folder, listing in self._listings.items() for name in listing.files]

    def apply(self, listings: Mapping[str, Listing | None]) -> None:
        """Takes new readings of folders; None for one that is gone."""
        for folder, listing in listings.items():
            old, new = self._listings.pop(folder, Listing()), listing or Listing()
            if listing:
                self._listings[folder] = listing
            self.file_count += len(new.files) - len(old.files)
            self._grow(folder, _own_bytes(new) - _own_bytes(old))
        self.ready = True
        self.version += 1

    def _grow(self, folder: str, by_bytes: int) -> None:
        while True:
            if total := self._bytes.pop(folder, 0) + by_bytes:
                self._bytes[folder] = total
            if not folder:
                return
            folder = folder.rpartition("/")[0]

    def _folder(self, path: str) -> Entry:
        return Entry(path.rpartition("/")[2], path, True, self._bytes.get(path, 0))


def _own_bytes(listing: Listing) -> int:
    return sum(stamp.size for stamp in listing.files.values())
