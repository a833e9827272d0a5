"""Takes part in a run whose modules are instrumented, and hands what its pages report to those who need it."""

import asyncio
import binascii
import json
import time
from base64 import b64decode
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from probar_tui.actions.base import Action
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.waiting import within
from probar_tui.diagnosis.memory import Profile
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.stacks.app_files import READING, LoadedModule
from probar_tui.diagnosis.stacks.parsing import RawFrame
from probar_tui.diagnosis.stacks.resolver import fits
from probar_tui.diagnosis.visit import Fetched, name_of
from probar_tui.instruments import messages
from probar_tui.instruments.coverage import CodeCoverage, OwnCode
from probar_tui.instruments.leaks import LeakFinder
from probar_tui.instruments.rewriting import Instruments, mark_of
from probar_tui.instruments.trace import Trace
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.hooks.app_errors import INPUT_ACTIONS
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step
from probar_tui.wasm.toolchains import library_of

Words = dict[int, int]
"""A module's probes that have run: 32 in each word, by its place."""

MAX_MODULES = 500
_ANSWER_S = 0.3
"""How long a worker gets to report. One that is busy has reported by itself, or does as it waits."""
_HELPER_BYTES = 2000
"""A smaller module that no file has is one that a runtime has made as it went."""


@dataclass
class Measurements:
    """Of all the runs of a suite."""

    instruments: Instruments
    code: dict[str, OwnCode] = field(default_factory=dict)
    """By its mark, each module that has been covered."""
    reached: defaultdict[str, Words] = field(default_factory=lambda: defaultdict(dict))
    reached_in: dict[object, dict[str, Words]] = field(default_factory=dict)
    """The same for each run, by the key that its hook was given."""
    blocks: int = 0
    """How many probes are set in `reached`."""
    not_measured: dict[str, None] = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)

    def coverage(self) -> CodeCoverage:
        """It reads debug information, so it is for a thread."""
        total = CodeCoverage({}, list(self.not_measured))
        with READING:
            for mark, code in self.code.items():
                total.add(code.coverage(self.reached[mark]))
        return total


