"""`probar [PATH]`: the dashboard, or plain lines where there is no terminal."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import server_options
from probar_tui.cli.output import has_terminal
from probar_tui.cli.serve import serve_plainly
from probar_tui.core.project import Project, open_folder

no_tui_option = click.option("--no-tui", is_flag=True, help="Print plain lines in place of the dashboard.")


@click.command("dashboard")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@no_tui_option
@server_options
def command(path: Path | None, no_tui: bool, **flags: Any) -> int:
    """Open the dashboard on PATH. This is the default: `probar PATH` does the same.

    \b
    Examples:
      probar
      probar dist --port 3000
    """
    return show(open_folder(path, flags), no_tui=no_tui)


def show(project: Project, *, no_tui: bool) -> int:
    if no_tui or not has_terminal():
        serve_plainly(project)
        return 0
    from probar_tui.cli.running import run
    from probar_tui.tui.app import run_dashboard

    return run(run_dashboard(project))
