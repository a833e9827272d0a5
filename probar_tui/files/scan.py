"""Reads folders, and works out what changed by comparing them with the last reading.

The system's events only say where to look: an atomic save arrives as any mix of "added" and "deleted".
"""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from probar_tui.files.access import Access, is_private
from probar_tui.files.stamp import Stamp, stamp_of

BULKY_FOLDERS = frozenset({"node_modules", "target", "__pycache__", "venv"})


@dataclass(frozen=True, slots=True)
class Listing:
    """What one folder holds that can be served. Never changed once made, so threads can share it."""

    files: dict[str, Stamp] = field(default_factory=dict)
    folders: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()
    """The names among both that are symbolic links."""


class Change(NamedTuple):
    path: str
    before: Stamp | None
    after: Stamp | None


class Update(NamedTuple):
    listings: dict[str, Listing | None]
    """By folder; None for one that is gone."""
    changes: list[Change]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def list_folder(access: Access, folder: str) -> Listing:
    """Raises `OSError` if the folder cannot be read."""
    mounted = access.mounted_in(folder)
    if mounted and not os.path.isdir(access.locate(folder)):
        return Listing(folders=frozenset(mounted))
    files, folders, links = {}, set(mounted), set()
    has_private_parent = any(map(is_private, folder.split("/")))
    with os.scandir(access.locate(folder)) as entries:
        for entry in entries:
            name = entry.name
            if name in mounted:
                continue
            try:
                is_folder = entry.is_dir()
                if (has_private_parent or is_private(name)) and access.refuse_name(
                    join(folder, name) + ("/" if is_folder else "")
                ):
                    continue
                if entry.is_symlink():
                    if access.refuse_link(join(folder, name)):
                        continue
                    links.add(name)
                if is_folder:
                    folders.add(name)
                elif entry.is_file():
                    files[name] = Stamp.of(entry.stat())
            except OSError:  # Just deleted, or a link to itself.
                continue
    return Listing(files, frozenset(folders), frozenset(links))


class Scanner:
    """Belongs to one thread. Bulky and linked folders are *cold*: read at leisure, and their changes not reported."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.listings: dict[str, Listing] = {}
        self.warm: set[str] = set()
        """The folders that should be watched."""
        self.backlog: deque[str] = deque()
        """Cold folders that wait to be read."""
        self.unwatched: set[str] = set()
        """Warm folders that are new or may have been replaced. The watcher empties it."""
        self._update = Update({}, [])

    def take(self) -> Update:
        """All that was found since the last call."""
        update, self._update = self._update, Update({}, [])
        return update

    def is_cold(self, path: str) -> bool:
        """Whether a change to this file would go unreported."""
        folder = ""
        *parents, name = path.split("/")
        for parent in parents:
            if parent in BULKY_FOLDERS or is_private(parent) or self._is_link(folder, parent):
                return True
            folder = join(folder, parent)
        return self._is_link(folder, name)

    def walk(self, top: str, *, only_new: bool = False) -> Iterator[None]:
        """Reads `top` and the warm folders below it, pausing after each so that the caller can give up."""
        stack = [top]
        while stack:
            folder = stack.pop()
            for name in self._read(folder, is_warm=True):
                path = join(folder, name)
                if only_new and path in self.listings:
                    continue
                if name not in BULKY_FOLDERS and not self._is_link(folder, name):
                    stack.append(path)
                elif path not in self.listings:
                    self._store(path, Listing())
                    self.backlog.append(path)
            yield

    def read_cold(self) -> None:
        """Reads the next folder of the backlog."""
        folder = self.backlog.popleft()
        parent, _, name = folder.rpartition("/")
        if parent not in self.listings or name not in self.listings[parent].folders or folder in self.warm:
            return
        # Going through one link at most, and only from a warm folder, rules out cycles and pnpm's web of links.
        if self._is_link(parent, name) and (parent not in self.warm or self._leads_upward(folder)):
            return
        self.backlog.extend(join(folder, child) for child in self._read(folder, is_warm=False))

    def revisit_cold(self) -> None:
        below_warm = (join(folder, name) for folder in self.warm for name in self.listings[folder].folders)
        self.backlog.extend(folder for folder in below_warm if folder not in self.warm)

    def refresh(self, paths: Iterable[str]) -> Iterator[None]:
        """Looks again at the paths that events named."""
        by_folder = defaultdict(set)
        for path in paths:
            folder, _, name = path.rpartition("/")
            by_folder[folder].add(name)
        for folder, names in sorted(by_folder.items()):
            if folder not in self.warm:
                continue
            touched = {join(folder, name) if name else folder for name in names} & self.warm
            if not self._refresh_files(folder, names):
                yield from self.walk(folder, only_new=True)
            for path in touched & self.warm:
                self.unwatched.add(path)
                yield from self.walk(path)

    def walk_each(self, folders: set[str]) -> Iterator[None]:
        """Walks these, and each only once where one lies in another."""
        for folder in sorted(folders):
            if folder in self.warm and not (folder and folder.rpartition("/")[0] in folders):
                yield from self.walk(folder)

    def _refresh_files(self, folder: str, names: set[str]) -> bool:
        """Spares reading a large folder for one save. False if a name is anything but a plain file."""
        old = self.listings[folder]
        found = {}
        for name in names:
            path = join(folder, name)
            location = self._access.locate(path)
            if not name or name in old.folders or name in old.links:
                return False
            if self._access.refuse_name(path) and self._access.refuse_name(f"{path}/"):
                continue
            if os.path.islink(location) or os.path.isdir(location):
                return False
            found[name] = None if self._access.refuse_name(path) else stamp_of(location)
        files = old.files.copy()
        changes = []
        for name, after in found.items():
            before = files.pop(name, None)
            if after:
                files[name] = after
            if after != before or (after and after.is_racy()):
                changes.append(Change(join(folder, name), before, after))
        if changes:
            self._update.changes.extend(changes)
            self._store(folder, Listing(files, old.folders, old.links))
        return True

    def _read(self, folder: str, *, is_warm: bool) -> frozenset[str]:
        old = self.listings.get(folder)
        try:
            new = list_folder(self._access, folder)
        except OSError:
            new = Listing()
        if is_warm and folder not in self.warm:
            self.warm.add(folder)
            self.unwatched.add(folder)
        if new != old:
            old = old or Listing()
            for name in (old.folders - new.folders) | (old.folders & (old.links ^ new.links)):
                self._forget(join(folder, name))
            if is_warm:
                self._compare(folder, old, new)
            self._store(folder, new)
        return new.folders

    def _forget(self, top: str) -> None:
        stack = [top]
        while stack:
            folder = stack.pop()
            if (old := self.listings.pop(folder, None)) is None:
                continue
            self._update.listings[folder] = None
            stack.extend(join(folder, name) for name in old.folders)
            if folder in self.warm:
                self.warm.remove(folder)
                self._compare(folder, old, Listing())

    def _compare(self, folder: str, old: Listing, new: Listing) -> None:
        for name in old.files | new.files:
            before, after = old.files.get(name), new.files.get(name)
            if before != after:
                self._update.changes.append(Change(join(folder, name), before, after))

    def _store(self, folder: str, listing: Listing) -> None:
        self.listings[folder] = self._update.listings[folder] = listing

    def _is_link(self, folder: str, name: str) -> bool:
        return folder in self.listings and name in self.listings[folder].links

    def _leads_upward(self, link: str) -> bool:
        target = os.path.join(os.path.realpath(self._access.locate(link)), "")
        return self._access.locate(link).startswith(target)
