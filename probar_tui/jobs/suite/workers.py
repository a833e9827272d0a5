"""Plays a plan's runs. Each worker has a server and a browser of its own, and each run a fresh browser context."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.core.errors import InputError, Problem, SetupError
from probar_tui.core.events import Bus
from probar_tui.instruments.hook import Instrumented, Measurements
from probar_tui.jobs.assembly import RunEnded, RunStarted, assemble
from probar_tui.jobs.environment import open_environment, with_profiling_for
from probar_tui.jobs.suite.options import Options
from probar_tui.jobs.suite.plan import Plan, PlannedRun
from probar_tui.jobs.suite.results import RunSettled
from probar_tui.jobs.suite.schedule import Schedule, shares_browser
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.events import StepStarted
from probar_tui.runner.hooks.details import Details
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.score.proofs import ProofKeeper


class _Seat:
    """A worker's server and browser. They are started when a run needs others, and after the browser has died."""

    def __init__(self, options: Options) -> None:
        self.opened_for: PlannedRun | None = None
        self._options, self._stack = options, AsyncExitStack()
        self._environment: RunEnvironment | None = None

    async def environment_for(self, planned: PlannedRun) -> RunEnvironment:
        if self._environment is None or self.opened_for is None or not shares_browser(planned, self.opened_for):
            await self.close()
            options = self._options
            opening = open_environment(
                planned.project,
                options.selection.url,
                headed=options.headed,
                is_debugged=options.is_debugged,
                browser_config=planned.config,
                server=options.server,
            )
            self._environment = await self._stack.enter_async_context(opening)
            self.opened_for = planned
        return self._environment

    async def close(self) -> None:
        self._environment = self.opened_for = None
        await self._stack.aclose()


