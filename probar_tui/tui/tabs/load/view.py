"""A load test as it runs: four charts, the endpoints and the assertions."""

from collections.abc import Iterator

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Grid, Horizontal

from probar_tui.core.text import one_line, shorten
from probar_tui.load.result import is_bottleneck, verdict
from probar_tui.load.run import LoadRun
from probar_tui.load.totals import Totals
from probar_tui.reports import load
from probar_tui.reports.load_files import CHARTS
from probar_tui.reports.tables import ms
from probar_tui.tui.widgets.chart import COLOURS, Chart
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, keep_end, spread

_BAR = 20
_SAMPLE_CHARS = 160
_NOTHING_YET = "Assertions, failed requests and warnings appear here."


class RunView(Container):
    """Draws a load test while it runs, and its result."""

    def __init__(self) -> None:
        super().__init__(id="running")
        self._run: LoadRun | None = None
        self._shown: tuple[object, ...] = ()
        self._standing = Notes(id="standing", can_focus=False)
        self._charts = {title: Chart() for title in CHARTS}
        self.endpoints = Rows(self._endpoint_row, id="endpoints")
        self._verdicts = Notes(id="verdicts")

    def compose(self) -> ComposeResult:
        for title, chart in self._charts.items():
            entitle(chart, title)
        yield self._standing
        yield Grid(*self._charts.values(), id="charts")
        yield Horizontal(self.endpoints, self._verdicts, id="tables")

    def show(self, run: LoadRun) -> None:
        self._run, totals = run, run.totals
        if self._shown == (shown := (run, len(totals.seconds), run.started, run.is_over, run.users)):
            return
        if self._shown[:2] != shown[:2]:
            self._chart(totals)
        self._shown = shown
        self._standing.show(self._standing_lines(run))
        self.endpoints.show(range(-1, len(totals.endpoints)))
        entitle(self.endpoints, "Endpoints")
        self._verdicts.show(list(self._verdict_lines(run)) or [Text(_NOTHING_YET, "dim")])
        entitle(self._verdicts, "Assertions" if totals.plan.assertions else "Notes")

    def _chart(self, totals: Totals) -> None:
        seconds = totals.seconds
        end_s, marks = max(totals.plan.duration_s, totals.duration_s), [at_s for at_s, _ in totals.plan.timetable()][1:]
        for title, keys in CHARTS.items():
            colours = ["red"] if title == "Errors" else COLOURS
            series = [[(second.at_s, getattr(second, key)) for second in seconds] for key in keys.values()]
            last = [points[-1][1] for points in series] if seconds else []
            now = [
                f"{name} {ms(n)}" if keys.keys() - {name} else f"{n:,.0f}" for name, n in zip(keys, last, strict=False)
            ]
            legend = Text(" ").join(Text(words, colour) for words, colour in zip(now, colours, strict=False))
            self._charts[title].show(dict(zip(colours, series, strict=False)), end_s, marks, legend)

    def _standing_lines(self, run: LoadRun) -> Iterator[Text]:
        totals, plan = run.totals, run.totals.plan
        name = Text(f"{one_line(plan.name or plan.url.rpartition('@')[2] or 'This app')}  ", "bold")
        name.append(
            f"{one_line(plan.url.rpartition('@')[2])}  " if plan.name and self.size.width >= 110 else "", "not bold dim"
        )
        if run.result:
            yield from (name + load.outcome_line(run.result), Text(load.headline(run.result)))
        elif run.failure:
            yield from (name.append("✗ It did not start.", "bold red"), Text(one_line(str(run.failure))))
        elif run.is_over or not run.started:
            yield name.append("Stopped." if run.is_over else "Starting…", "dim")
        else:
            done = min(_BAR, round(_BAR * totals.duration_s / plan.duration_s))
            yield Text.assemble(
                name,
                ("━" * done, "blue"),
                ("━" * (_BAR - done), "dim"),
                (f"  set to {run.users} users" if run.users is not None else "", "yellow"),
            )
            yield Text(load.progress_line(totals.seconds[-1], plan.duration_s) if totals.seconds else "")

    def _verdict_lines(self, run: LoadRun) -> Iterator[Text]:
        totals = run.totals
        if run.failure:
            yield Text(one_line(run.failure.problem.hint))
        verdicts = [verdict(totals, number) for number in range(len(totals.plan.assertions)) if totals.seconds]
        yield from map(load.verdict_line, sorted(verdicts, key=lambda verdict: verdict.passed))
        for cause, times in totals.overall.failures.most_common(10):
            yield Text(f"✗ {times:,} × {one_line(cause)}", "red")
            if sample := totals.overall.samples.get(cause):
                lines = load.sample_lines(sample._replace(headers={})._asdict())
                yield from (Text(f"  {shorten(one_line(line), _SAMPLE_CHARS)}", "dim") for line in lines)
        notes = (
            run.result["notes"]
            if run.result
            else (["The generator is the bottleneck."] if is_bottleneck(totals.seconds[-5:]) else [])
        )
        yield from (Text(f"⚠ {one_line(note)}", "yellow") for note in notes)

    def _endpoint_row(self, place: int, width: int) -> Text:
        assert self._run is not None
        wanted = (50, 95, 99) if width >= 60 else (95,)
        name, cells, style = "", ["Count", *(f"p{percentile}" for percentile in wanted), "Errors"], "dim"
        if place >= 0:
            totals = self._run.totals
            name, found = one_line(totals.plan.requests[place].name), totals.endpoints[place]
            latencies = [ms(found.latencies.at(percentile) if found.latencies.count else None) for percentile in wanted]
            cells, style = (
                [f"{found.requests:,}", *latencies, f"{found.failures.total():,}"],
                "red" if found.failures else "",
            )
        figures = Text("".join(f"{cell:>8}" for cell in cells), style)
        return spread(Text(keep_end(name, max(4, width - figures.cell_len - 1))), figures, width)
