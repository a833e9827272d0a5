"""`probar explore`: finds the failures that no playbook looks for."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from probar_tui.cli.next_command import command_line, suggest
from probar_tui.cli.options import spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.cli.serve import path_argument
from probar_tui.config import parsers
from probar_tui.config.project import open_folder
from probar_tui.core.errors import InputError, short_path
from probar_tui.core.events import Bus
from probar_tui.core.units import parse_ms

PROGRESS_EVERY_S = 10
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
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import explore
    from probar_tui.jobs.selection import select
    from probar_tui.reports.exploring import explore_json, explore_junit, explore_lines
    from probar_tui.server.policy import is_loopback

    if url and path:
        raise InputError("PATH and --url both say where the app is.", "Give one of them.")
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
    _show_progress(bus := progress_bus())
    result = running.run(explore.run(options, bus))
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
    is_elsewhere = flags["output"] or (flags["playbook"] and path)
    where = ["--url", url] if url else ["--root", short_path(project.root)] if is_elsewhere else []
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
        suggest("go on from here", "the same command with --duration 5m" + (", and no --seed" if flags["seed"] else ""))
    return exit_code(result)


def _show_progress(bus: Bus) -> None:
    """On a terminal it is one line that changes, and in a log a line now and then."""
    from probar_tui.core.text import count
    from probar_tui.explore.explorer import Explored, Shrinking
    from probar_tui.jobs.explore import ExplorationStarted
    from probar_tui.reports.console import console
    from probar_tui.reports.exploring import headline

    is_terminal, told_s = console(stderr=True).is_terminal, 0.0
    wipe = "\r\x1b[K" if is_terminal else ""

    def note(event: Explored) -> None:
        nonlocal told_s
        if is_terminal or event.spent_s - told_s >= PROGRESS_EVERY_S:
            told_s, line = (
                event.spent_s,
                f"{event.spent_s:.0f}s: {count(event.actions, 'action')}, {event.blocks:,} blocks",
            )
            click.echo(f"{wipe}{line}\r" if is_terminal else line, err=True, nl=not is_terminal)

    def shrinking(event: Shrinking) -> None:
        if event.is_first:
            click.echo(f"{wipe}Shrinking {count(event.moves, 'move')}: {headline(event.failure)}", err=True)
        elif is_terminal:
            click.echo(f"{wipe}Down to {count(event.moves, 'move')}\r", err=True, nl=False)

    bus.subscribe(ExplorationStarted, lambda event: click.echo(f"Exploring with seed {event.seed}.", err=True))
    bus.subscribe(Explored, note)
    bus.subscribe(Shrinking, shrinking)