class Pool:
    """The workers of one suite, and the results so far."""

    def __init__(self, plan: Plan, options: Options, bus: Bus) -> None:
        self.results: dict[PlannedRun, RunResult] = {}
        self.troubles: list[Problem] = []
        self.interrupted = False
        self.measurements = Measurements(options.instruments)
        self._options, self._bus = options, bus
        by_browser = options.parallel and options.workers == 1
        browsers = {(run.project.folder, run.config.browser) for run in plan.runs}
        self.size = min(len(browsers) if by_browser else options.workers, len(plan.runs))
        self._schedule = Schedule(plan.runs, one_for_each_browser=by_browser)
        self._started_browsers: set[str] = set()
        self._handed_on: defaultdict[str, dict[Path, Variables]] = defaultdict(dict)

    async def run(self) -> None:
        """When it is cancelled, each run in hand still gets its teardown and its result."""
        working = {asyncio.create_task(self._work()) for _ in range(self.size)}
        error: BaseException | None = None
        while working:
            try:
                ended, working = await asyncio.wait(working, return_when=asyncio.FIRST_EXCEPTION)
            except asyncio.CancelledError:
                self.interrupted = True
            else:
                had_failed = error is not None
                error = error or next(filter(None, (task.exception() for task in ended if not task.cancelled())), None)
                if had_failed or error is None:
                    continue
            self._schedule.drop()
            for task in working:
                task.cancel()
        if error:
            raise error

    async def _work(self) -> None:
        seat = _Seat(self._options)
        try:
            while planned := await self._schedule.take(seat.opened_for):
                try:
                    await self._settle(planned, seat)
                except InputError:
                    raise
                except Exception as error:  # One worker's trouble is not the others'.
                    self._note_trouble(planned, error)
                    await seat.close()
                finally:
                    self._schedule.done(planned, passed=planned in self.results and self.results[planned].passed)
        finally:
            await seat.close()

    def _note_trouble(self, planned: PlannedRun, error: Exception) -> None:
        if isinstance(error, SetupError):
            problem = error.problem
        elif isinstance(error, PageFailure):
            problem = Problem(error.message, error.hint or "Run again, and check that this computer has free memory.")
        elif isinstance(error, OSError):
            problem = Problem(f"{error.strerror or error}.", "Check the disk's space and the permissions.")
        else:
            problem = Problem(
                f"The worker that ran '{planned.playbook.name}' failed: {error!r}.", "This is a bug in probar."
            )
        if problem not in self.troubles:
            self.troubles.append(problem)
        if planned.config.browser not in self._started_browsers:
            self._schedule.drop(lambda run: shares_browser(run, planned))

    async def _settle(self, planned: PlannedRun, seat: _Seat) -> None:
        options, served = self._options, set[Path]()
        project = options.selection.projects.get(planned.playbook.path, planned.project)
        attempts: list[RunResult] = []
        while not self._schedule.lacks_storage(planned):
            shared = await seat.environment_for(planned)
            self._started_browsers.add(planned.config.browser)
            suffix = (f" repeat{planned.repeat}" if planned.repeat > 1 else "") + (
                f" retry{len(attempts)}" if attempts else ""
            )
            environment = replace(
                shared,
                project=with_profiling_for(project, [planned.playbook]),
                viewport=planned.config.viewport,
                updates_snapshots=options.update_snapshots,
                output_suffix=suffix,
                handed_on=self._handed_on[planned.config.browser],
            )
            environment.served.clear()
            attempts.append(result := await self._attempt(planned, Run(planned.playbook, environment), attempts))
            self.results[planned] = result
            served |= environment.served
            if any(step.failure_kind in (FailureKind.BROWSER_DIED, FailureKind.HANG) for step in result.steps):
                await seat.close()
            retries = 0 if options.is_debugged or self.interrupted else project.settings.retries
            if result.status != "failed" or len(attempts) > retries:
                break
        result = self.results.setdefault(planned, _without_storage(planned))
        self._bus.publish(RunSettled(planned, result, frozenset(served) if attempts else None))
        has_quit = result.stopped and not any(step.status == "unsupported" for step in result.steps)
        counts_as_failed = not result.passed or (options.fail_on_flaky and result.status == "flaky")
        if has_quit or (options.fail_fast and counts_as_failed):
            self._schedule.drop()

    async def _attempt(self, planned: PlannedRun, run: Run, earlier: list[RunResult]) -> RunResult:
        options = self._options
        mode = "off" if planned.for_storage else options.mode_in(run.environment.project)
        runner, debugger = assemble(run, mode, options.breakpoints)
        run.hooks.append(ProofKeeper(run))
        if options.instruments:
            run.hooks.append(Instrumented(run, self.measurements, planned))
        if options.keeps_details:
            run.hooks.append(Details(run))

        def open_next_tab(event: StepStarted) -> None:
            """The last look at a page, and closing it, leave the processor idle."""
            if event.step.is_final_look and not options.headed and self._schedule.has_more_for(planned):
                run.environment.browser.open_ahead()

        runner.bus.subscribe(StepStarted, open_next_tab)
        self._bus.publish(RunStarted(runner, debugger, len(earlier), planned.repeat))
        result = replace(
            await runner.play(),
            earlier=tuple(replace(attempt, earlier=()) for attempt in earlier),
            repeat=planned.repeat,
            for_storage=planned.for_storage,
        )
        self._bus.publish(RunEnded(runner, result))
        return result


def _without_storage(planned: PlannedRun) -> RunResult:
    playbook = planned.playbook
    message = f"Not run: the playbook that saves the storage '{playbook.definition.storage.load}' did not pass."
    return RunResult(
        playbook=playbook.path,
        name=playbook.name,
        browser=planned.config.browser,
        viewport=str(planned.config.viewport),
        steps=(StepResult("open", "open", "skipped", message, where=playbook.locate(("storage",))),),
        paths=(),
        coverage=None,
        browser_config=planned.config,
        tags=playbook.definition.tags,
        case=playbook.case,
        repeat=planned.repeat,
        for_storage=planned.for_storage,
    )
