"""The app's modules and scripts, and their debug information, by address."""

import gzip
import hashlib
import re
import time
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urljoin
from urllib.request import urlopen

from probar_tui.config.project import Project
from probar_tui.diagnosis.stacks.script_map import ScriptMap
from probar_tui.diagnosis.stacks.sources import Sources
from probar_tui.diagnosis.visit import Fetched, name_of, origin_of, path_of
from probar_tui.files.access import Access
from probar_tui.files.packed import GZIP_MAGIC
from probar_tui.files.resolve import resolve, url_for
from probar_tui.files.stamp import stamp_of
from probar_tui.wasm.module import Module
from probar_tui.wasm.sections import MAGIC
from probar_tui.wasm.sourcemap import SourceMap
from probar_tui.wasm.symbols import Symbols

T = TypeVar("T")

MAX_FILE_BYTES = 2**30
READING = RLock()
"""Held while `Symbols` are used, since all of a process's runs share them."""
_MODULES_KEPT, _MAPS_KEPT = 6, 16
_FETCH_TIMEOUT_S = 10
_FETCHED_FRESH_S = 2
_MAP_LINK = re.compile(rb"//[#@] sourceMappingURL=(\S+)\s*$")


class LoadedModule(NamedTuple):
    symbols: Symbols
    folder: Path | None
    """What a relative path in its source map starts from."""
    file: Path | None = None
    """Where it was read from, if that is on this machine."""


_modules: OrderedDict[Hashable, LoadedModule | None] = OrderedDict()
_maps: OrderedDict[Hashable, ScriptMap | None] = OrderedDict()


