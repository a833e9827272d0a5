"""The Score tab: the grade, each criterion with its evidence, what to do next, and the trend."""

import asyncio
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.worker import Worker

from probar_tui.core.errors import ProbarError
from probar_tui.core.process import background
from probar_tui.core.project import Project, project_folder
from probar_tui.core.text import one_line
from probar_tui.playbook.discover import playbook_files
from probar_tui.reports import score as words
from probar_tui.score import history
from probar_tui.score.material import Evidence
from probar_tui.score.scoring import Category, Judged, Score, fingerprint, project_at, score_of
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.widgets.dialogs import Reading
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, spread
from probar_tui.workspace import Workspace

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
    BINDINGS = bindings("Score")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rows = Rows(self._draw, id="criteria")
        self._advice, self._trend = Notes(id="advice"), Trend(id="trend", classes="pane")
        self._score: Score | None = None
        self._open: set[str] = set()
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
        return "…" * self._is_verifying

    def available(self) -> set[str]:
        actions = {"stop" if self._is_verifying else "verify", "fold"} if self._score else set()
        return actions | ({"read"} if self._output else set())

    def pull(self) -> None:
        if time.monotonic() > self._look_at_s and not (self._looking and not self._looking.is_finished):
            self._looking = self.run_worker(self._look())
        score = self._score
        title = f"{score.grade}  {score.total}/{score.max}, {score.verified} verified" if score else "Score"
        entitle(self._rows, title, "█ verified ▒ claimed" * bool(score))
        entitle(self._advice, "Verifying…" if self._is_verifying else "Next")
        self._trend.explain()
        self._advice.show(self._lines())

    async def close(self) -> None:
        if self._verifying:
            self._verifying.cancel()
            await asyncio.wait([self._verifying])

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.clicks == 2:
            self.action_fold()
        self.pull()

    def action_fold(self) -> None:
        above = (row for row in reversed(self._rows.items[: self._rows.cursor + 1]) if isinstance(row, Category))
        if category := next(above, None):
            self._open ^= {category.name}
            self._list(self._rows.items.index(category))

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
        def scored() -> tuple[Score, list[history.Entry]] | None:
            if self._seen == (seen := fingerprint(project := self._project())):
                return None
            self._seen, score = seen, score_of(Evidence(project))
            history.remember(project, score)
            return score, history.read_history(history.usual_history(project))

        began_s = time.monotonic()
        try:
            if found := await asyncio.to_thread(scored):
                (self._score, self._trend.entries), self._trouble = found, ""
        except ProbarError as error:
            self._score, self._trouble = None, one_line(f"{error.problem} {error.problem.hint}")
        except OSError:  # A file went while it was being read.
            self._seen = None
        self._look_at_s = time.monotonic() + min(5, max(LOOK_EVERY_S, 30 * (time.monotonic() - began_s)))
        self._list()
        self._trend.refresh()

    async def _verify(self) -> None:
        self._output.clear()
        with suppress(ProbarError):  # The list says what is wrong.
            command = [sys.executable, "-P", "-m", "probar_tui", "score", "--verify", str(self._project().folder)]
            async with background(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
                assert process.stdout is not None
                async for line in process.stdout:
                    self._output.append(one_line(line.decode(errors="replace").rstrip()))
                if await process.wait():
                    self.notify("Not all of the suite passed. Press r to read why.", severity="warning")
                else:
                    self.notify("The suite passed.")
        self._look_at_s = 0

    def _list(self, cursor: int | None = None) -> None:
        categories = self._score.categories if self._score else []
        rows: list[Category | Judged] = []
        for one in categories:
            rows += [one, *one.criteria] if one.name in self._open else [one]
        self._rows.show(rows, cursor, self._trouble or "Scoring…")

    def _draw(self, row: Category | Judged, width: int) -> Text:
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
            if isinstance(row, Judged):
                yield Text.assemble(words.mark_of(row), f" {one_line(row.evidence)}")
                yield Text(f"  {row.verified} of its {row.points_earned} verified. {row.suggestion or ''}\n", "dim")
            yield from (Text(words.advice(one)) for one in score.recommendations[:3])
            yield from (Text(f"✗ Not counted: {line}", "red") for line in words.refusals(score)[:50])
            if score.not_verified:
                yield Text("\nPress v to verify:", "bold")
                yield from (Text(f"  {one_line(line)}", "dim") for line in score.not_verified[:50])
