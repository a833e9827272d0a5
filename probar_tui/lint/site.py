"""The site as the server would answer for it: which files to lint, and where an address leads."""

import hashlib
import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from probar_tui.config.project import Project
from probar_tui.files.access import Access
from probar_tui.files.index import FileIndex
from probar_tui.files.packed import Packing
from probar_tui.files.resolve import resolve, resolve_navigation, url_for
from probar_tui.files.scan import BULKY_FOLDERS, Listing, join, list_folder
from probar_tui.files.similar import similar_files
from probar_tui.files.stamp import Stamp, stamp_of

ORIGIN = "http://site.invalid"
MOST_GUESSES = 100


class Target(NamedTuple):
    standing: Literal["file", "elsewhere", "missing", "case", "refused"]
    """`elsewhere` is all that cannot be checked: another site, a proxy, a folder's listing."""
    path: str = ""
    """The file; if it is missing, the one that was looked for."""
    hint: str = ""


class Site:
    """The served files, for one pass of lint. It caches what it reads, so each pass needs a new one."""

    def __init__(self, project: Project) -> None:
        self.project, self.settings = project, project.settings
        self.access = Access(project.root, project.settings)
        self.packing = Packing(self.access, project.settings.encodings)
        self._listings: dict[str, Listing] = {}
        self._targets: dict[tuple[str, bool], Target] = {}
        self._similar: dict[str, list[str]] = {}
        self._digests: dict[tuple[str, str], str] = {}

    def url_of(self, path: str) -> str:
        return ORIGIN + url_for(path, self.settings.base)

    def listing(self, folder: str) -> Listing:
        if folder not in self._listings:
            self._listings[folder] = Listing()
            with suppress(OSError, ValueError):
                self._listings[folder] = list_folder(self.access, folder)
        return self._listings[folder]

    def stamp(self, path: str) -> Stamp | None:
        folder, _, name = path.rpartition("/")
        return self.listing(folder).files.get(name) or stamp_of(self.access.locate(path))

    def walk(self, top: str) -> Iterator[str]:
        """Bulky and linked folders are entered only when they are `top`."""
        stack = [top]
        while stack:
            listing = self.listing(folder := stack.pop())
            yield from (join(folder, name) for name in listing.files)
            stack += (join(folder, name) for name in listing.folders - BULKY_FOLDERS - listing.links)

    def find(self, url: str, *, navigates: bool = False) -> Target:
        if (url, navigates) not in self._targets:
            self._targets[url, navigates] = self._find(url, navigates=navigates)
        return self._targets[url, navigates]

    def similar(self, path: str) -> list[str]:
        if path not in self._similar and len(self._similar) < MOST_GUESSES:
            self.listing(folder := path.rpartition("/")[0])
            self.index.apply({folder: self._listings[folder]})
            self._similar[path] = similar_files(self.index, path)
        return self._similar.get(path, [])

    def digest(self, path: str, algorithm: str) -> str:
        """In base 64; empty if the browser would hash other bytes than the file's."""
        if (path, algorithm) not in self._digests:
            self._digests[path, algorithm] = ""
            with suppress(OSError), open(self.access.locate(path), "rb") as file:
                if not self.packing.of(path, file.peek(16), {})[1]:
                    self._digests[path, algorithm] = b64encode(hashlib.file_digest(file, algorithm).digest()).decode()
        return self._digests[path, algorithm]

    @cached_property
    def index(self) -> FileIndex:
        index = FileIndex()
        index.apply(self._listings)
        return index

    def _find(self, url: str, *, navigates: bool) -> Target:
        url_path = url.removeprefix(ORIGIN).partition("#")[0].partition("?")[0]
        if url.lower().startswith("file:"):
            return Target("refused", "", "A served page cannot load a file: address. Copy it into the site.")
        is_probars = f"{url_path}/".startswith("/__probar/")
        if not url.startswith(f"{ORIGIN}/") or is_probars or self.settings.is_proxied(url_path):
            return Target("elsewhere")
        found = resolve(self.access, url_path)
        if navigates:
            found = resolve_navigation(self.access, found, spa=self.settings.spa)
        if found.problem and not found.searched:
            return Target("refused", found.path, f"{found.problem.message} {found.problem.hint}")
        # A disk that ignores letter case hides this fault until the site is deployed.
        if (spelt := self._as_spelt(found.path)) not in (None, found.path):
            return Target("case", spelt or "")
        return Target("missing" if found.problem else "file" if found.stamp else "elsewhere", found.path)

    def _as_spelt(self, path: str) -> str | None:
        spelt = ""
        for name in filter(None, path.split("/")):
            listing = self.listing(spelt)
            if name not in listing.files and name not in listing.folders:
                folded = name.casefold()
                name = next((entry for entry in (*listing.files, *listing.folders) if entry.casefold() == folded), "")
                if not name:
                    return None
            spelt = join(spelt, name)
        return spelt

    def relative(self, path: str, base: str) -> str:
        """How a file is written in an address that counts from `base`."""
        folder = base.removeprefix(ORIGIN).partition("?")[0].rpartition("/")[0] or "/"
        url = os.path.relpath(url_for(path, self.settings.base), folder).replace(os.sep, "/")
        return url if url.startswith("../") else f"./{url}"
