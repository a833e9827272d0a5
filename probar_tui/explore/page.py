"""One fresh page, in which moves are made. It is a run with two steps: opening the app, and the explorer's own."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from pydantic import ValidationError

from probar_tui.browser import selector_engine
from probar_tui.browser.failure import DocumentChanged, FailureKind, PageFailure, Unresponsive
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.config.validation import adapter
from probar_tui.core.errors import SetupError
from probar_tui.core.waiting import within
from probar_tui.explore.drafts import SLOW_MS
from probar_tui.explore.findings import failure_of
from probar_tui.explore.guard import Guard
from probar_tui.explore.moves import Control, Move
from probar_tui.instruments.hook import Instrumented, Measurements
from probar_tui.instruments.rewriting import Instruments
from probar_tui.page import script
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from probar_tui.runner.sources.base import StepSource
from probar_tui.runner.step import Arrival, Step, opening

BATCH_MS = 500
HANG_S = 4
REAL_MOVE_S = 1.5
INVARIANT_S = 0.5
LAST_WORDS_S = 0.05
_EXPLORER = "window.__probarExplorer"

Sign = tuple[str, int | str]
"""A place in the app, and a value that it has had."""


@dataclass(frozen=True)
class _Answer:
    made: list[list[Sign] | None]
    has_thrown: bool
    controls: list[Control]
    instances: int
    avoided: list[str]


@dataclass
class Readiness:
    """What the app has when it has started. The first page waits long to learn it, and the others only until then."""

    instances: int | None = None
    controls: int = 0
    took_s: float = 0


@dataclass(frozen=True)
class Setting:
    """What all of one worker's pages have in common."""

    environment: RunEnvironment
    playbook: CompiledPlaybook
    guard: Guard
    readiness: Readiness = field(default_factory=Readiness)

    def instrument(self, run: Run, measurements: Measurements | None = None) -> Instrumented | None:
        """Gives the run its guard and its instruments. With no `measurements`, it gets only those that a leak needs."""
        run.hooks.insert(0, self.guard)
        if measurements is None and "leak" not in run.settings.fail_on:
            return None
        run.hooks.append(hook := Instrumented(run, measurements or Measurements(Instruments(leaks=True))))
        return hook


