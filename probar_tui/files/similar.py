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
    found = [join(folder, sibling) for sibling in beside if sibling.casefold() == name.casefold()]
    found += nearest(path, index.paths_named(name), MOST) or index.paths_named(name)
    same_kind = islice((sibling for sibling in beside if extension(sibling) == extension(name)), _NAMES_COMPARED)
    found += [
        join(folder, sibling)
        for sibling in nearest(name, same_kind, MOST) or nearest(name, islice(beside, _NAMES_COMPARED))
    ]
    if mime_type(name) == WASM:
        found = [
            candidate
            for candidate in (*found, *(join(folder, sibling) for sibling in beside))
            if ".wasm" in candidate.lower()
        ]
    return [candidate for candidate in dict.fromkeys(found) if candidate != path][:MOST]
