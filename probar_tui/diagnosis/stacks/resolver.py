"""Gives each frame of a trace its function's name and its source line."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.core.frames import Frame, SourceLine, Stack
from probar_tui.core.text import shorten
from probar_tui.diagnosis.stacks.app_files import READING, AppFiles, LoadedModule
from probar_tui.diagnosis.stacks.parsing import RawFrame, parse
from probar_tui.diagnosis.stacks.sources import Source, Sources, read_lines
from probar_tui.diagnosis.visit import Fetched, name_of, path_of
from probar_tui.wasm.demangle import demangle
from probar_tui.wasm.places import Place, SourceFile
from probar_tui.wasm.symbols import Symbols
from probar_tui.wasm.toolchains import debug_advice, is_runtime, library_of

LINES_AROUND = 2
_MAX_LINE_CHARS = 160
_MINIFIED_CHARS = 500
_MAX_CANDIDATES = 12
_CHECKOUT_S = 10
"""Files that are checked out or copied together may be so far apart."""


class Stacks:
    """Resolves stack traces to source lines. Its methods read files, so call them in a thread."""

    def __init__(self, project: Project, url: str = "", *, own_server: bool = True) -> None:
        self.sources = Sources(project)
        self.restore: Callable[[Sequence[RawFrame]], Sequence[RawFrame]] = lambda frames: frames
        """For a run whose modules are rewritten: gives the frames as they would be in the user's own."""
        self.files = AppFiles(project, self.sources, url, own_server=own_server)

    def read(self, trace: str, fetched: Sequence[Fetched] = ()) -> Stack:
        """`fetched` has the modules among which one that was made from a buffer is looked for."""
        return self.resolve(parse(trace), fetched)

    def resolve(self, raw: Sequence[RawFrame], fetched: Sequence[Fetched] = ()) -> Stack:
        with READING:
            raw = self.restore(raw)
            return self.resolve_in(raw, self.modules_of(raw, fetched))

    def modules_of(self, raw: Sequence[RawFrame], fetched: Sequence[Fetched]) -> dict[str, LoadedModule | None]:
        inside = [frame for frame in raw if frame.is_wasm]
        return {
            url: self._module_for([frame for frame in inside if frame.url == url], fetched)
            for url in dict.fromkeys(frame.url for frame in inside)
        }

    def resolve_in(self, raw: Sequence[RawFrame], modules: dict[str, LoadedModule | None]) -> Stack:
        """`modules` has the module of each WebAssembly frame's address."""
        if not raw:
            return Stack()
        with READING:
            frames: list[Frame] = []
            for callee, frame in zip([None, *raw], raw, strict=False):
                frames += self.frames_of(frame, modules.get(frame.url), callee)
            notes = notes_on(frames, [loaded for loaded in modules.values() if loaded])
            for url in dict.fromkeys(frame.url for frame in raw if not frame.is_wasm and frame.url.startswith("http")):
                if (script_map := self.files.script_map(url)) and script_map.is_stale:
                    notes += (f"The source map of {name_of(url)} is for other code, so it is not used. Build again.",)
            return Stack(tuple(frames), excerpt(Stack(tuple(frames)).headline), notes)

    def frames_of(self, raw: RawFrame, loaded: LoadedModule | None, callee: RawFrame | None = None) -> list[Frame]:
        """Several, where the frame is in inlined code."""
        if raw.file:
            source = self.sources.locate(SourceFile(raw.file))
            return [_at(Frame(function=raw.name), source, Place("", line=raw.line or 0))]
        if not raw.is_wasm:
            return [self._script_frame(raw)]
        if loaded is None or (index := _index_of(raw, loaded.symbols)) is None:
            name, module = demangle(raw.name), name_of(raw.url) if _is_address(raw.url) else "WebAssembly"
            return [Frame(function=name, module=module, index=raw.index, offset=raw.offset, library=is_runtime(name))]
        symbols, frames = loaded.symbols, []
        for place in _places(raw, index, symbols, callee):
            name = place.function or demangle(raw.name)
            frame = Frame(
                function=name,
                module=symbols.name,
                index=index,
                offset=None if raw.is_sampled else raw.offset,
                inlined=place.is_inlined,
                library=is_runtime(name) or bool(library_of(f"/{symbols.name}")),
            )
            frames.append(_at(frame, self.sources.locate(place.file, loaded.folder), place) if place.file else frame)
        return frames

    def _script_frame(self, raw: RawFrame) -> Frame:
        frame = Frame(function=raw.name)
        place = Place("", None, raw.line or 0, raw.column or 0, is_exact=not raw.is_sampled)
        if not raw.url.startswith("http"):
            return _at(frame, Source(raw.url, library=not raw.url.startswith("blob:")), place)
        loaded = self.files.script_map(raw.url)
        if loaded and raw.line and (row := loaded.at(raw.line, raw.column or 1)) and row.file:
            source = self.sources.locate(row.file, loaded.folder)
            if row.file in loaded.ignored:
                source = source._replace(own=False, library=True)
            return _at(frame, source, place._replace(line=row.line, column=row.column))
        if file := self.files.file(raw.url):
            source = self.sources.locate(SourceFile(file.as_posix()))
        else:
            source = Source("", library=bool(library_of(path_of(raw.url))))
        shown = source.name if source.path else re.sub(r"^https?://[^/]*/", "", raw.url) or "the page"
        return _at(frame, source._replace(name=shown), place)

    def _module_for(self, frames: list[RawFrame], fetched: Sequence[Fetched]) -> LoadedModule | None:
        """The one module whose functions and offsets fit these frames, if any. The file may have been rebuilt."""
        url, requests = (
            frames[0].url,
            {other.path: other for other in fetched if other.is_module and other.status < 400},
        )
        if _is_address(url):
            candidates = [requests.get(path_of(url)) or Fetched(url, 200)]
        else:
            candidates = list(requests.values())[-_MAX_CANDIDATES:]
        loaded = filter(None, map(self.files.module, candidates))
        fitting = [module for module in loaded if all(fits(frame, module.symbols) for frame in frames)]
        return fitting[0] if len({module.symbols.module.data for module in fitting}) == 1 else None


