"""Which of the mutants to try."""

import random
import re
import subprocess
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from probar_tui.core.errors import InputError, SetupError
from probar_tui.mutation.mutants import Mutant

_HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


def matches(mutant: Mutant, globs: Sequence[str]) -> bool:
    """A glob may name the end of the file's path, a folder, or the function."""
    names = (f"/{mutant.file}", f"::{mutant.function}")
    return any(
        fnmatchcase(name, pattern)
        for glob in (glob.replace("\\", "/").removeprefix("./").rstrip("/") for glob in globs)
        for name, pattern in zip((*names, names[0]), (f"*/{glob}", f"*::{glob}", f"*/{glob}/*"), strict=True)
    )


def sample(mutants: Sequence[Mutant], most: int | None, seed: int) -> list[Mutant]:
    """In their own order."""
    if most is None or most >= len(mutants):
        return list(mutants)
    return [mutants[place] for place in sorted(random.Random(seed).sample(range(len(mutants)), most))]


def changed_since(folder: Path, ref: str) -> Callable[[Path, int], bool]:
    """Tells whether a line differs from where this branch left `ref`. All of a file that git does not track does."""
    top = Path(_git(folder, "rev-parse", "--show-toplevel").strip()).resolve()
    base = _git(top, "merge-base", "--end-of-options", ref, "HEAD").strip()
    untracked = {top / name for name in _git(top, "ls-files", "-z", "--others", "--exclude-standard").split("\0")}
    changed = {top / name for name in _git(top, "diff", "-z", "--name-only", base).split("\0")}
    lines: dict[Path, set[int]] = {}

    def is_changed(path: Path, line: int) -> bool:
        if path in changed and path not in lines:
            difference = _git(top, "diff", "--unified=0", "--no-ext-diff", "--no-color", base, "--", str(path))
            hunks = filter(None, map(_HUNK.match, difference.splitlines()))
            lines[path] = {int(hunk[1]) + place for hunk in hunks for place in range(int(hunk[2] or 1))}
        return path in untracked or line in lines.get(path, ())

    return is_changed


def _git(folder: Path, *arguments: str) -> str:
    try:
        command = ["git", "--literal-pathspecs", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise SetupError("--since needs git.", "Install it.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0] or "they have no commit in common"
        raise InputError(f"--since: {said}.", "Name a branch or a commit. In CI, fetch its history too.")
    return done.stdout.decode(errors="surrogateescape")
