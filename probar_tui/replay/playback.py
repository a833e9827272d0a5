"""A recording as a run, so that the debugger can step through it. With a playbook, each state is held to that too."""

import asyncio
import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from probar_tui.actions.checks import Check, Verdict
from probar_tui.browser.failure import FailureKind, PageFailure, Unsupported
from probar_tui.browser.tab import Tab
from probar_tui.config.browsers import Viewport
from probar_tui.config.yamlfile import Keys
from probar_tui.core.errors import Location
from probar_tui.playbook.code import BadCode, Compiler
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Performance, Playbook, Script, ScriptedStep, Storage
from probar_tui.replay.comparison import Circumstances, Comparison, LeftOut, error_piece
from probar_tui.replay.errors import can_compare_errors, error_differences
from probar_tui.replay.following import InputFollower
from probar_tui.replay.player import Player
from probar_tui.replay.recording import Mark, Place, Recording, Way
from probar_tui.replay.saving import file_hashes
from probar_tui.replay.stops import stops_in
from probar_tui.replay.tape import Divergence, Tape
from probar_tui.replay.verdict import RecordedFailure, Replayed
from probar_tui.runner import rules
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.sources.listed import ListedSteps
from probar_tui.runner.step import FINAL_LOOK, Arrival, Step
from probar_tui.runner.tracker import StateTracker

LAST_WORDS_S = 0.1
LATE_ERROR_S = 2
"""How long an error of the recording may come after its end."""


async def changed_files(recording: Recording, base_url: str) -> list[str]:
    base_path = urlsplit(urljoin(base_url, ".")).path
    moved = {base_path + path.removeprefix(recording.base): path for path in recording.files}
    hashes = await file_hashes(base_url, moved)
    return [path for there, path in moved.items() if hashes.get(there) != recording.files[path]]


def playbook_of(path: Path, recording: Recording, held_to: CompiledPlaybook | None = None) -> CompiledPlaybook:
    """The recording as a playbook, with a step for each stop.

    Of `held_to`, the checks are kept, and nothing that acts. Time budgets mean nothing under the replay's clock.
    """
    definition = held_to.definition if held_to else Playbook()
    budgets, functions = definition.performance, recording.functions | definition.functions
    definition = replace(
        definition,
        functions=functions,
        playbook=Script(steps=tuple(ScriptedStep(name=stop.id) for stop in stops_in(recording))),
        performance=Performance(max_memory_mb=budgets.max_memory_mb, max_memory_bytes=budgets.max_memory_bytes),
        performance_assertions=(),
        mocks=(),
        storage=Storage(load=recording.storage),
        allow_errors=(*definition.allow_errors, *recording.allow_errors),
    )

    def locate(keys: Keys) -> Location:
        return held_to.locate(keys) if held_to and keys[:1] != ("playbook",) else Location(path)

    return CompiledPlaybook(
        path=path,
        name=recording.name or path.stem,
        definition=definition,
        graph=Graph(definition),
        compiler=Compiler(functions),
        locate=locate,
        lost_checks=held_to.lost_checks if held_to else (),
        is_spec=True,
        is_replay=True,
    )


class RecordedSteps(ListedSteps):
    """The stops of a recording as steps. Each plays the recording on to its stop."""

    def __init__(self, playbook: CompiledPlaybook, playback: "Playback") -> None:
        self._playback = playback
        super().__init__(playbook)

    def final_look(self) -> Step:
        return replace(FINAL_LOOK, work=self._playback.read_captures, timeout_ms=math.inf)

    def _list(self, playbook: CompiledPlaybook) -> list[Step]:
        opening, *stops = super()._list(playbook)
        playback = self._playback
        return [
            replace(opening, timeout_ms=math.inf, work=_nothing),
            *(
                replace(step, timeout_ms=playback.step_limit_ms, work=partial(playback.play_to_stop, number))
                for number, step in enumerate(stops)
            ),
        ]


async def _nothing() -> Arrival:
    return Arrival()


