"""The job behind `probar score` and the Score tab."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus, Event
from probar_tui.jobs.result import JobResult
from probar_tui.score import history
from probar_tui.score.material import Evidence
from probar_tui.score.scoring import Score, score_of


@dataclass(frozen=True, kw_only=True)
class Options:
    project: Project
    verify: bool = False
    """Run the playbooks and replay the recordings first."""


@dataclass(frozen=True, slots=True)
class Verified(Event):
    """One job of a verification has ended: the suite, or one replay."""

    outcome: JobResult | ProbarError


@dataclass(frozen=True, kw_only=True)
class ScoreResult(JobResult):
    """It has passed unless a verification failed."""

    score: Score
    verified: Sequence[JobResult | ProbarError] = ()


async def run(options: Options, bus: Bus) -> ScoreResult:
    """The score is also kept in the project's own history."""
    project = options.project
    outcomes = await _verify(project, bus) if options.verify else []
    score = await asyncio.to_thread(lambda: score_of(Evidence(project)))
    await asyncio.to_thread(history.remember, project, score)
    return ScoreResult(
        passed=all(isinstance(outcome, JobResult) and outcome.passed for outcome in outcomes),
        interrupted=any(map(_was_interrupted, outcomes)),
        score=score,
        verified=outcomes,
    )


async def _verify(project: Project, bus: Bus) -> list[JobResult | ProbarError]:
    """Each job leaves its own proofs. Load tests and benchmarks are not run unasked."""
    from probar_tui.jobs import replay, test  # Playwright is slow to import.
    from probar_tui.jobs.selection import select

    async def run_suite(files: list[Path]) -> JobResult:
        selection = await asyncio.to_thread(select, files, None, None, {})
        selection.warn(bus)
        return await test.run(test.Options(selection=selection, mode="off"), bus)

    async def run_replay(file: Path) -> JobResult:
        return await replay.run(await asyncio.to_thread(replay.open_replay, file), bus)

    claimed = await asyncio.to_thread(lambda: Evidence(project).claimed)
    files = list(dict.fromkeys(covered.playbook.path for covered in claimed.playbooks))
    jobs = [partial(run_suite, files)] if files else []
    jobs += [partial(run_replay, tape.path) for tape in claimed.tapes]
    outcomes: list[JobResult | ProbarError] = []
    for job in jobs:
        try:
            outcomes.append(await job())
        except ProbarError as error:
            outcomes.append(error)
        except asyncio.CancelledError:
            outcomes.append(JobResult(passed=False, interrupted=True))
        bus.publish(Verified(outcomes[-1]))
        if _was_interrupted(outcomes[-1]):
            break
    return outcomes


def _was_interrupted(outcome: JobResult | ProbarError) -> bool:
    return isinstance(outcome, JobResult) and outcome.interrupted
