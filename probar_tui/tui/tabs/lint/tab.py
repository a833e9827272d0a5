"""Lays the findings beside their source, and takes their keys."""

import asyncio
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import ComposeResult

from probar_tui.core.errors import Location
from probar_tui.core.text import count, one_line
from probar_tui.jobs.serve import Workspace
from probar_tui.lint.results import Finding, LintResult
from probar_tui.reports.lint import MARKS, summary
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.lint.excerpt import excerpt
from probar_tui.tui.widgets.marks import tally
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, keep_end, spread

_FILTERS = {"Findings": tuple(MARKS), "Errors and warnings": ("error", "warning"), "Errors": ("error",)}


class LintTab(BaseTab):
    """Shows lint's findings, and the source of the selected one."""

    BINDINGS = bindings("Lint")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rows = Rows(self._draw, id="findings")
        self._source = Notes(id="source", can_focus=False)
        self._filter = next(iter(_FILTERS))
        self._result = LintResult()
        self._listed: object = None
        self._excerpted: object = None

    def compose(self) -> ComposeResult:
        yield self._rows
        yield self._source

    def badge(self) -> str:
        lint = self.workspace.lint
        return tally(lint.result.counts).plain if lint and lint.result else ""

    def pull(self) -> None:
        lint = self.workspace.lint
        result, standing = lint and lint.result, self._standing()
        if self._listed != (listed := (id(result), self._filter, standing)):
            before = self._result
            self._listed, self._result = listed, result or LintResult()
            self._list(standing, before)
        entitle(self._rows, self._filter, summary(result) if result and not standing else (standing if result else ""))
        wanted = (self._finding, self._source.content_size, self.workspace.index.version)
        if wanted != self._excerpted:
            self._excerpted = wanted
            self._show_source(self._finding)

    def available(self) -> set[str]:
        is_text = self._finding is not None and not self._finding.spot.file.lower().endswith(".wasm")
        return {"severity", "relint", *(["edit"] if is_text else [])} if self.workspace.lint else set()

    def go_to(self, subject: str) -> None:
        self._filter = next(iter(_FILTERS))
        self.pull()
        self._rows.move_to(next((place + 1 for place, row in enumerate(self._rows.items) if row == subject), 0))

    async def on_rows_moved(self, event: Rows.Moved) -> None:
        self.pull()
        if event.clicks == 2 and "edit" in self.available():
            await self.action_edit()

    def action_severity(self) -> None:
        names = list(_FILTERS)
        self._filter = names[(names.index(self._filter) + 1) % len(names)]

    def action_relint(self) -> None:
        if self.workspace.lint:
            self.workspace.lint.ask()

    def copyable(self) -> str:
        if (finding := self._finding) is None:
            return self._standing()
        place = ":".join(str(part) for part in finding.spot if part)
        return one_line(f"{place}: {finding.message} [{finding.code}] {finding.suggestion}")

    async def action_edit(self) -> None:
        if finding := self._finding:
            await self.edit(Location(self._location(finding), finding.spot.line))

    @property
    def _finding(self) -> Finding | None:
        """A file's heading stands for its first finding."""
        rows = self._rows.items[self._rows.cursor : self._rows.cursor + 2]
        return next((row for row in rows if isinstance(row, Finding)), None)

    def _location(self, finding: Finding) -> Path:
        return Path(self.workspace.server.access.locate(finding.spot.file))

    def _standing(self) -> str:
        if not (lint := self.workspace.lint):
            return "Lint is off. Start probar without --no-lint, or run `probar lint`."
        if lint.failure:
            return f"{lint.failure.message} Press a to try again."
        if lint.progress:
            return "Linting: {:,} of {:,} files…".format(*lint.progress)
        return "" if lint.result else "Linting…"

    def _list(self, standing: str, before: LintResult) -> None:
        result, was, rows = self._result, self._rows.selected, list[str | Finding]()
        worst_first = sorted(result.by_file, key=lambda file: [not result.counts_by_path[file][mark] for mark in MARKS])
        for file in worst_first:
            if shown := [finding for finding in result.by_file[file] if finding.severity in _FILTERS[self._filter]]:
                rows += [file, *shown]
        clean = f"✓ Nothing to mend in {count(len(result.files), 'file')}. Each save is linted again."
        empty = "Press s to see the other findings." if result.findings else clean
        empty = empty if result.files else "There is no HTML, CSS, JavaScript, WebAssembly or JSON here to lint."
        cursor = rows.index(was) if was and was in rows else None
        has_broken = result.counts["error"] and not before.counts["error"]
        self._rows.show(rows, 0 if has_broken else cursor, standing or empty)
        if has_broken:
            self._rows.reveal()

    def _draw(self, row: str | Finding, width: int) -> Text:
        if isinstance(row, str):
            counts = tally(self._result.counts_by_path.get(row))
            return spread(Text(keep_end(one_line(row), width - counts.cell_len - 1), "bold"), counts, width)
        mark, style = MARKS[row.severity]
        left = Text.assemble((f" {mark} ", style), (f"{row.spot.line or '':>4} ", "dim"), one_line(row.message))
        return spread(left, Text(row.code, "dim"), width)

    @work(exclusive=True)
    async def _show_source(self, finding: Finding | None) -> None:
        self._source.display = finding is not None
        if finding is None:
            return
        mark, style = MARKS[finding.severity]
        words = [
            Text(f"{mark} {one_line(finding.message)}", f"bold {style}"),
            Text(f"  {one_line(finding.suggestion)}"),
        ]
        width, height = self._source.content_size
        height -= sum(len(word.wrap(self.app.console, max(20, width - 3))) for word in words) + 1
        kind = self._result.files.get(finding.spot.file, "")
        lines = await asyncio.to_thread(lambda: list(excerpt(self._location(finding), kind, finding, width, height)))
        entitle(self._source, ":".join(str(part) for part in finding.spot if part), finding.code)
        self._source.show([*words, Text(), *lines])
