"""The job behind `probar test` and the Debugger tab: runs playbooks in each of their browsers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from probar_tui.browser.launch import require
from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project
from probar_tui.core.errors import InputError, Problem, SetupError
from probar_tui.core.events import Bus, Event, Warned
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Mode
from probar_tui.jobs.assembly import RunEnded, RunStarted, assemble
from probar_tui.jobs.environment import open_environment, with_profiling_for
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import Selection
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.matrix import Matrix, MatrixOverrides
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.score.proofs import ProofKeeper

if TYPE_CHECKING:
    from probar_tui.server.app import DevServer


@dataclass(frozen=True, kw_only=True)
class Options:
    """Which playbooks to run, and how."""

    selection: Selection
    overrides: MatrixOverrides = field(default_factory=MatrixOverrides)
    only_config: BrowserConfig | None = None
    """Run in this one, and not in the whole matrix."""
    parallel: bool = False
    update_snapshots: bool = False
    headed: bool = False
    mode: Mode | None = None
    """Whether the debugger pauses. Without it, each project's settings decide."""
    breakpoints: Breakpoints | None = None
    server: "DevServer | None" = None
    """A running server to use in place of a new one."""

    def mode_in(self, project: Project) -> Mode:
        if self.mode:
            return self.mode
        if project.settings.debug == "stepThrough":
            return "step"
        return "breakpoints" if project.settings.debug or project.settings.break_on else "off"


@dataclass(frozen=True, kw_only=True)
class SuiteResult(JobResult):
    runs: Sequence[RunResult]
    troubles: Sequence[Problem] = ()
    """Why a browser of the matrix did not run."""


@dataclass(frozen=True, slots=True)
class SuiteStarted(Event):
    is_matrix: bool
    parallel: bool


class Batch(NamedTuple):
    """One project's runs in one browser."""

    project: Project
    runs: list[tuple[CompiledPlaybook, BrowserConfig]]


def plan(options: Options, bus: Bus) -> list[Batch]:
    """The runs that the options come to. Raises `InputError` if they cannot be made."""
    batches = []
    for project, playbooks in options.selection.groups():
        matrix = Matrix(project, options.overrides)
        for warning in matrix.warnings:
            bus.publish(Warned("matrix", warning))
        runs = [
            (playbook, config)
            for playbook in playbooks
            for config in ([options.only_config] if options.only_config else matrix.browser_configs(playbook))
        ]
        for browser in dict.fromkeys(config.browser for _, config in runs):
            batches.append(
                Batch(project, [(playbook, config) for playbook, config in runs if config.browser == browser])
            )
    if not batches:
        raise InputError("Each playbook is kept to other browsers than these.", "See 'browsers' in the playbooks.")
    if options.parallel and options.mode_in(options.selection.first) != "off":
        raise InputError("The debugger follows one run at a time.", "Leave out --parallel.")
    return batches


async def run(options: Options, bus: Bus) -> SuiteResult:
    """When it is cancelled, it still gives the results so far."""
    return await _Suite(options, bus).run()


class _Suite:
    """One call of `run`: what is left to do, and the results so far."""

    def __init__(self, options: Options, bus: Bus) -> None:
        self._options, self._bus, self._batches = options, bus, plan(options, bus)
        self._due = [config for batch in self._batches for _, config in batch.runs]
        self._is_matrix = len(set(self._due)) > 1
        self._results: list[RunResult] = []
        self._troubles: list[Problem] = []
        self._interrupted = self._has_quit = False

    async def run(self) -> SuiteResult:
        options, results = self._options, self._results
        self._bus.publish(SuiteStarted(self._is_matrix, options.parallel))
        try:
            await options.selection.build(self._bus)
            await require(options.overrides.browsers or ())  # Of those that a file names, the installed ones still run.
            if options.parallel:
                await self._run_side_by_side()
            else:
                for batch in self._batches:
                    await self._run_batch(batch)
        except asyncio.CancelledError:
            self._interrupted = True
        if options.parallel:
            results.sort(key=lambda result: self._due.index(result.browser_config))
        return SuiteResult(
            passed=len(results) == len(self._due) and all(result.status == "passed" for result in results),
            interrupted=self._interrupted,
            setup_failed=bool(self._troubles) or any(result.is_setup_failure for result in results),
            runs=results,
            troubles=self._troubles,
        )

    async def _run_side_by_side(self) -> None:
        tasks = [asyncio.create_task(self._run_batch(batch)) for batch in self._batches]
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError:
            self._interrupted = True
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        for task in tasks:
            if not task.cancelled():
                task.result()

    async def _run_batch(self, batch: Batch) -> None:
        options, (_, first_config) = self._options, batch.runs[0]
        if self._interrupted or self._has_quit:
            return
        opening = open_environment(
            batch.project,
            options.selection.url,
            headed=options.headed,
            browser_config=first_config,
            server=options.server,
        )
        try:
            async with opening as environment:
                for playbook, config in batch.runs:
                    own = replace(
                        environment,
                        project=with_profiling_for(options.selection.projects[playbook.path], [playbook]),
                        viewport=config.viewport,
                        updates_snapshots=options.update_snapshots,
                    )
                    await self._run_one(Run(playbook, own))
                    if self._interrupted or self._has_quit:
                        return
        except SetupError as error:  # One browser's trouble is not the others'.
            if not self._is_matrix:
                raise
            self._troubles.append(error.problem)

    async def _run_one(self, run: Run) -> None:
        runner, debugger = assemble(run, self._options.mode_in(run.environment.project), self._options.breakpoints)
        run.hooks.append(ProofKeeper(run.environment))
        self._bus.publish(RunStarted(runner, debugger))
        result = await runner.play()
        self._interrupted |= runner.interrupted
        self._has_quit |= result.stopped and not any(step.status == "unsupported" for step in result.steps)
        self._results.append(result)
        self._bus.publish(RunEnded(runner, result))
