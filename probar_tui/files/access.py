"""What is never served: dotfiles, keys, and whatever lies outside the served folder."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from probar_tui.config.settings import Settings
from probar_tui.core.errors import InputError, Problem
from probar_tui.core.storage import STATE_FOLDER

_KEY_ENDINGS = (".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore")
_KEY_BEGINNINGS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")


def matcher(globs: Sequence[str], setting: str) -> Callable[[str], bool]:
    """Tests relative posix paths against globs written as in `.gitignore`."""
    if not globs:
        return lambda _path: False
    from pathspec import GitIgnoreSpec  # Slow to import, and most projects have no globs.

    try:
        return GitIgnoreSpec.from_lines(globs).match_file
    except ValueError as error:
        raise InputError(f"Bad glob in '{setting}': {error}.", "Write globs as in .gitignore.") from error


def is_private(name: str) -> bool:
    name = name.casefold()  # Some file systems ignore case.
    if name.startswith("."):
        return name != ".well-known"
    return name.endswith(_KEY_ENDINGS) or name.startswith(_KEY_BEGINNINGS)


class Access:
    """Paths are posix and relative to the root, which is `""`."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = str(root)
        self.base = settings.base
        self.entry = settings.entry.strip("/")
        self.mounts = dict(sorted(settings.mounts.items(), reverse=True))
        """Other folders on the disk, by their path in the site. One inside another comes first."""
        self._prefix = os.path.join(root, "")
        self._follow_symlinks = settings.follow_symlinks
        self._is_allowed = matcher(settings.allow_files, "allow_files")

    def locate(self, path: str) -> str:
        if self.mounts and (mount := self.mount_of(path)):
            return self.mounts[mount] + path[len(mount) :].replace("/", os.sep)
        return self._prefix + path.replace("/", os.sep) if path else self.root

    def mount_of(self, path: str) -> str:
        """The mount that holds `path`; `""` for the root."""
        return next((mount for mount in self.mounts if f"{path}/".startswith(f"{mount}/")), "")

    def mounted_in(self, folder: str) -> set[str]:
        """The names in `folder` that are mounts, or lead to one."""
        inside = f"{folder}/" if folder else ""
        return {mount[len(inside) :].partition("/")[0] for mount in self.mounts if mount.startswith(inside)}

    def relative(self, location: str) -> list[str]:
        """The reverse of `locate`. A folder can be served at more than one path."""
        paths = []
        for mount, top in {"": self.root, **self.mounts}.items():
            if f"{location}{os.sep}".startswith(inside := os.path.join(top, "")):
                paths.append(f"{mount}/{location[len(inside) :]}".replace(os.sep, "/").strip("/"))
        return paths

    def refuse_name(self, path: str) -> Problem | None:
        """Judges the spelling alone, so a refusal does not tell whether the file exists. End a folder with `/`."""
        private = [name.casefold() for name in path.split("/") if is_private(name)]
        if not private:
            return None
        if STATE_FOLDER in private:
            return Problem(f"{STATE_FOLDER}/ holds probar's own files and is never served.", "Copy the file out of it.")
        if self._is_allowed(path):
            return None
        kind = "a dotfile" if private[0].startswith(".") else "named like a private key"
        return Problem(
            f"'{path}' is {kind}, so it is not served.", "To serve it, add it to allow_files in probar.yaml."
        )

    def refuse_link(self, path: str) -> Problem | None:
        """Judges where the symbolic links along `path` lead."""
        target = Path(os.path.realpath(self.locate(path)))
        root = os.path.realpath(self.locate(self.mount_of(path)))
        if target.is_relative_to(root):
            inside = target.relative_to(root).parts
            return self.refuse_name("/".join(inside) + ("/" if os.path.isdir(target) else ""))
        if self._follow_symlinks:
            return None
        hint = "To serve it, set follow_symlinks: true in probar.yaml."
        return Problem(f"'{path}' is a symbolic link that leads out of the served folder.", hint)
