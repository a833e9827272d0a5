"""Which run a worker takes next."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from probar_tui.jobs.suite.plan import PlannedRun


def shares_browser(run: PlannedRun, other: PlannedRun) -> bool:
    """Whether one server and one browser do for both."""
    return run.config.browser == other.config.browser and run.project == other.project


class Schedule:
    """Hands out runs in the plan's order. One waits while the storage that it loads is still to be saved."""

    def __init__(self, runs: Iterable[PlannedRun], *, one_for_each_browser: bool) -> None:
        self._pending = deque(runs)
        self._one_for_each_browser = one_for_each_browser
        self._savers_left = Counter(run.saves for run in self._pending if run.saves)
        self._saved: set[tuple[Path, str]] = set()
        self._busy_lanes: set[Hashable] = set()
        self._changed = asyncio.Event()

    async def take(self, after: PlannedRun | None) -> PlannedRun | None:
        """`None` when no run is left. A worker keeps its browser for as long as a run can use it."""
        while self._pending:
            if run := self._first_ready(after) or self._first_ready(None):
                self._pending.remove(run)
                self._busy_lanes.add(self._lane(run))
                return run
            self._changed.clear()
            await self._changed.wait()
        return None

    def has_more_for(self, run: PlannedRun) -> bool:
        return any(shares_browser(run, other) for other in self._pending)

    def lacks_storage(self, run: PlannedRun) -> bool:
        return run.loads is not None and run.loads not in self._saved

    def done(self, run: PlannedRun, *, passed: bool) -> None:
        self._busy_lanes.discard(self._lane(run))
        self._ended(run, passed=passed)

    def drop(self, is_dropped: Callable[[PlannedRun], bool] = lambda _run: True) -> None:
        """Those that a worker has taken go on."""
        runs, self._pending = self._pending, deque()
        for run in runs:
            if is_dropped(run):
                self._ended(run, passed=False)
            else:
                self._pending.append(run)

    def _ended(self, run: PlannedRun, *, passed: bool) -> None:
        if run.saves:
            self._savers_left[run.saves] -= 1
            self._saved.update([run.saves] if passed else [])
        self._changed.set()

    def _first_ready(self, after: PlannedRun | None) -> PlannedRun | None:
        for run in self._pending:
            waits = self._lane(run) in self._busy_lanes or (run.loads and self._savers_left[run.loads])
            if not waits and (after is None or shares_browser(run, after)):
                return run
        return None

    def _lane(self, run: PlannedRun) -> Hashable:
        """Runs of one lane go one at a time. The tests of a spec have one, since they share their variables."""
        if self._one_for_each_browser:
            return run.project.folder, run.config.browser
        return (run.playbook.path, run.config.browser) if run.playbook.is_spec else run
