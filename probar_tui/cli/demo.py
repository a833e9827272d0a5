"""`probar demo`: a copy of the demo app to try things on."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import no_tui_option, server_options
from probar_tui.cli.serve import show
from probar_tui.core.errors import InputError, Location, SetupError
from probar_tui.core.storage import STATE_FOLDER, shipped, write_atomically
from probar_tui.core.text import one_line

_MARK = "fractal.wasm"
_SCENARIO = "wasm-boot.yaml"


@click.command("demo")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]")
@no_tui_option
@server_options
def command(folder: Path | None, no_tui: bool, **flags: Any) -> int:
    """Copy the demo app to DIR and open it. Without DIR, the copy is temporary.

    \b
    Examples:
      probar demo
      probar demo my-demo
    """
    with ExitStack() as stack:
        fate = "" if folder else ", until you quit. `probar demo DIR` keeps it."
        if folder is None:
            folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="probar-", ignore_cleanup_errors=True)), "demo"
            )
        _copy_to(folder)
        click.echo(f"The demo is in {one_line(str(folder))}{fate}", err=True)
        return show(folder, flags, no_tui=no_tui)


def _copy_to(folder: Path) -> None:
    """An earlier copy is opened as it is, with the user's edits."""
    if (folder / _MARK).is_file():
        return
    try:
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError("This folder holds other files.", "Name a new or empty one.", Location(folder))
        source = shipped("scenarios") / "demo"
        for file in source.rglob("*"):
            # File by file, so that the copy of a read-only installation can still be edited.
            if file.is_file() and STATE_FOLDER not in (name := file.relative_to(source)).parts:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / name)
        scenario = (source.parent / _SCENARIO).read_text(encoding="utf-8")
        write_atomically(folder / "scenarios" / _SCENARIO, scenario.replace("root: demo\n", ""))
    except OSError as error:
        raise SetupError(
            f"Cannot copy the demo here: {error.strerror}.", "Name another folder.", Location(folder)
        ) from error
