"""The run's end of `page/monitor.js`: installs a playbook's conditions in the page, and takes in the states entered."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.variables import Variables
from probar_tui.browser import selector_engine
from probar_tui.browser.failure import DocumentChanged, PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import InputError
from probar_tui.playbook.code import BadCode, Code
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import ANY_STATE
from probar_tui.playbook.parts import expressions_in
from probar_tui.runner.deadline import Deadline
from probar_tui.runner.page_code import RUN, boot_script, checkable, machine_definition

ASSERTION_WAIT_S = 5
POLL_S = 0.025
HEARTBEAT_S = 1
BEAT_MS = 100
MAX_LOG = 10_000


@dataclass
class Entry:
    state: str
    first: bool
    """The first state of its document."""
    judged: "asyncio.Future[dict[str, Any]]" = field(default_factory=asyncio.Future)

    @classmethod
    def unjudged(cls, state: str) -> "Entry":
        entry = cls(state, first=False)
        entry.judged.set_result({})
        return entry


def _verdict(check: Check, raw: dict[str, Any]) -> Verdict:
    error = raw.get("error", "")
    notes = (*([error] if error else []), *raw.get("notes", ()))
    return Verdict(check, raw["holds"], notes, error, tuple(raw.get("missed", ())))


def holding(verdicts: Iterable[Verdict]) -> bool:
    return not any(verdict.fails for verdict in verdicts)


class Monitor:
    """Judges conditions in the page, and keeps the log of the states that the app has entered."""

    def __init__(self, tab: Tab, playbook: CompiledPlaybook, variables: Variables, deadline: Deadline) -> None:
        self.log: deque[Entry] = deque()
        """States entered that the run has not dealt with yet, oldest first."""
        self.last_verdicts: tuple[Verdict, ...] = ()
        """What the running wait last saw, to explain a timeout."""
        self._listener: Callable[[], object] | None = None
        self._tab, self._playbook, self._variables, self._deadline = tab, playbook, variables, deadline
        self._latest: str | None = None
        self._unjudged: dict[str, Entry] = {}
        self._arrived = asyncio.Event()
        self._wanted: set[str] = set()
        self._sent: dict[str, Any] = {}
        self._has_engine = self._blank_has_runtime = False

    async def install(self) -> None:
        await self._tab.expose("__probarPost", self._receive)
        await self._tab.prepare(f"if (window === top) {{ {boot_script()} }}")
        await self.define(self._playbook)

    async def define(self, playbook: CompiledPlaybook) -> None:
        """Gives the page, and every later document, this text of the playbook."""
        if any(playbook.compiler.expression(source).needs_engine for _, source in expressions_in(playbook.definition)):
            await self._add_engine()
        definition = f"{RUN}?.define({machine_definition(playbook)})"
        try:
            has_code = playbook.definition.machine or playbook.definition.functions
            if has_code or not self._is_blank:
                await self._evaluate(definition)
        except PageFailure:
            await self._find_bad_syntax(playbook)
            raise
        await self._tab.prepare(definition)
        self._playbook = playbook
        self._wanted.update(name for code in self._codes() for name in code.variables)
        await self.share_variables()

    async def share_variables(self) -> None:
        """The page gets only the variables that its conditions name."""
        self._variables.refer_to(self._wanted)
        values = {name: value for name, value in self._variables.values.items() if name in self._wanted}
        if values != self._sent:
            update = f"{RUN}?.conditions.setVariables({json.dumps(values)})"
            await self._tab.prepare(update)
            await self._ask(update)
            self._sent = values

    @contextmanager
    def listening(self, listener: Callable[[], object]) -> Iterator[None]:
        """Calls `listener` after each new entry in the log."""
        self._listener = listener
        try:
            yield
        finally:
            self._listener = None

    async def next_entry(self) -> Entry:
        while not self.log:
            self._arrived.clear()
            await self.advance()
            try:
                async with asyncio.timeout(BEAT_MS / 1000 if self._playbook.has_snapshots else HEARTBEAT_S):
                    await self._arrived.wait()
            except TimeoutError:  # When Playwright's driver dies, only a call finds out.
                await self._ask("0")
        return self.log.popleft()

    async def advance(self, ms: float = BEAT_MS) -> None:
        """With snapshots, the app's clock moves only here, so that an animation is at the same frame in every run."""
        if self._playbook.has_snapshots:
            await self._ask(f"window.__probarTape?.advance({ms})")

    async def pass_time(self, ms: float) -> None:
        await (self.advance(ms) if self._playbook.has_snapshots else asyncio.sleep(ms / 1000))

    async def idle(self) -> None:
        """Between two looks at a condition."""
        await self.advance()
        await asyncio.sleep(BEAT_MS / 1000 if self._playbook.has_snapshots else POLL_S)

    async def hold(self, *, still: bool) -> None:
        await self._ask(f"void window.__probarTape?.{'hold' if still else 'release'}()")

    async def controls(self) -> list[str]:
        return list(await self._ask(f"{RUN}.controls()"))

    async def on_arrival(self, entry: Entry, checks: Sequence[Check]) -> tuple[Verdict, ...]:
        """The verdicts at the moment the state was entered. A check added since is judged now."""
        raw = await asyncio.shield(entry.judged)
        late = iter(await self.judge([check for check in checks if check.condition not in raw]))
        return tuple(
            _verdict(check, raw[check.condition]) if check.condition in raw else next(late) for check in checks
        )

    async def judge(self, checks: Sequence[Check]) -> tuple[Verdict, ...]:
        if not checks:
            return ()
        codes = [await self._ready(self._playbook.compiler.expression(check.condition)) for check in checks]
        return tuple(map(_verdict, checks, await self._ask(f"{RUN}.judge([{','.join(codes)}])")))

    async def wait_for(self, checks: Sequence[Check], give_up: Callable[[], object] = bool) -> tuple[Verdict, ...]:
        while not holding(verdicts := await self.judge(checks)) and not give_up():
            self.last_verdicts = verdicts
            await self.idle()
        self.last_verdicts = ()
        return verdicts

    async def expect(self, checks: Sequence[Check], give_up: Callable[[], object] = bool) -> tuple[Verdict, ...]:
        """Gives checks a few seconds to come true, since a page often shows a result a moment after its cause."""
        limit_s = self._deadline.spent_s + ASSERTION_WAIT_S
        return await self.wait_for(checks, lambda: self._deadline.spent_s > limit_s or give_up())

    async def soon(self, holds: Callable[[], Awaitable[bool]]) -> bool:
        limit_s = self._deadline.spent_s + ASSERTION_WAIT_S
        while not await holds():
            if self._deadline.spent_s > limit_s:
                return False
            await self.idle()
        return True

    async def run(self, source: str) -> Any:
        """Runs a script once, and returns its value."""
        try:
            return (await self._value(source, self._evaluate, acts=True))["value"]
        except DocumentChanged:  # The script itself navigated.
            return None

    async def read(self, expression: str) -> Any:
        """An expression's value, waiting a few seconds for the elements that it reads."""
        limit_s = self._deadline.spent_s + ASSERTION_WAIT_S
        while True:
            try:
                return (await self._value(expression, self._ask))["value"]
            except CheckFailure as failure:
                self.last_verdicts = failure.verdicts
                if not failure.verdicts[0].missed or self._deadline.spent_s > limit_s:
                    raise
            await self.idle()

    async def launch(self, recorded: dict[str, Any]) -> None:
        """Starts a recorded script, and does not wait for it: what it waits for comes later on the tape."""
        for name, value in recorded.get("variables", {}).items():
            self._variables.set(name, value)
        with suppress(BadCode, DocumentChanged):
            js = await self._ready(self._playbook.compiler.statements(str(recorded.get("code"))))
            await self._tab.evaluate(f"void {RUN}.conditions.value({js}, true)")

    async def show(self, source: str, *, acts: bool) -> str:
        """An expression's value as a console would print it."""
        shown: str = (await self._value(source, self._tab.evaluate_briefly, acts=acts))["shown"]
        return shown

    async def watch(self, state: str, following: Iterable[str]) -> None:
        watched = checkable(self._playbook, {state, *following})
        await self._ask(f"{RUN}.expect({json.dumps(state)}, {json.dumps(watched)})")

    async def rearm(self) -> None:
        """A violation is reported once, until this is called."""
        await self._ask(f"{RUN}.rearm()")

    async def next_frame(self) -> None:
        await self._ask(f"{RUN}.nextFrame()")

    async def observed(self) -> tuple[str | None, str]:
        """The state that the app gives now, and the error that `observe` throws."""
        seen = await self._ask(f"{RUN}.observed()")
        return seen["state"], seen["error"]

    async def selectors(self) -> list[str]:
        return list(await self._ask(f"{RUN}.conditions.selectors()"))

    async def undefined_names(self) -> list[str]:
        """Every name that the playbook's conditions use and that neither it nor the page defines now."""
        names = sorted(
            {name for code in self._codes() for name in code.names} - self._playbook.definition.functions.keys()
        )
        kinds = await self._value(f"[{', '.join(f'typeof {name}' for name in names)}]", self._ask)
        return [name for name, kind in zip(names, kinds["value"], strict=True) if kind == "undefined"]

    def _codes(self) -> list[Code]:
        return [self._playbook.compiler.expression(source) for _, source in expressions_in(self._playbook.definition)]

    async def _add_engine(self) -> None:
        if not self._has_engine:
            await self._tab.prepare(f"if (window === top) {selector_engine.installation()}")
            if not self._is_blank or self._playbook.is_spec or self._playbook.setup:
                await self._ask(selector_engine.installation())
            self._has_engine = True

    async def _ready(self, code: Code) -> str:
        if code.needs_engine:
            await self._add_engine()
        if code.variables:
            self._wanted |= code.variables
            await self.share_variables()
        return code.js

    async def _value(self, source: str, evaluate: Callable[[str], Any], *, acts: bool = False) -> dict[str, Any]:
        js = await self._ready(code := self._playbook.compiler.statements(source))
        action = {
            "code": source,
            "variables": {name: value for name, value in self._sent.items() if name in code.variables},
        }
        raw: dict[str, Any] = await evaluate(f"{RUN}.conditions.value({js}, {json.dumps(action if acts else None)})")
        if not raw["holds"]:
            raise CheckFailure(raw["error"], (_verdict(Check(source), raw),))
        return raw

    async def _ask(self, expression: str) -> Any:
        while True:
            try:
                return await self._evaluate(expression)
            except DocumentChanged:
                await asyncio.sleep(POLL_S)

    async def _evaluate(self, expression: str) -> Any:
        """The blank page that a tab starts with gets the runtime only if it is asked, as it seldom is."""
        if self._is_blank and not self._blank_has_runtime:
            self._blank_has_runtime = True
            await self._tab.evaluate(f"{{ {boot_script()} void 0 }}")
        return await self._tab.evaluate(expression)

    @property
    def _is_blank(self) -> bool:
        return self._tab.url == "about:blank"

    async def _find_bad_syntax(self, playbook: CompiledPlaybook) -> None:
        """The browser is stricter than the parser that read the playbook."""
        for keys, source in expressions_in(playbook.definition):
            try:
                await self._tab.evaluate(f"void ({playbook.compiler.expression(source).js})")
            except PageFailure as failure:
                if failure.message.startswith("SyntaxError"):
                    raise InputError(f"{failure.message}.", f"It reads: {source}", playbook.locate(keys)) from failure

    def _receive(self, messages: list[dict[str, Any]]) -> None:
        for message in messages:
            if message["type"] == "entered":
                self._entered(message["id"], Entry(message["state"], message["first"]))
            elif message["type"] == "violated":
                self._violated(message["state"], message["key"], message["verdict"])
            elif entry := self._unjudged.pop(message["id"], None):
                entry.judged.set_result(dict(zip(message["keys"], message["verdicts"], strict=True)))

    def _entered(self, name: str, entry: Entry) -> None:
        if entry.first:  # The last document is gone, with any verdict that it still owed.
            while self._unjudged:
                self._unjudged.popitem()[1].judged.set_result({})
            if entry.state == self._latest and self._playbook.graph.observed:
                return
        if len(self.log) >= MAX_LOG:
            self._tab.on_failure(
                PageFailure(f"The app changed state more than {MAX_LOG:,} times ahead of the playbook.")
            )
            return
        self._latest = entry.state
        self._unjudged[name] = entry
        self.log.append(entry)
        self._arrived.set()
        if self._listener:
            self._listener()

    def _violated(self, state: str, condition: str, raw: dict[str, Any]) -> None:
        rules = [
            violation
            for violation in self._playbook.graph.machine.invariant_violations
            if violation.state in (state, ANY_STATE)
        ]
        reason = next((rule.reason for rule in rules if rule.condition == condition), "")
        verdict = _verdict(Check(f"!({condition})", reason), {**raw, "holds": False})
        what = "cannot be checked" if verdict.error else "came true"
        self._tab.on_failure(CheckFailure(f"In '{state}', a violation {what}: {reason or condition}", (verdict,)))
