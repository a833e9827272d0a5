"""The modules that a run's threads have, and the breakpoints in them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar

from probar_tui.browser.cdp.inspector import Inspector
from probar_tui.browser.failure import PageFailure
from probar_tui.config.break_on import CodePlace
from probar_tui.core.text import did_you_mean
from probar_tui.diagnosis.stacks.app_files import READING, LoadedModule
from probar_tui.diagnosis.stacks.sources import Source
from probar_tui.diagnosis.visit import Fetched
from probar_tui.runner.run import Run
from probar_tui.wasm.places import SourceFile
from probar_tui.wasm.stepping import MAX_LINES_DOWN, function_offsets, line_offsets
from probar_tui.wasm.toolchains import debug_advice, library_of

T = TypeVar("T")

_HELPER_BYTES = 100
"""A smaller module is a runtime's own, made to wrap a callback."""
_LARGE_BYTES = 4_000_000
"""Playwright takes quadratic time to read a message, so a larger module's bytes are asked for only as a last resort."""


async def reading(work: Callable[[], T]) -> T:
    """Does work on debug information, off the event loop."""

    def locked() -> T:
        with READING:
            return work()

    return await asyncio.to_thread(locked)


class DebuggedModule:
    """One module, whichever threads have it. Its methods are for `reading`."""

    def __init__(self, loaded: LoadedModule, run: Run) -> None:
        self.loaded, self.symbols = loaded, loaded.symbols
        self.source = cache(partial(run.environment.stacks.sources.locate, near=loaded.folder))
        self.find = cache(self._find)

    def is_own(self, file: SourceFile) -> bool:
        return self.source(file).own

    def sources(self) -> list[Source]:
        return [self.source(file) for file in self.symbols.files()]

    def _find(self, place: CodePlace) -> tuple[CodePlace, list[int], str]:
        """Where the breakpoint really is, and its offsets; or why there are none."""
        symbols = self.symbols
        if not place.line:
            if offsets := function_offsets(symbols, place.name, self.is_own):
                return place, offsets, ""
            names = {symbols.function_name(index).rpartition("::")[2] for index in symbols.module.bodies}
            advice = did_you_mean(place.name, names) if symbols.module.has("name") else debug_advice(symbols.module)
            return place, [], f"{symbols.name} has no such function. {advice}".strip()
        if not (known := symbols.files()):
            return place, [], symbols.trouble or f"{symbols.name} has no source lines. {debug_advice(symbols.module)}"
        base = place.name.rpartition("/")[2]
        alike = {file: self.source(file).name for file in known if file.path.rpartition("/")[2] == base}
        exact = {file for file, name in alike.items() if name == place.name}
        files = exact or {file for file in alike if f"/{file.path}".endswith(f"/{place.name.lstrip('/')}")}
        files = {file for file in files if self.is_own(file)} or files
        if len(names := {alike[file] for file in files}) > 1:
            return place, [], f"It could be {' or '.join(sorted(names)[:4])}. Give more of its path."
        if not files:
            advice = did_you_mean(base, {file.path.rpartition("/")[2] for file in known if not library_of(file.path)})
            return place, [], f"{symbols.name} has no such file. {advice}".strip()
        line, offsets = line_offsets(symbols, files, place.line)
        why = symbols.trouble or f"Neither that line nor the next {MAX_LINES_DOWN - 1} have code in {symbols.name}."
        return CodePlace(names.pop(), line), offsets, "" if offsets else why


class ThreadModules:
    """The modules of one thread."""

    def __init__(self, inspector: Inspector, run: Run, known: dict[bytes, DebuggedModule]) -> None:
        self.inspector, self._run, self._known = inspector, run, known
        self.hits: dict[str, CodePlace] = {}
        """By its id in the browser, the place of each breakpoint that is set."""
        self._by_script: dict[str, DebuggedModule | None] = {}
        self._set: dict[tuple[str, int], str] = {}
        self._one_update = asyncio.Lock()

    async def module(self, script: str) -> DebuggedModule | None:
        if script not in self._by_script:
            self._by_script[script] = None
            with suppress(PageFailure, KeyError):  # It may be gone with its document.
                url, size_bytes = self.inspector.modules[script], self.inspector.sizes[script]
                candidates = [Fetched(url, 200)] if url.startswith("http") else self._run.modules.requests()
                content = await reading(partial(self._large_file, size_bytes, candidates))
                content = content or await self.inspector.bytecode(script)
                self._by_script[script] = await reading(partial(self._load, url, content, candidates))
        return self._by_script[script]

    async def all(self) -> dict[str, DebuggedModule]:
        return {script: module for script in list(self.inspector.modules) if (module := await self.module(script))}

    async def set_breakpoints(self, places: set[CodePlace]) -> None:
        """Makes them the only ones."""
        async with self._one_update:
            wanted: dict[tuple[str, int], CodePlace] = {}
            for script, module in (await self.all() if places else {}).items():
                for place in places:
                    real, offsets, _ = await reading(partial(module.find, place))
                    wanted |= {(script, offset): real for offset in offsets}
            for key in self._set.keys() - wanted.keys():
                with suppress(PageFailure):
                    await self.inspector.remove_breakpoint(self._set.pop(key))
            for key in wanted.keys() - self._set.keys():
                with suppress(PageFailure):
                    self._set[key] = await self.inspector.set_breakpoint(*key)
            self.hits |= {self._set[key]: place for key, place in wanted.items() if key in self._set}

    def _large_file(self, size_bytes: int, candidates: list[Fetched]) -> bytes | None:
        """The content of a large module, if just one of the app's files has exactly its size."""
        if size_bytes < _LARGE_BYTES:
            return None
        loaded = filter(None, map(self._run.environment.stacks.files.module, candidates))
        contents = {found.symbols.module.data for found in loaded if len(found.symbols.module.data) == size_bytes}
        return contents.pop() if len(contents) == 1 else None

    def _load(self, url: str, content: bytes, candidates: list[Fetched]) -> DebuggedModule | None:
        """The file, if it has the same content, says where the module's debug information is."""
        has_address = url.startswith("http")
        if not has_address and len(content) <= _HELPER_BYTES:
            return None
        if content not in self._known:
            files = self._run.environment.stacks.files
            same = (found for found in map(files.module, candidates) if found and found.symbols.module.data == content)
            loaded = next(same, None) or files.module_of(content, url if has_address else "WebAssembly")
            if loaded is None:
                return None
            self._known[content] = DebuggedModule(loaded, self._run)
        return self._known[content]
