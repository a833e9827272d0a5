"""Opens a file at a line in the user's editor."""

import os
import shutil
import subprocess
from pathlib import Path

from probar_tui.core.errors import Location, SetupError
from probar_tui.core.process import split_words

_USUAL = ("nano", "vi", "notepad")
_GOTO_FLAG = {"code", "code-insiders", "codium", "cursor"}
_COLON_LINE = {"subl", "zed", "hx", "helix"}


def edit(where: Location) -> None:
    """Opens the editor, and waits until it exits."""
    setting = os.environ.get("VISUAL") or os.environ.get("EDITOR") or next(filter(shutil.which, _USUAL), "")
    try:
        editor = split_words(setting)
        if not editor:
            raise SetupError(
                "No editor is set.", f"Set EDITOR, or open {where} yourself. probar notices when you save."
            )
        name, file, line = Path(editor[0]).stem.lower(), str(where.file.absolute()), where.line or 1
        if name in _GOTO_FLAG | _COLON_LINE:
            arguments = [*(["--goto"] if name in _GOTO_FLAG else []), f"{file}:{line}"]
        else:
            arguments = [file] if name == "notepad" else [f"+{line}", file]
        # On Windows, `code` is code.cmd, which only a search of the PATH finds.
        subprocess.run([shutil.which(editor[0]) or editor[0], *editor[1:], *arguments], check=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot start the editor '{setting}': {error}.", "Check EDITOR.") from error
