"""`probar explore`: finds the failures that no playbook looks for."""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.cli.serve import path_argument
from probar_tui.config import parsers
from probar_tui.config.project import open_folder
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.core.units import parse_ms
from probar_tui.jobs.where import refuse_both
from probar_tui.reports.commands import app_flags, command_line

if TYPE_CHECKING:
    from probar_tui.cli.progress import ProgressLine

LONGER_MS = 300_000


@click.command("explore")
@path_argument
@url_option
@click.option("--playbook", type=click.Path(path_type=Path), metavar="FILE", help="Use its set-up, events and rules.")
@click.option("--duration", default="60s", metavar="TIME", callback=spelled(parse_ms), help="Without it, 60s.")
@click.option("--max-actions", type=click.IntRange(1), metavar="N", help="End sooner, after about so many actions.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Make the same choices as that run, from nothing.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where findings are written. Without it, playbooks/found.",
)
@click.option("--workers", default="1", metavar="N|auto", callback=spelled(parsers.workers), help="How many browsers.")
@click.option("--avoid", multiple=True, metavar="SELECTOR", help="Never touch this.")
@click.option("--allow", multiple=True, metavar="GLOB", help="Send these requests to other origins, or these writes.")
@click.option("--allow-remote", is_flag=True, help="Accept a --url that is not on this machine.")
@click.option("--no-build", is_flag=True, help="Do not run the build command first.")
@timeout_option
@output_options("junit")
def command(path: Path | None, url: str | None, **flags: Any) -> int:
    """Try the app by itself, and write the shortest playbook for each crash, hang or broken rule.

    \b
    Examples:
      probar explore dist --duration 30s
      probar explore --playbook playbooks/tour.yaml --avoid 'text=Sign out'
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import ProgressLine, progress_bus
    from probar_tui.jobs import explore
    from probar_tui.jobs.selection import select
    from probar_tui.reports.exploring import explore_json, explore_junit, explore_lines
    from probar_tui.server.policy import is_loopback

    refuse_both(path, url, "PATH")
    if url and not (flags["allow_remote"] or is_loopback(urlsplit(url).hostname or "")):
        hint = "If the app is yours to test, add --allow-remote."
        raise InputError("This address is not on this machine, and exploring presses every button.", hint)
    if flags["duration"] <= 0:
        raise InputError("--duration must be more than 0.", "Give a time such as 30s.")
    given, playbook = {"timeout_ms": flags["timeout_ms"]}, None
    if flags["playbook"]:
        selection = select([flags["playbook"]], path, url, given)
        project, playbook = selection.first, selection.playbooks[0]
    else:
        project = open_folder(path, given, must_exist=True)
    settings = project.settings
    options = explore.Options(
        project=project.having(
            avoid=(*settings.avoid, *flags["avoid"]), allow_requests=(*settings.allow_requests, *flags["allow"])
        ),
        url=url,
        playbook=playbook,
        duration_ms=flags["duration"],
        most_actions=flags["max_actions"],
        seed=flags["seed"],
        output=flags["output"],
        workers=flags["workers"],
        builds=not flags["no_build"],
    )
    bus, progress = progress_bus(), ProgressLine()
    _show_progress(bus, progress)
    result = running.run(explore.run(options, bus))
    progress.clear()
    is_elsewhere = flags["output"] or (flags["playbook"] and path)
    where = app_flags(project.root if is_elsewhere else None, url)
    deliver_lines(
        flags["format_name"],
        flags["report"],
        list(explore_lines(result, where)),
        json=lambda: as_json(explore_json(result)),
        junit=lambda: explore_junit(result),
    )
    if result.findings:
        suggest("pause at the failure", command_line(["test", result.findings[0].playbook, *where, "--debug"]))
    elif result.passed and flags["duration"] < LONGER_MS:
        no_seed = "" if flags["seed"] is None else ", and no --seed"
        suggest("go on from here", f"the same command with --duration 5m{no_seed}")
    return exit_code(result)


def _show_progress(bus: Bus, progress: "ProgressLine") -> None:
    from probar_tui.core.text import count
    from probar_tui.explore.explorer import Explored, Shrinking
    from probar_tui.jobs.explore import ExplorationStarted
    from probar_tui.reports.exploring import headline

    def explored(event: Explored) -> None:
        progress.show(f"{event.spent_s:.0f}s: {count(event.actions, 'action')}, {event.blocks:,} blocks")

    def shrinking(event: Shrinking) -> None:
        if event.is_first:
            progress.keep(f"Shrinking {count(event.moves, 'move')}: {headline(event.failure)}")
        else:
            progress.show(f"Down to {count(event.moves, 'move')}")

    bus.subscribe(ExplorationStarted, lambda event: progress.keep(f"Exploring with seed {event.seed}."))
    bus.subscribe(Explored, explored)
    bus.subscribe(Shrinking, shrinking)
