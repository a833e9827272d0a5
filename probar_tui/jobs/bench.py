"""The job behind `probar bench`: takes the figures, and holds them to the baseline."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from probar_tui.bench.flame import Call, profile
from probar_tui.bench.measure import measure, peak_bytes
from probar_tui.bench.metrics import (
    DamagedFigures,
    Figures,
    Metric,
    Row,
    align_names,
    compare,
    has_alarms,
    read_figures,
    stamped,
    write_figures,
)
from probar_tui.bench.units import factor
from probar_tui.config.project import Project, project_folder
from probar_tui.core.desktop import is_ci
from probar_tui.core.errors import InputError, Location, SetupError
from probar_tui.core.events import Bus, Event, Warned
from probar_tui.jobs.environment import open_environment, with_new_server, with_viewport_of
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import Selection, select
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.environment import RunEnvironment
from probar_tui.score import proofs

USUAL_REPEATS = 7


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `probar bench`, by the same names."""

    files: Sequence[Path] = ()
    root: Path | None = None
    url: str | None = None
    timeout_ms: float | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    threshold: float = 0.1
    repeats: int | None = None
    metrics: Path | None = None
    higher_is_better: Sequence[str] = ()
    profiles_cpu: bool = False


@dataclass(frozen=True, slots=True)
class RepeatStarted(Event):
    playbook: Path
    number: int
    is_extra: bool
    """It is made to be sure of an alarm."""


@dataclass(frozen=True, kw_only=True)
class BenchResult(JobResult):
    old: Figures | None
    new: Figures
    rows: list[Row]
    notes: list[str]
    flame: Call | None
    written_baseline: Path | None = None
    write_error: SetupError | None = None
    """The baseline could not be written. The figures stand all the same."""


async def run(options: Options, bus: Bus) -> BenchResult:
    selection = _select(options, bus)
    folder = selection.first.folder if selection else project_folder(Path.cwd())
    path = options.baseline or folder / "baseline.json"
    old, new = _read_baseline(path, options, bus), stamped(folder)
    flame = Call("all") if options.profiles_cpu else None
    other_metrics, served = dict[str, Metric](), set[Path]()
    if options.metrics:
        new.metrics = read_figures(options.metrics).metrics
    elif selection:
        names = [playbook.output_name for playbook in selection.playbooks]
        other_metrics = align_names(names, old, new, is_part=bool(options.files))
        await selection.build(bus)
        for project, playbooks in selection.groups():
            async with open_environment(_profiling(project, on=False), options.url) as environment:
                new.browser = environment.browser.name
                for playbook in playbooks:
                    sized = with_viewport_of(playbook, environment)
                    await _measure(playbook, sized, options, old, new, bus)
                    if flame:
                        await profile(playbook, sized, flame)
                served |= environment.served
    rows = _compare(options, old, new)
    if old and not (options.update_baseline or old.metrics.keys() & new.metrics.keys()):
        hint = "Name another, or replace it with --update-baseline."
        raise InputError("This baseline has none of the metrics, so nothing was compared.", hint, Location(path))
    passed = options.update_baseline or not has_alarms(rows)
    result = BenchResult(passed=passed, old=old, new=new, rows=rows, notes=_notes(options, old, new), flame=flame)
    if old is None or options.update_baseline:
        try:
            write_figures(path, replace(new, metrics=other_metrics | new.metrics))
        except SetupError as error:
            return replace(result, write_error=error)
        result = replace(result, written_baseline=path)
    if selection:
        proofs.keep(selection.first, proofs.Proof(proofs.named(selection.first, path), passed), served, time.time())
    return result


def _read_baseline(path: Path, options: Options, bus: Bus) -> Figures | None:
    if options.baseline and is_ci() and not (path.exists() or options.update_baseline):
        hint = "Check the name. To write it in CI, pass --update-baseline."
        raise InputError("There is no such baseline, so nothing would be compared.", hint, Location(path))
    try:
        return read_figures(path) if path.exists() else None
    except DamagedFigures as error:
        if not options.update_baseline:
            raise
        bus.publish(Warned("bench", replace(error.problem, hint="It is replaced.")))
        return None


def _select(options: Options, bus: Bus) -> Selection | None:
    """`None` where the figures come from a file."""
    if options.metrics:
        if any((options.files, options.root, options.url, options.profiles_cpu, options.repeats, options.timeout_ms)):
            message = "--metrics takes its figures from a file, and runs no playbook."
            raise InputError(message, "Leave out the run's flags.")
        return None
    selection = select(options.files, options.root, options.url, {"timeout_ms": options.timeout_ms})
    selection.warn(bus)
    return selection


def _profiling(project: Project, *, on: bool) -> Project:
    return project.having(memory_profile=on, memory_threshold=None)


async def _measure(
    playbook: CompiledPlaybook,
    environment: RunEnvironment,
    options: Options,
    old: Figures | None,
    new: Figures,
    bus: Bus,
) -> None:
    """Adds one playbook's figures to `new`."""
    repeats, prefix = options.repeats or USUAL_REPEATS, "" if new.playbook else f"{playbook.output_name}."
    async with with_new_server(environment, _profiling(environment.project, on=True)) as profiled:
        peak = await peak_bytes(playbook, profiled)
    # An alarm has to stand through as many repeats again: a busy moment passes.
    for number in range(1, 2 * repeats + 1):
        if number == repeats + 1 and not has_alarms(
            [row for row in _compare(options, old, new) if row.name.startswith(prefix) and row.current is not None]
        ):
            break
        bus.publish(RepeatStarted(playbook.path, number, is_extra=number > repeats))
        await measure(playbook, environment, new, prefix)
    for name in playbook.definition.metrics:
        if prefix + name not in new.metrics:
            where = playbook.locate(("metrics", name))
            raise InputError(f"The metric '{name}' gave no number.", "Try it with `probar test --step`.", where)
    if peak is not None:
        new.add(f"{prefix}memory_peak", peak, "bytes")


def _compare(options: Options, old: Figures | None, new: Figures) -> list[Row]:
    for name, metric in new.metrics.items():
        metric.higher_is_better |= any(fnmatch(name, glob) for glob in options.higher_is_better)
    if old and options.update_baseline:
        changed = {
            name
            for name in old.metrics.keys() & new.metrics.keys()
            if factor(old.metrics[name].unit, new.metrics[name].unit) is None
        }
        old = replace(
            old, metrics={name: old.metrics[name] for name in new.metrics if name in old.metrics.keys() - changed}
        )
    return compare(old, new, options.threshold)


def _notes(options: Options, old: Figures | None, new: Figures) -> list[str]:
    notes = [
        f"--higher-is-better {glob} matches no metric."
        for glob in options.higher_is_better
        if not any(fnmatch(name, glob) for name in new.metrics)
    ]
    if old is None:
        return notes
    for key in ("browser", "machine"):
        if getattr(old, key) and getattr(new, key) not in ("", getattr(old, key)):
            notes.append(f"The baseline's {key} was {getattr(old, key)}, and this one is {getattr(new, key)}.")
    if gone := [name for name in old.metrics if name not in new.metrics]:
        more = ", …" if len(gone) > 10 else ""
        remedy = "" if options.update_baseline else " If that is meant, pass --update-baseline."
        notes.append(f"In the baseline, and not measured now: {', '.join(gone[:10])}{more}.{remedy}")
    return notes
