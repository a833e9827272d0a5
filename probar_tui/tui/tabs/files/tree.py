"""The served folder as a live tree."""

import asyncio

from rich.text import Text
from textual import work

from probar_tui.core.text import count
from probar_tui.core.units import format_size
from probar_tui.jobs.serve import Workspace
from probar_tui.lint.results import LintResult
from probar_tui.tui.tabs.files.draw import file_row
from probar_tui.tui.tabs.files.outline import Row, matches, missing, outline
from probar_tui.tui.widgets.marks import tally
from probar_tui.tui.widgets.notes import entitle
from probar_tui.tui.widgets.rows import Rows

MISSING_SHOWN = 8


class FileTree(Rows[Row]):
    """Files that were asked for and are not there come first."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(self._row, id="tree")
        self.pattern = ""
        self._index, self._traffic = workspace.index, workspace.server.traffic
        self._chosen: dict[str, bool] = {}
        self._present: list[Row] = []
        self._absent: list[Row] = []
        self._built_from: object = None
        self._building = False
        self._was_warm = False
        self._requests = 0
        self._lint, self._linted = workspace.lint, LintResult()

    def pull(self) -> None:
        source = (self._index.version, self.pattern, tuple(self._chosen.items()))
        if source != self._built_from and not self._building:
            self._built_from, self._building = source, True
            self._rebuild()
        if self._lint and self._lint.result and self._lint.result is not self._linted:
            self._linted = self._lint.result
            self.refresh()
        warm = self._traffic.stats("").heat > 0
        if warm or self._was_warm or self._requests != self._traffic.total:
            self._was_warm, self._requests = warm, self._traffic.total
            self._note_missing()
            self.refresh()

    def findings(self, path: str) -> Text:
        return tally(self._linted.counts_by_path.get(path))

    def set_open(self, row: Row, is_open: bool) -> None:
        self._chosen[row.entry.path] = is_open
        self.pull()

    def go_to(self, path: str) -> None:
        self.move_to(next((place for place, row in enumerate(self.items) if row.entry.path == path), self.cursor))

    @work
    async def _rebuild(self) -> None:
        """In a thread: with 100,000 files it takes longer than a key or a request should wait."""
        index, pattern, chosen = self._index.snapshot(), self.pattern, dict(self._chosen)
        rows = await asyncio.to_thread(lambda: matches(index, pattern) if pattern else outline(index, chosen))
        self._building = False
        self._note_missing()
        self._present = rows
        self._lay_out()
        total = f"{count(index.file_count, 'file')}, {format_size(index.total_bytes)}" if index.ready else "scanning…"
        entitle(self, "Files", f"{len(rows):,} of {index.file_count:,} match" if pattern else total)
        self.pull()

    def _note_missing(self) -> None:
        absent = [row for row in missing(self._traffic.missing(), self.pattern) if not self._index.get(row.entry.path)]
        absent = sorted(absent[-MISSING_SHOWN:], key=lambda row: row.entry.path)
        changed = [row.entry for row in absent] != [row.entry for row in self._absent]
        self._absent = absent
        if changed:
            self._lay_out()

    def _lay_out(self) -> None:
        rows, was = self._absent + self._present, self.selected
        # The cursor stays on its file as rows come and go around it, except at the top, where a new 404 appears.
        near = range(max(0, self.cursor - 1000), min(len(rows), self.cursor + 1000)) if was and self.cursor else ()
        cursor = next((place for place in near if was and rows[place].entry.path == was.entry.path), self.cursor)
        empty = "No file matches." if self.pattern else "This folder is empty. Build your app into it."
        self.show(rows, cursor, empty if self._index.ready else "Scanning…")

    def _row(self, row: Row, width: int) -> Text:
        return file_row(row, self._traffic.stats(row.entry.path), self.findings(row.entry.path), width)
