"""`probar replay`: plays a recording against the app as it is now."""

from typing import Any

import click

from probar_tui.cli.options import FILE, browsers_option, new_file, root_option, timeout_option, url_option
from probar_tui.cli.output import output_options


@click.command("replay")
@click.argument("file", type=FILE)
@root_option
@url_option
@browsers_option
@click.option("--assertions", type=FILE, metavar="PLAYBOOK", help="Hold the replay to this playbook's machine.")
@click.option("--step", is_flag=True, help="Step through it in the debugger, forwards and back.")
@click.option("--no-tui", is_flag=True, help="Step at a plain prompt, not in the dashboard.")
@click.option("--headed", is_flag=True, help="Show the browser's window.")
@click.option("--export-playbook", callback=new_file, type=FILE, help="Write what was done as a playbook too.")
@timeout_option
@output_options()
def command(**options: Any) -> int:
    """Replay FILE under probar's own clock, and say whether it is identical or where it diverges.

    \b
    Examples:
      probar replay recordings/bug.probar-recording --assertions playbooks/app.yaml
      probar replay .probar/runs/app/failure.probar-recording --step
    """
    from probar_tui.cli.replaying import Replayer

    return Replayer(**options).run()
