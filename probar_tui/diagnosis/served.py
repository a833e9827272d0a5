"""The server's requests as evidence."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from probar_tui.core.events import Bus
from probar_tui.diagnosis.visit import Fetched, path_of
from probar_tui.files.access import Access
from probar_tui.files.index import FileIndex
from probar_tui.files.mime import JAVASCRIPT, WASM
from probar_tui.files.similar import similar_files
from probar_tui.server.events import RequestServed

KEPT = 500


class Served:
    """Keeps the requests of browsers that failed, and those for modules and workers."""

    def __init__(self, access: Access, index: FileIndex, bus: Bus) -> None:
        self.on_trouble: Callable[[], object] = lambda: None
        self._access, self._index = access, index
        self._snapshot = FileIndex()
        """For the threads that diagnose. There is one for all: one a request would grow with each reload."""
        self._requests: deque[RequestServed] = deque(maxlen=KEPT)
        self._made: dict[int, tuple[RequestServed, Fetched]] = {}
        bus.subscribe(RequestServed, self._note)

    def since(self, began: float) -> list[Fetched]:
        """The same request gives the same object, so what has been read from it can be kept."""
        self._snapshot = self._index.snapshot()
        made = {
            id(request): self._made.get(id(request)) or (request, self._fetched(request)) for request in self._requests
        }
        self._made = made
        return [fetched for _, fetched in made.values() if fetched.at >= began]

    def has_module(self) -> bool:
        return any(path.lower().endswith(".wasm") for path in self._index.paths())

    def _note(self, request: RequestServed) -> None:
        if not (request.problem or request.content_type in (WASM, JAVASCRIPT) or ".wasm" in request.url):
            return
        asked = request.request_headers
        is_plain_script = request.content_type == JAVASCRIPT and not asked.get("Sec-Fetch-Dest", "").endswith("worker")
        if (request.problem or not is_plain_script) and asked.get("User-Agent", "").startswith("Mozilla"):
            self._requests.append(request)
            if request.problem:
                self.on_trouble()

    def _fetched(self, request: RequestServed) -> Fetched:
        file, asked, sent = request.file, request.request_headers, request.response_headers
        is_whole = file is not None and request.status in (200, 304) and "Content-Encoding" not in sent
        entry = self._index.get(file) if file and is_whole else None
        return Fetched(
            path=path_of(request.url),
            status=request.status,
            content_type=request.content_type,
            size_bytes=entry.size if entry and request.status == 304 else request.size_bytes,
            destination="serviceworker" if "Service-Worker" in asked else asked.get("Sec-Fetch-Dest", ""),
            problem=request.problem,
            similar=(lambda: similar_files(self._snapshot, file)) if file else tuple,
            open=partial(_open, self._access.locate(file)) if file and is_whole else None,
            at=request.at,
            referrer=path_of(asked.get("Referer", "")),
        )


def _open(location: str) -> BinaryIO:
    return open(location, "rb")
