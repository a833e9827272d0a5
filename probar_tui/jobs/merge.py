"""The job behind `probar merge`: the results of a suite's shards as one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from probar_tui.core.errors import InputError, Location, Problem, short_path
from probar_tui.instruments.coverage import CodeCoverage
from probar_tui.jobs.suite.results import SuiteResult
from probar_tui.jobs.suite.stored import StoredResult, read_result
from probar_tui.runner.results import RunResult


@dataclass(frozen=True, kw_only=True)
class MergeResult(SuiteResult):
    stored_runs: Sequence[Any]
    """The runs as their files have them."""
    pictures: Mapping[str, str]
    """By path, as data: addresses."""


def run(files: Sequence[Path], min_coverage: float | None = None) -> MergeResult:
    """It passes only if every shard is there and has passed."""
    for path, times in Counter(files).items():
        if times > 1:
            raise InputError("This file is given twice.", "Give each shard's result once.", Location(path))
    results = {path: read_result(path) for path in files}
    stored = {path: result for path, (result, _) in results.items()}
    suites = [result.suite for result in stored.values() if result.suite]
    troubles = [
        Problem(result.error.message, result.error.hint, Location(path))
        for path, result in stored.items()
        if result.error
    ]
    if missing := _missing_shards(stored):
        names = ", ".join(f"{number}/{suites[0].shards}" for number in missing)
        hint = "Check that its job ran, and that its result was uploaded."
        troubles.append(
            Problem(f"There is no result of {'shard' if len(missing) == 1 else 'the shards'} {names}.", hint)
        )
    runs = _without_repeated_savers(
        [(run.result(), raw) for result, raws in results.values() for run, raw in zip(result.runs, raws, strict=True)]
    )
    runs.sort(key=lambda pair: (pair[0].playbook, pair[0].name, pair[0].browser_config.label, pair[0].repeat))
    merged = MergeResult(
        code_coverage=_coverage(stored),
        min_coverage=min_coverage,
        passed=bool(runs) and not troubles and all(result.passed for result in stored.values()),
        runs=[result for result, _ in runs],
        troubles=troubles,
        not_run=sum(suite.not_run for suite in suites),
        suite=suites[0].id if suites and not missing else "",
        duration_ms=max((suite.duration_ms for suite in suites), default=0),
        stored_runs=[raw for _, raw in runs],
        pictures={name: data for result in stored.values() for name, data in result.pictures.items()},
    )
    return replace(merged, passed=merged.passed and not merged.coverage_shortfall)


def _coverage(results: Mapping[Path, StoredResult]) -> CodeCoverage | None:
    if not any(result.code_coverage for result in results.values()):
        return None
    total = CodeCoverage()
    for path, result in results.items():
        lacking = CodeCoverage({}, [f"{short_path(path)} has no coverage: give every shard --coverage."])
        total.add(result.code_coverage.coverage() if result.code_coverage else lacking)
    return total


def _missing_shards(results: Mapping[Path, StoredResult]) -> list[int]:
    """Raises `InputError` unless all are of one suite, and of different shards of it."""
    suites = {path: result.suite for path, result in results.items() if result.suite}
    if not suites:
        return []
    (first_path, first), seen = next(iter(suites.items())), dict[int, Path]()
    for path, suite in suites.items():
        if suite.id != first.id:
            hint = (
                "Their playbooks, filters or browsers differ. Run every shard on the same commit, with the same flags."
            )
            raise InputError(f"This is of another suite than {short_path(first_path)}.", hint, Location(path))
        if suite.shards != first.shards:
            message = f"This is one of {suite.shards} shards, and {short_path(first_path)} one of {first.shards}."
            raise InputError(message, "Give every shard the same N in --shard I/N.", Location(path))
        if seen.setdefault(suite.shard, path) != path:
            message = f"This is shard {suite.shard}/{suite.shards}, and so is {short_path(seen[suite.shard])}."
            raise InputError(message, "Give each shard's result once.", Location(path))
    return [number for number in range(1, first.shards + 1) if number not in seen]


def _without_repeated_savers(runs: list[tuple[RunResult, Any]]) -> list[tuple[RunResult, Any]]:
    """Each shard that loads a storage runs the playbook that saves it. Such a run is kept only if it adds something."""
    kept, seen = [], set()
    for result, raw in sorted(runs, key=lambda pair: pair[0].for_storage):
        key = result.playbook, result.name
        if not (result.for_storage and result.status == "passed" and key in seen):
            kept.append((result, raw))
        seen.add(key)
    return kept
