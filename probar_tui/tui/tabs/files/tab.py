"""Lays the tree and the request log side by side, and takes their keys."""

from collections.abc import Callable, Iterable
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from probar_tui.core.errors import Location
from probar_tui.core.text import count
from probar_tui.core.units import format_clock
from probar_tui.jobs import size
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.memory import memory_lines
from probar_tui.reports.trace import Tracer
from probar_tui.server.events import PageLogged, RequestServed
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.files.draw import console_details, console_row, file_details, request_details, request_row
from probar_tui.tui.tabs.files.outline import Row, matcher
from probar_tui.tui.tabs.files.size_tree import SizeTree
from probar_tui.tui.tabs.files.tree import FileTree
from probar_tui.tui.widgets.dialogs import Reading
from probar_tui.tui.widgets.log import Log
from probar_tui.tui.widgets.memory import MemoryChart
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows


class FilesTab(BaseTab):
    """Shows the served files and the requests for them."""

    BINDINGS = bindings("Files")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._traffic = workspace.server.traffic
        self._files = FileTree(workspace)
        self._requests = Log(request_row, id="requests")
        self._logged = Log(console_row, id="console")
        self._memory = MemoryChart()
        self._tracer = Tracer(workspace)
        self._details = Notes(id="details", can_focus=False)
        self._filter = Input(placeholder="Filter by text, or by a glob such as *.wasm", id="filter", compact=True)
        self._filter.display = False
        self._keep: Callable[[RequestServed], bool] | None = None
        self._only_problems = False

    def compose(self) -> ComposeResult:
        yield self._filter
        with Horizontal(id="lists"):
            yield self._files
            with Vertical(id="logs"):
                yield self._requests
                yield self._logged
                if self.workspace.project.settings.profiles_memory:
                    yield self._memory
        yield self._details

    def badge(self) -> str:
        return f"✗ {standing}" if (standing := self._traffic.standing) else ""

    def pull(self) -> None:
        traffic, url = self._traffic, self.workspace.server.url
        self._files.pull()
        empty = f"No requests yet. Press o to open the app, or visit {url}"
        empty = (
            "No request matches." if self._keep else "No request has had a problem." if self._only_problems else empty
        )
        self._requests.pull(traffic.problems if self._only_problems else traffic.log, empty, self._keep)
        facts = [f"{traffic.total:,} in all", *([count(traffic.failed, "problem")] if traffic.failed else [])]
        if rate := traffic.per_second():
            facts.append(f"{rate:,.0f}/s")
        if self._requests.unseen:
            facts = [f"{self._requests.unseen:,} newer: press end"]
        entitle(self._requests, "Requests with a problem" if self._only_problems else "Requests", " · ".join(facts))
        self._logged.pull(self.workspace.console, "What your pages and their workers log appears here.")
        unseen = self._logged.unseen
        entitle(self._logged, "Console", f"{unseen:,} newer: press end" if unseen else "")
        if self._memory.is_attached:
            self._memory.pull(self.workspace.profile)
        self._details.show(self._detail_lines())

    def available(self) -> set[str]:
        row = self._row
        usable = {"filter", "problems"} | ({"clear_filter"} if self._filter.display else set())
        if row and not row.whole_path:
            usable |= {"fold_parent", "fold", "unfold"} if row.entry.is_dir else {"fold_parent"}
        if self._request or (row and not row.entry.is_dir and self._traffic.stats(row.entry.path).hits):
            usable.add("trace")
        if self._files.findings(self._file() or ""):
            usable.add("lint")
        if self._line or self._memory.has_focus:
            usable.add("read")
        if (self._file() or "").lower().endswith((".wasm", ".wasm.gz", ".wasm.br")):
            usable.add("size")
        return usable | ({"edit"} if self._file() or (self._line and self._line.stack.location) else set())

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.clicks and "fold" in self.available():
            self.action_fold()
        elif event.clicks == 2:
            self.action_trace()
            self.action_read()

    def on_input_changed(self, event: Input.Changed) -> None:
        pattern = self._files.pattern = event.value.strip()
        matches = matcher(pattern)
        self._keep = (lambda request: matches(request.url.partition("?")[0])) if pattern else None
        self._files.move_to(0)

    def on_input_submitted(self) -> None:
        self._files.focus()

    def action_fold(self) -> None:
        if row := self._row:
            self._files.set_open(row, not row.is_open)

    def action_trace(self) -> None:
        path = self._row.entry.path if self._row else None
        logs = (*self._traffic.problems, *self._traffic.log) if path else ()
        if request := self._request or max(
            (request for request in logs if request.file == path), key=lambda request: request.at, default=None
        ):
            settings = self.workspace.project.settings
            blocks = self._tracer.blocks(request, headers=settings.tracing == "trace")
            # What went wrong comes first, since a small screen does not reach the end.
            blocks = iter(sorted(blocks, key=lambda block: block.category not in ("ERROR", "WARNING")))
            lines = (Text.assemble(*block.pieces(compact=True)) for block in blocks)
            self.app.push_screen(Reading(f"Trace at {format_clock(request.at)}", lines))
        elif path:
            self.notify("Its requests are no longer in the log.", timeout=3)

    def action_read(self) -> None:
        if self._memory.has_focus:
            self.app.push_screen(Reading("Memory", memory_lines(self.workspace.profile.summary())))
        elif logged := self._line:
            title = f"{logged.level} from {logged.source or 'the page'} at {format_clock(logged.at)}"
            self.app.push_screen(Reading(title, console_details(logged), self.editor_for(logged.stack.location)))

    def action_lint(self) -> None:
        self.post_message(self.LedTo("Lint", self._file() or ""))

    def action_unfold(self) -> None:
        if row := self._row:
            self._files.set_open(row, True)

    def action_fold_parent(self) -> None:
        if (row := self._row) and row.is_open:
            self._files.set_open(row, False)
        elif row:
            self._files.go_to(row.entry.path.rpartition("/")[0])

    def action_filter(self) -> None:
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def action_clear_filter(self) -> None:
        self._filter.value, self._filter.display = "", False
        self._files.focus()

    def action_problems(self) -> None:
        self._only_problems = not self._only_problems
        self._requests.focus()

    def action_size(self) -> None:
        if file := self._file():
            module = Path(self.workspace.server.access.locate(file))
            self.app.push_screen(
                SizeTree(size.Options(project=self.workspace.project, module=module, by="file", compresses=False))
            )

    async def action_edit(self) -> None:
        if self._line and (where := self._line.stack.location):
            await self.edit(where)
        elif file := self._file():
            await self.edit(Location(Path(self.workspace.server.access.locate(file))))

    @property
    def _row(self) -> Row | None:
        return self._files.selected if self.screen.focused is self._files else None

    @property
    def _request(self) -> RequestServed | None:
        return self._requests.selected if self.screen.focused is self._requests else None

    @property
    def _line(self) -> PageLogged | None:
        return self._logged.selected if self.screen.focused is self._logged else None

    def _file(self) -> str | None:
        path = self._request.file if self._request else self._row.entry.path if self._row else None
        entry = self.workspace.index.get(path) if path else None
        return entry.path if entry and not entry.is_dir else None

    def _detail_lines(self) -> Iterable[Text]:
        if self._memory.has_focus:
            return [*memory_lines(self.workspace.profile.summary())][::-1]
        if request := self._request:
            return request_details(request)
        if logged := self._line:
            return console_details(logged)
        row = self._files.selected
        return file_details(row, self._traffic.stats(row.entry.path)) if row else ()
