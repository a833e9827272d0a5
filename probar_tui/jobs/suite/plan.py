"""The runs that the options come to."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project
from probar_tui.core.errors import InputError, Problem, short_path
from probar_tui.core.text import decode, did_you_mean
from probar_tui.jobs.environment import with_profiling_for
from probar_tui.jobs.suite.history import RunKey, last_results
from probar_tui.jobs.suite.options import Filters, Options, Shard
from probar_tui.playbook.discover import playbook_files, suite_files
from probar_tui.playbook.load import CompiledPlaybook, NotAPlaybook, load
from probar_tui.playbook.matrix import Matrix, MatrixOverrides
from probar_tui.score.proofs import named

MAX_RUNS = 100_000


@dataclass(frozen=True, eq=False)
class PlannedRun:
    """One playbook in one browser."""

    playbook: CompiledPlaybook
    project: Project
    """As its server needs it, which it shares with the project's other runs."""
    config: BrowserConfig
    repeat: int = 0
    for_storage: bool = False
    """It was not asked for, but saves the storage that another run loads."""

    @cached_property
    def key(self) -> RunKey:
        """The same on every machine."""
        return RunKey(named(self.project, self.playbook.path), self.playbook.name, self.config.label)

    def storage(self, name: str | None) -> tuple[Path, str] | None:
        """Each project has its own names."""
        return (self.project.folder, name) if name else None

    @property
    def saves(self) -> tuple[Path, str] | None:
        return self.storage(self.playbook.definition.storage.save)

    @property
    def loads(self) -> tuple[Path, str] | None:
        return self.storage(self.playbook.definition.storage.load)


@dataclass(frozen=True, kw_only=True)
class Plan:
    runs: Sequence[PlannedRun]
    suite: str
    """A hash of what all the shards run together."""
    shard: Shard
    warnings: Sequence[Problem] = ()

    @property
    def is_matrix(self) -> bool:
        return len({run.config for run in self.runs}) > 1


def plan(options: Options) -> Plan:
    """Raises `InputError` if the runs cannot be made, or if the filters leave none."""
    if options.parallel and options.is_debugged:
        raise InputError("The debugger follows one run at a time.", "Leave out --parallel.")
    warnings: list[Problem] = []
    everything = list(_all_runs(options, warnings))
    if not everything:
        raise InputError("Each playbook is kept to other browsers than these.", "See 'browsers' in the playbooks.")
    runs = _filtered(everything, options.filters)
    if len(runs) * options.repeat > MAX_RUNS:
        raise InputError(f"This comes to more than {MAX_RUNS:,} runs.", "Lower --repeat, or choose fewer playbooks.")
    suite = _suite_hash(runs, options)
    if options.repeat > 1:
        runs = [replace(run, repeat=number) for number in range(1, options.repeat + 1) for run in runs]
    runs = _share_of(runs, options.shard)
    if options.filters.last_failed:
        runs = _failed_last_time(runs)
    return Plan(runs=_with_savers(runs, everything), suite=suite, shard=options.shard, warnings=warnings)


def _all_runs(options: Options, warnings: list[Problem]) -> Iterator[PlannedRun]:
    """Project by project, and browser by browser."""
    for project, playbooks in options.selection.groups():
        matrix = Matrix(project, options.overrides)
        warnings += matrix.warnings
        most = 1 if options.one_config_each else None
        runs = [
            PlannedRun(playbook, project, config)
            for playbook in playbooks
            for config in ([options.only_config] if options.only_config else matrix.browser_configs(playbook))[:most]
        ]
        for browser in dict.fromkeys(run.config.browser for run in runs):
            yield from (run for run in runs if run.config.browser == browser)


def _filtered(runs: list[PlannedRun], filters: Filters) -> list[PlannedRun]:
    known = sorted({tag for run in runs for tag in run.playbook.definition.tags})
    for tag in filters.tags:
        if tag not in known:
            usual = f"There is: {', '.join(known[:20])}." if known else "Give playbooks 'tags'."
            raise InputError(f"No playbook has the tag '{tag}'.", did_you_mean(tag, known, usual))

    def is_wanted(run: PlannedRun) -> bool:
        tags = set(run.playbook.definition.tags)
        return (
            (not filters.tags or not tags.isdisjoint(filters.tags))
            and tags.isdisjoint(filters.excluded_tags)
            and (filters.grep is None or any(map(filters.grep.search, (run.key.name, run.key.playbook))))
        )

    if not (wanted := list(filter(is_wanted, runs))):
        given = {"--grep": filters.grep, "--tag": filters.tags, "--exclude-tag": filters.excluded_tags}
        flags = " and ".join(flag for flag, value in given.items() if value)
        raise InputError(f"No playbook is left after {flags}.", "`probar test --list` shows their names and tags.")
    return [run for run in wanted if filters.files is None or run.playbook.path in filters.files]


