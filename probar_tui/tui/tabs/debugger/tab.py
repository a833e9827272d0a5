"""Takes the Debugger tab's keys to the session."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import Location, ProbarError
from probar_tui.core.text import one_line
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.commands import Command
from probar_tui.debugger.controller import Mode
from probar_tui.jobs import explore
from probar_tui.jobs.serve import Workspace
from probar_tui.playbook.load import CompiledPlaybook, load
from probar_tui.reports.steps import MARKS
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.debugger.exploring import Exploring
from probar_tui.tui.tabs.debugger.launch import Launch, project_of
from probar_tui.tui.tabs.debugger.playbook_list import PlaybookList
from probar_tui.tui.tabs.debugger.session import Moment, Session
from probar_tui.tui.tabs.debugger.source_keys import SourceKeys
from probar_tui.tui.tabs.debugger.suite import SuiteRun
from probar_tui.tui.tabs.debugger.view import Panes
from probar_tui.tui.tabs.debugger.words import ListedPlaybook, Upcoming
from probar_tui.tui.widgets.dialogs import Choice, Question
from probar_tui.tui.widgets.rows import Rows

LIST_READ_S = 1


def _breakpoints(specs: Iterable[str]) -> Breakpoints:
    """Requests are left to the dashboard's server, which holds them for every page."""
    return replace(Breakpoints.parse(specs), requests=[])


