"""The served folder as a tree, read once."""

import gc
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import translate
from operator import attrgetter

from probar_tui.files.access import Access, is_private
from probar_tui.files.scan import join

MAX_DEPTH = 200


@dataclass(slots=True)
class Node:
    name: str
    size: int = 0
    """In bytes. A folder's is that of all the files that it counts."""
    children: "list[Node] | None" = None
    """`None` for a file."""
    note: str = ""
    """Why it is not shown in full."""
    files: int = field(default=1, repr=False)


def glob_test(glob: str | None) -> Callable[[str, str], object] | None:
    """Tests a folder and a name in it. A glob with a slash is for the whole path, and any other for the name."""
    if not glob:
        return None
    matches = re.compile(translate(glob.strip("/").replace("**/", "*")), re.IGNORECASE).match
    return (lambda folder, name: matches(join(folder, name))) if "/" in glob else lambda _folder, name: matches(name)


def read_tree(access: Access, name: str, depth: int | None = None, glob: str | None = None) -> Node:
    """Only what can be served. Folders below `depth` are counted and not listed; a linked folder is never entered."""
    keep = glob_test(glob)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    by_name = attrgetter("name")

    def read(folder: str, name: str, level: int) -> Node:
        if level > MAX_DEPTH:
            return Node(name, 0, [], f"more than {MAX_DEPTH} folders deep", 0)
        mounted = access.mounted_in(folder)
        files, folders = [], [read(join(folder, mount), mount, level + 1) for mount in mounted]
        try:
            with os.scandir(access.locate(folder)) as found:
                entries = sorted(found, key=by_name)
        except OSError as error:
            entries = []
            if not mounted:
                return Node(name, 0, [], _why(error), 0)
        in_private = any(map(is_private, folder.split("/")))
        for entry in entries:
            own = entry.name
            try:
                is_folder = entry.is_dir()
                if own in mounted or (
                    (in_private or is_private(own))
                    and access.refuse_name(join(folder, own) + ("/" if is_folder else ""))
                ):
                    continue
                if is_folder and not entry.is_symlink():
                    folders.append(read(join(folder, own), own, level + 1))
                elif keep is None or keep(folder, own):
                    files.append(_leaf(access, folder, entry, is_root))
            except OSError as error:
                files.append(Node(own, note=_why(error), files=0))
        children = files + [folder for folder in folders if folder.files or keep is None]
        size, total = sum(node.size for node in children), sum(node.files for node in children)
        return Node(name, size, children if depth is None or level < depth else [], files=total)

    gc.disable()  # It would go through the whole tree again and again as that grows, and find no cycle.
    try:
        return read("", name, 0)
    finally:
        gc.enable()


def _leaf(access: Access, folder: str, entry: os.DirEntry[str], is_root: bool) -> Node:
    if entry.is_symlink():
        refused = access.refuse_link(join(folder, entry.name))
        if refused or entry.is_dir():
            return Node(
                entry.name, note=f"link to {os.readlink(entry.path)}" + (", not served" if refused else ""), files=0
            )
    status = entry.stat()
    # Asking the system costs as much as the stat, so it is left for files that not everyone may read.
    readable = status.st_mode & 0o444 == 0o444 or is_root or os.access(entry.path, os.R_OK)
    return Node(entry.name, status.st_size, None, "" if readable else "permission denied")


def _why(error: OSError) -> str:
    return "broken link" if isinstance(error, FileNotFoundError) else (error.strerror or "unreadable").lower()
