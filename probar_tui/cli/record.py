"""`probar record`: keeps a visit, so that it can be replayed."""

from typing import Any

import click

from probar_tui.cli.options import FILE, new_file, spelled, timeout_option, url_option
from probar_tui.cli.output import output_options
from probar_tui.cli.serve import path_argument
from probar_tui.core.units import parse_ms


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
def command(**options: Any) -> int:
    """Open the app in a window, and record what you do until you close it or press Ctrl+C.

    \b
    Examples:
      probar record dist --output recordings/bug.probar-recording
      probar record --playbook playbooks/tour.yaml --output tour.probar-recording
    """
    from probar_tui.cli.recording import Recorder

    return Recorder(**options).run()
