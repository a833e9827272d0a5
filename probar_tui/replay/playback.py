"""A recording as a run, so that the debugger can step through it. With a playbook, each state is held to that too."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from probar_tui.actions.checks import Verdict
from probar_tui.browser.failure import FailureKind, PageFailure, Unsupported
from probar_tui.browser.tab import Tab
from probar_tui.config.browsers import Viewport
from probar_tui.config.yamlfile import Keys
from probar_tui.core.errors import Location
from probar_tui.playbook.code import Compiler
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Performance, Playbook, Script, ScriptedStep
from probar_tui.replay.player import Player
from probar_tui.replay.recording import Place, Recording
from probar_tui.replay.saving import file_hashes
from probar_tui.replay.stops import stops_in
from probar_tui.replay.tape import Divergence, Tape
from probar_tui.runner import rules
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.sources.listed import ListedSteps
from probar_tui.runner.step import FINAL_LOOK, Arrival, Step
from probar_tui.runner.tracker import StateTracker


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


@dataclass(frozen=True, kw_only=True)
class Replayed:
    """What a replay found."""

    recording: Recording
    run: RunResult
    divergence: Divergence | None
    compared: int
    """Checkpoints that were found the same."""
    reached_the_end: bool
    changed_files: list[str]

    @property
    def identical(self) -> bool:
        return self.reached_the_end and not self.divergence

    @property
    def passed(self) -> bool:
        return self.identical and self.run.status == "passed"

    @property
    def has_memory(self) -> bool:
        checkpoints = (
            data for document in self.recording.documents() for _, _, data in document.deliveries("checkpoint")
        )
        return any(name.startswith("WebAssembly") for data in checkpoints for name in data)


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
        self.step_limit_ms = timeout_ms * 2 + recording.duration_ms * 4
        self.run = Run(playbook, replace(environment, viewport=viewport), RecordedSteps(playbook, self))
        self.run.hooks.append(self)
        self.tape = Tape(recording, self.run.clock, environment.base_url)
        self._player = Player(self.tape, timeout_ms)
        self._held_to, self._stops, self._stepping = held_to, stops_in(recording), stepping
        self._visit, self._stops_reached, self._told_of_divergence = 0, 0, False

    async def verdict(self, result: RunResult) -> Replayed:
        tape, recording = self.tape, self.tape.recording
        base_path = urlsplit(urljoin(tape.base_url, ".")).path
        moved = {base_path + path.removeprefix(recording.base): path for path in recording.files}
        hashes = await file_hashes(tape.base_url, moved)
        changed = [path for there, path in moved.items() if hashes.get(there) != recording.files[path]]
        return Replayed(
            recording=recording,
            run=result,
            divergence=tape.divergence,
            compared=len(tape.compared),
            reached_the_end=self._stops_reached == len(self._stops) and bool(tape.compared or tape.divergence),
            changed_files=[] if result.is_setup_failure else changed,
        )

    async def page_opened(self, tab: Tab) -> None:
        if not self._held_to:  # An error that was thrown in the recording is thrown again, and is no fault.
            tab.on_failure = lambda failure: self.run.deadline.fail(failure) if tab.gone else None
        if self.tape.recording.visits:
            await self._player.cue(tab, self._visit)

    async def rewind(self, place: Place) -> None:
        """Opens a fresh page, and replays to `place`."""
        self._visit = place.visit
        await self.run.open_page()
        await self._player.play_to(place, self.run.current_tracker.monitor.launch)

    async def play_to_stop(self, number: int) -> Arrival:
        stop = self._stops[number]
        if stop.place.visit == self._visit:
            await self._player.play_to(stop.place, self.run.current_tracker.monitor.launch)
        else:
            await self.rewind(stop.place)
        self._stops_reached = max(self._stops_reached, number + 1)
        verdicts = await self._judge(self.run.current_tracker) if self.run.playbook.graph.states else ()
        if self._stepping and self.tape.divergence and not self._told_of_divergence:
            self._told_of_divergence = True
            frame, what = self.tape.divergence
            raise PageFailure(f"The replay diverged at frame {frame}: {what}.", kind=FailureKind.DIVERGED)
        if self._stepping and stop.status == "failed":
            raise PageFailure(f"This step failed in the recording: {stop.message}", kind=FailureKind.CHECK)
        return Arrival(None, verdicts)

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
