"""Notices a save that a service worker's cache keeps from the page."""

import asyncio
from collections.abc import Callable

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.server.events import FileChanged, RequestServed

PATIENCE_S = 2.5
_MAX_FILES = 10_000


class StaleCache:
    """Warns, once for each file, when a page or module that the browser had loaded is saved and not asked for again."""

    def __init__(self, bus: Bus, has_service_worker: Callable[[], bool]) -> None:
        self._bus, self._has_service_worker = bus, has_service_worker
        self._loaded: set[str] = set()
        """Since each was last saved."""
        bus.subscribe(RequestServed, self._note_request)
        bus.subscribe(FileChanged, self._note_change)

    def _note_request(self, request: RequestServed) -> None:
        if request.file and request.file.endswith((".html", ".wasm")) and len(self._loaded) < _MAX_FILES:
            self._loaded.add(request.file)

    def _note_change(self, change: FileChanged) -> None:
        if change.path in self._loaded and change.clients and self._has_service_worker():
            self._loaded.remove(change.path)
            asyncio.get_running_loop().call_later(PATIENCE_S, self._check, change.path)

    def _check(self, path: str) -> None:
        if path not in self._loaded:
            message = f"'{path}' was saved, and the browser has not asked for it: the app's service worker has a copy."
            hint = "In the developer tools, under Application, tick 'Bypass for network'; or unregister the worker."
            self._bus.publish(Warned("server", Problem(message, hint)))