class DebuggerTab(SourceKeys):
    """Lists the playbooks, and runs one step by step."""

    BINDINGS = bindings("Debugger")

    def __init__(self, workspace: Workspace, launch: Launch | None = None) -> None:
        super().__init__(workspace)
        self.session: Session | None = None
        self.suite: SuiteRun | None = None
        self.panes = Panes(may_use_pixels=workspace.project.settings.terminal_images)
        self._launch = launch or Launch([], "step", _breakpoints(workspace.project.settings.break_on))
        self._playbook_list = PlaybookList(
            workspace.project,
            [playbook.path for playbook in self._launch.playbooks if not playbook.is_replay],
            self._launch.overrides,
        )
        self._list_read_at = float("-inf")
        self._watches: list[str] = []
        self._shows_text = False
        self._asked_early: Mode | None = None

    def compose(self) -> ComposeResult:
        yield self.panes

    def on_mount(self) -> None:
        if self._launch.playbooks:
            self._start(self._launch.playbooks[0], self._launch.mode)

    def on_show(self) -> None:
        if self.session:
            self.session.in_view = True

    def on_hide(self) -> None:
        if self.session:
            self.session.in_view = False

    async def close(self) -> None:
        if self.session:
            await self.session.close()
        if self.suite:
            await self.suite.close()

    def badge(self) -> str:
        session = self.session
        if session and session.result:
            return MARKS[session.result.status][0]
        if self.suite and self.suite.alive:
            return self.suite.progress
        if self.suite and self.suite.result:
            return "✓" if self.suite.result.passed else "✗"
        pause = self.debugger.pause if self.debugger else None
        return "✗ paused" if pause and pause.failure else "paused" if pause else ""

    def copyable(self) -> str:
        if self.panes.outline.has_focus and (row := self.panes.outline.selected):
            return row.selector
        selected = self.panes.steps.selected
        where = selected.result.where if isinstance(selected, Moment) else None
        return f"{where or ''}\n{self.panes.state.text.plain}"

    def pull(self) -> None:
        self.pull_source()
        if self.session:
            self.panes.show_session(self.session, self._launch.breakpoints)
            return
        if time.monotonic() - self._list_read_at > LIST_READ_S:
            self._list_read_at = float("inf")
            self.run_worker(self._read_list)  # type: ignore[arg-type]
        listed, suite = self._playbook_list.playbooks, self.suite
        self.panes.show_list(
            suite.over(listed) if suite and suite.alive and listed else listed, suite.progress if suite else ""
        )
        if self._asked_early and self._playbook_list.playbooks is not None:
            mode, self._asked_early = self._asked_early, None
            self._go(Command.STEP, mode)

    def available(self) -> set[str]:
        session, debugger, selected = self.session, self.debugger, self.panes.steps.selected
        usable = {"next_pane"} if self.panes.has_class("-no-machine") else {"next_pane", "machine"}
        if selected and not (session and session.playbook.is_replay):
            usable.add("edit")
        if self.suite and self.suite.alive:
            return usable | {"stop"}
        if session is None:
            listed = self._playbook_list.playbooks or ()
            usable |= {"explore"}
            if any(item.playbook and item.in_suite for item in listed):
                usable.add("run_all")
            if any(item.last and not item.last.passed for item in listed):
                usable.add("run_failed")
            has_failure = isinstance(selected, ListedPlaybook) and selected.last and selected.last.step
            if has_failure:
                usable.add("open_failure")
            can_start = self._playbook_list.playbooks is None or (
                isinstance(selected, ListedPlaybook) and selected.playbook
            )
            return usable | ({"step", "go_on"} if can_start else set())
        usable = {"edit"} if self.shows_source else usable | {"text_view"}
        usable |= self.source_actions()
        if not session.alive:
            return usable | {"again", "pick"}
        pause = debugger.pause if debugger else None
        usable |= {"stop", "go_on"} | ({"retry", "skip"} if pause and pause.failure else {"step"})
        if pause and session.tab and session.tab.gone:
            usable.add("again")
        if isinstance(selected, Upcoming) and not self.shows_source:
            usable.add("breakpoint")
        if debugger and pause:
            usable |= {"fail_request"} if pause.request else {"evaluate", "watch"}
            if debugger.earlier():
                usable.add("back")
            if pause.failure and pause.failure.mismatch:
                usable.add("accept")
            if pause.repeats:
                usable.add("repeat")
            if debugger.choices():
                usable.add("choose")
        return usable

    async def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.panes.source.frames:
            self.select_frame()
        elif event.rows in (self.panes.steps, self.panes.source.code) and event.clicks == 2:
            if "breakpoint" in self.available():
                await self.action_breakpoint()
            elif self.session is None and "step" in self.available():
                self.action_step()
        elif event.rows is self.panes.outline and event.clicks == 2 and (row := self.panes.outline.selected):
            self.app.copy_to_clipboard(row.selector)
            self.notify(f"Copied {one_line(row.selector)}", markup=False, timeout=3)

    def action_run_all(self) -> None:
        self._run_suite(last_failed=False)

    def action_run_failed(self) -> None:
        self._run_suite(last_failed=True)

    def action_open_failure(self) -> None:
        if isinstance(selected := self.panes.steps.selected, ListedPlaybook) and selected.playbook and selected.last:
            self._start(selected.playbook, "breakpoints", until=selected.last.step, config=selected.config)

    def action_explore(self) -> None:
        """With the rules of the selected playbook, if it has a machine."""

        def open_finding(path: str | None) -> None:
            self._list_read_at = float("-inf")
            if path:
                self._start(load(Path(path))[0], "breakpoints")

        selected = self.panes.steps.selected
        playbook = selected.playbook if isinstance(selected, ListedPlaybook) else None
        served = self.workspace.project
        options = explore.Options(
            project=project_of(playbook, served) if playbook else served,
            playbook=playbook if playbook and playbook.graph.observed else None,
            builds=False,
        )
        self.app.push_screen(Exploring(options), open_finding)

    async def action_text_view(self) -> None:
        if session := self.session:
            session.reads_outline = self._shows_text = not session.reads_outline
            self.pull()
            (self.panes.outline if self._shows_text else self.panes.steps).focus()
            await session.look()

    def action_step(self) -> None:
        self._go(Command.STEP, "step")

    def action_go_on(self) -> None:
        self._go(Command.CONTINUE, "breakpoints")

    def action_retry(self) -> None:
        self._go(Command.RETRY)

    def action_skip(self) -> None:
        self._go(Command.SKIP)

    def action_fail_request(self) -> None:
        self._go(Command.FAIL_REQUEST)

    def action_accept(self) -> None:
        try:
            if debugger := self.debugger:
                debugger.accept_snapshot()
        except ProbarError as error:
            self.complain(error.problem)

    def action_repeat(self) -> None:
        self._go(Command.REPEAT)

    def action_back(self) -> None:
        """To before the selected step, if that is an earlier one."""
        selected, debugger = self.panes.steps.selected, self.debugger
        if debugger and (earlier := debugger.earlier()):
            wanted = selected.results if isinstance(selected, Moment) else earlier[-1]
            debugger.resume(min(earlier, key=lambda count: abs(count - wanted)))

    def action_stop(self) -> None:
        if running := self.session or self.suite:
            running.stop()

    async def action_pick(self) -> None:
        await self.close()
        self.session, self._list_read_at = None, float("-inf")
        self.panes.steps.focus()

    async def action_again(self) -> None:
        if (session := self.session) is None:
            return
        await self.action_pick()
        if session.playbook.is_replay:
            self._start(session.playbook, "step")
            return
        await self._read_list()
        same_file = [
            playbook for playbook in self._playbook_list.playbooks or () if playbook.path == session.playbook.path
        ]
        playbooks = sorted(
            (playbook.playbook for playbook in same_file if playbook.playbook),
            key=lambda playbook: playbook.name != session.playbook.name,
        )
        if playbooks:
            self._start(playbooks[0], self._launch.mode)

    async def action_breakpoint(self) -> None:
        if self.shows_source:
            await self.toggle_line()
        elif self.session and isinstance(selected := self.panes.steps.selected, Upcoming):
            self._launch.breakpoints.toggle(selected.step.id)
            self.session.touch()

    def action_next_pane(self) -> None:
        self.panes.inspector.next_pane()

    def action_machine(self) -> None:
        self.panes.toggle_class("-machine")
        (self.panes.machine if self.panes.has_class("-machine") else self.panes.steps).focus()

    async def action_edit(self) -> None:
        selected, debugger = self.panes.steps.selected, self.debugger
        crashed_at = selected.result.stack.location if isinstance(selected, Moment) else None
        if where := (self.panes.source.cursor_location if self.shows_source else crashed_at):
            await self.edit(where)
        elif isinstance(selected, ListedPlaybook):
            await self.edit(
                next((problem.where for problem in selected.problems if problem.where), Location(selected.path))
            )
        elif debugger and (debugger.edit_problems or isinstance(selected, Upcoming)):
            await self.edit(debugger.place_to_edit(selected.step if isinstance(selected, Upcoming) else None))
        elif isinstance(selected, Moment) and selected.result.where:
            await self.edit(selected.result.where)

    def action_choose(self) -> None:
        if (debugger := self.debugger) is None:
            return
        ways = {choice.id: choice for choice in debugger.choices()}
        labels = [
            (name, Text.assemble(one_line(name), (one_line(f"  → {way.to}"), "dim"))) for name, way in ways.items()
        ]

        def take(name: str | None) -> None:
            if name:
                debugger.resume(ways[name])

        self.app.push_screen(Choice(f"Leave '{debugger.run.state}' by", labels), take)

    def action_evaluate(self) -> None:
        async def evaluate(source: str | None) -> None:
            if source and (debugger := self.debugger) and self.panes.source.stop:
                self.panes.source.evaluated.insert(0, await debugger.evaluate(source))
                self.draw_source()
            elif source and (debugger := self.debugger):
                inspector = self.panes.inspector
                inspector.pane = "Console"
                inspector.evaluated.append((time.time(), "input", source))
                value = await debugger.evaluate(source)
                inspector.evaluated.append((time.time(), "output", value))

        question = (
            ("Show a variable", "item->next") if self.panes.source.stop else ("Evaluate in the page", "text('h1')")
        )
        self.app.push_screen(Question(*question), evaluate)

    def action_watch(self) -> None:
        async def watch(source: str | None) -> None:
            if source and self.session and (debugger := self.debugger):
                debugger.toggle_watch(source)
                self._watches = debugger.watches
                self.panes.inspector.pane = "Variables"
                await self.session.look()
                self.draw_source()

        self.app.push_screen(Question("Watch an expression; give one again to drop it", "peak_memory_mb()"), watch)

    def _go(self, command: Command, mode: Mode = "step") -> None:
        if self.session:
            self.session.answer(command)
        elif self._playbook_list.playbooks is None:
            self._asked_early = mode
        elif isinstance(selected := self.panes.steps.selected, ListedPlaybook) and selected.playbook:
            self._start(selected.playbook, mode)

    def _run_suite(self, *, last_failed: bool) -> None:
        def ended() -> None:
            self._playbook_list.read()
            self._redraw_soon()

        listed = self._playbook_list.playbooks or ()
        playbooks = [item.playbook for item in listed if item.playbook and (item.in_suite or last_failed)]
        options = self._launch.suite_options(playbooks, self.workspace, last_failed=last_failed)
        self.suite = SuiteRun(options, ended, self.complain)

    def _start(
        self, playbook: CompiledPlaybook, mode: Mode, until: str = "", config: BrowserConfig | None = None
    ) -> None:
        launch, self.suite = replace(self._launch, mode=mode, until=until, only_config=config), None
        self.session = Session(playbook, self.workspace, launch, self._redraw_soon)
        self.session.watches, self.session.reads_outline = self._watches, self._shows_text
        self._redraw_soon()

    def _redraw_soon(self) -> None:
        self.call_later(self.tick)

    async def _read_list(self) -> None:
        await asyncio.to_thread(self._playbook_list.read)
        self._list_read_at = time.monotonic()
        self._redraw_soon()
