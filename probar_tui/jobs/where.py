"""A job's app is in a folder or at an address."""

from pathlib import Path

from probar_tui.core.errors import InputError


def refuse_both(folder: Path | None, url: str | None, folder_flag: str = "--root") -> None:
    """Raises `InputError` if the user has given both."""
    if folder and url:
        raise InputError(f"{folder_flag} and --url both say where the app is.", "Give one of them.")
