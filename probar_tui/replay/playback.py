"""A recording as a run, so that the debugger can step through it. With a playbook, each state is held to that too."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from probar_tui.browser.failure import PageFailure, Unsupported
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import Location
from probar_tui.core.lanes import Viewport
from probar_tui.core.yamlfile import Keys
from probar_tui.playbook import rules
from probar_tui.playbook.code import Compiler
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Performance, Playbook, Script, ScriptedStep
from probar_tui.playbook.results import RunResult, Verdict
from probar_tui.playbook.run import AFTERMATH, Run
from probar_tui.playbook.stage import Stage
from probar_tui.playbook.step import Step
from probar_tui.playbook.walker import Arrival, Walker
from probar_tui.replay.deck import Deck, Divergence
from probar_tui.replay.recording import Recording
from probar_tui.replay.saving import file_hashes
from probar_tui.replay.stops import stops_in


def book_of(path: Path, recording: Recording, held_to: Book | None = None) -> Book:
    """Of a playbook, the checks are kept, and nothing that acts. Time budgets mean nothing under the replay's clock."""
    playbook, steps = (
        held_to.playbook if held_to else Playbook(),
        [ScriptedStep(name=one.id) for one in stops_in(recording)],
    )
    memory = Performance(
        max_memory_mb=playbook.performance.max_memory_mb, max_memory_bytes=playbook.performance.max_memory_bytes
    )
    functions = recording.functions | playbook.functions
    playbook = replace(
        playbook,
        functions=functions,
        playbook=Script(steps=tuple(steps)),
        performance=memory,
        performance_assertions=(),
    )

    def locate(keys: Keys) -> Location:
        return held_to.locate(keys) if held_to and keys[:1] != ("playbook",) else Location(path)

    return Book(
        path,
        recording.name or path.stem,
        playbook,
        Graph(playbook),
        Compiler(functions),
        locate,
        lost_checks=held_to.lost_checks if held_to else (),
        is_spec=True,
        recording=recording,
        held_to=held_to,
    )


@dataclass(frozen=True)
class Replayed:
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
        checkpoints = (data for one in self.recording.documents() for _, _, data in one.deliveries("checkpoint"))
        return any(name.startswith("WebAssembly") for data in checkpoints for name in data)


class Playback(Run):
    def __init__(self, book: Book, stage: Stage, *, stepping: bool = False) -> None:
        """`stepping` makes a failure of a divergence, and of a step that failed in the recording, to pause there."""
        recording: Recording = book.recording
        viewport = Viewport(
            recording.width,
            recording.height,
            touch=recording.touch,
            dark=recording.dark,
            locale=recording.locale,
            timezone=recording.timezone,
        )
        super().__init__(book, replace(stage, viewport=viewport))
        self.deck = Deck(recording, stage.base_url, stage.project.settings.timeout_ms)
        self._stops, self._stepping = stops_in(recording), stepping
        self._visit, self._told, self._reached = 0, False, 0
        self.instruments.append(self._cue)

    async def verdict(self, result: RunResult) -> Replayed:
        recording, base_path = self.deck.recording, urlsplit(urljoin(self.stage.base_url, ".")).path
        moved = {base_path + path.removeprefix(recording.base): path for path in recording.files}
        hashes = await file_hashes(self.stage.base_url, moved)
        changed = [path for there, path in moved.items() if hashes.get(there) != recording.files[path]]
        changed *= not result.is_machines_fault
        return Replayed(
            recording,
            result,
            self.deck.divergence,
            len(self.deck.compared),
            self._reached == len(self._stops) and bool(self.deck.compared or self.deck.divergence),
            changed,
        )

    async def _cue(self, tab: Tab) -> None:
        if not self.book.held_to:  # An error that was thrown in the recording is thrown again, and is no fault.
            tab.on_failure = lambda failure: self.deadline.fail(failure) if tab.gone else None
        if self.deck.recording.visits:
            await self.deck.cue(tab, self._visit)

    async def restart(self, visit: int) -> None:
        self._visit = visit
        await self.open_page()

    def _limit_ms(self, step: Step) -> float:
        return math.inf if step.kind != "actions" else super()._limit_ms(step) * 2 + self.deck.recording.duration_ms * 4

    async def _do(self, step: Step, *, again: bool) -> Arrival | None:
        if step.kind == "open":
            return Arrival()
        if step is AFTERMATH:
            await self._capture()
            return None
        if step.kind != "actions":
            return await super()._do(step, again=again)
        stop = self._stops[int(step.keys[-1])]
        if stop.place.visit != self._visit:
            await self.restart(stop.place.visit)
        assert self.walker is not None
        await self.deck.play_to(stop.place, self.walker.scene.monitor.launch)
        self._reached = max(self._reached, int(step.keys[-1]) + 1)
        verdicts = await self._judge(self.walker) if self.book.graph.states else ()
        if self._stepping and self.deck.divergence and not self._told:
            self._told = True
            raise PageFailure("The replay diverged at frame {}: {}.".format(*self.deck.divergence))
        if self._stepping and stop.status == "failed":
            raise PageFailure(f"This step failed in the recording: {stop.message}")
        return Arrival(None, verdicts)

    async def _judge(self, walker: Walker) -> tuple[Verdict, ...]:
        graph, monitor, verdicts = self.book.graph, walker.scene.monitor, list[Verdict]()
        await monitor.next_frame()
        if graph.observed and walker.state in graph.states and not monitor.log:
            verdicts += await monitor.judge(graph.states[walker.state or ""].checks())
            if not monitor.log:  # It has stayed there.
                rules.require(graph, walker.state or "", tuple(verdicts))
        while monitor.log:
            entry, source = monitor.log.popleft(), walker.state
            if not graph.observed and not graph.between(source or graph.initial, entry.state):
                continue  # Its invariants hold, and that is all that is known.
            if source is None and entry.state != graph.initial:
                walker.path.append(source := graph.initial)
            ways = rules.declared(graph, source, entry.state) if source else []
            walker.path.append(entry.state)
            self._covered.update(one.id for one in ways if len(ways) == 1)
            found = await monitor.on_arrival(
                entry, [*graph.states[entry.state].checks(), *(ways[0].checks() if len(ways) == 1 else ())]
            )
            rules.require(graph, entry.state, found)
            verdicts += found
        if not graph.observed:
            await monitor.watch(walker.state or graph.initial, graph.states)
        return tuple(verdicts)

    async def _capture(self) -> None:
        """A playbook's captures are read from the page as the replay leaves it."""
        if not (self.book.held_to and self.walker):
            return
        if not any(self.paths):
            raise Unsupported("The replay was seen in none of the playbook's states.", "Give its machine an 'observe'.")
        for step in self.book.held_to.playbook.playbook.steps:
            for capture in step.capture:
                self.variables.set(capture.var, await self.walker.scene.monitor.read(capture.source))
