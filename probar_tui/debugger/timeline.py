"""A run's past: takes the run back to before an earlier step."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from probar_tui.actions.base import Action
from probar_tui.actions.forms import Key
from probar_tui.browser.failure import PageFailure
from probar_tui.replay.comparison import Circumstances, Comparison, Difference, kind_of, summed_up
from probar_tui.replay.recording import Place
from probar_tui.replay.run_recorder import RunRecorder
from probar_tui.replay.settling import settle
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import TAPE
from probar_tui.runner.run import Checkpoint, Run

SETTLE_S = 3


class Rewindable(Protocol):
    """What records a run, or replays one."""

    tape: Tape

    async def rewind(self, place: Place) -> bool:
        """Opens a fresh page, and brings it to `place`. False if it cannot."""


@dataclass
class Moment:
    """Where the run stood before a step."""

    checkpoint: Checkpoint
    place: Place


class Return(NamedTuple):
    """How going back went."""

    difference: str = ""
    """How the page differs from what it was then."""
    by_actions: bool = False
    """The tape could not be followed, so the steps' actions were performed again."""
    with_memory: bool = False


class Timeline:
    """The moments that a run can go back to."""

    def __init__(self, run: Run, history: Rewindable) -> None:
        self.moments: dict[int, Moment] = {}
        """By how many results the run had then."""
        self._run, self._history = run, history
        self._done: list[tuple[int, Action, dict[str, Any]]] = []
        """Every action in the current page and those before it, with the run's results and variables at the time."""
        self._opened_at: dict[int, int] = {}
        """By visit, how many results the run had when its page was opened."""

    async def remember(self) -> None:
        """Notes where the run stands, before a step."""
        if place := await self._history.tape.mark():
            self.moments[len(self._run.results)] = Moment(self._run.checkpoint(), place)

    def note(self, action: Action) -> None:
        """An action is about to be performed."""
        count = len(self._run.results)
        self._opened_at.setdefault(self._history.tape.visit, count)
        if action.is_repeatable or action.type == "download":
            self._done.append((count, action, dict(self._run.variables.values)))

    async def expect_return(self, result_count: int) -> None:
        """The user is most likely to go back to this moment."""
        if isinstance(self._history, RunRecorder):
            await self._history.expect_rewind(self.moments[result_count].place)

    async def go_back(self, result_count: int) -> Return:
        run, tape, moment = self._run, self._history.tape, self.moments[result_count]
        self.moments = {count: other for count, other in self.moments.items() if count <= result_count}
        self._done = [done for done in self._done if done[0] < result_count]
        self._opened_at = {visit: count for visit, count in self._opened_at.items() if visit <= moment.place.visit}
        await tape.flush()
        tape.divergence, is_there, trouble = None, False, ""
        try:
            async with asyncio.timeout(2 * self._limit_s):
                if is_there := await self._history.rewind(moment.place):
                    await self._hold_keys_again(moment)
                    await run.current_tracker.monitor.next_frame()
        except (PageFailure, TimeoutError) as error:
            trouble = f"The replay broke off: {str(error) or 'it timed out.'}"
        if not is_there and isinstance(self._history, RunRecorder):
            return await self._perform_again(self._history, result_count)
        await run.resume_from(moment.checkpoint)
        if tape.differences and not run.playbook.is_replay:
            self._take_ticks_back(_causes(self._pages(moment), tape.differences, self._first_step(moment)))
        differs = tape.divergence and "The page is not as it was. At frame {}, {}.".format(*tape.divergence)
        return Return(trouble or differs or "", with_memory="memory" in tape.comparison.compared())

    @property
    def _limit_s(self) -> float:
        return self._run.environment.project.settings.timeout_ms / 1000

    def _first_step(self, moment: Moment) -> int:
        return self._opened_at.get(moment.place.visit, 0)

    def _pages(self, last: Moment) -> dict[int, dict[str, Any]]:
        """The page before each step of that moment's visit."""
        return {
            count: self._pieces(moment)
            for count, moment in self.moments.items()
            if moment.place.visit == last.place.visit
        }

    def _actions_before(self, moment: Moment) -> list[tuple[int, Action, dict[str, Any]]]:
        return [done for done in self._done if done[0] >= self._first_step(moment)]

    async def _hold_keys_again(self, moment: Moment) -> None:
        """The app has had their events from the tape, but the next real click must have them down too."""
        keys = {action.key: action.type for _, action, _ in self._actions_before(moment) if isinstance(action, Key)}
        for key in (key for key, kind in keys.items() if kind == "key_down"):
            await self._run.clock.ask(f"{TAPE}.ignoreNextKey()")
            await self._run.current_tracker.tab.input.key(self._run.variables.expand(key), down=True)

    def _pieces(self, moment: Moment) -> dict[str, Any]:
        place = moment.place
        return self._history.tape.recording.visits[place.visit][place.document].pieces(place.item)

    def _take_ticks_back(self, places: set[int]) -> None:
        results = self._run.results
        for place in (place for place in places if place < len(results) and results[place].status == "passed"):
            results[place] = replace(
                results[place], status="unverified", message="Going back did not restore its effect."
            )

    async def _perform_again(self, recorder: RunRecorder, result_count: int) -> Return:
        """With real events, in a page that is recorded anew. Commands and HTTP actions are not repeated."""
        run, tape, target = self._run, recorder.tape, self.moments[result_count]
        comparison = Comparison(tape.recording, "inputs", Circumstances())
        expected, done = self._pieces(target), self._actions_before(target)
        pages, first = self._pages(target), self._first_step(target)
        failed: dict[int, str] = {}
        await recorder.record_anew(target.place.visit)
        await run.clock.configure(hold_in=[])
        for count in range(first, result_count):
            if trouble := await self._repeat_step(
                count, [(action, values) for at, action, values in done if at == count]
            ):
                failed[count] = trouble
            await recorder.mark(run.results[count])
            if count + 1 in self.moments and count + 1 < result_count and (place := await tape.mark()):
                self.moments[count + 1].place = place
        differences = await settle(run.clock, comparison, expected, ahead={}, limit_s=SETTLE_S)
        target.place = await tape.mark() or target.place
        await tape.flush()
        await run.resume_from(target.checkpoint)
        self._take_ticks_back(failed.keys() | _causes(pages, differences, first))
        said = [*failed.values()][:1] or ([summed_up(differences)] if differences else [])
        return Return(f"The page is not as it was: {said[0].rstrip('.')}." if said else "", by_actions=True)

    async def _repeat_step(self, count: int, actions: list[tuple[Action, dict[str, Any]]]) -> str:
        """Says what went wrong, if anything did. It ends when the app is in the state that the step had led to."""
        run, result = self._run, self._run.results[count]
        tracker, graph = run.current_tracker, run.playbook.graph
        try:
            async with asyncio.timeout(self._limit_s if result.status == "passed" else SETTLE_S):
                for action, values in actions:
                    run.variables.values = dict(values)
                    await tracker.perform([action])
                if (
                    result.state in graph.states
                    and result.kind != "actions"
                    and not graph.moves_by_itself(result.state)
                ):
                    while graph.observed and (await tracker.monitor.observed())[0] != result.state:
                        await tracker.monitor.idle()
                    await tracker.monitor.wait_for(graph.states[result.state].checks())
        except (PageFailure, TimeoutError) as error:
            return (
                f"'{result.id}' did not go as before: {str(error) or 'it timed out'}"
                if result.status == "passed"
                else ""
            )
        return ""


def _causes(pages: Mapping[int, Mapping[str, Any]], differences: list[Difference], first: int) -> set[int]:
    """For each piece that differs, the last step that had changed it. `pages` has the page before each step."""
    causes = set()
    for found in (found for found in differences if kind_of(found.piece) != "memory"):
        causes.add(
            max((count for count, pieces in pages.items() if pieces.get(found.piece) != found.was), default=first)
        )
    return causes
