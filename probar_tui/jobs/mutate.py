"""The job behind `probar mutate`: which changes to the user's code the playbooks do not notice."""

import asyncio
import hashlib
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from probar_tui.core.errors import InputError, Location, SetupError, short_path
from probar_tui.core.events import Bus, Event
from probar_tui.core.text import decode
from probar_tui.core.waiting import together
from probar_tui.diagnosis.stacks.app_files import READING
from probar_tui.diagnosis.stacks.sources import Sources
from probar_tui.instruments.hook import Measurements
from probar_tui.instruments.rewriting import Instruments
from probar_tui.jobs import test
from probar_tui.jobs.environment import open_environment, with_profiling_for
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import Selection
from probar_tui.jobs.suite.options import Shard
from probar_tui.jobs.suite.plan import PlannedRun
from probar_tui.jobs.suite.results import SuiteResult
from probar_tui.mutation import choosing, results
from probar_tui.mutation.mutants import Mutant, mutants_of
from probar_tui.mutation.results import Mutation, Status, Tried
from probar_tui.mutation.trial import trial
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.results import RunResult
from probar_tui.wasm.places import SourceFile


@dataclass(frozen=True, kw_only=True)
class Options:
    selection: Selection
    only: Sequence[str] = ()
    since: str | None = None
    most: int | None = None
    seed: int = 0
    min_score: float | None = None
    shard: Shard = field(default_factory=Shard)
    builds: bool = True


@dataclass(frozen=True, slots=True)
class MutantsChosen(Event):
    total: int
    possible: int


@dataclass(frozen=True, slots=True)
class MutantTried(Event):
    tried: Tried


@dataclass(frozen=True, kw_only=True)
class MutateResult(JobResult):
    mutation: Mutation
    min_score: float | None = None
    unchanged: SuiteResult | None = None
    """The suite's run with no mutant, if that did not pass."""
    trouble: str = ""
    """Why not all of the mutants were tried."""
    not_measured: Sequence[str] = ()


async def run(options: Options, bus: Bus) -> MutateResult:
    """When it is cancelled, it still gives the results so far."""
    project = options.selection.first
    is_changed = (
        await asyncio.to_thread(choosing.changed_since, project.folder, options.since) if options.since else None
    )
    suite = test.Options(
        selection=options.selection, one_config_each=True, instruments=Instruments(coverage=True), builds=options.builds
    )
    unchanged, pool = await test.run_in_pool(suite, bus)
    if not unchanged.passed:
        nothing = Mutation(mutants=(), possible=0, chosen=0)
        return MutateResult(
            passed=False,
            interrupted=unchanged.interrupted,
            setup_failed=unchanged.setup_failed,
            mutation=nothing,
            unchanged=unchanged,
        )
    possible = await asyncio.to_thread(_possible, pool.measurements, unchanged, options, is_changed)
    chosen = choosing.sample(possible, options.most, options.seed)
    own = chosen[options.shard.number - 1 :: options.shard.total]
    bus.publish(MutantsChosen(len(own), len(possible)))
    usual = {planned: result for planned, result in pool.results.items() if not planned.for_storage}
    trials = _Trials(options, pool.measurements, usual, bus)
    interrupted, trouble = await trials.try_all(own)
    mutation = Mutation(
        mutants=[trials.tried[mutant.id] for mutant in own if mutant.id in trials.tried],
        possible=len(possible),
        chosen=len(chosen),
        seed=options.seed,
        plan=hashlib.sha256(ascii([mutant.patch for mutant in chosen]).encode()).hexdigest()[:16],
    )
    if mutation.mutants:
        results.remember(project, mutation)
    return MutateResult(
        passed=not (interrupted or trouble) and _reaches(mutation, options.min_score),
        interrupted=interrupted,
        setup_failed=bool(trouble),
        mutation=mutation,
        min_score=options.min_score,
        trouble=trouble,
        not_measured=list(pool.measurements.not_measured),
    )


def _reaches(mutation: Mutation, min_score: float | None) -> bool:
    """With no mutant to try, as when no changed line has code, there is nothing that could fall short."""
    return min_score is None or mutation.score is None or mutation.score >= min_score


def merge(files: Sequence[Path], min_score: float | None) -> MutateResult | None:
    """The shards' results as one. `None` if the first file is not a result of `mutate`."""
    shards: list[Mutation] = []
    for path in files:
        try:
            shard = results.read_mutation(decode(path.read_bytes()))
        except OSError:
            shard = None
        if shard is None and not shards:
            return None
        if shard is None or (shards and shard.plan != shards[0].plan):
            hint = "Run every shard on the same build, with the same flags."
            raise InputError(f"This is not of the same mutants as {short_path(files[0])}.", hint, Location(path))
        shards.append(shard)
    tried = {mutant.id: mutant for shard in shards for mutant in shard.mutants}
    mutation = replace(shards[0], mutants=sorted(tried.values(), key=lambda mutant: (mutant.file, mutant.line)))
    missing = mutation.chosen - len(tried)
    trouble = f"{missing:,} of the {mutation.chosen:,} mutants have no result. Is a shard missing?" if missing else ""
    passed = not trouble and _reaches(mutation, min_score)
    return MutateResult(passed=passed, mutation=mutation, min_score=min_score, trouble=trouble)


