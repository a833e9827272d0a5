"""Stack traces of any browser, as frames with WebAssembly's functions named."""

import re
from collections.abc import Sequence

from probar_tui.core.text import shorten
from probar_tui.diagnosis.visit import Fetched, name_of, path_of
from probar_tui.wasm.contents import function_names

MAX_FRAMES = 20
_MODULES_KEPT = 4
_V8 = re.compile(r"\s*at (?:(?P<name>.*) \((?P<place>[^ ]*)\)|(?:async )?(?P<bare>[^ ]+))")
_OTHERS = re.compile(r"(?P<name>[^@]*)@(?P<place>\[wasm code\]|[^ ]*[:\]]\w*)")
_INDEX = re.compile(r"wasm-function\[(\d{1,9})\]")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")


class Stacks:
    """Parses stack traces, and looks up the names of WebAssembly functions."""

    def __init__(self) -> None:
        self._names: dict[Fetched, dict[int, str]] = {}

    def frames(self, stack: str, fetched: Sequence[Fetched]) -> tuple[str, ...]:
        """May read a module, so it is for a thread."""
        found = filter(None, (_V8.fullmatch(line) or _OTHERS.fullmatch(line) for line in stack.splitlines()))
        frames = []
        for match in found:
            name, place = match["name"] or "", match["place"] or match.groupdict().get("bare") or ""
            if re.fullmatch(r"<anonymous>:.*|.*:0:0", place) or "/__probar/" in place:
                continue
            if index := _INDEX.search(f"{place} {name}"):
                url = place.partition(":wasm-function")[0]
                module = _module_at(url, fetched)
                if not name or _INDEX.search(name) or name.startswith("$func"):
                    name = self._names_in(module).get(int(index[1]), index[0])
                file = name_of(module.path) if module else "WebAssembly"
                name = _RUST_HASH.sub("", re.sub(r"^.*\.wasm\.", "", name))
                place = f"{file}:{index[0]}{place.partition(index[0])[2]}"
            elif place.startswith("http"):
                place = re.sub(r"^(?=:)", "the page", re.sub(r"^https?://[^/]*/", "", place))
            frames.append(shorten(f"at {name} ({place})" if name else f"at {place}", 300))
        return tuple(frames[:MAX_FRAMES])

    def _names_in(self, module: Fetched | None) -> dict[int, str]:
        if module is None or module.open is None:
            return {}
        if module not in self._names:
            if len(self._names) >= _MODULES_KEPT:
                self._names.clear()
            try:
                with module.open() as file:
                    self._names[module] = function_names(file)
            except (OSError, ValueError):
                return {}
        return self._names[module]


def _module_at(url: str, fetched: Sequence[Fetched]) -> Fetched | None:
    """A module made from a buffer has no address, and is known only where it is the only one."""
    modules = {other.path: other for other in fetched if other.is_module and other.status < 400}
    if url.startswith("http"):
        return modules.get(path_of(url))
    return next(iter(modules.values())) if len(modules) == 1 else None
