"""A pause, and the debugger's events."""

from dataclasses import dataclass

from probar_tui.core.errors import Location, Problem
from probar_tui.core.events import Event
from probar_tui.debugger.commands import MOVES, Command
from probar_tui.debugger.source.stop import Stop
from probar_tui.runner.results import StepResult
from probar_tui.runner.step import Step


@dataclass(frozen=True)
class Pause:
    reason: str
    step: Step | None
    """The step that comes next, or the one that failed or is running."""
    failure: StepResult | None = None
    request: str | None = None
    """The request that is being held."""
    repeats: str | None = None
    """The shell or HTTP action that is about to run for a second time."""
    stop: Stop | None = None
    """The thread that stands still inside a module."""

    @property
    def is_inside_a_step(self) -> bool:
        return bool(self.request or self.repeats or self.stop)

    @property
    def source_location(self) -> Location | None:
        """The line that the module has stopped at, or that the app crashed in."""
        if self.stop:
            return self.stop.frame.location
        return self.failure.stack.location if self.failure else None

    @property
    def commands(self) -> tuple[Command, ...]:
        extra = (Command.RETRY, Command.SKIP) if self.failure else (Command.FAIL_REQUEST,) if self.request else ()
        moves = MOVES if self.stop and not self.stop.is_trap else ()
        return (
            Command.STEP,
            Command.CONTINUE,
            *extra,
            *moves,
            *([Command.REPEAT] if self.repeats else []),
            Command.STOP,
        )


@dataclass(frozen=True, slots=True)
class Paused(Event):
    pause: Pause


@dataclass(frozen=True, slots=True)
class PlaybookReloaded(Event):
    problems: tuple[Problem, ...]
    """Why the new text was not taken; empty when it was."""


@dataclass(frozen=True, slots=True)
class WentBack(Event):
    results: int
    """How many of the run's results remain."""
    difference: str
    """Empty when the page is as it was."""
    by_actions: bool = False
    """The tape could not be followed, so the steps' actions were performed again."""
    with_memory: bool = False
    """WebAssembly memory was compared too."""