def _possible(
    measurements: Measurements, unchanged: SuiteResult, options: Options, is_changed: Callable[[Path, int], bool] | None
) -> list[Mutant]:
    with READING:
        found = [mutant for mark, code in measurements.code.items() for mutant in mutants_of(code, mark)]
    if not found:
        reasons = unchanged.code_coverage.not_measured if unchanged.code_coverage else []
        hint = " ".join(reasons) or "Build with debug information, as with -g. 'sources' says which files are yours."
        raise InputError("No module that the playbooks load has source lines of your own to change.", hint)
    if options.only and not (found := [mutant for mutant in found if choosing.matches(mutant, options.only)]):
        raise InputError("No mutant is left after --only.", "Give a glob of a source file, a folder or a function.")
    if is_changed:
        sources = Sources(options.selection.first)
        paths = {name: sources.locate(SourceFile(name)).path for name in {mutant.file for mutant in found}}
        found = [mutant for mutant in found if (path := paths[mutant.file]) and is_changed(path, mutant.line)]
    return sorted(found, key=lambda mutant: (mutant.file, mutant.line, mutant.column, mutant.id))


class _Trials:
    """Tries mutants on as many workers as the settings say."""

    def __init__(
        self, options: Options, measurements: Measurements, usual: dict[PlannedRun, RunResult], bus: Bus
    ) -> None:
        self.tried: dict[str, Tried] = {}
        self._controlled: set[PlannedRun] = set()
        self._options, self._measurements, self._usual, self._bus = options, measurements, usual, bus

    async def try_all(self, mutants: Sequence[Mutant]) -> tuple[bool, str]:
        """Whether it was interrupted, and what else has kept it from its end."""
        waiting, workers = deque(mutants), self._options.selection.first.settings.workers
        try:
            await together(self._work(waiting, number) for number in range(workers))
        except asyncio.CancelledError:
            return True, ""
        except SetupError as error:
            return False, f"{error.problem.message} {error.problem.hint}"
        return False, ""

    async def _work(self, waiting: deque[Mutant], number: int) -> None:
        environments: dict[tuple[Path, str], RunEnvironment] = {}
        async with AsyncExitStack() as stack:

            async def environment_for(planned: PlannedRun) -> RunEnvironment:
                key, selection = (planned.project.folder, planned.config.browser), self._options.selection
                if key not in environments:
                    opening = open_environment(planned.project, selection.url, browser_config=planned.config)
                    environments[key] = await stack.enter_async_context(opening)
                project = selection.projects.get(planned.playbook.path, planned.project)
                return replace(
                    environments[key],
                    project=with_profiling_for(project, [planned.playbook]),
                    viewport=planned.config.viewport,
                    output_suffix=f" mutant{number}",
                )

            while waiting:
                mutant, ran_by = waiting.popleft(), list[str]()
                status: Status = "not_covered"
                for planned in self._reaching(mutant):
                    status = await trial(
                        planned.playbook, await environment_for(planned), mutant.patch, self._usual[planned]
                    )
                    ran_by.append(planned.playbook.name)
                    if status != "survived" and planned not in self._controlled:
                        await self._control(planned, await environment_for(planned), mutant)
                    if status != "survived":
                        break
                killer = ran_by.pop() if status in ("killed", "timeout") else None
                described = {name: value for name, value in vars(mutant).items() if name != "patch"}
                self.tried[mutant.id] = Tried(**described, status=status, killed_by=killer, ran_by=tuple(ran_by))
                self._bus.publish(MutantTried(self.tried[mutant.id]))

    async def _control(self, planned: PlannedRun, environment: RunEnvironment, mutant: Mutant) -> None:
        """Before a playbook's first kill counts: one that cannot be run twice would kill every mutant."""
        no_change = mutant.patch._replace(content=b"")
        if await trial(planned.playbook, environment, no_change, self._usual[planned]) != "survived":
            message = f"'{planned.playbook.name}' fails when it is run again with no mutant, so its kills mean nothing."
            raise SetupError(message, "Have it clean up after itself, or use fewer workers.")
        self._controlled.add(planned)

    def _reaching(self, mutant: Mutant) -> list[PlannedRun]:
        """Quickest first."""
        mark, offset, _ = mutant.patch
        code, reached = self._measurements.code[mark], self._measurements.reached_in
        runs = [planned for planned in self._usual if code.has_run(offset, reached[planned].get(mark, {}))]
        return sorted(runs, key=lambda planned: self._usual[planned].duration_ms)
