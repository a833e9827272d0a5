"""Runs several playbooks from the Debugger tab, with no pauses, as `probar test` does."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from probar_tui.core.errors import ProbarError, Problem
from probar_tui.core.events import Bus
from probar_tui.jobs import test
from probar_tui.jobs.assembly import RunStarted
from probar_tui.jobs.suite.history import LastResult
from probar_tui.jobs.suite.results import RunSettled, SuiteResult, SuiteStarted
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.reports.suite import total_text
from probar_tui.tui.tabs.debugger.words import ListedPlaybook


def _key(playbook: CompiledPlaybook) -> tuple[Path, str]:
    return playbook.path, playbook.name


class SuiteRun:
    """Follows one run of the test job, and keeps what the list of playbooks shows of it."""

    def __init__(
        self, options: test.Options, changed: Callable[[], object], complain: Callable[[Problem], object]
    ) -> None:
        self.result: SuiteResult | None = None
        self._changed, self._complain = changed, complain
        self._total = self._done = 0
        self._running: set[tuple[Path, str]] = set()
        self._settled: dict[tuple[Path, str], LastResult] = {}
        self._task = asyncio.create_task(self._run(options))

    @property
    def alive(self) -> bool:
        return not self._task.done()

    @property
    def progress(self) -> str:
        if self.alive:
            return f"{self._done} of {self._total}" if self._total else "starting…"
        return total_text(self.result).rpartition(": ")[2] if self.result else ""

    def over(self, listed: Sequence[ListedPlaybook]) -> list[ListedPlaybook]:
        """The list with what is running, and with the results that are not stored yet."""
        return [
            replace(
                item,
                last=self._settled.get(_key(item.playbook), item.last),
                running=_key(item.playbook) in self._running,
            )
            if item.playbook
            else item
            for item in listed
        ]

    def stop(self) -> None:
        self._task.cancel()

    async def close(self) -> None:
        self.stop()
        await asyncio.wait([self._task])

    async def _run(self, options: test.Options) -> None:
        bus = Bus()
        bus.subscribe(SuiteStarted, self._started)
        bus.subscribe(RunStarted, lambda event: self._running.add(_key(event.runner.run.playbook)))
        bus.subscribe(RunSettled, self._run_settled)
        try:
            self.result = await test.run(options, bus)
            for problem in self.result.troubles:
                self._complain(problem)
        except ProbarError as error:
            self._complain(error.problem)
        finally:
            self._running.clear()
            self._changed()

    def _started(self, event: SuiteStarted) -> None:
        self._total = event.total

    def _run_settled(self, event: RunSettled) -> None:
        key, self._done = _key(event.planned.playbook), self._done + 1
        self._running.discard(key)
        if not event.result.stopped and (key not in self._settled or self._settled[key].passed):
            self._settled[key] = LastResult.of(event.result)
