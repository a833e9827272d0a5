"""Scores over time: one JSON object a line."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from probar_tui.config.project import Project
from probar_tui.core.errors import InputError, Location, ProbarError
from probar_tui.core.storage import read_input, write_atomically
from probar_tui.core.text import decode
from probar_tui.score.scoring import Score

FORMAT_VERSION = 1
NAME = "scores.jsonl"
MAX_BYTES = 64 * 1024 * 1024


class Entry(NamedTuple):
    at: datetime
    total: int
    verified: int


def usual_history(project: Project) -> Path:
    """The one that the project keeps, else probar's own."""
    return kept if (kept := project.folder / NAME).is_file() else project.state_folder / NAME


def read_history(path: Path) -> list[Entry]:
    entries = []
    for number, line in enumerate(_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
            if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
                raise InputError("This line is from a newer probar.", "Update probar.", Location(path, number))
            at = datetime.fromisoformat(data["timestamp"]).astimezone(UTC)
            entries.append(Entry(at, int(data["total"]), int(data.get("verified", 0))))
            if not 0 <= entries[-1].verified <= entries[-1].total <= 100:
                raise ValueError(line)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            hint = "Mend or delete the line, or name another file."
            raise InputError("This line is not a score.", hint, Location(path, number)) from error
    return sorted(entries, key=lambda entry: entry.at)


def append(path: Path, score: Score) -> None:
    read_history(path)  # A file of another kind is left as it is.
    line = {
        "format_version": FORMAT_VERSION,
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        **{key: getattr(score, key) for key in ("total", "max", "verified", "grade")},
        "categories": {category.name: category.score for category in score.categories},
    }
    write_atomically(path.resolve(), f"{_text(path).rstrip()}\n{json.dumps(line)}\n".lstrip())


def remember(project: Project, score: Score) -> None:
    """In probar's own history, when the score has changed. A folder with no tests is left untouched."""
    path = project.state_folder / NAME
    with suppress(ProbarError):
        last = next((entry[1:] for entry in read_history(path)[-1:]), (0, 0))
        if last != (score.total, score.verified):
            append(path, score)


def _text(path: Path) -> str:
    return decode(read_input(path, MAX_BYTES, "Delete its oldest lines.")) if path.exists() else ""
