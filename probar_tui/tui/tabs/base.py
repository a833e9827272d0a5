"""What the tabs have in common."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from textual.app import SuspendNotSupported
from textual.containers import Container
from textual.events import DescendantFocus
from textual.message import Message

from probar_tui.core.editor import edit
from probar_tui.core.errors import Location, ProbarError, Problem
from probar_tui.core.text import printable
from probar_tui.jobs.serve import Workspace
from probar_tui.tui.widgets.notes import Notes


class BaseTab(Container):
    """One tab of the dashboard. The app calls `pull` on a timer, for it to draw what has changed."""

    @dataclass
    class LedTo(Message):
        """The user follows something to its place in another tab."""

        tab: str
        subject: str

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._was_available: set[str] = set()

    def pull(self) -> None:
        """Brings the tab up to date. It is called several times a second while the tab is in view."""

    def badge(self) -> str:
        """What the tab's title adds to its name."""
        return ""

    def copyable(self) -> str:
        """What a user would paste into a search or a bug report."""
        return "\n".join(notes.text.plain for notes in self.query(Notes) if notes.display)

    def available(self) -> set[str]:
        """The tab's actions that work now. The footer shows their keys and no others."""
        return set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in self.available()

    def tick(self) -> None:
        self.pull()
        if (available := self.available()) != self._was_available:
            self._was_available = available
            self.refresh_bindings()

    def go_to(self, subject: str) -> None:
        """Selects what another tab has led to."""

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        """Textual would show this tab, though by the time that the news arrives the user may have chosen another."""
        event.stop()

    def take_focus(self) -> None:
        self.screen.set_focus(next(pane for pane in self.query(".pane") if pane.focusable and pane.display))

    async def close(self) -> None:
        """Ends whatever the tab has started."""

    def complain(self, problem: Problem) -> None:
        self.notify(printable(f"{problem} {problem.hint}"), severity="error", markup=False, timeout=8)

    def editor_for(self, where: Location | None) -> Callable[[], Awaitable[None]] | None:
        return partial(self.edit, where) if where else None

    async def edit(self, where: Location) -> None:
        """The editor has the terminal meanwhile, and files are still served and reloaded."""

        failure = None
        try:
            with nullcontext() if self.app.is_headless else self.app.suspend(), self.app.batch_update():
                try:
                    await asyncio.to_thread(edit, where)
                except ProbarError as error:  # Raised through suspend(), it would leave the terminal as it is.
                    failure = error.problem
        except SuspendNotSupported:
            failure = Problem("This terminal cannot be lent to an editor.", f"Open {where} yourself.")
        self.app.refresh()
        project = self.workspace.project
        if failure:
            self.complain(failure)
        elif self.workspace.builder and project.root != project.build_folder and project.root in where.file.parents:
            self.notify("That file is in the build's output, so the next build may replace it.", severity="warning")