class Page(RunHook):
    def __init__(self, setting: Setting, measurements: Measurements | None = None) -> None:
        self.made: list[Move] = []
        self.controls: list[Control] = []
        self.slowed: list[str] = []
        """The addresses whose answers it has held back."""
        self.asked: list[str] = []
        """Those that the app has asked for since the first move."""
        self.avoided: set[str] = set()
        """The selectors of `avoid` that have matched something."""
        self.on_move: Callable[[list[Sign]], object] = lambda _signs: None
        """Is called once each move is in `made`."""
        self.has_opened = False
        self._setting, self._measurements, self._history = setting, measurements, 0
        self._instances = 0
        self._run: Run
        self._leaks: Instrumented | None = None

    async def visit(self, work: Callable[[], Awaitable[None]]) -> StepResult | None:
        """Opens the app, does the work and closes the page. Gives the step that failed, if one did."""

        async def once_ready() -> Arrival:
            await self._wait_until_ready()
            self.has_opened = True
            await work()
            await asyncio.sleep(LAST_WORDS_S)
            return Arrival()

        playbook, environment = self._setting.playbook, self._setting.environment
        steps = _Steps(playbook, Step("explore", "actions", ("playbook",), timeout_ms=3_600_000, work=once_ready))
        run = self._run = Run(playbook, replace(environment, watches_for_hangs=False), steps)
        runner = Runner(run)
        instrumented = self._setting.instrument(run, self._measurements)
        self._leaks = instrumented if "leak" in run.settings.fail_on else None
        run.hooks.append(self)
        environment.browser.open_ahead()
        failure = failure_of(await runner.play_to_the_end())
        if failure and failure.is_setup_failure:
            raise SetupError(failure.message, failure.hint or "Run it again.")
        return failure

    async def prepare_page(self, tab: Tab) -> None:
        avoid = json.dumps(self._setting.environment.project.settings.avoid)
        controls = f"() => ({script('explore-controls')})({script('outline')}, {avoid})"
        parts = ", ".join(f"make{name.title()}: {script(f'explore-{name}')}" for name in ("clock", "input", "signs"))
        start = f"({script('explore')})({{{parts}, makeControls: {controls}}}, {SLOW_MS});"
        await tab.prepare(f"{selector_engine.installation()}\n{start}")

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        if failure.kind is FailureKind.HANG:  # Asking it for a picture and for its coverage would take seconds.
            await self._run.current_tracker.tab.close()
        return failure

    async def before_page_closes(self, tab: Tab) -> None:
        if self.has_opened and self._run.has_failed and not tab.gone and (found := await self._ask("requests()")):
            self.slowed, self.asked = [*map(str, found["slowed"])], [*map(str, found["asked"])]

    async def words(self) -> tuple[str, list[str] | None]:
        """The page's text, and the words of its listeners for keys."""
        with suppress(DocumentChanged):
            found = await self._ask("words()")
            return str(found["text"]), found["keys"] and [*map(str, found["keys"])]
        return "", None

    async def make(self, moves: Sequence[Move], *, is_patient: bool = False, most_s: float = math.inf) -> None:
        """Those that cannot be made are left out, and so are any that remain after `most_s`.

        `is_patient` waits for a control, as a playbook does.
        """
        end_s = time.monotonic() + most_s
        most = 1 if self._run.playbook.graph.observed or self._leaks else len(moves)
        while moves and time.monotonic() < end_s:
            if self._leaks and moves[0].is_act and not moves[0].is_real:
                await self._leaks.count_action(repr(moves[0]))
            batch = list(takewhile(lambda move: not move.is_real, moves[:most]))
            done = await self._make_in_page(batch, is_patient) if batch else await self._make_really(moves[0])
            moves = moves[done:]
            await self._hold_to_the_machine()

    async def _make_in_page(self, moves: list[Move], is_patient: bool, hang_s: float = HANG_S) -> int:
        """Gives how many it got through."""
        before, options = len(self.made), {"isPatient": is_patient, "mostMs": BATCH_MS}
        self.made += moves  # A failure may end this at any of them.
        try:
            call = f"play({json.dumps([vars(move) for move in moves])}, {json.dumps(options)})"
            found = await self._ask(call, hang_s)
            answer: _Answer = adapter(_Answer).validate_python(found)
        except (DocumentChanged, ValidationError):
            self._history += 1
            await self._wait_for_a_document()
            return len(moves)
        del self.made[before:]
        self.controls, self._instances = answer.controls, answer.instances
        self.avoided.update(answer.avoided)
        for move, signs in zip(moves, answer.made, strict=False):
            if signs is not None:
                self.made.append(move)
                self.on_move(signs)
        if answer.has_thrown:
            await asyncio.sleep(LAST_WORDS_S)
        return max(1, len(answer.made))

    async def _make_really(self, move: Move) -> int:
        run, name = self._run, f"{move.type} {move.text}"
        step = next((step for step in run.playbook.steps if step.name == name), None)
        if (
            step is None
            or (move.type == "back" and not self._history)
            or (move.type != "do" and run.playbook.graph.observed)
        ):
            return 1
        self.made.append(move)
        self._history -= move.type == "back"
        try:
            async with run.deadline.within(REAL_MOVE_S):
                await run.current_tracker.perform(step.actions)
        except (TimeoutError, PageFailure) as error:
            if isinstance(error, PageFailure) and error.kind not in (FailureKind.ACTION, FailureKind.CHECK):
                raise
            self.made.pop()  # An event that cannot happen in this state.
            run.current_tracker.rest()
        else:
            self.on_move([])
        await (self._make_in_page([], is_patient=False) if move.type == "do" else self._wait_until_ready())
        return 1

    async def _hold_to_the_machine(self) -> None:
        if self._run.playbook.graph.observed:
            end_s = time.monotonic() + INVARIANT_S
            await self._run.current_tracker.judge_unplanned(give_up=lambda: time.monotonic() > end_s)

    async def _ask(self, call: str, hang_s: float = HANG_S) -> Any:
        tab = self._run.current_tracker.tab
        try:
            return await within(tab.evaluate(f"{_EXPLORER}?.{call}"), hang_s + BATCH_MS / 1000)
        except TimeoutError:
            raise Unresponsive("The page has stopped responding.") from None

    async def _wait_for_a_document(self) -> None:
        tab = self._run.current_tracker.tab
        with suppress(TimeoutError, DocumentChanged):
            await within(tab.loaded(), PATIENCE_S)
            await within(tab.network_idle(0.05), PATIENCE_S)
        self.controls = []

    async def _wait_until_ready(self) -> None:
        known, tab, began_s = self._setting.readiness, self._run.current_tracker.tab, time.monotonic()
        limit_s = self._setting.environment.project.settings.timeout_ms / 1000
        if known.instances is None:
            await self._settle(tab, limit_s)
            known.instances, known.controls, known.took_s = (
                self._instances,
                len(self.controls),
                time.monotonic() - began_s,
            )
            return
        busy_s = 0.0
        while (asked_s := time.monotonic()) - began_s < 2 * known.took_s + min(busy_s, limit_s):
            await self._look_as_it_starts(limit_s)
            if self._instances >= known.instances and len(self.controls) >= known.controls:
                break
            busy_s += max(0, time.monotonic() - asked_s - BATCH_MS / 1000)
            await asyncio.sleep(0.01)
        with suppress(TimeoutError):
            await within(tab.network_idle(0.01), known.took_s)

    async def _look_as_it_starts(self, limit_s: float) -> None:
        """A large app's start may block the page for seconds, which is not a hang."""
        await self._make_in_page([], is_patient=False, hang_s=max(HANG_S, limit_s))

    async def _settle(self, tab: Tab, limit_s: float) -> None:
        """Until there is something to do, and neither that nor the network has changed for a moment."""
        began_s, before = time.monotonic(), None
        while time.monotonic() - began_s < limit_s:
            with suppress(TimeoutError):
                await within(tab.network_idle(0.3), PATIENCE_S)
            await self._look_as_it_starts(limit_s)
            now = self._instances, len(self.controls)
            watch = self._run.watch
            is_compiling = watch and watch.visit.counts["compiling"] and not watch.visit.said("instantiated")
            if now == before and not is_compiling and (self.controls or time.monotonic() - began_s > PATIENCE_S):
                return
            before = now
            await asyncio.sleep(0.2)


class _Steps(StepSource):
    def __init__(self, playbook: CompiledPlaybook, *steps: Step) -> None:
        self._steps = [opening(playbook), *steps]

    @classmethod
    def accepts(cls, playbook: CompiledPlaybook) -> bool:
        return False

    def next(self) -> Step | None:
        return self._steps[0] if self._steps else None

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        del self._steps[0]

    def final_look(self) -> Step:
        """Each move has been judged already, and a look takes time."""

        async def nothing() -> None:
            return None

        return replace(super().final_look(), work=nothing)
