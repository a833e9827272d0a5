"""What `bench` does: take the figures, hold them to the baseline, and report."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

import click

from probar_tui.bench.flame import Call, profile
from probar_tui.bench.measure import measure, peak_bytes
from probar_tui.bench.metrics import Figures, Metric, Row, compare, read_figures, stamped, write_figures
from probar_tui.cli import running
from probar_tui.cli.choosing import Chosen, choose
from probar_tui.cli.output import as_json, deliver_lines
from probar_tui.core.errors import ExitCode, InputError, Location, short_path
from probar_tui.core.project import Project, project_folder
from probar_tui.core.storage import write_atomically
from probar_tui.playbook.load import Book
from probar_tui.reports.bench import bench_json, bench_lines, flame_svg, hottest_lines
from probar_tui.score import proofs
from probar_tui.testing import restaged, staged

USUAL_REPEATS = 7


def _profiling(project: Project, *, on: bool) -> Project:
    return project.having(memory_profile=on, memory_threshold=None)


@dataclass
class Benching:
    files: Sequence[Path]
    root: Path | None
    url: str | None
    timeout_ms: float | None
    baseline: Path | None
    update_baseline: bool
    threshold: float
    repeats: int | None
    metrics: Path | None
    higher_is_better: Sequence[str]
    flamegraph: Path | None
    format_name: str
    report: tuple[Path, ...]
    _served: set[Path] = field(default_factory=set)

    def run(self) -> ExitCode:
        if self.metrics and any((self.files, self.root, self.url, self.flamegraph, self.repeats, self.timeout_ms)):
            raise InputError(
                "--metrics takes its figures from a file, and runs no playbook.", "Leave out the run's flags."
            )
        chosen = None if self.metrics else choose(self.files, self.root, self.url, {"timeout_ms": self.timeout_ms})
        folder = chosen.first.folder if chosen else project_folder(Path.cwd())
        path = self.baseline or folder / "baseline.json"
        old, new, flame = (
            read_figures(path) if path.exists() else None,
            stamped(folder),
            Call("all") if self.flamegraph else None,
        )
        others: dict[str, Metric] = {}
        if self.metrics:
            new.metrics = read_figures(self.metrics).metrics
        elif chosen:
            others = _align(chosen.books, old, new, is_part=bool(self.files))
            chosen.build()
            running.run(self._measure(chosen, old, new, flame))
        rows, notes = self._compare(old, new), self._notes(old, new)
        if old and not (self.update_baseline or old.metrics.keys() & new.metrics.keys()):
            hint = "Name another, or replace it with --update-baseline."
            raise InputError("This baseline has none of the metrics, so nothing was compared.", hint, Location(path))
        lines = [*bench_lines(old, new, rows, notes), *(hottest_lines(flame) if flame else ())]
        deliver_lines(self.format_name, self.report, lines, json=lambda: as_json(bench_json(new, rows, notes, flame)))
        if old is None or self.update_baseline:
            write_figures(path, replace(new, metrics=others | new.metrics))
            click.echo(f"Wrote the baseline {short_path(path.absolute())}", err=True)
        if chosen:
            proof = proofs.Proof(proofs.named(chosen.first, path), self.update_baseline or not _alarms(rows))
            proofs.keep(chosen.first, proof, self._served, time.time())
        if flame and self.flamegraph:
            write_atomically(self.flamegraph, flame_svg(flame))
        return ExitCode.FAILED if _alarms(rows) and not self.update_baseline else ExitCode.OK

    def _compare(self, old: Figures | None, new: Figures) -> list[Row]:
        for name, metric in new.metrics.items():
            metric.higher_is_better |= any(fnmatch(name, glob) for glob in self.higher_is_better)
        return compare(old, new, self.threshold)

    def _notes(self, old: Figures | None, new: Figures) -> list[str]:
        notes = [
            f"--higher-is-better {glob} matches no metric."
            for glob in self.higher_is_better
            if not any(fnmatch(name, glob) for name in new.metrics)
        ]
        for key in ("browser", "machine") if old else ():
            if getattr(old, key) and getattr(new, key) not in ("", getattr(old, key)):
                notes.append(f"The baseline's {key} was {getattr(old, key)}, and this one is {getattr(new, key)}.")
        gone = [name for name in old.metrics if name not in new.metrics] if old else []
        return notes + [
            f"In the baseline, and not measured now: {', '.join(gone[:10])}{', …' * (len(gone) > 10)}."
        ] * bool(gone)

    async def _measure(self, chosen: Chosen, old: Figures | None, new: Figures, flame: Call | None) -> None:
        repeats = self.repeats or USUAL_REPEATS
        for project, books in chosen.groups():
            async with staged(_profiling(project, on=False), self.url) as stage:
                new.browser = stage.browser.name
                for book in books:
                    prefix = f"{book.output_name}." * (not new.playbook)
                    async with restaged(stage, _profiling(project, on=True)) as profiled:
                        peak = await peak_bytes(book, profiled)
                    # An alarm has to stand through as many repeats again: a busy moment passes.
                    for repeat in range(1, 2 * repeats + 1):
                        if repeat == repeats + 1 and not _alarms(
                            [one for one in self._compare(old, new) if one.name.startswith(prefix)]
                        ):
                            break
                        click.echo(f"{book.path.name}: repeat {repeat}" + ", to be sure" * (repeat > repeats), err=True)
                        await measure(book, stage, new, prefix)
                    for name in book.playbook.metrics:
                        if prefix + name not in new.metrics:
                            where: Location = book.locate(("metrics", name))
                            raise InputError(
                                f"The metric '{name}' gave no number.", "Try it with `probar test --step`.", where
                            )
                    if peak is not None:
                        new.add(f"{prefix}memory_peak", peak, "bytes")
                    if flame:
                        await profile(book, stage, flame)
                self._served |= stage.served


def _align(books: Sequence[Book], old: Figures | None, new: Figures, *, is_part: bool) -> dict[str, Metric]:
    """A lone playbook's metrics have plain names, and several playbooks' start with their own. This has both sides
    named alike. Where the user named the playbooks, it takes the other playbooks' metrics out of `old`."""
    names = [book.output_name for book in books]
    is_plain = len(names) == 1 and (old is None or old.playbook in (None, names[0]) or (old.playbook and not is_part))
    new.playbook = names[0] if is_plain else ""
    if is_plain or old is None or old.playbook is None:
        return {}
    if old.playbook:
        old.metrics = {f"{old.playbook}.{name}": one for name, one in old.metrics.items()}
    own = tuple(f"{name}." for name in names)
    return {name: old.metrics.pop(name) for name in list(old.metrics) if is_part and not name.startswith(own)}


def _alarms(rows: Sequence[Row]) -> bool:
    return any(row.status in ("warn", "fail") for row in rows)
