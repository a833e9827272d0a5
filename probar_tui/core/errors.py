"""The errors that users see. Each says what happened, where, and what to do, and carries its exit code."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    ENVIRONMENT = 3
    INTERRUPTED = 130


@dataclass(frozen=True, slots=True)
class Location:
    file: Path
    line: int | None = None

    def __str__(self) -> str:
        name = short_path(self.file)
        return name if self.line is None else f"{name}:{self.line}"


def short_path(path: Path) -> str:
    """The path as a user would type it from the current folder."""
    try:
        return str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):  # Elsewhere, or a build has just deleted the current folder.
        return str(path)


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in a file that a user wrote."""

    message: str
    hint: str = ""
    where: Location | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class ProbarError(Exception):
    """Shown without a traceback. `more` holds further problems found in the same pass."""

    exit_code = ExitCode.FAILED

    def __init__(
        self, message: str, hint: str = "", where: Location | None = None, more: tuple[Problem, ...] = ()
    ) -> None:
        self.problem = Problem(message, hint, where)
        self.problems = (self.problem, *more)
        super().__init__(str(self.problem))


class InputError(ProbarError):
    """Bad usage or a bad input file."""

    exit_code = ExitCode.BAD_INPUT

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> "InputError":
        first, *more = problems
        return cls(first.message, first.hint, first.where, tuple(more))

    @classmethod
    def unreadable(cls, path: Path, error: OSError) -> "InputError":
        return cls(f"Cannot read this file: {error.strerror}.", "Check the path.", Location(path))


class SetupError(ProbarError):
    """The environment is at fault: no browser, a port that is taken, a target that cannot be reached."""

    exit_code = ExitCode.ENVIRONMENT
