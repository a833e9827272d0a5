"""The part of the Debugger tab that is about a module's code."""

from rich.text import Text

from probar_tui.core.text import one_line
from probar_tui.debugger.commands import Command
from probar_tui.debugger.controller import Debugger
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.debugger.session import Session
from probar_tui.tui.tabs.debugger.view import Panes
from probar_tui.tui.widgets.dialogs import Choice

_BETWEEN_STOPS_S = 0.4
"""For so long after a stop the code stays in view, since the next one usually follows."""


class SourceKeys(BaseTab):
    """Shows the source panes while there is something for them, and takes their keys."""

    panes: Panes
    session: Session | None

    @property
    def debugger(self) -> Debugger | None:
        return self.session.debugger if self.session else None

    @property
    def shows_source(self) -> bool:
        return self.panes.has_class("-source")

    def pull_source(self) -> None:
        source, debugger = self.panes.source, self.debugger
        stop = debugger.pause.stop if debugger and debugger.pause else None
        if stop and stop is not source.stop:
            source.stop, source.opened, source.evaluated = stop, None, []
            self.draw_source(follows=True)
        elif source.stop and not stop:
            source.stop = None
            self.set_timer(_BETWEEN_STOPS_S, self._lay_out)
        elif source.opened and not (self.session and self.session.alive):
            self.action_close_source()

    def source_actions(self) -> set[str]:
        source, debugger = self.panes.source, self.debugger
        if not (debugger and debugger.pause and debugger.source.is_attached):
            return set()
        usable = {"source"} | ({"close_source"} if source.opened else set())
        if self.shows_source and source.cursor_place:
            usable.add("breakpoint")
        return usable | ({"next_line", "step_into", "step_out"} if source.stop and not source.stop.is_trap else set())

    def draw_source(self, *, follows: bool = False) -> None:
        self._lay_out()
        if debugger := self.debugger:
            self.run_worker(self.panes.source.draw(debugger, follows=follows), group="source", exclusive=True)

    def select_frame(self) -> None:
        source = self.panes.source
        if source.stop:
            source.stop.selected, source.opened, source.evaluated = source.frames.cursor, None, []
            self.draw_source(follows=True)

    async def toggle_line(self) -> None:
        if (debugger := self.debugger) and (place := self.panes.source.cursor_place):
            self.notify(one_line(await debugger.source.toggle(place)), markup=False, timeout=3)
            self.draw_source()

    def action_next_line(self) -> None:
        self._move(Command.NEXT_LINE)

    def action_step_into(self) -> None:
        self._move(Command.INTO)

    def action_step_out(self) -> None:
        self._move(Command.OUT)

    async def action_source(self) -> None:
        files = {source.name: source for source in await self.debugger.source.sources()} if self.debugger else {}

        def show(name: str | None) -> None:
            if name:
                self.panes.source.opened = files[name]
                self.draw_source(follows=True)

        if len(files) > 1:
            self.app.push_screen(Choice("Open", [(name, Text(one_line(name))) for name in files]), show)
        elif files:
            show(*files)
        else:
            self.notify("No module so far has debug information for a file in the project.", severity="warning")

    def action_close_source(self) -> None:
        self.panes.source.opened = None
        self.draw_source(follows=True)

    def _move(self, command: Command) -> None:
        if self.debugger and self.debugger.pause and command in self.debugger.pause.commands:
            self.debugger.resume(command)

    def _lay_out(self) -> None:
        source, was_shown = self.panes.source, self.shows_source
        self.panes.set_class(bool(source.stop or source.opened), "-source")
        self.panes.set_class(bool(source.opened and not source.stop), "-browsing")
        if self.shows_source != was_shown and self.has_focus_within:
            (source.code if self.shows_source else self.panes.steps).focus()
