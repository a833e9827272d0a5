"""Puts a run together with the features that it needs. Every job that plays a playbook for the user does it here."""

from dataclasses import dataclass

from probar_tui.core.events import Event
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger, Mode
from probar_tui.debugger.timeline import Rewindable
from probar_tui.replay.run_recorder import RunRecorder
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner


@dataclass(frozen=True, slots=True)
class RunStarted(Event):
    """Comes before the first step, so a listener can still add a hook, or subscribe to the runner's own bus."""

    runner: Runner
    debugger: Debugger | None
    retry: int = 0
    repeat: int = 0


@dataclass(frozen=True, slots=True)
class RunEnded(Event):
    runner: Runner
    result: RunResult


def assemble(
    run: Run, mode: Mode = "off", breakpoints: Breakpoints | None = None, history: Rewindable | None = None
) -> tuple[Runner, Debugger | None]:
    """`history` is a hook that the run already has, and that records or replays it.

    Without one, the run is recorded if the settings say so.
    """
    runner, is_debugged = Runner(run), mode != "off"
    if history is None and (run.environment.project.settings.record or (is_debugged and run.playbook.has_snapshots)):
        history = recorder = RunRecorder(run, is_thorough=is_debugged)
        run.hooks.append(recorder)
    if not is_debugged:
        return runner, None
    run.hooks.append(debugger := Debugger(runner, mode, breakpoints or Breakpoints(), history))
    return runner, debugger
