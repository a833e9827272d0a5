"""The job behind `probar test` and the Debugger tab: runs playbooks in each of their browsers. See `jobs/suite/`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from probar_tui.browser.launch import require
from probar_tui.core.errors import SetupError
from probar_tui.core.events import Bus, Warned
from probar_tui.instruments import stored
from probar_tui.jobs.suite.history import LastResult, RunKey, remember
from probar_tui.jobs.suite.options import Options
from probar_tui.jobs.suite.plan import PlannedRun, plan
from probar_tui.jobs.suite.results import SuiteResult, SuiteStarted
from probar_tui.jobs.suite.workers import Pool
from probar_tui.runner.results import RunResult

__all__ = ["Options", "run"]


async def run(options: Options, bus: Bus) -> SuiteResult:
    """When it is cancelled, it still gives the results so far."""
    return (await run_in_pool(options, bus))[0]


async def run_in_pool(options: Options, bus: Bus) -> tuple[SuiteResult, Pool]:
    """The pool has each run's result and measurements by its plan."""
    planned, began_s = plan(options), time.monotonic()
    for warning in planned.warnings:
        bus.publish(Warned("matrix", warning))
    pool = Pool(planned, options, bus)
    try:
        if options.builds and planned.runs:
            await options.selection.build(bus)
        await require(options.overrides.browsers or ())  # Of those that a file names, the installed ones still run.
        bus.publish(SuiteStarted(len(planned.runs), planned.is_matrix, side_by_side=pool.size > 1))
        await pool.run()
    except asyncio.CancelledError:
        pool.interrupted = True
    _remember(pool.results)
    if pool.troubles and not pool.results and not planned.is_matrix:
        raise SetupError(pool.troubles[0].message, pool.troubles[0].hint, pool.troubles[0].where)
    runs = [pool.results[run] for run in planned.runs if run in pool.results]
    accepted = ("passed",) if options.fail_on_flaky else ("passed", "flaky")
    coverage = await asyncio.to_thread(pool.measurements.coverage) if options.instruments.coverage else None
    if coverage and planned.shard.total == 1 and not (pool.interrupted or options.one_config_each):
        stored.remember(options.selection.first, coverage)
    result = SuiteResult(
        passed=len(runs) == len(planned.runs) and not pool.troubles and all(run.status in accepted for run in runs),
        interrupted=pool.interrupted,
        setup_failed=bool(pool.troubles) or any(run.is_setup_failure for run in runs),
        runs=runs,
        troubles=pool.troubles,
        not_run=len(planned.runs) - len(runs),
        suite=planned.suite,
        shard=planned.shard,
        duration_ms=(time.monotonic() - began_s) * 1000,
        code_coverage=coverage,
        min_coverage=options.min_coverage,
        trace=pool.measurements.trace if options.instruments.trace else None,
    )
    return replace(result, passed=result.passed and not result.coverage_shortfall), pool


def _remember(results: Mapping[PlannedRun, RunResult]) -> None:
    """Of a run's repeats, the worst counts. One that the user stopped says nothing, unless it had failed."""
    by_project: defaultdict[Path, dict[RunKey, LastResult]] = defaultdict(dict)
    for planned, result in sorted(results.items(), key=lambda item: (not item[1].passed, item[1].status != "passed")):
        if not result.stopped or any(step.status in ("failed", "unsupported") for step in result.steps):
            by_project[planned.project.state_folder][planned.key] = LastResult.of(result)
    for state_folder, last in by_project.items():
        remember(state_folder, last)