def _is_address(url: str) -> bool:
    """Whether it can be fetched. Firefox names a module from a buffer after the line that compiled it."""
    return url.startswith("http") and " " not in url


def _index_of(raw: RawFrame, symbols: Symbols) -> int | None:
    if raw.index is not None:
        return raw.index
    if raw.offset is not None:
        return symbols.module.function_at(raw.offset)
    named = [index for index, name in symbols.module.names.items() if name == raw.name]
    return named[0] if len(named) == 1 else None


def fits(raw: RawFrame, symbols: Symbols) -> bool:
    """Whether the frame can be of this module."""
    index = _index_of(raw, symbols)
    if index is None or index not in symbols.module.bodies:
        return raw.offset is None and (index is None or index < min(symbols.module.bodies, default=0))
    if raw.name and not raw.is_sampled and symbols.module.has("name") and index in symbols.module.names:
        # A browser adds the module's name before the function's, and may cut a long one.
        known = symbols.module.names[index].removeprefix("$")
        if not (raw.name.endswith(known) or known.startswith(raw.name.rstrip(".…")) or known.endswith(raw.name)):
            return False
    return raw.offset is None or symbols.is_instruction(index, raw.offset)


def _places(raw: RawFrame, index: int, symbols: Symbols, callee: RawFrame | None) -> list[Place]:
    if index not in symbols.module.bodies:
        return [Place(symbols.function_name(index))]
    if raw.offset is not None and not raw.is_sampled:
        return symbols.places(raw.offset)
    if raw.callees is not None:
        callees = {found for offset in raw.callees if (found := symbols.module.function_at(offset)) is not None}
        if (branch := symbols.loop_in(index, callees)) is not None:
            return symbols.places(branch)
    is_same_module = callee is not None and callee.is_wasm and callee.url == raw.url
    return symbols.places_of_function(index, _index_of(callee, symbols) if callee and is_same_module else None)


def _at(frame: Frame, source: Source, place: Place) -> Frame:
    line = place.line or None
    return replace(
        frame,
        file=source.name,
        path=source.path,
        own=source.own,
        library=source.library or (frame.library and not source.path),
        line=line if place.is_exact else None,
        near_line=None if place.is_exact else line,
        column=(place.column or None) if place.is_exact else None,
    )


def excerpt(frame: Frame | None, around: int = LINES_AROUND) -> tuple[SourceLine, ...]:
    """The lines around the frame's. There are none for minified code."""
    number = frame and (frame.line or frame.near_line)
    lines = read_lines(frame.path) if frame and frame.path and number else []
    if not number or number > len(lines) or len(lines[number - 1]) > _MINIFIED_CHARS:
        return ()
    numbers = range(max(1, number - around), min(len(lines), number + around) + 1)
    return tuple(SourceLine(at, shorten(lines[at - 1].rstrip(), _MAX_LINE_CHARS)) for at in numbers)


def notes_on(frames: list[Frame], modules: list[LoadedModule]) -> tuple[str, ...]:
    """Why some frames have no source, and what to do."""
    return tuple(dict.fromkeys(_notes(frames, Stack(tuple(frames)).headline, modules)))


def _notes(frames: list[Frame], headline: Frame | None, modules: list[LoadedModule]) -> Iterator[str]:
    for symbols, _, file in modules:
        if headline and headline.module == symbols.name and headline.path and file and _is_newer(headline.path, file):
            yield f"{headline.file} is newer than {symbols.name}, so its lines may have moved. Build again."
        inside = [frame for frame in frames if frame.module == symbols.name and not frame.library]
        if symbols.trouble:
            yield symbols.trouble
        elif inside and not any(frame.file for frame in inside):
            yield f"{symbols.name} has no source lines for this code. {debug_advice(symbols.module)}"
    if headline and headline.module and headline.file and not (headline.path or headline.library):
        folder = Path(headline.file).parent.as_posix()
        yield f"Its source is not in the project. Under source_roots in probar.yaml, map '{folder}' to a folder here."


def _is_newer(source: Path, module: Path) -> bool:
    with suppress(OSError):
        return source.stat().st_mtime > module.stat().st_mtime + _CHECKOUT_S
    return False
