"""Failures as GitHub Actions' annotations."""

import os
import re
from pathlib import Path

from rich.text import Text

from probar_tui.core.errors import Location, Problem
from probar_tui.core.text import printable

_IN_A_MESSAGE, _IN_A_KEY = "%\r\n", "%\r\n:,"
"""The characters that must be escaped."""


def problem_annotation(problem: Problem) -> str:
    return annotation("error", "probar", f"{problem.message}\n{problem.hint}".strip(), problem.where)


def annotation(level: str, heading: str, message: str, where: Location | None) -> str:
    keys = {"file": _in_repository(where.file), "line": str(where.line or "")} if where else {}
    listed = ",".join(
        f"{key}={_escaped(value, _IN_A_KEY)}" for key, value in (keys | {"title": heading}).items() if value
    )
    return f"::{level} {listed}::{_escaped(message, _IN_A_MESSAGE)}\n"


def _escaped(text: str, characters: str) -> str:
    return printable(text).translate({ord(character): f"%{ord(character):02X}" for character in characters})


def _in_repository(file: Path) -> str:
    """GitHub counts from the repository's top, wherever the command ran."""
    top, file = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve(), file.resolve()
    return (file.relative_to(top) if file.is_relative_to(top) else file).as_posix()


def defused(line: Text) -> Text:
    """The runner obeys a line of a log that starts with :: or holds ##[, whoever wrote it."""
    safe = re.sub(r"(?m)^(\s*):(?=:)|#(?=#\[)", lambda found: f"{found[0]} ", line.plain)
    return line if safe == line.plain else Text(safe)
