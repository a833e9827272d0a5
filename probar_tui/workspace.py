"""Starts, joins and stops the engines. The dashboard and the plain output both drive this."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Self

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.project import Project
from probar_tui.core.ring import Ring
from probar_tui.files.index import FileIndex
from probar_tui.files.watch import Armed, Report, Watcher
from probar_tui.server.app import DevServer
from probar_tui.server.events import FileChanged, RequestServed, WatchStarted
from probar_tui.server.reload import Reloader

CHANGE_LOG_SIZE = 1000


class Workspace:
    """Entering returns once the port accepts; the folder is scanned behind it. Subscribe to `bus` before entering."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.bus = Bus()
        self.server = DevServer(project, self.bus)
        self.index = FileIndex()
        self.changes = Ring[FileChanged](CHANGE_LOG_SIZE)
        self.watching: WatchStarted | None = None
        """The event, for a view that comes late."""
        self._watcher = Watcher(self.server.access, self._hand_over, poll=project.settings.poll)
        self._reloader = Reloader(project, self.bus, self.server.pages, lambda: self._watcher.lag_s)
        self._running = AsyncExitStack()
        self.bus.subscribe(FileChanged, self.changes.append)
        if project.settings.watch:
            self.bus.subscribe(RequestServed, self._note_request)

    @property
    def reload_count(self) -> int:
        """Changes that made pages reload or swap a style sheet."""
        return self._reloader.reload_count

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            self._watcher.start()
            stack.callback(self._watcher.stop)
            await stack.enter_async_context(self.server)
            reloading = asyncio.create_task(self._reload())
            stack.push_async_callback(asyncio.wait, [reloading])
            stack.callback(reloading.cancel)
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    async def _reload(self) -> None:
        try:
            await self._reloader.run()
        except Exception as error:
            problem = Problem(f"Hot reload failed: {error!r}.", "Files are still served. Restart probar.")
            self.bus.publish(Warned("reload", problem))

    def _note_request(self, request: RequestServed) -> None:
        if request.file is not None and self._reloader.note_request(request.file):
            self._watcher.follow(request.file)

    def _hand_over(self, report: Report) -> None:
        with suppress(RuntimeError):  # The loop has closed while the watcher was stuck on a slow disk.
            self._loop.call_soon_threadsafe(self._receive, report)

    def _receive(self, report: Report) -> None:
        if isinstance(report, Problem):
            self.bus.publish(Warned("watcher", report))
        elif isinstance(report, Armed):
            self.watching = WatchStarted(self.project.root, self.index.file_count, report.polling)
            self.bus.publish(self.watching)
        else:
            self.index.apply(report.listings)
            if self.project.settings.watch:
                self._reloader.note_changes(report.changes)
