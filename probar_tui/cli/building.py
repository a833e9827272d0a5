"""Runs the project's build before a command that needs its output."""

import click

from probar_tui.core.events import Bus
from probar_tui.core.project import Project
from probar_tui.core.text import one_line
from probar_tui.server.events import BuildStarted
from probar_tui.testing import build


async def build_with_progress(project: Project) -> None:
    bus = Bus()
    bus.subscribe(BuildStarted, lambda event: click.echo(f"Building: {one_line(event.command)}", err=True))
    await build(project, bus)
