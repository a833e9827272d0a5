"""The source files that debug information names. Only those in the project, or under `source_roots`, are opened."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from probar_tui.config.project import Project
from probar_tui.core.text import decode
from probar_tui.files.access import is_private, matcher
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.wasm.places import SourceFile
from probar_tui.wasm.toolchains import library_of

MAX_SOURCE_BYTES = 32 * 2**20
_GLUE = re.compile(
    r"function __wbg_|__wbindgen_(?:malloc|throw|start)|\b(?:asmLibraryArg|wasmBinaryFile|wasmImports)\b"
    r"|global(?:This)?\.Go = class|function __liftString|const adaptedImports ="
)
"""The JavaScript that wasm-bindgen, Emscripten, Go and AssemblyScript write beside a module."""


class Source(NamedTuple):
    name: str
    """From the project's folder, if it is inside it."""
    path: Path | None = None
    own: bool = False
    library: bool = False


def read_lines(path: Path) -> list[str]:
    """Empty for a file that is gone or too large."""
    return _lines(path, stamp_of(str(path)))


@lru_cache(maxsize=32)
def _lines(path: Path, _stamp: Stamp | None) -> list[str]:
    with suppress(OSError):
        if path.stat().st_size <= MAX_SOURCE_BYTES:
            return decode(path.read_bytes()).removesuffix("\n").split("\n")
    return []


@lru_cache(maxsize=256)
def _is_glue(path: Path, _stamp: Stamp | None) -> bool:
    return path.suffix in (".js", ".mjs") and any(map(_GLUE.search, read_lines(path)))


class Sources:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._mapped = {
            posixpath.normpath(prefix.replace("\\", "/")): (project.folder / folder).resolve()
            for prefix, folder in sorted(project.settings.source_roots.items(), reverse=True)
        }

    @cached_property
    def _folders(self) -> list[Path]:
        """With no probar.yaml, `probar check dist` is about the folder that it was typed in."""
        project, started = self._project, self._project.build_folder.resolve()
        is_around = started in project.folder.parents and started not in (Path.home(), *Path.home().parents)
        return [project.folder.resolve(), *([started] if is_around else []), project.root.resolve()]

    def readable(self, path: Path) -> Path | None:
        """The real file, if it is one that probar may read."""
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(path))
            inside = (real.relative_to(top) for top in (*self._folders, *self._mapped.values()) if top in real.parents)
            if (relative := next(inside, None)) and not is_private(relative.name) and ".git" not in relative.parts:
                return real if real.is_file() else None
        return None

    def locate(self, file: SourceFile, near: Path | None = None) -> Source:
        """`near` is the folder of the module or the map that names it."""
        path = next(filter(None, map(self.readable, self._candidates(file, near))), None)
        if path is None:
            return Source(file.path, library=bool(library_of(file.path)))
        top = next((folder for folder in self._folders if folder in path.parents), None)
        name = (path.relative_to(top) if top else path).as_posix()
        if globs := self._project.settings.sources:
            is_own = matcher(globs, "sources")(name)
        else:
            is_own = not (library_of(f"/{name}" if top else name) or _is_glue(path, stamp_of(str(path))))
        return Source(name, path, own=is_own, library=not is_own)

    def read(self, name: str) -> list[str]:
        """The lines of the file that `locate` gave this name; none if it may not be read."""
        path = self.locate(SourceFile(name)).path
        return read_lines(path) if path else []

    def _candidates(self, file: SourceFile, near: Path | None) -> Iterator[Path]:
        for prefix, folder in self._mapped.items():
            if file.path.startswith(f"{prefix.rstrip('/')}/"):
                yield folder / file.path[len(prefix) :].lstrip("/")
        yield (near or self._folders[0]) / file.path
        if library_of(file.path) and "node_modules/" not in file.path:
            return
        # It may have been built in another folder, or on another machine.
        relative = file.path.removeprefix(f"{file.build_folder}/") if file.build_folder else file.path
        if file.build_folder.startswith("/") and relative.startswith("/"):
            relative = posixpath.relpath(file.path, file.build_folder)
        relative = re.sub(r"^(?:\.{0,2}/)+", "", relative)
        for folder in (*([near] if near else []), *self._folders):
            yield folder / relative
            if file.path.endswith(".go") and (go_mod := self.readable(folder / "go.mod")):
                declared = (line.split()[-1] for line in read_lines(go_mod) if line.startswith("module "))
                yield folder / relative.removeprefix(f"{next(declared, '')}/")
