"""The last line of a result: the command that is most likely to help next."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from probar_tui.core.errors import short_path
from probar_tui.core.text import one_line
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


def suggest(purpose: str, command: str) -> None:
    """Only under a result that is printed as text. It is no part of a report."""
    if click.get_current_context().params.get("format_name", "text") == "text":
        colour = False if os.environ.get("NO_COLOR") else None
        click.echo(f"Next, to {purpose}: {click.style(one_line(command), fg='cyan')}", color=colour)
