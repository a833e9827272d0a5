"""The job behind `probar serve` and the dashboard: starts, joins and stops the engines that serve a project."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

from probar_tui.browser.find import bundled_node
from probar_tui.config.break_on import BreakOn
from probar_tui.config.project import CONFIG_NAME, Project
from probar_tui.core.desktop import open_in_browser
from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Bus, Event, Warned
from probar_tui.core.ring import Ring
from probar_tui.diagnosis.listener import Listener
from probar_tui.diagnosis.memory import Profile
from probar_tui.files.index import FileIndex
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.files.watch import Armed, Report, Watcher
from probar_tui.lint.kinds import Scope
from probar_tui.lint.live import LiveLint
from probar_tui.server.app import DevServer
from probar_tui.server.build import Builder
from probar_tui.server.events import FileChanged, PageLogged, RequestServed, WatchStarted
from probar_tui.server.reload import Reloader

LOG_SIZE = 1000
SETTINGS_POLL_S = 0.5

Reopen = Callable[[], Project]


@dataclass(frozen=True, slots=True)
class Superseded(Event):
    """probar.yaml was saved, and `Workspace.successor` has the new settings."""


class Workspace:
    """Entering returns once the port accepts; the folder is scanned behind it. Subscribe to `bus` before entering."""

    def __init__(self, project: Project, reopen: Reopen | None = None) -> None:
        self.project, self._reopen = project, reopen
        self.successor: Project | None = None
        """With `reopen`: the project as probar.yaml has it now, for the front end to start again with."""
        self._config = str(project.folder / CONFIG_NAME)
        self.bus = Bus()
        self.server = DevServer(project, self.bus)
        self.server.holds.globs = BreakOn.parse(project.settings.break_on).requests
        self.index = FileIndex()
        self.changes = Ring[FileChanged](LOG_SIZE)
        self.console = Ring[PageLogged](LOG_SIZE)
        self._listener = Listener(self.server, self.index, self.bus, project)
        self.diagnoses = self._listener.diagnoses
        self.watching: WatchStarted | None = None
        """The event, for a view that comes late."""
        self._watcher = Watcher(self.server.access, self._receive, poll=project.settings.poll)
        self._reloader = Reloader(project, self.bus, self.server.pages, lambda: self._watcher.lag_s)
        self.builder = Builder(project, self.bus, self.server.pages, self._reloader) if project.settings.build else None
        self.lint = LiveLint(project, Scope(), self.bus, bundled_node()) if project.settings.lint else None
        if self.lint and (builder := self.builder):
            self.lint.must_wait = lambda: builder.running_since is not None
        self._running = AsyncExitStack()
        self.bus.subscribe(FileChanged, self._note_change)
        self.bus.subscribe(PageLogged, self.console.append)
        if project.settings.watch:
            self.bus.subscribe(RequestServed, self._note_request)

    @property
    def reload_count(self) -> int:
        return self._reloader.reload_count

    @property
    def profile(self) -> Profile:
        return self._listener.profile

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._watcher.start()
            stack.callback(self._watcher.stop)
            await stack.enter_async_context(self.server)
            self._start(stack, "Hot reload", self._reloader.run())
            self._start(stack, "Listening to pages", self._listener.run())
            self._start(stack, "Watching the settings", self._watch_settings(stamp_of(self._config)))
            if self.builder:
                self._start(stack, "Building", self.builder.run())
            if self.lint:
                self._start(stack, "Lint", self.lint.run())
            if self.project.settings.open:
                self._start(stack, "Opening the browser", self.open_app())
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    async def open_app(self) -> None:
        if not await asyncio.to_thread(open_in_browser, self.server.url):
            problem = Problem("No browser could be opened from here.", f"Visit {self.server.url}")
            self.bus.publish(Warned("server", problem))

    async def _watch_settings(self, known: Stamp | None) -> None:
        """A version counts once it has been seen twice, so half a save is never read."""
        seen = known
        while True:
            await asyncio.sleep(SETTINGS_POLL_S)
            if seen == (seen := stamp_of(self._config)) and seen != known:
                known, self.successor = seen, None
                if seen and self._reopen:
                    await self._supersede(self._reopen)
                else:
                    problem = Problem(f"{CONFIG_NAME} has changed.", "Restart probar to apply it.")
                    self.bus.publish(Warned("probar", problem))

    async def _supersede(self, reopen: Reopen) -> None:
        try:
            project = await asyncio.to_thread(reopen)
            is_new_port = project.settings.port not in (None, self.server.port)
            # A trial, since a host, a certificate, a glob or a breakpoint can be judged only by using it.
            async with Workspace(project if is_new_port else project.having(port=0)).server:
                pass
        except ProbarError as error:
            hint = f"{error.problem.hint} The old settings stay meanwhile.".strip()
            self.bus.publish(Warned("probar", replace(error.problem, hint=hint)))
        else:  # Open pages find the server again where it was.
            self.successor = project.having(port=project.settings.port or self.server.port, open=False)
            self.bus.publish(Superseded())

    def _start(self, stack: AsyncExitStack, name: str, engine: Coroutine[Any, Any, None]) -> None:
        """An engine that fails says so, and the others carry on."""

        def ended(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.bus.publish(Warned("probar", Problem(f"{name} failed: {error!r}.", "Restart probar.")))

        task = asyncio.create_task(engine)
        task.add_done_callback(ended)
        stack.push_async_callback(asyncio.wait, [task])
        stack.callback(task.cancel)

    def _note_change(self, change: FileChanged) -> None:
        self.changes.append(change)
        if change.action == "reload" and change.clients:  # The pages will ask again for whatever they still lack.
            self.server.traffic.forget_missing()

    def _note_request(self, request: RequestServed) -> None:
        if request.file is not None and self._reloader.note_request(request.file):
            self._watcher.follow(request.file)

    def _receive(self, report: Report) -> None:
        if isinstance(report, Problem):
            self.bus.publish(Warned("watcher", report))
            return
        if self.lint:
            self.lint.note(report)
        if isinstance(report, Armed):
            self.watching = WatchStarted(self.project.root, self.index.file_count, report.polling)
            self.bus.publish(self.watching)
        else:
            self.index.apply(report.listings)
            if self.project.settings.watch:
                self._reloader.note_changes(report.changes)
