"""An exploration as it goes: its coverage, and its findings."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.text import count, one_line
from probar_tui.explore.explorer import Explored, Found, Shrinking
from probar_tui.explore.findings import Finding
from probar_tui.jobs import explore
from probar_tui.reports.exploring import closing_lines, finding_lines, headline
from probar_tui.tui.widgets.chart import Chart
from probar_tui.tui.widgets.dialogs import Dialog
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows

_WHAT_HAPPENS = "probar is trying the app. Each failure will be shown here, with the fewest actions that cause it."


class Exploring(Dialog):
    """It is dismissed with the playbook of the finding that the user opens. Closing it ends the exploration."""

    AUTO_FOCUS = "#findings"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "dismiss(None)"), Binding("enter", "open")]

    def __init__(self, options: explore.Options) -> None:
        super().__init__()
        self._options, self._chart = options, Chart()
        self._findings: Rows[Finding] = Rows(self._row, id="findings")
        self._notes = Notes(id="finding")
        self._points: list[tuple[float, float]] = [(0, 0)]
        self._verdict: list[Text] = []

    def compose(self) -> ComposeResult:
        with Vertical(id="exploring"):
            yield from (self._chart, self._findings, self._notes)

    def on_mount(self) -> None:
        entitle(self._chart, "Blocks reached", "starting")
        entitle(self._findings, "Findings", "esc stops")
        self._findings.show((), empty="None so far.")
        self._notes.show([Text(_WHAT_HAPPENS, "dim")])
        self.run_worker(self._explore())

    def on_rows_moved(self) -> None:
        selected = self._findings.selected
        if selected or self._verdict:
            self._notes.show([*self._verdict, *(finding_lines(selected) if selected else ())])

    def action_open(self) -> None:
        if (finding := self._findings.selected) and finding.playbook:
            self.dismiss(str(finding.playbook))

    async def _explore(self) -> None:
        bus = Bus()
        bus.subscribe(Explored, self._draw_progress)
        bus.subscribe(Shrinking, self._show_shrinking)
        bus.subscribe(Found, self._add)
        try:
            self._verdict = list(closing_lines(await explore.run(self._options, bus)))
        except ProbarError as error:
            self._verdict = [Text(one_line(f"{error.problem.message} {error.problem.hint}"), "red")]
        if self.is_attached:
            self._findings.show(self._findings.items, empty="None.")
            self.on_rows_moved()

    def _draw_progress(self, event: Explored) -> None:
        self._points.append((event.spent_s, event.blocks))
        legend = Text(f"{count(event.actions, 'action')} · {event.blocks:,} blocks")
        self._chart.show({"blocks": list(self._points)}, self._options.duration_ms / 1000, legend=legend)
        entitle(self._findings, "Findings", "enter opens · esc closes" if self._findings.items else "esc stops")

    def _show_shrinking(self, event: Shrinking) -> None:
        entitle(self._findings, "Findings", f"shrinking {count(event.moves, 'move')}")
        if not self._findings.items:
            failure = Text(headline(event.failure), "yellow")
            self._notes.show([failure, Text("Looking for the fewest actions that cause this.", "dim")])

    def _add(self, event: Found) -> None:
        self._findings.show([*self._findings.items, event.finding])
        self.on_rows_moved()

    def _row(self, finding: Finding, _width: int) -> Text:
        return Text.assemble(("✗ ", "red") if finding.playbook else ("? ", "yellow"), headline(finding.failure))
