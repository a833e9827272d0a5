"""Commands for the user to copy and run."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from probar_tui.core.errors import short_path
from probar_tui.core.variables import without_credentials


def command_line(words: Sequence[str | Path | None]) -> str:
    """`probar` and these words, quoted for this system's shell. `None` is left out."""
    texts = ["probar", *(short_path(word.absolute()) if isinstance(word, Path) else word for word in words if word)]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)


def app_flags(root: Path | None, url: str | None) -> list[str | Path]:
    """The flags that say where the app is. A password in the address is left out."""
    if url:
        return ["--url", without_credentials(url)]
    return ["--root", root] if root else []
