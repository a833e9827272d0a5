"""What a replay found."""

from dataclasses import dataclass
from typing import NamedTuple

from probar_tui.replay.comparison import LeftOut
from probar_tui.replay.recording import Recording, Way
from probar_tui.replay.tape import Divergence
from probar_tui.runner.results import RunResult


class RecordedFailure(NamedTuple):
    """A step that failed, or an error, in the recording."""

    message: str
    came_again: bool | None
    """`None` if what would show it was not compared."""
    details: tuple[str, ...] = ()
    """What its conditions give now."""


@dataclass(frozen=True, kw_only=True)
class Replayed:
    recording: Recording
    run: RunResult
    divergence: Divergence | None
    checkpoints: int
    """Those that were found the same."""
    reached_the_end: bool
    changed_files: list[str]
    compared: list[str]
    """The levels of which something was compared."""
    compares_errors: bool
    left_out: list[LeftOut]
    followed: Way
    left_tape: str = ""
    """Why the tape was not followed."""
    failure: RecordedFailure | None = None
    unstable: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """The levels that the user named, which the app has and of which nothing could be compared."""
    other_port: bool = False
    """The app was not at the port that it was recorded at."""

    @property
    def identical(self) -> bool:
        return self.reached_the_end and bool(self.compared) and not (self.divergence or self.unchecked)

    @property
    def passed(self) -> bool:
        return self.identical and self.run.status == "passed"
