"""`probar serve`: the server and hot reload, as plain lines."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import server_options
from probar_tui.core.project import Project, open_folder


@click.command("serve")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@server_options
def command(path: Path | None, **flags: Any) -> None:
    """Serve PATH with hot reload, in plain lines.

    \b
    Examples:
      probar serve
      probar serve dist --port 3000 --no-watch
    """
    serve_plainly(open_folder(path, flags))


def serve_plainly(project: Project) -> None:
    """Serves until it is interrupted, which ends in `KeyboardInterrupt`."""
    from probar_tui.cli.running import run

    run(_serve(project))


async def _serve(project: Project) -> None:
    import asyncio

    from probar_tui.reports.serving import ServingReport, Totals
    from probar_tui.workspace import Workspace

    workspace = Workspace(project)
    report = ServingReport(
        project,
        workspace.bus,
        lambda: Totals(len(workspace.server.pages), workspace.index.file_count, workspace.reload_count),
    )
    async with workspace:
        with report.printing(workspace.server.url):
            await asyncio.Event().wait()
