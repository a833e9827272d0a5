"""The Reload tab: what changed, who was told, and the totals."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from probar_tui.core.errors import Location
from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_clock
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.serving import CHANGE_STYLES
from probar_tui.server.events import BuildEnded, FileChanged, Page
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.widgets.alerts import output_lines
from probar_tui.tui.widgets.log import Log
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, keep_end, spread
from probar_tui.tui.widgets.status import build_standing

_ACTIONS = {"reload": ("reload", "blue"), "css": ("swap CSS", "cyan"), "none": ("no reload", "dim")}
# In this order: each browser's agent string names those that it descends from as well.
_BROWSERS = {"Edg/": "Edge", "OPR/": "Opera", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari"}


def change_row(change: FileChanged, width: int) -> Text:
    left = Text.assemble(
        (f"{format_clock(change.at)}  ", "dim"), (f"{change.event.upper():<9}", CHANGE_STYLES[change.event])
    )
    action, colour = _ACTIONS[change.action]
    told = count(change.clients, "page") + (" notified" if width >= 100 else "")
    summary = "" if change.renamed_from else one_line(change.diff_summary)
    right = Text.assemble(
        f"{summary:>12}  ", (f"{action:<10}", colour), (f"{told:>{17 if width >= 100 else 8}}", "dim")
    )
    path = one_line(f"{change.renamed_from} → {change.path}" if change.renamed_from else change.path)
    return spread(
        left.append(keep_end(path, max(4, width - left.cell_len - right.cell_len - 1))), right, min(width, 130)
    )


def page_row(page: Page, width: int) -> Text:
    browser = next((name for mark, name in _BROWSERS.items() if mark in page.user_agent), "Client")
    since = (
        f"updated {format_clock(page.last_reload)}" if page.last_reload else f"since {format_clock(page.connected_at)}"
    )
    left = Text.assemble(("● ", "green"), (f"{browser:<8}", "bold"), one_line(page.url) or "WebSocket client")
    return spread(left, Text(f"{page.addr}  {since[:-4]:>16}", "dim"), min(width, 130))


class ReloadTab(BaseTab):
    """Shows builds and reloads, and the pages that are connected."""

    BINDINGS = bindings("Reload")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._summary = Notes(id="summary", can_focus=False)
        self._changes = Log(change_row, id="changes")
        self._build = Notes(id="build")
        self._build_shown: BuildEnded | None = None
        self._error: Location | None = None
        self._pages = Rows(page_row, id="pages")
        self._pages_shown: list[tuple[str, float | None]] | None = None

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self._changes
        if self.workspace.builder:
            yield self._build
        yield self._pages

    def badge(self) -> str:
        return "✗ build" if self.workspace.builder and self.workspace.builder.is_stale else ""

    def pull(self) -> None:
        workspace, pages = self.workspace, list(self.workspace.server.pages)
        watching = workspace.project.settings.watch
        self._summary.show([self._standing(), self._totals(len(pages))])
        advice = "Save a file in the served folder: CSS is swapped in place, and anything else reloads the page."
        self._changes.pull(workspace.changes, advice if watching else "Start probar without --no-watch to see changes.")
        unseen = self._changes.unseen
        entitle(self._changes, "Changes", f"{unseen:,} newer: press end" if unseen else "")
        if builder := workspace.builder:
            entitle(
                self._build,
                f"Build: {workspace.project.settings.build}",
                f"{build_standing(builder).plain} · B runs it",
            )
            if builder.last and builder.last is not self._build_shown:
                self._build_shown, self._error = builder.last, builder.first_error()
                self._build.show(list(output_lines(builder.last.output)) or [Text("It printed nothing.", "dim")])
        if (shown := [(page.id, page.last_reload) for page in pages]) != self._pages_shown:
            self._pages_shown = shown
            self._pages.show(pages, empty=f"No page is connected. Press o to open {workspace.server.url}")
            entitle(self._pages, "Pages")

    def copyable(self) -> str:
        return self._build.text.plain

    def available(self) -> set[str]:
        change = self._changes.selected
        editable = change is not None and self.workspace.index.get(change.path) is not None
        editable |= self._error is not None
        return {name for name, can in (("reload_pages", len(self.workspace.server.pages)), ("edit", editable)) if can}

    def action_reload_pages(self) -> None:
        told = self.workspace.server.pages.reload()
        self.notify(f"Reloading {count(told, 'page')}.", timeout=2)

    async def action_edit(self) -> None:
        if self._error:
            await self.edit(self._error)
        elif change := self._changes.selected:
            await self.edit(Location(Path(self.workspace.server.access.locate(change.path))))

    def _standing(self) -> Text:
        workspace = self.workspace
        if not workspace.project.settings.watch:
            return Text("○ Hot reload is off", "bold yellow")
        if not workspace.watching:
            return Text("○ Scanning the folder…", "bold")
        how = " by polling" if workspace.watching.polling else ""
        return Text.assemble(
            ("● Hot reload is active", "bold green"), f"  Watching {one_line(workspace.project.root.name)}/{how}"
        )

    def _totals(self, pages: int) -> Text:
        totals = {
            "Connected pages": pages,
            "Files watched": self.workspace.index.file_count,
            "Reloads": self.workspace.reload_count,
        }
        return Text("   ").join(
            Text.assemble((f"{name} ", "dim"), (f"{number:,}", "bold")) for name, number in totals.items()
        )
