"""The Score tab: the grade, each criterion with its evidence, what to do next, and the trend."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.worker import Worker

from probar_tui.config.project import Project, project_folder
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus, Warned
from probar_tui.core.text import one_line
from probar_tui.jobs import score as job
from probar_tui.jobs.serve import Workspace
from probar_tui.playbook.discover import playbook_files
from probar_tui.reports import score as words
from probar_tui.reports.console import problem_text
from probar_tui.reports.transcript import follow_verification
from probar_tui.score import history
from probar_tui.score.scoring import Category, Judged, Score, fingerprint, project_at
from probar_tui.server.events import BuildStarted
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.score_code import CodeFile, CodeResults, stamps
from probar_tui.tui.widgets.dialogs import Reading
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, spread

LOOK_EVERY_S = 1.5


class Trend(Widget):
    entries: list[history.Entry] = []  # noqa: RUF012

    def explain(self) -> None:
        if self.entries and self.border_subtitle != (change := words.change(self.entries)):
            self.border_title = Content.from_rich_text(Text.assemble(("Total", "cyan"), ", ", ("verified", "magenta")))
            self.border_subtitle = change

    def render(self) -> Text:
        width, height = self.content_size
        return words.trend_chart(self.entries, width, height) if self.entries and width > 10 and height > 1 else Text()


class ScoreTab(BaseTab):
    """Shows the project's score, and verifies it on request."""

    BINDINGS = bindings("Score")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rows = Rows(self._draw, id="criteria")
        self._advice, self._trend = Notes(id="advice"), Trend(id="trend", classes="pane")
        self._score: Score | None = None
        self._code: CodeResults | None = None
        self._open: set[str] = set()
        self._has_been_folded = False
        self._seen: object = None
        self._look_at_s, self._trouble = 0.0, ""
        self._looking: Worker[None] | None = None
        self._verifying: asyncio.Task[None] | None = None
        self._output: deque[str] = deque(maxlen=2000)

    def compose(self) -> ComposeResult:
        yield self._rows
        with Vertical(id="beside"):
            yield self._advice
            yield self._trend

    def badge(self) -> str:
        return "…" if self._is_verifying else ""

    def available(self) -> set[str]:
        actions = {"stop" if self._is_verifying else "verify", "fold"} if self._score else set()
        if isinstance(self._rows.selected, CodeFile):
            actions = actions - {"fold"} | {"source"}
        return actions | ({"read"} if self._output else set())

    def pull(self) -> None:
        if time.monotonic() > self._look_at_s and not (self._looking and not self._looking.is_finished):
            self._looking = self.run_worker(self._look())
        score = self._score
        title = f"{score.grade}  {score.total}/{score.max}, {score.verified} verified" if score else "Score"
        if score and self._code:
            title += self._code.summary
        legend = "█ verified ▒ claimed" if score else ""
        if self._code and self._code.files and self._rows.scroll_y < self._rows.max_scroll_y:
            legend = f"↓ source files · {legend}"
        entitle(self._rows, title, legend)
        entitle(self._advice, "Verifying…" if self._is_verifying else "Next")
        self._trend.explain()
        self._advice.show(self._lines())

    async def close(self) -> None:
        if self._verifying:
            self._verifying.cancel()
            await asyncio.wait([self._verifying])

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.clicks == 2:
            (self.action_source if isinstance(self._rows.selected, CodeFile) else self.action_fold)()
        self.pull()

    def action_fold(self) -> None:
        above = (row for row in reversed(self._rows.items[: self._rows.cursor + 1]) if isinstance(row, Category))
        if category := next(above, None):
            self._open ^= {category.name}
            self._has_been_folded = True
            self._list(self._rows.items.index(category))

    def action_source(self) -> None:
        if self._code and isinstance(file := self._rows.selected, CodeFile):
            self.app.push_screen(Reading(file.name, file.lines(self._code.project)))

    def action_verify(self) -> None:
        self._verifying = asyncio.create_task(self._verify())

    async def action_stop(self) -> None:
        await self.close()

    def action_read(self) -> None:
        self.app.push_screen(Reading("The last verification", [Text(line) for line in self._output]))

    @property
    def _is_verifying(self) -> bool:
        return bool(self._verifying and not self._verifying.done())

    def _project(self) -> Project:
        """With `probar dist`, the tests are above the served folder."""
        own = self.workspace.project
        return project_at(next(map(project_folder, playbook_files(own)), own.folder))

    async def _look(self) -> None:
        began_s = time.monotonic()
        try:
            project = await asyncio.to_thread(self._project)
            if self._seen != (seen := (await asyncio.to_thread(fingerprint, project), stamps(project))):
                self._seen, self._code = seen, await asyncio.to_thread(CodeResults, project)
                score = (await job.run(job.Options(project=project), Bus())).score
                entries = await asyncio.to_thread(history.read_history, history.usual_history(project))
                self._score, self._trend.entries, self._trouble = score, entries, ""
        except ProbarError as error:
            self._score, self._trouble = None, one_line(f"{error.problem} {error.problem.hint}")
        except OSError:  # A file went while it was being read.
            self._seen = None
        self._look_at_s = time.monotonic() + min(5, max(LOOK_EVERY_S, 30 * (time.monotonic() - began_s)))
        self._list()
        self._trend.refresh()

    async def _verify(self) -> None:
        def say(lines: Iterable[Text]) -> None:
            self._output.extend(one_line(part) for line in lines for part in line.plain.split("\n"))

        self._output.clear()
        follow_verification(bus := Bus(), say)
        bus.subscribe(Warned, lambda event: say([problem_text(event.problem, "warning")]))
        bus.subscribe(BuildStarted, lambda event: say([Text(f"Building: {event.command}")]))
        with suppress(ProbarError):  # The list says what is wrong.
            project = self._project()
            result = await job.run(job.Options(project=project, verify=True), bus)
            say(words.score_lines(result.score, project.folder.name, verbose=False, width=80))
            if result.passed:
                self.notify("The suite passed.")
            elif not result.interrupted:
                self.notify("Not all of the suite passed. Press r to read why.", severity="warning")
        self._look_at_s = 0

    def _list(self, cursor: int | None = None) -> None:
        categories = self._score.categories if self._score else []
        if not self._has_been_folded:  # A tall pane shows every criterion.
            first_files = self._code.files[:5] if self._code else []
            needed = len(first_files) + sum(1 + len(category.criteria) for category in categories)
            fits = needed <= self._rows.content_size.height
            self._open = {category.name for category in categories} if fits else set()
        rows: list[Category | Judged | CodeFile] = []
        for category in categories:
            rows += [category, *category.criteria] if category.name in self._open else [category]
        if rows and self._code:
            rows += self._code.files
        self._rows.show(rows, cursor, self._trouble or "Scoring…")

    def _draw(self, row: Category | Judged | CodeFile, width: int) -> Text:
        if isinstance(row, CodeFile):
            return row.row(width)
        if isinstance(row, Judged):
            left = Text.assemble("    ", words.mark_of(row), f" {row.name}")
            return spread(left, Text(f"{row.points_earned}/{row.points_possible}", "dim"), width)
        (mark, style), cells = words.MARKS[row.status], max(5, min(40, width - 33))
        proved, claimed = (points * cells // row.max for points in (row.verified, row.score))
        bar = Text.assemble(("█" * proved + "▒" * (claimed - proved), style), ("·" * (cells - claimed), "dim"))
        name = Text.assemble(("▾ " if row.name in self._open else "▸ ", "dim"), (f"{mark} ", style), row.name)
        return spread(name, bar.append(f" {row.score:>2}/{row.max:<2}"), width)

    def _lines(self) -> Iterator[Text]:
        if self._is_verifying:
            yield from map(Text, [line for line in self._output if line][-max(1, self._advice.content_size.height) :])
        elif score := self._score:
            row = self._rows.selected
            if self._code and isinstance(row, CodeFile):
                yield from self._code.lines(row)
            if isinstance(row, Judged):
                yield Text.assemble(words.mark_of(row), f" {one_line(row.evidence)}")
                yield Text(f"  {row.verified} of its {row.points_earned} verified. {row.suggestion or ''}\n", "dim")
            yield from (Text(words.advice(recommendation)) for recommendation in score.recommendations[:3])
            yield from (Text(f"✗ Not counted: {line}", "red") for line in words.refusals(score)[:50])
            if score.not_verified:
                yield Text("\nPress v to verify:", "bold")
                yield from (Text(f"  {one_line(line)}", "dim") for line in score.not_verified[:50])
