"""Keeps a site linted while it is served. The work is in another process, so that it never delays a request."""

import asyncio
import time
from collections.abc import Callable

from probar_tui.config.project import Project
from probar_tui.core.child import child
from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.files.scan import Update
from probar_tui.files.watch import Armed
from probar_tui.lint.kinds import Scope
from probar_tui.lint.results import Linted, LintResult

QUIET_S = 0.025


class LiveLint:
    """Sends changed files to the lint process, and holds its latest result."""

    def __init__(self, project: Project, scope: Scope, bus: Bus, node: str) -> None:
        self.result: LintResult | None = None
        self.progress: tuple[int, int] | None = None
        """Files done and files in all, during a pass that takes a while."""
        self.failure: Problem | None = None
        self.must_wait: Callable[[], bool] = lambda: False
        self._job, self._bus = (project, scope, node), bus
        self._due = asyncio.Event()
        self._has_answered = False

    def ask(self) -> None:
        self._due.set()

    def note(self, report: Armed | Update) -> None:
        """Takes the watcher's reports. The first pass comes once it is armed, so that no save is missed."""
        if isinstance(report, Armed) or (report.changes and self._job[0].settings.watch):
            self.ask()

    async def run(self) -> None:
        """Lints each time that it is asked, until it is cancelled."""
        while True:
            await self._due.wait()
            try:
                await self._serve()
            except ProbarError as error:
                if self._has_answered:  # It worked before, so it may just have been killed.
                    self.ask()
                    continue
                self.progress, self.failure = None, error.problem
                self._bus.publish(Warned("lint", error.problem))

    async def _serve(self) -> None:
        self._has_answered = False
        async with child("linter", "probar_tui.lint.worker") as worker:
            while await self._due.wait():
                while self._due.is_set() or self.must_wait():
                    self._due.clear()
                    await asyncio.sleep(QUIET_S)
                began_s = time.monotonic()
                worker.send(self._job)
                while isinstance(answer := await worker.receive(), tuple):
                    self.progress = answer
                self._has_answered = True
                before, self.progress, self.failure = self.result, None, None
                if answer is not None:
                    self.result = answer
                    self._bus.publish(Linted(answer, before, (time.monotonic() - began_s) * 1000))
