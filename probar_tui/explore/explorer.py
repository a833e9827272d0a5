"""The loop: a fresh page, moves until it fails or has had its share, and each new failure shrunk and confirmed."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit

from probar_tui.core.errors import SetupError
from probar_tui.core.events import Bus, Event
from probar_tui.core.storage import unused_path
from probar_tui.diagnosis.stacks.app_files import READING
from probar_tui.explore.choosing import Chooser
from probar_tui.explore.corpus import Corpus
from probar_tui.explore.drafts import SLOW_MS, Drafts
from probar_tui.explore.findings import Finding, Identity, failure_of, identity_of
from probar_tui.explore.moves import Move, Moves
from probar_tui.explore.page import Page, Setting, Sign
from probar_tui.explore.shrinking import SHRINKING_S, shrink
from probar_tui.explore.stuck import GivesUpWhenStuck
from probar_tui.instruments.hook import Measurements
from probar_tui.playbook.write import write_playbook
from probar_tui.runner.results import StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner

MAX_SIGNS = 200_000
MAX_VALUES = 50
"""Of one place. A clock's text is new for ever."""
MAX_FINDINGS = 30
MAX_CAUSES = 3
"""Of one broken rule."""
MAX_CONFIRMATIONS = 2
FREE_WASTE_S = 60
_PAGE_MOVES = (30, 100, 300, 600)
_FIRST_PAGE_MOVES = 10
_RUN_OF_MOVES_S = 1.5
"""Repeating one slow move must not take all of the time."""
_PROGRESS_S = 0.25
_NOUNS = {
    "crash": "crash",
    "hang": "hang",
    "leak": "leak",
    "memory": "excess memory",
    "invariant": "broken invariant",
    "forbidden": "forbidden change",
}


@dataclass(frozen=True, slots=True)
class Explored(Event):
    """How far it has got. The time that shrinking takes is not counted."""

    spent_s: float
    actions: int
    blocks: int
    """How many of the modules' blocks have run."""


@dataclass(frozen=True, slots=True)
class Shrinking(Event):
    """A failure is being shrunk, and has come down to so many moves."""

    failure: StepResult
    moves: int
    is_first: bool = True


@dataclass(frozen=True, slots=True)
class Found(Event):
    finding: Finding


class _Stopwatch:
    """It runs from the first move, and stands still while a failure is followed up."""

    def __init__(self) -> None:
        self._earlier_s = 0.0
        self._free_s: float = FREE_WASTE_S
        self._began_s: float | None = None

    @property
    def spent_s(self) -> float:
        return self._earlier_s + (0 if self._began_s is None else time.monotonic() - self._began_s)

    def start(self) -> None:
        self._began_s = self._began_s or time.monotonic()

    def stop(self) -> None:
        self._earlier_s, self._began_s = self.spent_s, None

    def note_wasted(self, seconds: float) -> None:
        """Time spent on failures that did not repeat. Past `FREE_WASTE_S` it counts, or a short run could last long."""
        self._earlier_s += max(0, seconds - self._free_s)
        self._free_s = max(0, self._free_s - seconds)


