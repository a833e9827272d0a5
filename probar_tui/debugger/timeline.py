"""A run's past: records it, holds the app's time during a pause, and takes the run back to before an earlier step."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import MachineError
from probar_tui.playbook.results import StepResult
from probar_tui.playbook.run import Run
from probar_tui.playbook.stage import Standing
from probar_tui.replay.deck import Deck
from probar_tui.replay.playback import Playback
from probar_tui.replay.recording import SUFFIX, Mark, Place, Recording


class Moment(NamedTuple):
    standing: Standing
    place: Place


class Timeline:
    def __init__(self, run: Run) -> None:
        self.moments: dict[int, Moment] = {}
        """By how many results the run had then."""
        self._run, stage = run, run.stage
        self._returning_to: Place | None = None
        if isinstance(run, Playback):
            self.deck = run.deck
        else:
            recording = Recording(name=run.book.name, browser=stage.browser.name)
            self.deck = Deck(recording, stage.base_url, stage.project.settings.timeout_ms)
            run.instruments.append(self._attach)

    async def _attach(self, tab: Tab) -> None:
        graph = self._run.book.graph
        pictured = {one.to for one in graph.transitions.values() if one.looks()}
        pictured |= {name for name, state in graph.states.items() if state.looks()}
        await self.deck.set(metered=self._run.book.has_snapshots, stillAt=sorted(pictured))
        await (self.deck.cue(tab, self._returning_to.visit) if self._returning_to else self.deck.record(tab))

    async def note(self, result: StepResult) -> None:
        is_a_stop = result.kind in ("open", "transition", "actions") or result.status == "failed"
        if is_a_stop and not isinstance(self._run, Playback) and (place := await self.deck.mark()):
            self.deck.recording.marks.append(Mark(place, result.id, result.status, result.message, result.state))

    async def remember(self) -> None:
        """The run stands before a step."""
        if place := await self.deck.mark():
            self.moments[len(self._run.results)] = Moment(self._run.standing(), place)

    async def go_back(self, results: int) -> str:
        """Says how the page differs from what it was then; empty if it does not."""
        run, deck, (standing, place) = self._run, self.deck, self.moments[results]
        self.moments = {count: moment for count, moment in self.moments.items() if count <= results}
        await deck.flush()
        deck.divergence, self._returning_to, trouble = None, place, ""
        try:
            await (run.restart(place.visit) if isinstance(run, Playback) else run.open_page())
            assert run.walker is not None
            async with asyncio.timeout(2 * run.stage.project.settings.timeout_ms / 1000):
                await deck.play_to(place, run.walker.scene.monitor.launch)
                if not isinstance(run, Playback):
                    await deck.go_live(place)
                await run.walker.scene.monitor.next_frame()
        except (PageFailure, TimeoutError) as error:
            trouble = f"The replay broke off: {error or 'it timed out.'}"
        finally:
            self._returning_to = None
        await run.resume_from(standing)
        differs = deck.divergence and "The page is not as it was. At frame {}, {}.".format(*deck.divergence)
        return trouble or differs or ""

    async def keep(self, path: Path | None, *, status: str) -> Path | None:
        """Writes the recording where it was asked for; else, after a failure, with the run's other output."""
        run, own = self._run, self._run.output_folder / f"failure{SUFFIX}"
        if isinstance(run, Playback):
            return None
        self.deck.recording.functions = run.book.playbook.functions
        if path:
            await self.deck.save(path, run.variables.secrets())
            return path
        with suppress(MachineError, OSError):  # A read-only project still gets its verdict.
            if status == "failed" and run.stage.project.settings.record and self.deck.recording.documents():
                await self.deck.save(own, run.variables.secrets(), last_visit_only=True)
                return own
            if status == "passed":
                own.unlink(missing_ok=True)
        return None
