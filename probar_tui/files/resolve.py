"""From a URL's path to what answers it, with the rule that decided and the paths that were tried."""

import os
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from probar_tui.core.errors import Problem
from probar_tui.files.access import Access
from probar_tui.files.mime import HTML, UNKNOWN, extension, mime_type
from probar_tui.files.scan import list_folder
from probar_tui.files.stamp import Stamp

INDEX_NAME = "index.html"
_ASSET_EXTENSIONS = {".bin", ".br", ".dat", ".data", ".dll", ".pck", ".unityweb"}
_WINDOWS = os.name == "nt"
_ESCAPE = Problem("This path does not name a file inside the served folder.", "Serve a folder that holds the file.")

Rule = Literal["file", "index", "listing", "redirect", "entry", "fallback", "missing", "refused"]


class Resolution(NamedTuple):
    rule: Rule
    path: str
    """From the root: the file or folder found, or the one that was asked for."""
    searched: tuple[str, ...] = ()
    stamp: Stamp | None = None
    """Set when the answer is a file."""
    problem: Problem | None = None


class _Refused(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def url_for(path: str, base: str = "/") -> str:
    """The URL path of a relative path. It starts with exactly one slash, so it cannot name another host."""
    return quote(base + path, errors="surrogatepass" if _WINDOWS else "surrogateescape")


def resolve(access: Access, url_path: str) -> Resolution:
    """`url_path` is still percent-encoded and has no query. Reads the disk and nothing else."""
    decoded = unquote(url_path, errors="surrogateescape")
    names = [name for name in decoded.split("/") if name and name != "."]
    if ".." in names or "\0" in decoded or (_WINDOWS and any(map(_misleads_windows, names))):
        return Resolution("refused", "", problem=_ESCAPE)
    path = "/".join(names)
    if access.base != "/":
        if not f"/{path}/".startswith(access.base) or (f"/{path}/" == access.base and not decoded.endswith("/")):
            return _outside_base(access, path)
        path = path[len(access.base) - 1 :]
    wants_folder = decoded.endswith("/") or not path
    try:
        status = _look(access, path, wants_folder)
        if status and S_ISDIR(status.st_mode):
            return _resolve_folder(access, path) if wants_folder else Resolution("redirect", path, (path,))
    except _Refused as refusal:
        return Resolution("refused", path, problem=refusal.problem)
    if status and S_ISREG(status.st_mode) and not wants_folder:
        return Resolution("file", path, (path,), Stamp.of(status))
    wanted = _index_of(path) if wants_folder else path
    if os.path.isdir(access.root):
        problem = Problem(
            f"There is no '{wanted}' in the served folder.", "Check the URL, and that the build wrote it."
        )
    else:
        problem = Problem("The served folder does not exist at the moment.", "Run the build that makes it.")
    return Resolution("missing", wanted, (wanted,), problem=problem)


def resolve_navigation(access: Access, found: Resolution, *, spa: bool) -> Resolution:
    """Falls back to the app's page when a navigation finds no page: at the root, or with `spa` on any route."""
    is_top = found.rule == "listing" and not found.path
    is_asset = mime_type(found.path) not in (HTML, UNKNOWN) or extension(found.path) in _ASSET_EXTENSIONS
    is_route = found.rule in ("listing", "missing") and bool(found.searched) and not is_asset
    if not (is_top or (spa and is_route) or (access.entry and found.rule == "index" and found.path == INDEX_NAME)):
        return found
    name = entry_page(access)
    page = resolve(access, url_for(name, access.base)) if name and name != found.path else found
    if page is found or page.stamp is None:
        return found
    searched = (*found.searched, page.path)
    return Resolution("fallback", page.path, searched, page.stamp) if spa else Resolution("entry", name, searched)


def entry_page(access: Access) -> str:
    """The app's page: as set, index.html, the only page, or the only one named like a module. Else empty."""
    if access.entry:
        return access.entry
    try:
        names = list_folder(access, "").files
    except OSError:
        return ""
    pages = [name for name in names if mime_type(name) == HTML]
    named = [page for page in pages if f"{page.rpartition('.')[0]}.wasm" in names]
    return INDEX_NAME if INDEX_NAME in pages else next((some[0] for some in (pages, named) if len(some) == 1), "")


def _outside_base(access: Access, path: str) -> Resolution:
    if not path or access.base.startswith(f"/{path}/"):
        return Resolution("redirect", "")
    hint = f"Build the app for that base, so that it asks for {access.base}{path}, or drop --base."
    return Resolution("missing", path, problem=Problem(f"'/{path}' is outside the base path {access.base}.", hint))


def _resolve_folder(access: Access, folder: str) -> Resolution:
    index = _index_of(folder)
    status = _look(access, index, is_folder=False)
    if status and S_ISREG(status.st_mode):
        return Resolution("index", index, (index,), Stamp.of(status))
    return Resolution("listing", folder, (index,))


def _index_of(folder: str) -> str:
    return f"{folder}/{INDEX_NAME}" if folder else INDEX_NAME


def _misleads_windows(name: str) -> bool:
    """Separators, drives, alternate streams, and the endings that Windows drops."""
    return "\\" in name or ":" in name or name.endswith((".", " "))


def _look(access: Access, path: str, is_folder: bool) -> os.stat_result | None:
    if problem := access.refuse_name(f"{path}/" if is_folder else path):
        raise _Refused(problem)
    try:
        # One lstat a level is far cheaper than realpath. On Windows, junctions and short names need realpath anyway.
        if path and not _WINDOWS and (status := _stat_unless_linked(access, path)):
            return status
        if problem := access.refuse_link(path):
            raise _Refused(problem)
        return os.stat(access.locate(path))
    except PermissionError as error:
        raise _Refused(unreadable(path, error)) from error
    except (OSError, ValueError):
        return None


def _stat_unless_linked(access: Access, path: str) -> os.stat_result | None:
    mount = access.mount_of(path) if access.mounts else ""
    if mount == path:
        return os.stat(access.locate(path))
    end = path.find("/", len(mount) + 1)
    while end != -1:
        if S_ISLNK(os.lstat(access.locate(path[:end])).st_mode):
            return None
        end = path.find("/", end + 1)
    status = os.lstat(access.locate(path))
    return None if S_ISLNK(status.st_mode) else status


def unreadable(path: str, error: OSError) -> Problem:
    return Problem(f"Cannot read '{path}': {error.strerror}.", "Check its permissions.")
