"""Opens a module that the user has named."""

from io import BytesIO
from pathlib import Path

from probar_tui.core.errors import InputError, Location
from probar_tui.diagnosis.stacks.app_files import LoadedModule, read_module
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.wasm.checks import check_file


def open_module(path: Path, stacks: Stacks) -> LoadedModule:
    if loaded := stacks.files.module_in(path.resolve(), path.name):
        return loaded
    try:
        wrong = check_file(BytesIO(read_module(path)))
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"Cannot read this file: {reason}.", "Name a .wasm file.", Location(path)) from error
    what, remedy = (wrong.what, wrong.remedy) if wrong else ("is not a well-formed module", "`probar lint` says why.")
    raise InputError(f"This file {what}.", remedy, Location(path))
