"""The job behind `probar explore`: tries an app by itself, and writes a playbook for each way that it fails."""

import asyncio
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from probar_tui.config.project import PLAYBOOK_FOLDER, Project
from probar_tui.config.selectors import BadSelector, check_selector
from probar_tui.core.errors import InputError, SetupError
from probar_tui.core.events import Bus, Event
from probar_tui.core.waiting import together
from probar_tui.explore.corpus import Corpus
from probar_tui.explore.drafts import Drafts
from probar_tui.explore.explorer import Explorer
from probar_tui.explore.findings import Finding
from probar_tui.explore.guard import Guard
from probar_tui.explore.page import Setting
from probar_tui.instruments.coverage import CodeCoverage
from probar_tui.instruments.hook import Measurements
from probar_tui.instruments.rewriting import Instruments
from probar_tui.jobs.build import build_project
from probar_tui.jobs.check import lack_of_a_page
from probar_tui.jobs.environment import open_environment, with_viewport_of
from probar_tui.jobs.result import JobResult
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.write import write_playbook

DURATION_MS = 60_000


@dataclass(frozen=True, kw_only=True)
class Options:
    project: Project
    url: str | None = None
    playbook: CompiledPlaybook | None = None
    duration_ms: float = DURATION_MS
    most_actions: int | None = None
    seed: int | None = None
    """With one, what earlier explorations have learnt is left out, so that the choices repeat."""
    output: Path | None = None
    workers: int = 1
    builds: bool = True


@dataclass(frozen=True, slots=True)
class ExplorationStarted(Event):
    seed: int
    duration_s: float


@dataclass(frozen=True, kw_only=True)
class ExploreResult(JobResult):
    seed: int
    actions: int
    duration_s: float
    findings: Sequence[Finding]
    unconfirmed: Sequence[Finding]
    coverage: CodeCoverage
    blocks: int
    notes: Sequence[str]


async def run(options: Options, bus: Bus) -> ExploreResult:
    """When it is cancelled, it still gives what it has found."""
    project, drafts = options.project, Drafts(options.playbook)
    for selector in project.settings.avoid:
        try:
            check_selector(selector)
        except BadSelector as error:
            raise InputError(f"'{selector}', which is to be avoided, is not a selector: {error}.", error.hint) from None
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    if options.builds and options.url is None:
        await build_project(project, bus)
    if options.url is None and not options.playbook and (problem := await asyncio.to_thread(lack_of_a_page, project)):
        raise InputError(problem.message, problem.hint)
    bus.publish(ExplorationStarted(seed, options.duration_ms / 1000))
    notes, interrupted, trouble = dict[str, None](), False, False
    if options.playbook and options.playbook.graph.states and not options.playbook.graph.observed:
        notes["The playbook's machine has no 'observe', so its invariants were not held."] = None
    fail_on = (*project.settings.fail_on, *(options.playbook.definition.fail_on if options.playbook else ()))
    with TemporaryDirectory(prefix="probar-explore-") as scratch:
        explorer = Explorer(
            drafts=drafts,
            corpus=Corpus(project.state_folder / "explore.json", resumes=options.seed is None),
            random=Random(seed),
            duration_s=options.duration_ms / 1000,
            most_actions=options.most_actions or math.inf,
            output=options.output or project.folder / PLAYBOOK_FOLDER / "found",
            scratch=project.state_folder / "explore" if options.playbook else Path(scratch),
            bus=bus,
            measurements=Measurements(Instruments(coverage=True, leaks="leak" in fail_on)),
        )
        playbook = write_playbook(drafts.opening(), explorer.scratch / "explore.yaml")

        async def work() -> None:
            async with open_environment(project, options.url) as environment:
                guard = Guard(environment)
                try:
                    await explorer.explore(Setting(with_viewport_of(playbook, environment), playbook, guard))
                finally:
                    notes.update(dict.fromkeys(_kept_back(method, glob) for method, glob in guard.answered))

        try:
            await together(work() for _ in range(options.workers))
        except asyncio.CancelledError:
            interrupted = True
        except SetupError as error:
            if not explorer.actions:
                raise
            notes[f"{error.problem.message} {error.problem.hint}"], trouble = None, True
    explorer.corpus.save()
    for selector in project.settings.avoid:
        if selector not in explorer.avoided:
            notes[f"Nothing in the page matched '{selector}', which was to be avoided."] = None
    findings = [finding for finding in explorer.findings if finding.playbook]
    return ExploreResult(
        passed=bool(explorer.actions) and not (findings or interrupted or trouble),
        interrupted=interrupted,
        setup_failed=trouble and not findings,
        seed=seed,
        actions=explorer.actions,
        duration_s=explorer.spent_s,
        findings=findings,
        unconfirmed=[finding for finding in explorer.findings if not finding.playbook],
        coverage=await asyncio.to_thread(explorer.measurements.coverage),
        blocks=explorer.measurements.blocks,
        notes=list(notes),
    )


def _kept_back(method: str, glob: str) -> str:
    return f"{method or 'Requests to'} {glob} got an empty answer from probar. To send them: --allow '{glob}'."
