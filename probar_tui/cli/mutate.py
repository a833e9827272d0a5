"""`probar mutate`: which changes to your code the playbooks do not notice."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import percent, root_option, spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.config import parsers
from probar_tui.config.project import Project
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.reports.commands import app_flags, command_line

if TYPE_CHECKING:
    from probar_tui.jobs.mutate import MutateResult


min_option = click.option(
    "--min",
    "min_score",
    metavar="N",
    callback=spelled(percent),
    help="Exit with 1 if under N% of the mutants are killed.",
)


@click.command("mutate")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@root_option
@url_option
@click.option("--only", multiple=True, metavar="GLOB", help="Change only these source files, folders or functions.")
@click.option("--since", metavar="GIT_REF", help="Change only the lines that differ from this branch or commit.")
@click.option("--max", "most", type=click.IntRange(1), metavar="N", help="Try a random sample of N mutants.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Choose another sample.")
@min_option
@click.option("--workers", metavar="N|auto", callback=spelled(parsers.workers), help="How many are tried at a time.")
@click.option(
    "--shard", metavar="I/N", callback=spelled(parsers.shard), help="Only the Ith of N parts, for `probar merge`."
)
@click.option("--no-build", is_flag=True, help="Do not run the build command first.")
@timeout_option
@output_options()
def command(**flags: Any) -> int:
    """Change your modules one instruction at a time, and list the changes that no playbook notices.

    With no FILE, all of the project's playbooks are used. Nothing is rebuilt, and no file is changed.

    \b
    Examples:
      probar mutate --max 50
      probar mutate --since main --min 80 --workers auto
      probar mutate playbooks/physics.yaml --only 'src/physics/*'
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import mutate
    from probar_tui.jobs.selection import select
    from probar_tui.jobs.suite.options import Shard
    from probar_tui.reports.console import warn

    if flags["shard"] and flags["min_score"] is not None:
        raise InputError("One shard has only a part of the score.", "Give --min to `probar merge`.")
    selection = select(
        flags["files"], flags["root"], flags["url"], {name: flags[name] for name in ("timeout_ms", "workers")}
    )
    warn(selection.warnings)
    options = mutate.Options(
        selection=selection,
        only=flags["only"],
        since=flags["since"],
        most=flags["most"],
        seed=flags["seed"],
        min_score=flags["min_score"],
        shard=Shard(*flags["shard"] or ()),
        builds=not flags["no_build"],
    )
    _show_progress(bus := progress_bus())
    return conclude(running.run(mutate.run(options, bus)), selection.first, flags)


def conclude(result: "MutateResult", project: Project, flags: Mapping[str, Any]) -> int:
    from probar_tui.diagnosis.stacks.sources import Sources
    from probar_tui.reports.mutants import mutate_json, mutate_lines

    lines = list(mutate_lines(result, Sources(project).read))
    deliver_lines(flags["format_name"], flags["report"], lines, json=lambda: as_json(mutate_json(result)))
    if result.unchanged:
        if failed := next((run for run in result.unchanged.runs if run.status == "failed"), None):
            where = app_flags(flags.get("root"), flags.get("url"))
            suggest("pause at the failure", command_line(["test", failed.playbook, *where, "--debug"]))
    elif any(mutant.status == "survived" for mutant in result.mutation.mutants):
        suggest("read the survivors in the source (press 6)", command_line([project.folder]))
    return exit_code(result)


def _show_progress(bus: Bus) -> None:
    from probar_tui.cli.progress import ProgressLine
    from probar_tui.core.text import count
    from probar_tui.core.units import format_ms
    from probar_tui.jobs.mutate import MutantsChosen, MutantTried
    from probar_tui.jobs.suite.results import SuiteStarted
    from probar_tui.mutation.results import Tried
    from probar_tui.reports.mutants import tally

    progress, tried, total, began_s = ProgressLine(), list[Tried](), 0, 0.0

    def chosen(event: MutantsChosen) -> None:
        nonlocal total, began_s
        total, began_s = event.total, time.monotonic()
        progress.keep(f"It passes. Trying {event.total:,} of {count(event.possible, 'mutant')}.")

    def note(event: MutantTried) -> None:
        tried.append(event.tried)
        if len(tried) == total:
            progress.clear()
            return
        left_ms = (time.monotonic() - began_s) / len(tried) * (total - len(tried)) * 1000
        time_left = f"; about {format_ms(round(left_ms, -3))} left" if left_ms >= 1000 else ""
        progress.show(f"{len(tried):,}/{total:,}: {tally(tried)}{time_left}")

    bus.subscribe(SuiteStarted, lambda _: progress.keep("Running the suite unchanged."))
    bus.subscribe(MutantsChosen, chosen)
    bus.subscribe(MutantTried, note)