def _kept(cache: OrderedDict[Hashable, T], most: int, key: Hashable, make: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = make()
    cache.move_to_end(key)
    while len(cache) > most:
        cache.popitem(last=False)
    return cache[key]


def read_module(path: Path) -> bytes:
    """Unpacked, if it is stored compressed. Raises `OSError` or `ValueError`."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError("it is larger than 1 GB")
    content = path.read_bytes()
    if content.startswith(GZIP_MAGIC):
        with gzip.open(path) as packed, suppress(EOFError, zlib.error):
            return packed.read(MAX_FILE_BYTES)
    if path.suffix.lower() in (".br", ".unityweb") and not content.startswith(MAGIC):
        import brotli

        with suppress(brotli.error):
            return bytes(brotli.Decompressor().process(content, output_buffer_limit=MAX_FILE_BYTES))
    return content


class AppFiles:
    """Reads the app's files by address. A page can name any address, so only what it could fetch is read."""

    def __init__(self, project: Project, sources: Sources, url: str = "", *, own_server: bool = True) -> None:
        """`url` is the app's. It is asked for what the served folder does not have, as behind a proxy."""
        self._project, self._sources, self._own_server = project, sources, own_server
        self.url = url
        self.embedded: dict[str, LoadedModule] = {}
        """Modules whose bytes are known though no address has them, by the address that frames are given for them."""
        self._access = Access(project.root, project.settings)
        self._fetched: dict[str, tuple[float, bytes | None]] = {}

    def file(self, url: str) -> Path | None:
        """The file that probar's own server answers this address with."""
        found = resolve(self._access, path_of(url)) if self._own_server and path_of(url).startswith("/") else None
        return Path(self._access.locate(found.path)) if found and found.stamp else None

    def urls_of(self, files: Iterable[Path]) -> list[str]:
        return [url_for(path, self._access.base) for file in files for path in self._access.relative(str(file))[:1]]

    def read(self, url: str) -> bytes | None:
        with suppress(OSError, ValueError):
            return read_module(file) if (file := self.file(url)) else self._fetch(url)
        return None

    def module(self, fetched: Fetched) -> LoadedModule | None:
        if fetched.path in self.embedded:
            return self.embedded[fetched.path]
        if file := self.file(fetched.path):
            return self.module_in(file, name_of(fetched.path))
        with suppress(OSError):
            if fetched.open:
                with fetched.open() as opened:
                    return self.module_of(opened.read(), fetched.path)
        return self.module_of(content, fetched.path) if (content := self._fetch(fetched.path)) else None

    def module_in(self, file: Path, name: str) -> LoadedModule | None:
        def load() -> LoadedModule | None:
            with suppress(OSError, ValueError):
                loaded = self._loaded(read_module(file), name, file.parent, partial(self._read_beside, file))
                return loaded._replace(file=file)
            return None

        key = file, stamp_of(str(file)), self._project.folder
        if (known := _modules.get(key)) and known.symbols.lacks_a_file:  # A build writes its files one at a time.
            del _modules[key]
        return _kept(_modules, _MODULES_KEPT, key, load)

    def module_of(self, content: bytes, url: str) -> LoadedModule | None:
        def load() -> LoadedModule | None:
            with suppress(ValueError):
                return self._loaded(content, name_of(url), self._folder_for(url), partial(self._read_linked, url))
            return None

        return _kept(_modules, _MODULES_KEPT, (hashlib.sha256(content).digest(), url, self.url), load)

    def script_map(self, url: str) -> ScriptMap | None:
        file = self.file(url)

        def load() -> ScriptMap | None:
            script = (self.read(url) or b"").rstrip()
            if not (link := _MAP_LINK.match(script, max(0, script.rfind(b"sourceMappingURL=") - 4))):
                return None
            address = link[1].decode(errors="replace")
            folder = file.parent if file else self._folder_for(url)
            with suppress(ValueError):
                if content := self._read_beside(file, address) if file else self._read_linked(url, address):
                    return ScriptMap(SourceMap(content), script, _folder_of(address, folder))
            return None

        key = (file, stamp_of(str(file))) if file else hashlib.sha256(self._fetch(url) or b"").digest()
        return _kept(_maps, _MAPS_KEPT, key, load)

    def _loaded(self, content: bytes, name: str, folder: Path, beside: Callable[[str], bytes | None]) -> LoadedModule:
        if not content.startswith(MAGIC + b"\1"):
            raise ValueError("it is not a core module")
        module = Module(content)
        module.function_at(0)  # Raises now if the code is malformed.
        return LoadedModule(Symbols(module, name, beside), _folder_of(module.link("sourceMappingURL"), folder))

    def _folder_for(self, url: str) -> Path:
        """A bundler's server has the project's folders as its own."""
        return self._project.root / unquote(path_of(url)).lstrip("/").rpartition("/")[0]

    def _read_beside(self, file: Path, address: str) -> bytes | None:
        """A build often gives the address that the file has in production, or the path that it had in CI."""
        if address.startswith("data:"):
            return _data_in(address)
        named = unquote(path_of(address)).replace("\\", "/")
        paths = (file.parent / named, file.parent / named.rpartition("/")[2])
        found = next(filter(None, map(self._sources.readable, paths)), None) or self.file(path_of(address))
        with suppress(OSError, ValueError):
            return read_module(found) if found else None
        return None

    def _read_linked(self, url: str, address: str) -> bytes | None:
        if address.startswith("data:"):
            return _data_in(address)
        with suppress(ValueError):
            return self.read(urljoin(path_of(url), path_of(address)))
        return None

    def _fetch(self, url: str) -> bytes | None:
        """Fetches a file from a backend or another server, but only through the app's own origin."""
        origin, path = origin_of(self.url), path_of(url)
        is_proxied = self._project.settings.is_proxied(path)
        if not (origin and url.startswith((f"{origin}/", "/")) and (is_proxied or not self._own_server)):
            return None
        now = time.monotonic()
        self._fetched = {known: kept for known, kept in self._fetched.items() if now - kept[0] < _FETCHED_FRESH_S}
        if path not in self._fetched:
            content = _get(origin + path)
            self._fetched[path] = time.monotonic(), content
        return self._fetched[path][1]


def _folder_of(address: str, folder: Path) -> Path:
    """Of the map at this address, which is relative to `folder`."""
    return folder if ":" in address or address.startswith("/") else folder / unquote(address).rpartition("/")[0]


def _data_in(address: str) -> bytes | None:
    with suppress(OSError, ValueError), urlopen(address) as data:
        return bytes(data.read())
    return None


def _get(url: str) -> bytes | None:
    import httpx

    content = bytearray()
    # A development server's certificate is seldom trusted, and nothing is sent to it.
    with (
        suppress(httpx.HTTPError, httpx.InvalidURL),
        httpx.stream("GET", url, timeout=_FETCH_TIMEOUT_S, verify=False, trust_env=False) as response,
    ):
        end_s = time.monotonic() + _FETCH_TIMEOUT_S
        for chunk in response.raise_for_status().iter_bytes():
            content += chunk
            if len(content) > MAX_FILE_BYTES or time.monotonic() > end_s:
                return None
        return bytes(content)
    return None
