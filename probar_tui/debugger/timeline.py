"""A run's past: takes the run back to before an earlier step."""

import asyncio
from typing import NamedTuple, Protocol

from probar_tui.browser.failure import PageFailure
from probar_tui.replay.recording import Place
from probar_tui.replay.tape import Tape
from probar_tui.runner.run import Checkpoint, Run


class Rewindable(Protocol):
    """What records a run, or replays one."""

    tape: Tape

    async def rewind(self, place: Place) -> None:
        """Opens a fresh page, and brings it to `place`."""


class Moment(NamedTuple):
    checkpoint: Checkpoint
    place: Place


class Timeline:
    """The moments that a run can go back to."""

    def __init__(self, run: Run, history: Rewindable) -> None:
        self.moments: dict[int, Moment] = {}
        """By how many results the run had then."""
        self._run, self._history = run, history

    async def remember(self) -> None:
        """Notes where the run stands, before a step."""
        if place := await self._history.tape.mark():
            self.moments[len(self._run.results)] = Moment(self._run.checkpoint(), place)

    async def go_back(self, result_count: int) -> str:
        """Says how the page differs from what it was then; empty if it does not."""
        run, tape, (checkpoint, place) = self._run, self._history.tape, self.moments[result_count]
        self.moments = {count: moment for count, moment in self.moments.items() if count <= result_count}
        await tape.flush()
        tape.divergence, trouble = None, ""
        try:
            async with asyncio.timeout(2 * run.environment.project.settings.timeout_ms / 1000):
                await self._history.rewind(place)
                await run.current_tracker.monitor.next_frame()
        except (PageFailure, TimeoutError) as error:
            trouble = f"The replay broke off: {error or 'it timed out.'}"
        await run.resume_from(checkpoint)
        differs = tape.divergence and "The page is not as it was. At frame {}, {}.".format(*tape.divergence)
        return trouble or differs or ""
