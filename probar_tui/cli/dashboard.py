"""`probar [PATH]`: the dashboard, or plain lines where there is no terminal."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import no_tui_option, server_options
from probar_tui.cli.serve import path_argument, show


@click.command("dashboard")
@path_argument
@no_tui_option
@server_options
def command(path: Path | None, no_tui: bool, **flags: Any) -> int:
    """Open the dashboard on PATH; `probar PATH` does the same.

    \b
    Examples:
      probar
      probar dist --port 3000
    """
    return show(path, flags, no_tui=no_tui)
