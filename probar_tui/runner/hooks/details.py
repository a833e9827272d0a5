"""Keeps what only the HTML report shows: a picture after each step, and every request."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from probar_tui.browser.failure import FailureKind
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.runner.hook import RunHook
from probar_tui.runner.masking import masked
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step


class Details(RunHook):
    """The pictures go to the run's folder, so a long suite does not hold them in memory."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._pictures: dict[int, Path] = {}
        """By the step's place among the results."""

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        run, place = self._run, len(self._run.results)
        self._pictures.pop(place, None)
        if result is None or not step.drives_the_app or result.failure_kind is FailureKind.HANG:
            return
        if run.tracker and not run.tracker.tab.gone and (picture := await run.tracker.tab.try_screenshot()):
            with suppress(SetupError):  # A read-only project still gets its verdict.
                write_atomically(path := run.output_folder / "steps" / f"{place + 1}.jpg", picture)
                self._pictures[place] = path

    async def after_finish(self, result: RunResult) -> RunResult:
        run = self._run
        steps = tuple(replace(step, picture=self._pictures.get(place)) for place, step in enumerate(result.steps))
        requests = masked(tuple(run.tracker.tab.requests), run.variables) if run.tracker else ()
        return replace(result, steps=steps, requests=requests)
