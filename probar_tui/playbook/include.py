"""`include`: a playbook takes in the `functions` and `events` of other files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probar_tui.config.fields import listed
from probar_tui.config.project import project_folder
from probar_tui.config.yamlfile import Document, Keys, read_yaml
from probar_tui.core.errors import InputError, Location, short_path
from probar_tui.core.text import did_you_mean

SHARED = ("functions", "events")
MAX_DEPTH = 20


@dataclass
class Merged:
    """A playbook's data with all that it includes."""

    document: Document
    data: dict[str, Any]
    files: list[Path] = field(default_factory=list)
    """The included ones."""
    origins: dict[Keys, Document] = field(default_factory=dict)
    """The file that each included function and event is written in."""

    def locate(self, keys: Keys) -> Location:
        return self.origins.get(tuple(keys[:2]), self.document).locate(keys)


def is_only_for_including(data: object) -> bool:
    return isinstance(data, dict) and bool(data.keys() & {*SHARED, "include"})


def merged(document: Document) -> Merged:
    """A file's own definition replaces one that it includes. Two included files may not define the same name."""
    read: dict[Path, dict[Keys, Document]] = {}

    def definitions(file: Document, chain: tuple[Path, ...]) -> dict[Keys, Document]:
        found: dict[Keys, Document] = {}
        own = dict.fromkeys(_names_in(file), file)
        for path, where in _included_by(file):
            if path in chain:
                circle = " → ".join(step.name for step in (*chain[chain.index(path) :], path))
                raise InputError(f"These files include each other: {circle}.", "Remove one of the includes.", where)
            if len(chain) > MAX_DEPTH:
                raise InputError(f"Includes are nested more than {MAX_DEPTH} deep.", "Include it directly.", where)
            if path not in read:
                read[path] = definitions(_read_shared(path), (*chain, path))
            for keys, origin in read[path].items():
                if keys not in own and found.setdefault(keys, origin) is not origin:
                    message = f"'{keys[1]}' is defined both at {found[keys].locate(keys)} and at {origin.locate(keys)}."
                    raise InputError(message, "Rename one, or define it in this file.", where)
        return found | own

    origins = definitions(document, (document.path.resolve(),))
    origins = {keys: origin for keys, origin in origins.items() if origin is not document}
    data = dict(document.data)
    for section in SHARED:
        included = {keys[1]: origin.data[section][keys[1]] for keys, origin in origins.items() if keys[0] == section}
        if included and isinstance(own := data.get(section) or {}, dict):
            data[section] = included | own
    return Merged(document, data, list(read), origins)


def _names_in(file: Document) -> Iterator[Keys]:
    for section in SHARED:
        if isinstance(file.data.get(section), dict):
            yield from ((section, name) for name in file.data[section])


def _read_shared(path: Path) -> Document:
    document = read_yaml(path)
    if not is_only_for_including(document.data):
        hint = "Only 'functions' and 'events' are taken from an included file."
        raise InputError("There is nothing to include in this file.", hint, Location(path))
    for section in SHARED:
        if not isinstance(document.data.get(section) or {}, dict):
            raise InputError(f"'{section}' must be a mapping.", "Give each one a name.", document.locate((section,)))
    return document


def _included_by(file: Document) -> Iterator[tuple[Path, Location]]:
    for index, name in enumerate(listed(file.data.get("include") or [])):
        where, name = file.locate(("include", index)), str(name).replace("\\", "/")
        places = [folder / name for folder in (file.path.parent, project_folder(file.path.resolve()))]
        if (path := next((place for place in places if os.path.isfile(place)), None)) is None:
            usual = f"Give a path relative to {short_path(file.path.parent.absolute())} or to the project's folder."
            near = [other.name for other in places[0].parent.glob("*.y*ml")] if os.path.isdir(places[0].parent) else []
            raise InputError(f"There is no file '{name}' to include.", did_you_mean(places[0].name, near, usual), where)
        yield path.resolve(), where
