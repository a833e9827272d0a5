"""Files that probar ships, and files that it writes."""

import os
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from probar_tui.core.errors import InputError, Location, SetupError
from probar_tui.core.units import format_size

STATE_FOLDER = ".probar"


def shipped(name: str) -> Path:
    """A top-level folder of the source tree, which a wheel carries inside the package."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def package_folder(name: str) -> Path:
    """The folder of an installed dependency. Finding it does not import the package, which can be slow."""
    package = find_spec(name)
    assert package and package.origin
    return Path(package.origin).parent


def spare_other_kinds(path: Path, start: bytes, kind: str) -> None:
    """Raises `InputError` if `path` holds a file of another kind: one that does not begin with `start`."""
    if not start.startswith(start_of(path, len(start))):
        raise InputError(f"This file is not {kind}, and would be lost.", "Name another.", Location(path))


def unused_path(folder: Path, stem: str) -> Path:
    """The first of STEM.yaml, STEM-2.yaml and so on that does not exist."""
    paths = (folder / (f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml") for number in count(1))
    return next(path for path in paths if not path.exists())


def read_input(path: Path, max_bytes: int, too_large_hint: str) -> bytes:
    """The bytes of a file that the user has named. Raises `InputError` if it cannot be read, or is too large."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    if len(content) > max_bytes:
        raise InputError(f"This file is larger than {format_size(max_bytes)}.", too_large_hint, Location(path))
    return content


def start_of(path: Path, size_bytes: int) -> bytes:
    """The first bytes of a file. Empty unless it is a readable regular file: opening a pipe would block."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size_bytes)
    return b""


def write_atomically(path: Path, content: bytes | str, *, is_private: bool = False) -> None:
    """Leaves the old file or the new one, never a part of either. Only its owner can read a private one."""
    partial = path.with_name(f".probar-{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if is_private:
                partial.touch(0o600)
            partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        _keep_out_of_git(path)
    except OSError as error:
        hint = "Check that the folder is writable and the disk is not full."
        raise SetupError(f"Cannot write this file: {error.strerror}.", hint, Location(path)) from error


def _keep_out_of_git(path: Path) -> None:
    """Writes a .gitignore in .probar/, because a recording can hold a real server's responses."""
    for folder in (parent for parent in path.parents if parent.name == STATE_FOLDER):
        with suppress(OSError), (folder / ".gitignore").open("x") as file:
            file.write("*\n")
