"""The top line: what is served, where, and how it stands."""

import time

from rich.text import Text
from textual.widget import Widget

from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_ms
from probar_tui.jobs.serve import Workspace
from probar_tui.server.build import Builder

_ISOLATION = {
    "on": ("isolated", "green"),
    "credentialless": ("credentialless", "green"),
    "off": ("not isolated", "yellow"),
}


def build_standing(builder: Builder) -> Text:
    if builder.running_since is not None:
        return Text(f"building {time.monotonic() - builder.running_since:.0f}s", "yellow")
    if builder.last is None:
        return Text("building", "yellow")
    return (
        Text("✗ build stale", "bold red")
        if builder.is_stale
        else Text(f"build ok {format_ms(builder.last.duration_ms)}", "green")
    )


class StatusLine(Widget):
    """The dashboard's top line."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = Text()

    def pull(self) -> None:
        project, server = self._workspace.project, self._workspace.server
        parts = [
            Text(" probar ", "bold reverse blue"),
            Text(f"{shorten(one_line(project.root.name), max(12, self.size.width // 5))}/", "bold"),
            Text(server.url, f"underline cyan link {server.url}"),
            Text(*_ISOLATION[project.settings.isolation]),
            Text(count(len(server.pages), "page"), "" if len(server.pages) else "dim"),
        ]
        if builder := self._workspace.builder:
            parts.append(build_standing(builder))
        if project.settings.throttle:
            parts.append(Text(project.settings.throttle, "yellow"))
        if not project.settings.watch:
            parts.append(Text("no reload", "yellow"))
        text = Text("   " if self.size.width >= 100 else "  ", no_wrap=True, overflow="ellipsis").join(parts)
        if text != self._text:
            self._text = text
            self.refresh()

    def render(self) -> Text:
        return self._text
