"""The pane with the page's console, its requests and the run's variables."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from rich.text import Text
from textual.content import Content
from textual.events import Click

from probar_tui.core.ring import Ring
from probar_tui.core.text import one_line, printable
from probar_tui.reports.memory import memory_lines
from probar_tui.tui.tabs.debugger.session import Session
from probar_tui.tui.widgets.notes import Notes

PANES = ("Console", "Requests", "Variables", "Memory")
LINES_SHOWN = 200
_LEVELS = {"error": ("✗", "red"), "warning": ("⚠", "yellow"), "input": ("›", "bold blue"), "output": ("‹", "cyan")}


class Inspector(Notes):
    """Shows one of the console, the requests and the variables at a time."""

    def __init__(self) -> None:
        super().__init__(id="inspector")
        self.pane = PANES[0]
        self.evaluated: Ring[tuple[float, str, str]] = Ring(LINES_SHOWN)
        """The time, level and text of what the user evaluated, and its results."""
        self._source: object = None
        self._profiles = False

    def next_pane(self) -> None:
        self.pane = PANES[(PANES.index(self.pane) + 1) % (len(PANES) - (not self._profiles))]

    def on_click(self, event: Click) -> None:
        if event.widget is self and event.y == 0:
            self.next_pane()

    def pull(self, session: Session | None) -> None:
        tab, debugger = (session.tab, session.debugger) if session else (None, None)
        variables = debugger.run.variables.shown() if debugger else {}
        watched = session.watched if session else []
        sizes = (tab.console.total, tab.requests.total) if tab else (0, 0)
        profile = debugger.run.profile if debugger else None
        source = (profile and profile.version, self.pane, tab, sizes, self.evaluated.total, variables, watched)
        if source == self._source:
            return
        self._source, self._profiles = source, profile is not None
        counts = dict(zip(PANES, (*sizes, len(variables) + len(watched), 0), strict=True))
        names = (
            (name + (f" {counts[name]}" if counts[name] else ""), "bold" if name == self.pane else "dim not bold")
            for name in PANES
            if name != "Memory" or profile
        )
        self.border_title = Content(" · ").join(Content.styled(*name) for name in names)
        self.border_subtitle = "v switches"
        at_end = self.scroll_y >= self.max_scroll_y
        if self.pane == "Variables":
            self.show(_variable_lines(variables, watched))
        elif self.pane == "Memory":
            self.show(memory_lines(profile.summary() if profile else None))
        else:
            lines = list(self._console_lines(session) if self.pane == "Console" else _requests(session))[-LINES_SHOWN:]
            self.show(
                lines or [Text("The page has logged nothing." if self.pane == "Console" else "No requests yet.", "dim")]
            )
        if at_end and self.pane in PANES[:2]:
            self.scroll_end(animate=False)

    def _console_lines(self, session: Session | None) -> Iterator[Text]:
        if session and session.tab and session.debugger:
            logged = [(line.at, line.level, line.text) for line in session.tab.console]
            for _, level, text in sorted([*logged, *self.evaluated], key=lambda line: line[0])[-LINES_SHOWN:]:
                mark, style = _LEVELS.get(level, (" ", ""))
                yield Text(f"{mark} {printable(session.debugger.run.variables.mask(text))}", style)


def _requests(session: Session | None) -> Iterator[Text]:
    if session and session.tab and session.debugger:
        origin = "{}://{}".format(*urlsplit(session.tab.url))
        for request in session.tab.requests:
            url = one_line(session.debugger.run.variables.mask(request.url.removeprefix(origin)))
            status = f"{'✗' if request.failed else ' '}{request.status or '---'} "
            yield Text.assemble(
                (status, "red" if request.failed else "green"),
                (f"{request.method} ", "dim"),
                url,
                (f" {request.failure}", "red"),
            )


def _variable_lines(variables: dict[str, str], watched: list[tuple[str, str]]) -> Iterator[Text]:
    yield from (Text.assemble((one_line(name), "cyan"), " = ", value) for name, value in variables.items())
    yield from (Text.assemble((one_line(source), "blue"), " → ", one_line(value)) for source, value in watched)
    if not (variables or watched):
        yield Text("Nothing has been captured. Press w to watch an expression.", "dim")
