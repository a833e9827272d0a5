"""Makes the pages of one run."""

import re
from dataclasses import replace
from pathlib import Path

from probar_tui.actions.context import ActionContext
from probar_tui.actions.snapshot import SNAPSHOT_FOLDER
from probar_tui.actions.variables import Variables
from probar_tui.config.browsers import BrowserConfig, Viewport
from probar_tui.config.settings import Settings
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.parts import actions_in
from probar_tui.runner.deadline import Deadline
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.monitor import Monitor
from probar_tui.runner.tracker import StateTracker


class PageFactory:
    """What all of a run's pages share, and how a new one is made. `Run` adds the steps and their results."""

    def __init__(self, playbook: CompiledPlaybook, environment: RunEnvironment) -> None:
        self.playbook, self.environment = playbook, environment
        self.variables = (
            environment.handed_on.setdefault(playbook.path, Variables()) if playbook.is_spec else Variables()
        )
        self.deadline = Deadline()
        self.hooks: list[RunHook] = []
        self._strays: set[str] = set()
        """Transitions whose actions were followed by another change than theirs, in any page."""
        self.baselines: set[Path] = set()
        """The snapshots that any page has used."""

    @property
    def settings(self) -> Settings:
        """The project's, with what the playbook adds to them."""
        settings, definition = self.environment.project.settings, self.playbook.definition
        return replace(
            settings,
            allow_errors=(*settings.allow_errors, *definition.allow_errors),
            fail_on=(*settings.fail_on, *definition.fail_on),
        )

    @property
    def viewport(self) -> Viewport:
        """The environment's, with what the playbook needs of it."""
        viewport, definition = self.environment.viewport, self.playbook.definition
        return viewport._replace(
            touch=viewport.touch or any(action.needs_touch for _, action in actions_in(definition)),
            locale=definition.locale or viewport.locale,
            timezone=definition.timezone or viewport.timezone,
        )

    @property
    def output_folder(self) -> Path:
        browser_config = (
            f" {self.environment.browser_config.label}" if self.environment.browser_config != BrowserConfig() else ""
        )
        name = re.sub(
            r"[^\w.-]+", "-", self.playbook.output_name[:150] + browser_config + self.environment.output_suffix
        )
        return self.environment.project.state_folder / "runs" / name

    async def new_page(self) -> StateTracker:
        """A blank tab, with the tracker that would drive it. The caller closes the tab, or gives it to `open_page`."""
        environment, playbook, viewport = self.environment, self.playbook, self.viewport
        tab = await environment.browser.new_tab(viewport, audio=playbook.audio, loop=playbook.definition.media.loop)
        monitor = Monitor(tab, playbook, self.variables, self.deadline)
        phone = "-phone" if viewport.mobile else ""
        context = ActionContext(
            tab=tab,
            main_tab=tab,
            monitor=monitor,
            variables=self.variables,
            deadline=self.deadline,
            base_url=environment.base_url,
            folder=environment.project.folder,
            own_folder=playbook.path.parent,
            output_folder=self.output_folder,
            snapshots=environment.project.folder / SNAPSHOT_FOLDER / playbook.output_name,
            look=f"{environment.browser.engine}{phone}.{viewport}.{viewport.theme}",
            updates_snapshots=environment.updates_snapshots,
            baselines=self.baselines,
        )
        return StateTracker(
            playbook, context, monitor=monitor, deadline=self.deadline, hooks=self.hooks, strays=self._strays
        )

    async def prepare(self, page: StateTracker) -> None:
        """Gives a blank tab all that must be there before the app."""
        await page.tab.grant(self.playbook.definition.media.granted())
        await page.monitor.install()
        for hook in self.hooks:
            await hook.prepare_page(page.tab)
