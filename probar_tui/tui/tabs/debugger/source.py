"""The Debugger tab's panes for a module's code: its source, the call stack and the variables."""

import asyncio
from pathlib import Path

from rich.syntax import Syntax
from rich.text import Text

from probar_tui.config.break_on import CodePlace
from probar_tui.core.errors import Location
from probar_tui.core.text import one_line, printable
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.source.stop import Stop
from probar_tui.diagnosis.stacks.sources import Source, read_lines
from probar_tui.reports.stops import variable_lines
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, keep_end, spread

MAX_HIGHLIGHTED_LINES = 10_000
_MAX_LINE_CHARS = 400


def _highlighted(path: Path, lines: list[str]) -> list[Text]:
    shown = [printable(line[:_MAX_LINE_CHARS]) for line in lines]
    if len(shown) > MAX_HIGHLIGHTED_LINES:
        return [Text(line) for line in shown]
    syntax = Syntax("", Syntax.guess_lexer(path.name), theme="ansi_dark")
    return list(syntax.highlight("\n".join(shown)).split(allow_blank=True))[: len(shown)]


class SourcePanes:
    """They show a stop inside a module, or a file that the user has opened to set breakpoints in."""

    def __init__(self) -> None:
        self.code: Rows[int] = Rows(self._code_row, id="code")
        self.frames: Rows[int] = Rows(self._frame_row, id="frames")
        self.variables = Notes(id="variables")
        self.stop: Stop | None = None
        self.opened: Source | None = None
        self.evaluated: list[str] = []
        """What the user has asked for at this stop."""
        self._file = Source("")
        self._plain: list[str] = []
        self._lines: list[Text] = []
        self._breakpoints: set[CodePlace] = set()
        self._line = 0
        """The one that the selected frame is at, if that is in the file."""

    @property
    def cursor_place(self) -> CodePlace | None:
        return CodePlace(self._file.name, self.code.cursor + 1) if self._lines else None

    @property
    def cursor_location(self) -> Location | None:
        return Location(self._file.path, self.code.cursor + 1) if self._file.path else None

    async def draw(self, debugger: Debugger, *, follows: bool) -> None:
        """With `follows`, the cursor goes to the selected frame's line."""
        stop, reason = self.stop, debugger.pause.reason if debugger.pause else ""
        frame = stop.frame if stop else None
        file = self.opened or (Source(frame.file, frame.path) if frame else Source(""))
        lines = await asyncio.to_thread(read_lines, file.path) if file.path else []
        if lines is not self._plain:
            self._lines = await asyncio.to_thread(_highlighted, file.path, lines) if file.path else []
        self._file, self._plain, self._breakpoints = file, lines, await debugger.source.places()
        self._line = (frame.line or frame.near_line or 0) if frame and frame.path == file.path else 0
        notes = " ".join((f"There is no source for this frame, {frame}.", *stop.stack.notes)) if stop else ""
        self.code.show(range(len(self._lines)), max(0, self._line - 1) if follows else None, one_line(notes))
        if follows:
            self.code.call_after_refresh(self._centre)
        entitle(self.code, file.name or "Source", f"paused: {reason}" if stop else "b sets a breakpoint · esc closes")
        self.frames.show(range(len(stop.stack.frames) if stop else 0), stop.selected if stop else 0)
        self.frames.call_after_refresh(self.frames.reveal)
        entitle(self.frames, "Call stack", stop.thread if stop and stop.thread != "page" else "")
        entitle(self.variables, "Variables", "press : for an expression")
        if stop:
            asked = [
                Text(one_line(text), "blue")
                for text in (*self.evaluated, *(value for _, value in await debugger.watched()))
            ]
            listed = list(variable_lines(await stop.variables(), debugger.run.variables.mask))
            self.variables.show([*asked, *(listed or [Text("This frame has none.", "dim")])])

    def _centre(self) -> None:
        """Only when the line is at the edge or beyond, so that stepping does not make the text jump."""
        top, height = self.code.scroll_offset.y, self.code.scrollable_content_region.height
        if not top + 1 < self.code.cursor < top + height - 2:
            self.code.scroll_to(y=max(0, self.code.cursor - height // 2), animate=False, immediate=True, force=True)

    def _code_row(self, place: int, _width: int) -> Text:
        if place >= len(self._lines):
            return Text()
        number, has_breakpoint = place + 1, CodePlace(self._file.name, place + 1) in self._breakpoints
        style = "dim" if number != self._line else "bold red" if self.stop and self.stop.is_trap else "bold blue"
        gutter = f"{'▶' if number == self._line else ' '} {number:>{len(str(len(self._lines)))}} "
        return Text.assemble(("●" if has_breakpoint else " ", "red"), (gutter, style), self._lines[place])

    def _frame_row(self, place: int, width: int) -> Text:
        if self.stop is None or place >= len(self.stop.stack.frames):
            return Text()
        frame = self.stop.stack.frames[place]
        line = frame.line or frame.near_line
        where = f"{frame.file.rpartition('/')[2]}:{line}" if line else frame.module
        name = frame.function if width >= 50 else frame.function.rpartition("::")[2]
        right = Text(keep_end(one_line(where), width // 2), "dim")
        return spread(Text(one_line(name or "(no name)"), "" if frame.own else "dim"), right, width)
