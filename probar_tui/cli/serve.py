"""`probar serve`: the server and hot reload, as plain lines; and the commands below it."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from probar_tui.cli import score, tree
from probar_tui.cli.group import DefaultGroup
from probar_tui.cli.options import no_tui_option, server_options
from probar_tui.cli.output import has_terminal
from probar_tui.config.project import open_folder
from probar_tui.core.errors import SetupError

path_argument = click.argument("path", required=False, type=click.Path(path_type=Path))


@click.command("serve", hidden=True)
@path_argument
@server_options
def _serve(path: Path | None, **flags: Any) -> int:
    """Serve PATH with hot reload, in plain lines.

    \b
    Examples:
      probar serve dist --port 3000 --build 'trunk build'
      probar serve --debug --break-on 'request=*.wasm'
      probar serve tree    (what is served)
      probar serve viz     (the dashboard)
      probar serve score   (how well it is tested)
    """
    return show(path, flags, no_tui=True)


@click.command("viz")
@path_argument
@no_tui_option
@server_options
def _viz(path: Path | None, no_tui: bool, **flags: Any) -> int:
    """Open the dashboard on its Files tab.

    \b
    Example:
      probar serve viz dist --port 3000
    """
    if not (no_tui or has_terminal()):
        open_folder(path, flags)  # A bad path is the first thing to say.
        hint = "Run it in one, or pass --no-tui for plain lines. `probar serve tree` prints the files."
        raise SetupError("The dashboard needs a terminal, and there is none.", hint)
    return show(path, flags, no_tui=no_tui)


command = DefaultGroup(
    "serve",
    [_serve, _viz, tree.command, score.command],
    default="serve",
    add_help_option=False,
    no_args_is_help=False,
    help="Serve a folder with hot reload, in plain lines.",
)


def show(path: Path | None, flags: dict[str, Any], *, no_tui: bool) -> int:
    """Serves until the user quits, in the dashboard where there is a terminal for it."""
    from probar_tui.cli.running import run

    reopen = partial(open_folder, path, flags)
    project = reopen()
    if no_tui or not has_terminal():
        from probar_tui.cli.plain import serve_plainly

        return run(serve_plainly(project, reopen))
    from probar_tui.tui.app import run_dashboard

    return run(run_dashboard(project, reopen=reopen))