@dataclass(kw_only=True)
class Explorer:
    """Several workers may `explore` at once. A module's words are known once its first page has closed."""

    drafts: Drafts
    corpus: Corpus
    random: Random
    duration_s: float
    most_actions: float
    output: Path
    scratch: Path
    bus: Bus
    measurements: Measurements
    findings: list[Finding] = field(default_factory=list)
    actions: int = 0
    """Those that acted on the app, which time passing and scrolling do not."""
    spent_s: float = 0
    avoided: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._chooser = Chooser(self.random, self.drafts.events)
        self._values: dict[str, set[int | str]] = {}
        self._signs = self._blocks = self._pages = 0
        self._seen, self._causes = Counter[Identity](), set[tuple[Identity, str]]()
        self._confirmed, self._read = set[Identity](), set[str]()
        self._told_s = 0.0

    async def explore(self, setting: Setting) -> None:
        """Until this worker has had the whole duration, or the app turns out not to start."""
        clock = _Stopwatch()
        while self._may_go_on(clock) and len(self.findings) < MAX_FINDINGS:
            page = Page(setting, self.measurements)
            page.on_move = partial(self._note_move, page)
            failure = await page.visit(partial(self._wander, page, setting, clock))
            self.avoided |= page.avoided
            await asyncio.to_thread(self._read_words)
            clock.stop()
            self._tell(clock.spent_s)
            if failure and (identity := identity_of(failure)):
                began_s = time.monotonic()
                await self._follow_up(identity, failure, page, setting)
                if identity not in self._confirmed:
                    clock.note_wasted(time.monotonic() - began_s)
            elif failure and not page.has_opened:
                raise SetupError(f"The app did not open: {failure.message}", failure.hint or "Try `probar check`.")
            if not (page.has_opened or self.actions):
                return
            clock.start()

    def _may_go_on(self, clock: _Stopwatch) -> bool:
        return clock.spent_s < self.duration_s and self.actions < self.most_actions

    async def _wander(self, page: Page, setting: Setting, clock: _Stopwatch) -> None:
        clock.start()
        random, self._pages = self.random, self._pages + 1
        self._chooser.read_page(*await page.words())
        start = self.corpus.start(random)
        share = _FIRST_PAGE_MOVES if self._pages == 1 else random.choice(_PAGE_MOVES)
        share *= math.ceil(setting.readiness.took_s / 2)  # A page that is slow to open has to last longer.
        if random.random() < 0.3 and Move("slow") not in start:
            start = (Move("slow"), *start)
        for place in range(0, len(start), 20):
            if self._may_go_on(clock):
                await page.make(start[place : place + 20], is_patient=True)
                self._note_blocks(page)
        for _ in range(share):
            if len(page.made) > len(start) + share or not self._may_go_on(clock):
                break
            await page.make(self._chooser.next(page.controls, page.made), most_s=_RUN_OF_MOVES_S)
            self._note_blocks(page)
            self._tell(clock.spent_s)
        if self._may_go_on(clock):
            await page.make(self._chooser.emptying(page.controls, page.made), most_s=_RUN_OF_MOVES_S)
            self._note_blocks(page)
        self._chooser.read_page(*await page.words())

    def _note_move(self, page: Page, signs: list[Sign]) -> None:
        self.actions += page.made[-1].is_act
        places = []
        for place, value in signs if self._signs < MAX_SIGNS else ():
            known = self._values.setdefault(place, set())
            if value not in known and len(known) < MAX_VALUES:
                known.add(value)
                places.append(place)
        self._signs += len(places)
        self._note_news(places, page)

    def _note_blocks(self, page: Page) -> None:
        if self.measurements.blocks > self._blocks and page.made:
            self._note_news(["code"], page)
        self._blocks = self.measurements.blocks

    def _note_news(self, places: list[str], page: Page) -> None:
        if places:
            self._chooser.note_news(places, page.made)
            self.corpus.add(page.made)

    def _read_words(self) -> None:
        with READING:
            for mark, code in list(self.measurements.code.items()):
                if mark not in self._read:
                    self._read.add(mark)
                    self._chooser.learn(code)

    def _tell(self, spent_s: float) -> None:
        self.spent_s = max(self.spent_s, spent_s)
        if self.spent_s - self._told_s >= _PROGRESS_S:
            self._told_s = self.spent_s
            self.bus.publish(Explored(self.spent_s, self.actions, self.measurements.blocks))

    async def _follow_up(self, identity: Identity, failure: StepResult, page: Page, setting: Setting) -> None:
        moves = tuple(page.made)
        if moves:
            self._chooser.note_failure(moves[-1])
        if not self._is_new(identity, moves):
            return
        self.bus.publish(Shrinking(failure, len(moves)))
        shown, shortest = page, moves

        async def attempt(candidate: Moves) -> Moves | None:
            nonlocal shown, shortest
            other = Page(setting)
            if identity_of(await other.visit(partial(other.make, candidate, is_patient=True))) != identity:
                return None
            if identity.kind == "invariant" and _cause(other.made) != _cause(moves):
                return None
            shown, shortest = other, tuple(other.made)
            self.bus.publish(Shrinking(failure, len(shortest), is_first=False))
            return shortest

        try:
            began_s = time.monotonic()
            await shrink(moves, attempt)
            had_time = time.monotonic() - began_s < SHRINKING_S
            finding = await self._confirm(identity, failure, shortest, shown, setting)
            finding = replace(finding, is_fully_shrunk=had_time)
        except asyncio.CancelledError:
            self.findings.append(Finding(kind=identity.kind, failure=failure, moves=shortest, playbook=None))
            raise
        others = [known for known in self.findings if known.playbook or identity_of(known.failure) != identity]
        if finding.playbook:
            self._confirmed.add(identity)
        elif identity in self._confirmed:
            return
        self.findings = [*others, finding]
        self.bus.publish(Found(finding))

    def _is_new(self, identity: Identity, moves: Moves) -> bool:
        """One that did not repeat gets another chance. A broken rule has no line, so its last move stands for one."""
        if identity.kind == "invariant":
            is_new = (identity, _cause(moves)) not in self._causes and self._seen[identity] < MAX_CAUSES
            self._causes.add((identity, _cause(moves)))
        else:
            is_new = identity not in self._confirmed and self._seen[identity] < MAX_CONFIRMATIONS
        self._seen[identity] += is_new
        return is_new

    async def _confirm(
        self, identity: Identity, failure: StepResult, moves: Moves, shown: Page, setting: Setting
    ) -> Finding:
        """With real input, in a page with nothing of the explorer's. `shown` is the page where these moves failed.

        Real input is slower, so an answer that came after the next move there may have to be delayed here.
        """
        ways = [(moves, shown.slowed, False), (moves, shown.slowed, True)]
        if set(shown.asked) - set(shown.slowed):
            ways.append(((Move("slow"), *moves, Move("wait", ms=1000)), shown.asked, False))
        for tried, slowed, is_patient in ways:
            paths = dict.fromkeys(urlsplit(url).path for url in slowed)
            mocks: list[dict[str, Any]] = [{"url": path, "delay_ms": SLOW_MS} for path in paths]
            draft = self.drafts.finding(
                _name_for(identity, failure, moves),
                failure.message.partition("\n")[0],
                tried,
                mocks=[*setting.guard.mocks(), *mocks],
                has_module=bool(setting.readiness.instances),
                is_patient=is_patient,
                is_leak=identity.kind == "leak",
            )
            runner = Runner(Run(write_playbook(draft, self.scratch / "finding.yaml"), replace(setting.environment)))
            setting.instrument(runner.run)
            runner.run.hooks.append(GivesUpWhenStuck(runner.run))
            again = failure_of(await runner.play_to_the_end())
            if again and identity_of(again) == identity:
                path = self._file_for(identity, again, moves)
                write_playbook(draft, path)
                return Finding(kind=identity.kind, failure=again, moves=tried, playbook=path)
        return Finding(kind=identity.kind, failure=failure, moves=moves, playbook=None)

    def _file_for(self, identity: Identity, failure: StepResult, moves: Moves) -> Path:
        """A file that is there may have been edited, so it is never written over."""
        frame = failure.stack.headline
        where = frame.function if frame and frame.function else _cause(moves).removeprefix("role=")
        stem = "-".join(re.findall(r"[a-z0-9]+", f"{identity.kind} {where}".lower()))[:60]
        return unused_path(self.output, stem)


def _name_for(identity: Identity, failure: StepResult, moves: Moves) -> str:
    """What holds once the bug is mended, since the playbook is then a regression test."""
    frame = failure.stack.headline
    if frame and frame.function:
        return f"No {_NOUNS[identity.kind]} in {frame.function}"
    return f"No {_NOUNS[identity.kind]} " + (f"after {_cause(moves)}" if _cause(moves) else "at the start")


def _cause(moves: Sequence[Move]) -> str:
    acts = [move for move in moves if move.type not in ("wait", "slow")]
    return (acts[-1].selector or acts[-1].text) if acts else ""
