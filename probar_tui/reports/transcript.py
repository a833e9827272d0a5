"""The text of a suite, made from its job's events as they come."""

from collections.abc import Callable, Iterable

from rich.text import Text

from probar_tui.config.browsers import BrowserConfig
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.debugger.controller import Debugger
from probar_tui.jobs.assembly import RunEnded, RunStarted
from probar_tui.jobs.replay import ReplayResult
from probar_tui.jobs.score import Verified
from probar_tui.jobs.suite.results import RunSettled, SuiteResult, SuiteStarted
from probar_tui.reports import pauses, runs
from probar_tui.reports.console import problem_text
from probar_tui.reports.grid import grid_lines
from probar_tui.reports.replay import replay_lines
from probar_tui.reports.suite import measured_lines, recap_lines, total_line
from probar_tui.runner.events import StepEnded
from probar_tui.runner.results import RunResult
from probar_tui.runner.runner import Runner

Say = Callable[[Iterable[Text]], object]


class Transcript:
    """Gives `say` each run's heading, steps and verdict. Runs that go side by side are held back until they end."""

    def __init__(self, bus: Bus, say: Say) -> None:
        self.results: list[RunResult] = []
        self._say, self._suite = say, SuiteStarted(1, is_matrix=False, side_by_side=False)
        self._held: dict[Runner, list[Text]] = {}
        bus.subscribe(SuiteStarted, self._suite_started)
        bus.subscribe(RunStarted, self._run_started)
        bus.subscribe(RunEnded, self._run_ended)
        bus.subscribe(RunSettled, self._run_settled)

    def sum_up(self, result: SuiteResult, say_trouble: Say) -> None:
        if self._suite.is_matrix and result.runs:
            self._say(grid_lines(result.runs))
        for problem in result.troubles:
            say_trouble([problem_text(problem)])
        is_several = len(result.runs) + result.not_run != 1 or result.shard.total > 1
        if lines := [*measured_lines(result), *recap_lines(result.runs), *([total_line(result)] if is_several else [])]:
            self._say(lines)

    def _suite_started(self, event: SuiteStarted) -> None:
        self._suite, self.results = event, []

    def _run_started(self, event: RunStarted) -> None:
        run = event.runner.run
        if run.playbook.is_replay:
            return
        held = self._held[event.runner] = []
        say = held.extend if self._suite.side_by_side else self._say
        if event.debugger:
            follow_debugger(event.debugger, say)
            return
        heading, config = runs.heading(run.playbook), run.environment.browser_config
        if self._suite.is_matrix or config != BrowserConfig():
            heading.append(f"  {config.label}", "cyan")
        heading.append(f"  repeat {event.repeat}" if event.repeat else "", "cyan")
        say([heading.append(f"  retry {event.retry}" if event.retry else "", "yellow")])
        event.runner.bus.subscribe(StepEnded, lambda ended: say(runs.step_lines(ended.result)))

    def _run_ended(self, event: RunEnded) -> None:
        if event.runner in self._held:
            self._say([*self._held.pop(event.runner), *runs.closing_lines(event.result)])

    def _run_settled(self, event: RunSettled) -> None:
        self.results.append(result := event.result)
        if event.served is None:
            steps = (line for step in result.steps for line in runs.step_lines(step))
            self._say([runs.heading(event.planned.playbook), *steps, *runs.closing_lines(result)])


def follow_debugger(debugger: Debugger, say: Say) -> None:
    """Gives `say` the banner of a run that pauses, and each step in full."""
    say(pauses.banner(debugger.run.playbook, stepping=debugger.mode == "step"))
    debugger.runner.bus.subscribe(StepEnded, lambda ended: say(pauses.taken_lines(ended.result)))


def follow_verification(bus: Bus, say: Say) -> None:
    """Gives `say` what `probar test` and `probar replay` would print for the jobs of `score --verify`."""
    transcript = Transcript(bus, say)

    def verified(event: Verified) -> None:
        match event.outcome:
            case SuiteResult() as result:
                transcript.sum_up(result, say)
            case ReplayResult(replays=replays):
                say([line for replayed in replays for line in replay_lines(replayed)])
            case ProbarError(problems=problems):
                say(map(problem_text, problems))

    bus.subscribe(Verified, verified)