def _suite_hash(runs: Sequence[PlannedRun], options: Options) -> str:
    @cache
    def text_of(path: Path) -> str:
        try:
            return hashlib.sha256(decode(path.read_bytes()).encode(errors="replace")).hexdigest()
        except OSError:
            return ""

    described = sorted((run.key, [*map(text_of, (run.playbook.path, *run.playbook.included))]) for run in runs)
    return hashlib.sha256(ascii((described, options.repeat, options.filters.last_failed)).encode()).hexdigest()[:16]


def _share_of(runs: list[PlannedRun], shard: Shard) -> list[PlannedRun]:
    """Dealt out in turn, by name. The tests of one spec stay together, since they share their variables."""

    def unit(run: PlannedRun) -> tuple[RunKey, int, str]:
        return run.key._replace(name="") if run.playbook.is_spec else run.key, run.repeat, run.project.folder.name

    own = set(sorted(set(map(unit, runs)))[shard.number - 1 :: shard.total])
    return [run for run in runs if unit(run) in own]


def _failed_last_time(runs: list[PlannedRun]) -> list[PlannedRun]:
    results = cache(last_results)
    failed = [run for run in runs if (last := results(run.project.state_folder).get(run.key)) and not last.passed]
    if not failed:
        has_run = any(run.key in results(run.project.state_folder) for run in runs)
        message = "None of these runs failed last time." if has_run else "None of these playbooks has run here yet."
        raise InputError(message, "Leave out --last-failed.")
    return failed


def _with_savers(runs: list[PlannedRun], everything: list[PlannedRun]) -> list[PlannedRun]:
    """Each run that loads a storage comes after those that save it, which are added if they were left out."""
    ordered: dict[PlannedRun, None] = {}
    savers: dict[tuple[Path, str], list[PlannedRun]] = {}
    for run in runs:
        if run.saves:
            savers.setdefault(run.saves, []).append(run)
    for same in savers.values():
        _require_one_saver([run.playbook for run in same])

    def place(run: PlannedRun, waiting: tuple[PlannedRun, ...]) -> None:
        if run in waiting:
            names = " → ".join(other.playbook.name for other in (*waiting[waiting.index(run) :], run))
            where = run.playbook.locate(("storage",))
            raise InputError(f"These playbooks load each other's storage: {names}.", "Let one start empty.", where)
        if run.loads and run not in ordered:
            if run.loads not in savers:
                savers[run.loads] = [_saver_for(run, everything)]
            for saver in savers[run.loads]:
                place(saver, (*waiting, run))
        ordered[run] = None

    for run in runs:
        place(run, ())
    return list(ordered)


def _saver_for(loader: PlannedRun, everything: list[PlannedRun]) -> PlannedRun:
    name = loader.playbook.definition.storage.load or ""
    playbooks = [run.playbook for run in everything if run.project.folder == loader.project.folder]
    unread: list[Problem] = []
    if not any(playbook.definition.storage.save == name for playbook in playbooks):
        playbooks = []
        for path in dict.fromkeys((*suite_files(loader.project), *playbook_files(loader.project))):
            try:
                playbooks += load(path)
            except InputError as error:
                if not isinstance(error, NotAPlaybook):
                    unread += error.problems
    if not (found := [playbook for playbook in playbooks if playbook.definition.storage.save == name]):
        saved = filter(None, (playbook.definition.storage.save for playbook in playbooks))
        hint = did_you_mean(name, saved, f"Give one of them 'storage: {{save: {name}}}'.")
        where = loader.playbook.locate(("storage",))
        raise InputError(f"No playbook of this project saves the storage '{name}'.", hint, where, tuple(unread))
    _require_one_saver(found)
    overrides = MatrixOverrides(None if found[0].definition.browsers else (loader.config.browser,))
    config = Matrix(loader.project, overrides).browser_configs(found[0])[0]
    return PlannedRun(found[0], with_profiling_for(loader.project, found), config, for_storage=True)


def _require_one_saver(playbooks: Sequence[CompiledPlaybook]) -> None:
    first = playbooks[0]
    for other in playbooks:
        if (other.path, other.name) != (first.path, first.name):
            name = first.definition.storage.save
            message = f"The storage '{name}' is saved by '{first.name}' ({short_path(first.path)}) too."
            hint = "Give each its own name. With cases, put a variable in it."
            raise InputError(message, hint, other.locate(("storage",)))
