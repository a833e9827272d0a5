"""A second page that replays a run while it is being recorded, so that going back need not start from the beginning."""

import asyncio
from contextlib import suppress
from pathlib import Path

from probar_tui.browser.failure import PageFailure
from probar_tui.core.errors import SetupError
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.replay.comparison import Circumstances, Comparison
from probar_tui.replay.player import Player
from probar_tui.replay.recording import Place
from probar_tui.replay.tape import Tape
from probar_tui.runner.run import Run
from probar_tui.runner.tracker import StateTracker

WORTHWHILE_MS = 2000
"""A run whose steps have taken less is quick enough to replay from its start."""


def can_have_a_spare(run: Run) -> bool:
    """Whether a second page is worth having, and can do the app's work again without anyone noticing.

    The tape does not answer workers and frames, so an app that has written to a server might write again.
    """
    environment, settings = run.environment, run.settings
    is_unseen = environment.browser.engine == "chromium" and environment.own_server and not environment.is_headed
    is_harmless = not (
        settings.faults or settings.break_on or settings.profiles_memory or run.current_tracker.tab.may_have_written
    )
    is_worthwhile = sum(result.duration_ms for result in run.results) >= WORTHWHILE_MS
    return settings.spare_page and is_unseen and is_harmless and is_worthwhile


class SparePage:
    """Plays one visit of a recording in the background, as far as it is told to."""

    def __init__(self, run: Run, live: Tape, place: Place) -> None:
        self.tape = Tape(live.recording, run.clock.spare(), live.base_url)
        self._run, self._playbook, self._goal = run, run.playbook, place
        self._player = Player(self.tape, run.settings.timeout_ms)
        self._page: StateTracker | None = None
        self._stamps: dict[Path, Stamp | None] = {}
        self._has_failed = False
        self._note_files()
        self._task = asyncio.create_task(self._play())

    def can_reach(self, place: Place) -> bool:
        """False also if the playbook or the app's files have changed: going back is to show the new ones."""
        is_current = self._playbook is self._run.playbook and all(
            stamp == stamp_of(str(path)) for path, stamp in self._stamps.items()
        )
        return is_current and place.visit == self._goal.visit and place >= self._goal

    def head_for(self, place: Place) -> None:
        self._goal = place
        self._note_files()
        if self._task.done() and not self._has_failed:
            self._task = asyncio.create_task(self._play())

    async def arrive_at(self, place: Place) -> StateTracker | None:
        """Its page, at that place. `None` unless it is just as the recording has it."""
        self.head_for(place)
        await self._task
        if self._page and not self._has_failed:
            with suppress(PageFailure, TimeoutError):
                await self._player.play_to(place, self._page.monitor.launch)
                return None if self.tape.stuck or self.tape.divergence else self._page
        return None

    async def close(self) -> None:
        self._has_failed = True
        if self._page is None:  # A tab that is cancelled as it opens would be left open.
            await asyncio.wait([self._task])
        self._task.cancel()
        await asyncio.wait([self._task])
        if self._page:
            await self._page.tab.close()

    def _note_files(self) -> None:
        self._stamps |= {path: stamp_of(str(path)) for path in self._run.environment.served - self._stamps.keys()}

    async def _play(self) -> None:
        """Stops short of the goal's own checkpoint, which is compared only if the page is wanted."""
        reached = None
        try:
            if self._page is None:
                self._page = await self._run.new_page()
                if self._has_failed:
                    return
                await self._run.prepare(self._page)
                await self._player.cue(self._page.tab, self._goal.visit, only_at=self._goal)
            while reached != self._goal and not self.tape.stuck:
                reached = self._goal
                self.tape.comparison = Comparison(self.tape.recording, "tape", Circumstances())
                await self._player.extend(only_at=reached)
                await self._player.play_to(reached._replace(item=reached.item - 1), self._page.monitor.launch)
            self._has_failed = self.tape.stuck is not None
        except (PageFailure, SetupError, TimeoutError):
            self._has_failed = True