class Playback(RunHook):
    """Replays a recording in `run`, which is for a `Runner` to play.

    `stepping` makes a failure of a divergence, and of a step that failed in the recording, to pause there.
    """

    def __init__(
        self,
        path: Path,
        recording: Recording,
        environment: RunEnvironment,
        held_to: CompiledPlaybook | None = None,
        *,
        stepping: bool = False,
        circumstances: Circumstances = Circumstances(),
        follow: Way | None = None,
    ) -> None:
        viewport = Viewport(
            recording.width,
            recording.height,
            touch=recording.touch,
            dark=recording.dark,
            locale=recording.locale,
            timezone=recording.timezone,
        )
        playbook, timeout_ms = playbook_of(path, recording, held_to), environment.project.settings.timeout_ms
        self.step_limit_ms = timeout_ms * 4 + recording.duration_ms * 20
        self.run = Run(playbook, replace(environment, viewport=viewport), RecordedSteps(playbook, self))
        self.run.hooks.append(self)
        self.tape = Tape(recording, self.run.clock, environment.base_url)
        self._player = Player(self.tape, timeout_ms)
        self._held_to, self._stops, self._stepping = held_to, stops_in(recording), stepping
        self._visit, self._stops_reached, self._told_of_divergence = 0, 0, False
        self._circumstances, self._must_follow = circumstances, follow
        self._compares_errors = can_compare_errors(recording, circumstances.changed_files)
        self._follower = InputFollower(self.tape, self.run, self._stops)
        self.tape.start_over(Comparison(recording, follow or recording.follow, circumstances))
        self._left_tape = recording.why_not_tape if recording.follow == "inputs" else ""
        self._failure: RecordedFailure | None = None

    @property
    def _way(self) -> Way:
        return self.tape.comparison.way

    def verdict(self, result: RunResult) -> Replayed:
        tape, recording = self.tape, self.tape.recording
        divergence = tape.divergence or tape.stuck
        left_out = list(tape.comparison.left_out())
        if not self._compares_errors:
            left_out.append(LeftOut("errors", "a version 1 recording has none"))
        return Replayed(
            recording=recording,
            run=result,
            divergence=divergence,
            checkpoints=len(tape.compared),
            reached_the_end=self._stops_reached == len(self._stops) and bool(tape.compared or divergence),
            changed_files=[] if result.is_setup_failure else list(self._circumstances.changed_files),
            compared=tape.comparison.compared(),
            unchecked=tuple(tape.comparison.unchecked()),
            compares_errors=self._compares_errors,
            left_out=left_out,
            followed=self._way,
            left_tape=self._left_tape,
            failure=self._failure,
            unstable=tuple(tape.comparison.unstable),
            other_port=recording.port not in (0, urlsplit(tape.base_url).port),
        )

    async def page_opened(self, tab: Tab) -> None:
        if not self._held_to:  # Errors are compared with the recording's.
            tab.on_failure = lambda failure: self.run.deadline.fail(failure) if tab.gone else None
        if self.tape.recording.visits:
            await (self._player if self._way == "tape" else self._follower).cue(tab, self._visit)

    async def before_finish(self) -> None:
        self._follower.close()

    async def rewind(self, place: Place, *, is_second_try: bool = False) -> bool:
        """Opens a fresh page, and replays to `place`."""
        self._visit = place.visit
        await self.run.open_page(is_second_try=is_second_try)
        if self._way == "tape":
            await self._player.play_to(place, self.run.current_tracker.monitor.launch)
        for stop in self._stops if self._way == "inputs" else ():
            if stop.place.visit == place.visit and stop.place <= place:
                await self._follower.follow_to(stop, self._has_new_error)
        return True

    async def play_to_stop(self, number: int) -> Arrival:
        stop, tape = self._stops[number], self.tape
        is_the_end = not any(later.place.visit == stop.place.visit for later in self._stops[number + 1 : number + 2])
        had_diverged = tape.divergence is not None
        if stop.place.visit != self._visit:
            await self.rewind(stop.place)
        elif self._way == "tape":
            await self._player.play_to(stop.place, self.run.current_tracker.monitor.launch, is_the_end=is_the_end)
        else:
            await self._follower.follow_to(stop, self._has_new_error)
        if not had_diverged:
            await self._compare_errors(stop, is_the_end=is_the_end and not tape.stuck)
        if not had_diverged and (reason := self._reason_to_leave_the_tape()):
            self._left_tape = reason
            tape.start_over(Comparison(tape.recording, "inputs", self._circumstances))
            tape.compared = {place for place in tape.compared if place.visit < self._visit}
            await self.rewind(stop.place, is_second_try=True)
            await self._compare_errors(stop, is_the_end=is_the_end)
        if tape.stuck:
            raise PageFailure(f"The tape cannot be followed: {tape.stuck.what}.", kind=FailureKind.DIVERGED)
        self._stops_reached = max(self._stops_reached, number + 1)
        await self._look_for_the_failure(stop, is_the_end=is_the_end)
        verdicts = await self._judge(self.run.current_tracker) if self.run.playbook.graph.states else ()
        if self._stepping and tape.divergence and not self._told_of_divergence:
            self._told_of_divergence = True
            frame, what = tape.divergence
            raise PageFailure(f"The replay diverged at frame {frame}: {what}.", kind=FailureKind.DIVERGED)
        if self._stepping and stop.status == "failed":
            raise PageFailure(f"This step failed in the recording: {stop.message}", kind=FailureKind.CHECK)
        return Arrival(None, verdicts)

    def _reason_to_leave_the_tape(self) -> str:
        """It is stuck; or a difference may come of timing that it does not control, and real input can settle that."""
        tape, recording = self.tape, self.tape.recording
        if self._way != "tape" or self._must_follow or recording.version == 1:
            return ""
        if tape.stuck:
            return f"at frame {tape.stuck.frame:,}, {tape.stuck.what}"
        if tape.divergence and recording.uncontrolled:
            by_inputs = Comparison(recording, "inputs", self._circumstances)
            if all(by_inputs.covers(found.piece) for found in tape.differences):
                return (
                    f"the tape differed, which may be because it does not control {', '.join(recording.uncontrolled)}"
                )
        return ""

    def _error_differences(self, *, is_the_end: bool) -> list[tuple[str, str]]:
        recording = self.tape.recording
        if not (self.run.watch and self._compares_errors):
            return []
        recorded = recording.errors.get(self._visit, ())
        return list(error_differences(self.tape.comparison, recorded, self.run.watch.errors, is_the_end=is_the_end))

    def _has_new_error(self) -> bool:
        return not self.tape.comparison.learns and bool(self._error_differences(is_the_end=False))

    async def _compare_errors(self, stop: Mark, *, is_the_end: bool) -> None:
        """An error is named before any difference in the page, which it has probably caused."""
        tape = self.tape
        if (is_the_end or tape.divergence) and self.run.watch:
            await asyncio.sleep(LAST_WORDS_S)
            await self.run.watch.settle()
        end_s = time.monotonic() + (LATE_ERROR_S if is_the_end and not tape.divergence else 0)
        while (found := self._error_differences(is_the_end=is_the_end)) and not self._has_new_error():
            if time.monotonic() > end_s:
                break
            await asyncio.sleep(0.05)
        if tape.comparison.learns:
            tape.comparison.unstable |= dict.fromkeys(piece for piece, _ in found)
        elif found and (self._has_new_error() or not tape.divergence):
            frame = tape.divergence.frame if tape.divergence else tape.recording.frame(stop.place)
            tape.divergence, tape.differences = Divergence(frame, found[0][1]), []

    async def _look_for_the_failure(self, stop: Mark, *, is_the_end: bool) -> None:
        """A check has come again if it still fails, an error if it was thrown, and another if the page is the same."""
        recorded = self.tape.recording.errors.get(self._visit, [])
        if stop.status == "failed" and stop.failed_checks:
            try:
                verdicts = await self.run.current_tracker.monitor.judge([Check(text) for text in stop.failed_checks])
            except BadCode:
                verdicts = ()
            notes = tuple(note for verdict in verdicts for note in verdict.notes)
            self._failure = RecordedFailure(
                f"{stop.id}: {stop.message}", not all(verdict.holds for verdict in verdicts), notes
            )
        elif stop.status == "failed" and not recorded:
            could_differ = self._circumstances.changed_files and not self.tape.comparison.kinds["markup"]
            came_again = False if self.tape.divergence else None if could_differ else True
            self._failure = RecordedFailure(f"{stop.id}: {stop.message}", came_again)
        elif recorded and is_the_end and not self._failure:
            now = map(error_piece, self.run.watch.errors if self.run.watch else ())
            self._failure = RecordedFailure(recorded[0], came_again=error_piece(recorded[0]) in now)

    async def read_captures(self) -> None:
        """Reads a playbook's captures from the page as the replay leaves it."""
        if self._held_to is None:
            return
        if not any(self.run.paths):
            raise Unsupported("The replay was seen in none of the playbook's states.", "Give its machine an 'observe'.")
        for step in self._held_to.steps:
            for capture in step.capture:
                self.run.variables.set(capture.var, await self.run.current_tracker.monitor.read(capture.source))

    async def _judge(self, tracker: StateTracker) -> tuple[Verdict, ...]:
        graph, monitor, verdicts = self.run.playbook.graph, tracker.monitor, list[Verdict]()
        await monitor.next_frame()
        if graph.observed and tracker.state in graph.states and not monitor.log:
            verdicts += await monitor.judge(graph.states[tracker.state or ""].checks())
            if not monitor.log:  # It has stayed there.
                rules.require(graph, tracker.state or "", tuple(verdicts))
        while monitor.log:
            entry, source = monitor.log.popleft(), tracker.state
            if not graph.observed and not graph.between(source or graph.initial, entry.state):
                continue  # Its invariants hold, and that is all that is known.
            if source is None and entry.state != graph.initial:
                tracker.path.append(source := graph.initial)
            ways = rules.declared(graph, source, entry.state) if source else []
            tracker.path.append(entry.state)
            self.run.covered.update(way.id for way in ways if len(ways) == 1)
            found = await monitor.on_arrival(
                entry, [*graph.states[entry.state].checks(), *(ways[0].checks() if len(ways) == 1 else ())]
            )
            rules.require(graph, entry.state, found)
            verdicts += found
        if not graph.observed:
            await monitor.watch(tracker.state or graph.initial, graph.states)
        return tuple(verdicts)
