"""One playbook's run with one mutant. It leaves nothing behind."""

import asyncio
import math
import shutil
from dataclasses import replace
from typing import Literal

from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.core.errors import SetupError
from probar_tui.instruments.hook import Instrumented, Measurements
from probar_tui.instruments.rewriting import Instruments, Patch
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.monitor import holding
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner

Outcome = Literal["killed", "survived", "timeout"]

SLOWER, GRACE_S = 3, 3
"""A run may take so many times as long as it did unchanged, and so much more."""
CHECK_GRACE_S = 0.4
"""The same for a check that is false, by the time of its step. It would wait for seconds, in most mutants' runs."""
_ANSWER_S, _POLL_S = 1, 0.02


class _EndsAtAFailure(RunHook):
    """Nobody will read why it failed, so the page is closed before anything looks for that."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        if self._run.tracker and not self._run.playbook.teardown:
            await self._run.tracker.tab.close()
        return failure


async def trial(playbook: CompiledPlaybook, environment: RunEnvironment, patch: Patch, usual: RunResult) -> Outcome:
    definition = replace(playbook.definition, storage=replace(playbook.definition.storage, save=None))
    run = Run(replace(playbook, definition=definition), replace(environment, watches_for_hangs=False))
    run.hooks.append(hook := Instrumented(run, Measurements(Instruments(patch=patch))))
    runner = Runner(run)
    run.hooks.insert(0, _EndsAtAFailure(run))
    playing = asyncio.create_task(runner.play())
    try:
        late = await _watch(runner, playing, usual)
    finally:
        runner.stop()
        if run.tracker and not playing.done() and not playbook.teardown:
            await run.tracker.tab.close()
        result = await playing
        shutil.rmtree(run.output_folder, ignore_errors=True)
    if late:
        return late
    if result.is_setup_failure:
        raise SetupError(result.trouble.message if result.trouble else "A run could not start.", "Run it again.")
    if any(step.failure_kind is FailureKind.HANG for step in result.steps):
        return "timeout"
    if not hook.was_patched:
        raise SetupError("A mutant did not reach the page, or is not valid.", "Do not rebuild while `mutate` runs.")
    return "killed" if result.status == "failed" else "survived"


async def _watch(runner: Runner, playing: asyncio.Task[RunResult], usual: RunResult) -> Outcome | None:
    """`None` if the run ends in time."""
    run, now = runner.run, asyncio.get_running_loop().time
    end_s = now() + SLOWER * usual.duration_ms / 1000 + GRACE_S
    steps_s = {step.id: step.duration_ms / 1000 for step in sorted(usual.steps, key=lambda step: step.duration_ms)}
    false_since_s, watched = now(), None
    while not (await asyncio.wait([playing], timeout=_POLL_S))[0]:
        verdicts = run.tracker.monitor.last_verdicts if run.tracker else ()
        doing = (runner.running, run.tracker.doing) if run.tracker and not holding(verdicts) else None
        if doing is None or doing != watched:
            false_since_s, watched = now(), doing
        patience_s = SLOWER * steps_s.get(runner.running.id if runner.running else "", math.inf) + CHECK_GRACE_S
        may_be_ignored = run.tracker and run.tracker.doing and run.tracker.doing.ignore_errors
        if now() > end_s or (now() - false_since_s > patience_s and not may_be_ignored):
            outcome = await _why_late(run)
            return None if playing.done() else outcome
    return None


async def _why_late(run: Run) -> Outcome:
    """A check that is still false by now has noticed, though it would wait longer."""
    if run.tracker and run.tracker.monitor.last_verdicts:
        answering = asyncio.ensure_future(run.tracker.tab.responds())
        await asyncio.wait([answering], timeout=_ANSWER_S)
        if not answering.cancel() and answering.result():
            return "killed"
    return "timeout"