class Instrumented(RunHook):
    def __init__(self, run: Run, measurements: Measurements, key: object = None) -> None:
        self.was_patched = False
        self._run, self._measurements, self._instruments = run, measurements, measurements.instruments
        self._reached = measurements.reached_in.setdefault(key, {})
        self._compiled: dict[str, messages.Compiled] = {}
        self._contents: dict[str, bytes] = {}
        self._found: dict[str, LoadedModule] = {}
        self._rounds: dict[str, int] = {}
        """For each page and worker that has a module, the last request that it has answered."""
        self._round, self._step_began_ms, self._ended_ms = 0, 0.0, 0.0
        self._leaks, self._workers = LeakFinder(), Profile()
        self._number = measurements.trace.begin_run(run.playbook.name) if self._instruments.trace else 0
        run.instruments = self._instruments.program()
        if self._instruments.coverage or self._instruments.leaks:
            run.environment.stacks.restore = self._restore

    async def page_opened(self, tab: Tab) -> None:
        self._rounds = {}
        if watch := self._run.watch:
            hear = watch.on_report

            def note(report: Report, counts: bool) -> None:
                self._workers.hear(report)
                hear(report, counts)

            watch.on_instrument, watch.on_report = self._hear, note

    async def before_step(self, step: Step) -> None:
        self._step_began_ms = time.time() * 1000

    async def around_action(self, action: Action, perform: Perform) -> None:
        if self._instruments.leaks and action.type in (*INPUT_ACTIONS, "script"):
            await self.count_action(repr(action))
        if action.type in ("navigate", "reload", "back", "forward"):
            with self._run.deadline.paused():
                await self._collect()
                await self._collect_modules()
        await perform()

    async def count_action(self, what: str) -> None:
        """Before something that a user does, so that a leak can be told by what repeats."""
        with self._run.deadline.paused():
            await self._collect()
        self._leaks.note_action(what)

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        if self._instruments.trace and result:
            trace = self._measurements.trace
            trace.add_step(self._number, result.id, self._step_began_ms, time.time() * 1000, result.status)

    async def before_page_closes(self, tab: Tab) -> None:
        if self._instruments.patch:
            return
        await self._collect()
        self._ended_ms = time.time() * 1000
        await self._collect_modules()
        if self._instruments.leaks and (profile := self._run.profile):
            profile.allocations = await asyncio.to_thread(
                self._leaks.summary, self._run.environment.stacks.read, self._ended_ms
            )

    async def after_finish(self, result: RunResult) -> RunResult:
        if self._instruments.coverage:
            await asyncio.to_thread(self._keep_coverage)
        if self._instruments.trace and (profile := self._run.profile):
            for sample in profile.samples:
                self._measurements.trace.add_memory(self._number, profile.began_ms + sample.at_ms, sample.size_bytes)
        return result

    def _hear(self, context: str, worker: str, facts: Any) -> None:
        match message := messages.read_message(facts):
            case messages.Compiled() if len(self._compiled) < MAX_MODULES:
                self._compiled[message.mark] = message
            case messages.Content() if message.mark in self._compiled:
                with suppress(binascii.Error):
                    self._contents[message.mark] = b64decode(message.content)
            case messages.Reached() if message.mark in self._compiled:
                known = self._measurements.reached[message.mark]
                self._measurements.blocks += sum(
                    (word & ~known.get(place, 0)).bit_count() for place, word in message.words
                )
                for words in (self._reached.setdefault(message.mark, {}), known):
                    words |= {place: word | words.get(place, 0) for place, word in message.words}
            case messages.Instantiated() | messages.Live():
                self._rounds.setdefault(context, 0)
                self._leaks.hear(context, message)
            case messages.Calls():
                if message.totals:
                    self._rounds.setdefault(context, 0)
                self._measurements.trace.add_calls(self._number, context, worker, message)
            case messages.Unmeasured():
                self._measurements.not_measured[message.why] = None
            case messages.Patched():
                self.was_patched = message.is_valid
            case messages.Collected():
                self._rounds[context] = message.round

    async def _collect(self, wanted: Sequence[str] = ()) -> None:
        """Has the page and its workers report now. They also send the bytes of the `wanted` modules."""
        tab = self._run.current_tracker.tab
        if tab.gone or tab.navigating or self._instruments.patch:
            return
        self._round += 1
        request = json.dumps({"round": self._round, "wanted": list(wanted)})
        with suppress(PageFailure, TimeoutError):
            await within(tab.evaluate(f"globalThis[Symbol.for('probar.collect')]?.({request})"), PATIENCE_S)
            end_s = time.monotonic() + (PATIENCE_S if wanted else _ANSWER_S)
            while min(self._rounds.values(), default=self._round) < self._round and time.monotonic() < end_s:
                await asyncio.sleep(0.005)
        self._rounds = {context: answered for context, answered in self._rounds.items() if answered == self._round}

    async def _collect_modules(self) -> None:
        if self._compiled and (missing := await asyncio.to_thread(self._find_modules)):
            await self._collect(missing)

    def _find_modules(self) -> list[str]:
        """Looks for the bytes of each module that was rewritten. Gives the marks of those that only the page has."""
        files, missing = self._run.environment.stacks.files, []
        with READING:
            for mark, compiled in list(self._compiled.items()):
                if mark in self._found:
                    continue
                candidates = [Fetched(compiled.url, 200)] if compiled.url else self._run.modules.requests()
                loaded = (
                    [files.module_of(self._contents[mark], "(embedded)")]
                    if mark in self._contents
                    else map(files.module, candidates)
                )
                same = (found for found in loaded if found and mark_of(found.symbols.module.data) == mark)
                if found := next(same, None):
                    self._found[mark] = found
                elif compiled.url or not _is_helper(mark):
                    missing.append(mark)
        return missing

    def _keep_coverage(self) -> None:
        measurements, missing = self._measurements, self._find_modules()
        for mark, compiled in self._compiled.items():
            name = self._found[mark].symbols.name if mark in self._found else name_of(compiled.url) or "A module"
            why = compiled.why or ("probar could not get its bytes" if mark in missing else "")
            if why and not library_of(f"/{name}"):
                measurements.not_measured[f"{name} was not measured: {why}."] = None
            elif not why and mark in self._found and mark not in measurements.code:
                loaded, sources = self._found[mark], self._run.environment.stacks.sources
                with READING:
                    measurements.code[mark] = OwnCode(
                        loaded, sources, self._instruments.layout_of(loaded.symbols.module)
                    )
        if self._workers.unseen:
            measurements.not_measured[self._workers.unseen] = None

    def _restore(self, frames: Sequence[RawFrame]) -> Sequence[RawFrame]:
        self._find_modules()
        for url in {frame.url for frame in frames if frame.is_wasm}:
            for mark, loaded in self._found.items():
                if not self._compiled[mark].why and (restored := self._restored(frames, url, mark, loaded)) is not None:
                    frames = restored
                    break
        return frames

    def _restored(self, frames: Sequence[RawFrame], url: str, mark: str, loaded: LoadedModule) -> list[RawFrame] | None:
        """With the frames of that address as this module's own. `None` if they cannot be."""
        layout, address, restored = self._instruments.layout_of(loaded.symbols.module), f"http://rewritten/{mark}", []
        self._run.environment.stacks.files.embedded[address] = loaded
        for frame in frames:
            if not (frame.is_wasm and frame.url == url):
                restored.append(frame)
                continue
            try:
                original = layout.restore(frame)
            except ValueError:
                return None
            if original and not fits(original, loaded.symbols):
                return None
            if original:
                restored.append(replace(original, url=address))
        is_empty = not any(frame.url == address for frame in restored)
        return None if is_empty else restored


def _is_helper(mark: str) -> bool:
    size = mark.partition("-")[0]
    return not size.isdecimal() or int(size[:12]) < _HELPER_BYTES
