"""The dashboard's frame: the status line, the tabs, the footer and the keys that work everywhere."""

import asyncio
import gc
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from textual.app import App, ComposeResult, SystemCommand
from textual.content import Content
from textual.screen import Screen
from textual.widgets import TabbedContent, TabPane, Tabs

from probar_tui.config.project import CONFIG_NAME, Project
from probar_tui.core.errors import ExitCode, Problem
from probar_tui.core.events import Warned
from probar_tui.core.storage import shipped
from probar_tui.core.text import printable
from probar_tui.jobs.load import LoadTest
from probar_tui.jobs.serve import Reopen, Superseded, Workspace
from probar_tui.reports.debuglog import DebugLog
from probar_tui.reports.serving import address_notes
from probar_tui.tui import themes
from probar_tui.tui.help import help_lines
from probar_tui.tui.keys import EVERYWHERE, KEYS, TABS, bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.files.tab import FilesTab
from probar_tui.tui.tabs.lint.tab import LintTab
from probar_tui.tui.tabs.load.tab import LoadTab
from probar_tui.tui.tabs.reload import ReloadTab
from probar_tui.tui.widgets.alerts import Alerts
from probar_tui.tui.widgets.dialogs import Reading
from probar_tui.tui.widgets.footer import Footer
from probar_tui.tui.widgets.status import StatusLine

if TYPE_CHECKING:
    from probar_tui.tui.tabs.debugger.launch import Launch

PULL_S = 0.15
COLLECT_S = 60
"""Drawing leaves about 2 MB of cycles a minute, which Python would let pile up for ten."""
MAX_TOASTS = 3
_LATE_MODULES = ("probar_tui.tui.tabs.debugger.tab", "probar_tui.tui.tabs.score")
"""With Playwright and the playbook model, these are a third of start-up. They load behind the first screen."""


