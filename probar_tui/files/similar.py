"""The files that a request for a missing one may have meant."""

from itertools import islice

from probar_tui.core.text import nearest
from probar_tui.files.index import FileIndex
from probar_tui.files.mime import WASM, extension, mime_type
from probar_tui.files.scan import join

MOST = 3
_NAMES_COMPARED = 500


def similar_files(index: FileIndex, path: str) -> list[str]:
    """Best first: another letter case, the same name elsewhere, a near name beside it, and for a module, any other."""
    folder, _, name = path.rpartition("/")
    beside = index.names_in(folder)
    found = [join(folder, one) for one in beside if one.casefold() == name.casefold()]
    found += nearest(path, index.paths_named(name), MOST) or index.paths_named(name)
    same_kind = islice((one for one in beside if extension(one) == extension(name)), _NAMES_COMPARED)
    found += [
        join(folder, one) for one in nearest(name, same_kind, MOST) or nearest(name, islice(beside, _NAMES_COMPARED))
    ]
    if mime_type(name) == WASM:
        found = [one for one in (*found, *(join(folder, one) for one in beside)) if ".wasm" in one.lower()]
    return [one for one in dict.fromkeys(found) if one != path][:MOST]
