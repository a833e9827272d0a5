"""`probar record`: keeps a visit, so that it can be replayed."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import FILE, new_file, spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.cli.serve import path_argument
from probar_tui.core.errors import short_path
from probar_tui.core.text import printable
from probar_tui.core.units import parse_ms
from probar_tui.reports.commands import app_flags, command_line


@click.command("record")
@path_argument
@url_option
@click.option("--output", "-o", type=FILE, required=True, help="The recording: NAME.probar-recording.")
@click.option("--playbook", type=FILE, help="Record this playbook's run, with no window.")
@click.option("--export-playbook", callback=new_file, type=FILE, help="Write what was done as a playbook too.")
@click.option(
    "--duration", "duration_ms", metavar="TIME", callback=spelled(parse_ms), help="Stop by itself after this long."
)
@click.option("--headless", is_flag=True, help="Show no window, and record what the app does by itself.")
@timeout_option
@output_options()
def command(output: Path, format_name: str, report: tuple[Path, ...], **options: Any) -> int:
    """Open the app in a window, and record what you do until you close it or press Ctrl+C.

    \b
    Examples:
      probar record dist --output recordings/bug.probar-recording
      probar record --playbook playbooks/tour.yaml --output tour.probar-recording
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import record
    from probar_tui.jobs.assembly import RunStarted
    from probar_tui.reports.console import console
    from probar_tui.reports.replay import compared_json, exported_lines, recorded_lines
    from probar_tui.reports.runs import step_lines
    from probar_tui.runner.events import StepEnded

    def show_step(event: StepEnded) -> None:
        console(stderr=True).print(*step_lines(event.result), sep="\n")

    def show_visit(event: record.VisitStarted) -> None:
        click.echo(f"Recording {event.url}. Close the window or press Ctrl+C to finish.", err=True)

    def show_failure(event: record.VisitFailed) -> None:
        console(stderr=True).print(printable(f"✗ {event.problem.message} {event.problem.hint}".strip()), style="red")

    bus = progress_bus()
    bus.subscribe(record.VisitFailed, show_failure)
    bus.subscribe(RunStarted, lambda event: event.runner.bus.subscribe(StepEnded, show_step))
    bus.subscribe(record.VisitStarted, show_visit)
    bus.subscribe(
        record.TrialStarted, lambda _: click.echo("Saved. Replaying it, to learn what is unstable.", err=True)
    )
    result = running.run(record.run(record.Options(output=output, **options), bus))
    data = {
        "file": short_path(result.path.absolute()),
        "duration_ms": result.recording.duration_ms,
        "uncontrolled": result.recording.uncontrolled,
        "variables": result.recording.variables,
        **(compared_json(result.trial) if result.trial else {}),
    }
    lines = [*recorded_lines(result.recording, result.path, result.trial), *exported_lines(result.exported)]
    deliver_lines(format_name, report, lines, json=lambda: as_json(data))
    where = app_flags(None if result.recording.root else options["path"], options["url"])
    suggest("replay it on any later build", command_line(["replay", result.path, *where]))
    return exit_code(result)