class Dashboard(App[Project]):
    """It ends with a project where the user asks to start again with that."""

    TITLE = "probar"
    CSS_PATH = sorted(shipped("styles").glob("*.tcss"))
    BINDINGS = bindings(EVERYWHERE)
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = None

    def __init__(self, workspace: Workspace, launch: "Launch | None" = None, load: LoadTest | None = None) -> None:
        super().__init__()
        self.workspace, self.animation_level = workspace, "none"
        self.tabs: dict[str, BaseTab] = {
            "Files": FilesTab(workspace),
            "Lint": LintTab(workspace),
            "Reload": ReloadTab(workspace),
            "Load": LoadTab(workspace, load),
        }
        """The tabs that are there so far."""
        if launch:
            self.tabs |= _late_tabs(workspace, launch)
        self._adding_tabs = asyncio.Lock()
        self._tabbed = TabbedContent(initial="Debugger" if launch else "Load" if load else "Files")
        self._status = StatusLine(workspace)
        self._alerts = Alerts(workspace)
        self._unavailable = {"restart"}
        self._badges = dict.fromkeys(TABS, "")
        self.ansi_theme_dark, self.ansi_theme_light = map(themes.named_colours, (themes.DARK, themes.LIGHT))
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        remembered = themes.remembered_theme()
        self.theme = remembered if remembered in self.available_themes else themes.DARK.name
        workspace.bus.subscribe(Warned, lambda event: self.call_later(self._warn, event.problem))
        changed = Problem(f"{CONFIG_NAME} has changed.", "Press ctrl+r to start again with it.")
        workspace.bus.subscribe(Superseded, lambda _: self.call_later(self._warn, changed))

    def compose(self) -> ComposeResult:
        yield self._status
        with self._tabbed:
            for name in TABS:
                with TabPane(self._title(name), id=name):
                    if name in self.tabs:
                        yield self.tabs[name]
        yield self._alerts
        yield Footer()

    def on_mount(self) -> None:
        self._tabbed.query_one(Tabs).can_focus = False
        self.theme_changed_signal.subscribe(self, lambda theme: themes.remember_theme(theme.name))
        self.set_interval(PULL_S, self.pull)
        self.set_interval(COLLECT_S, lambda: gc.collect())  # Textual cannot call a built-in.
        self.call_after_refresh(self.run_worker, self._add_late_tabs)
        for warning in self.workspace.project.warnings:
            self._warn(warning)
        if notes := list(address_notes(self.workspace)):
            self.notify("\n".join(notes), markup=False, timeout=20)

    async def run_action(self, *args: Any, **kwargs: Any) -> bool:
        """A key's effect shows at once, and not at the next pull."""
        handled = await super().run_action(*args, **kwargs)
        self.call_later(self.pull)
        return handled

    def pull(self) -> None:
        if not self.is_running or self._tabbed.active not in self.tabs:
            return
        self._status.pull()
        self._alerts.pull()
        held, builder = self.workspace.server.holds.waiting, self.workspace.builder
        troubled = self.workspace.diagnoses or (builder and builder.is_stale)
        needs: dict[str, object] = {"decide": held, "hold_no_more": held, "alerts": troubled, "build": builder}
        needs["restart"] = self.workspace.successor
        if (unavailable := {action for action, met in needs.items() if not met}) != self._unavailable:
            self._unavailable = unavailable
            self.refresh_bindings()
        self.tabs[self._tabbed.active].tick()
        for name, tab in self.tabs.items():
            if (badge := tab.badge()) != self._badges[name]:
                self._badges[name] = badge
                self._tabbed.get_tab(name).label = self._title(name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in self._unavailable and not (action == "show_tab" and self.screen.is_modal)

    async def on_tabbed_content_tab_activated(self) -> None:
        tab = await self._tab(self._tabbed.active)
        if not tab.has_focus_within:
            tab.take_focus()
        self.pull()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for scope in dict.fromkeys((self._tabbed.active, EVERYWHERE, *TABS)):
            for binding in KEYS[scope]:
                if binding.action not in ("command_palette", "interrupt"):
                    title = binding.tooltip if scope == EVERYWHERE else f"{scope}: {binding.tooltip}"
                    key = binding.key_display or binding.key.split(",")[0]
                    yield SystemCommand(f"{title}  ({key})", "", partial(self._run_command, scope, binding.action))
        yield SystemCommand("Choose a theme", "", self.action_change_theme)
        yield SystemCommand("Save a screenshot as SVG", "", lambda: self.set_timer(0.1, self.deliver_screenshot))

    async def action_show_tab(self, name: str) -> None:
        tab = await self._tab(name)
        self.screen.minimize()
        # The focus goes first: a pane that still had it would bring its own tab back.
        self.screen.set_focus(None)
        self._tabbed.active = name
        tab.take_focus()
        self.screen.refresh(layout=True)  # Or the change of focus has the old tab drawn once more first.

    async def on_base_tab_led_to(self, event: BaseTab.LedTo) -> None:
        await self.action_show_tab(event.tab)
        self.tabs[event.tab].go_to(event.subject)

    def action_decide(self, release: bool) -> None:
        for hold in self.workspace.server.holds.waiting[:1]:
            hold.decide(release=release)

    def action_hold_no_more(self) -> None:
        self.workspace.server.holds.release_all()

    def action_alerts(self) -> None:
        places = (found.stack.location for found in self.workspace.diagnoses)
        edit = self.tabs[self._tabbed.active].editor_for(next(filter(None, places), None))
        self.push_screen(Reading("What is wrong", self._alerts.details(), edit))

    def action_copy(self) -> None:
        toasts = [
            notification.message for notification in self._notifications if notification.severity != "information"
        ]
        text = "\n".join([*toasts, self.tabs[self._tabbed.active].copyable()]).strip()
        if text:
            self.copy_to_clipboard(text)
        self.notify("Copied." if text else "There is nothing here to copy.", timeout=2)

    def action_build(self) -> None:
        if self.workspace.builder:
            self.workspace.builder.ask()

    def action_restart(self) -> None:
        self.exit(self.workspace.successor)

    def action_open_browser(self) -> None:
        self.run_worker(self.workspace.open_app())

    def action_zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.focused:
            self.screen.maximize(self.focused, container=False)

    def action_switch_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        self.push_screen(Reading("Keys", help_lines(self._tabbed.active, self.get_key_display)))

    def action_interrupt(self) -> None:
        self.exit(return_code=ExitCode.INTERRUPTED)

    async def _run_command(self, scope: str, action: str) -> None:
        if scope != EVERYWHERE and scope != self._tabbed.active:
            await self.action_show_tab(scope)
        if not await self.run_action(action, self.tabs.get(scope, self)):
            self.notify("That does not apply at the moment.", timeout=3)

    async def _tab(self, name: str) -> BaseTab:
        """Waits for a tab that is still loading. Keys that are typed meanwhile wait too, and so reach it."""
        if name not in self.tabs:
            await self._add_late_tabs()
        return self.tabs[name]

    async def _add_late_tabs(self) -> None:
        async with self._adding_tabs:
            if self.tabs.keys() == TABS.keys():
                return
            for module in _LATE_MODULES:
                await asyncio.to_thread(import_module, module)
            if gc.get_freeze_count():
                gc.freeze()  # The new modules join those that `run_dashboard` froze.
            for name, tab in _late_tabs(self.workspace, None).items():
                await self._tabbed.get_pane(name).mount(tab)
                self.tabs[name] = tab

    def _title(self, name: str) -> Content:
        badge = self._badges[name]
        style = "$error" if badge.startswith("✗") else "$success" if badge.startswith("✓") else "$warning"
        return Content.assemble((f"{TABS[name]} ", "$text-primary"), name, (f" {badge}" if badge else "", style))

    def _warn(self, problem: Problem) -> None:
        if len(self._notifications) < MAX_TOASTS:
            self.notify(printable(f"{problem} {problem.hint}"), severity="warning", markup=False, timeout=10)


def _late_tabs(workspace: Workspace, launch: "Launch | None") -> dict[str, BaseTab]:
    from probar_tui.tui.tabs.debugger.tab import DebuggerTab
    from probar_tui.tui.tabs.score import ScoreTab

    return {"Debugger": DebuggerTab(workspace, launch), "Score": ScoreTab(workspace)}


async def run_dashboard(
    project: Project, launch: "Launch | None" = None, load: LoadTest | None = None, reopen: Reopen | None = None
) -> int:
    """The server starts first, so that a taken port is a plain error and not a screen."""
    while True:
        workspace = Workspace(project.having(lint=project.settings.lint is not False), reopen)
        app = Dashboard(workspace, launch, load)
        log = DebugLog(workspace).writing() if project.settings.log_file else nullcontext()
        async with workspace:
            try:
                gc.freeze()  # Else a full collection walks every module, and holds a key up for 100 ms.
                with log:
                    successor = await app.run_async()
            finally:
                gc.unfreeze()
                for tab in app.tabs.values():
                    await tab.close()
        if (task := asyncio.current_task()) and task.cancelling():  # Textual swallows what a signal brings.
            return ExitCode.INTERRUPTED
        if successor is None:
            return app.return_code or 0
        project = successor
