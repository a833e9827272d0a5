"""Flattens the file index into the rows of the tree."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import translate

from probar_tui.files.index import Entry, FileIndex

SMALL_FOLDER = 30
_FOLDED = {"node_modules", "target", "playbooks", "recordings", "scenarios", "snapshots", "tests"}
"""No page asks for these, and open they would push the app's own files out of view."""


@dataclass(frozen=True, slots=True)
class Row:
    entry: Entry
    guides: str = ""
    is_open: bool = False
    whole_path: bool = False
    misses: int = 0
    """For a file that is not there: how often it was asked for."""


def matcher(pattern: str) -> Callable[[str], bool]:
    """Text anywhere in a path, or a glob for its end, in any letter case."""
    is_glob = any(mark in pattern for mark in "*?")
    regex = re.compile(translate(f"*{pattern}") if is_glob else f".*{re.escape(pattern)}", re.IGNORECASE | re.DOTALL)
    return lambda path: regex.match(path) is not None


def outline(index: FileIndex, chosen: Mapping[str, bool]) -> list[Row]:
    """Small folders near the top start open; `chosen` holds those that the user opened or closed."""

    def walk(entries: list[Entry], guides: str, depth: int) -> Iterator[Row]:
        for place, entry in enumerate(entries, 1):
            last = place == len(entries)
            own = guides + ("└ " if last else "├ ") if depth else guides
            if not entry.is_dir:
                yield Row(entry, own)
                continue
            modest = depth < 2 and len(entries) <= SMALL_FOLDER and entry.name not in _FOLDED
            is_open = chosen.get(entry.path, modest and index.child_count(entry.path) <= SMALL_FOLDER)
            yield Row(entry, own, is_open)
            if is_open:
                inner = guides + ("  " if last else "│ ") if depth else guides
                yield from walk(index.children(entry.path), inner, depth + 1)

    return list(walk(index.children(""), "", 0))


def matches(index: FileIndex, pattern: str) -> list[Row]:
    entries = map(index.get, sorted(filter(matcher(pattern), index.paths())))
    return [Row(entry, whole_path=True) for entry in entries if entry]


def missing(misses: Mapping[str, int], pattern: str) -> list[Row]:
    keep = matcher(pattern)
    return [Row(Entry(path, path, False, 0), whole_path=True, misses=n) for path, n in misses.items() if keep(path)]
