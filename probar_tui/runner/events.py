"""What a runner publishes."""

from dataclasses import dataclass

from probar_tui.core.events import Event
from probar_tui.runner.results import StepResult
from probar_tui.runner.step import Step


@dataclass(frozen=True, slots=True)
class StepStarted(Event):
    step: Step


@dataclass(frozen=True, slots=True)
class StepEnded(Event):
    """Also for an attempt that the user then retries or skips."""

    result: StepResult
