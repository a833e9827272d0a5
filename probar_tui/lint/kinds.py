"""The kinds of file that have a linter, and which files a run is about."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from probar_tui.config.project import CONFIG_NAME, Project, open_folder, open_project
from probar_tui.core.errors import InputError, Location
from probar_tui.files.mime import extension
from probar_tui.files.resolve import INDEX_NAME

_OUTPUTS = {"dist", "build", "out", "public", "www", "wwwroot", "web", "site", "_site"}
_MB = 1024 * 1024


class Kind(NamedTuple):
    module: str
    extensions: tuple[str, ...]
    max_bytes: int
    when_sound: str


KINDS = {
    "html": Kind("html", (".html", ".htm"), 16 * _MB, "Valid HTML5 structure"),
    "css": Kind("css", (".css",), 8 * _MB, "Valid CSS"),
    "js": Kind("javascript", (".js", ".mjs", ".cjs"), 16 * _MB, "Valid JavaScript"),
    "wasm": Kind("webassembly", (".wasm",), 256 * _MB, "Valid WebAssembly"),
    "json": Kind("json", (".json", ".jsonc", ".webmanifest", ".importmap"), 64 * _MB, "Valid JSON"),
}
_BY_EXTENSION = {ending: name for name, kind in KINDS.items() for ending in kind.extensions}


def kind_of(file: str) -> str:
    return _BY_EXTENSION.get(extension(file), "")


class Scope(NamedTuple):
    paths: tuple[str, ...] = ("",)
    """Files and folders, from the served folder."""
    kinds: Collection[str] = tuple(KINDS)


def locate(paths: Sequence[Path], flags: Mapping[str, Any]) -> tuple[Project, tuple[str, ...]]:
    """The site that holds `paths`, and where they are in it. An address that starts with / counts from its top."""
    for path in paths:
        if not path.exists():
            raise InputError("There is no such file or folder.", "Name the build's folder.", Location(path))
    wanted = [path.parent.resolve() / path.name if path.is_file() else path.resolve() for path in paths or [Path()]]
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in wanted]))
    project = open_project(common, flags)
    is_site = not paths or (common / CONFIG_NAME).is_file() or project.root != common or any(common.glob("*.html"))
    if wanted == [project.folder] and is_site:
        project = open_folder(project.folder, flags)
        if not project.root.is_dir():
            raise InputError("The served folder does not exist.", "Build the app first.", Location(project.root))
        return project, ("",)
    if project.root == project.folder or not common.is_relative_to(project.root):
        above = (
            parent
            for parent in common.parents
            if parent.is_relative_to(Path.cwd()) or parent.is_relative_to(project.folder)
        )
        tops = [path for path in (common, *above) if (path / INDEX_NAME).is_file()] or [common]
        # A page in about/ belongs to the site around it, and one in dist/ does not.
        top = next((top for top in tops if top.name.lower() in _OUTPUTS or [top] == wanted), tops[-1])
        project = replace(project, root=top)
    return project, tuple("/".join(path.relative_to(project.root).parts) for path in wanted)
