"""`probar test`: runs playbooks to a verdict."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import (
    browsers_option,
    memory_options,
    root_option,
    spelled,
    timeout_option,
    together,
    url_option,
)
from probar_tui.cli.output import output_options
from probar_tui.config import browsers

run_options = together(
    click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]..."),
    root_option,
    url_option,
    timeout_option,
    memory_options,
    browsers_option,
    click.option(
        "--viewports",
        metavar="WxH,...",
        callback=spelled(browsers.read_viewports),
        help=f"Sizes, or {', '.join(browsers.SIZES)}.",
    ),
    click.option(
        "--themes", metavar="light,dark", callback=spelled(browsers.read_themes), help="The colour schemes to run in."
    ),
    click.option("--parallel", is_flag=True, help="Run the browsers at the same time."),
    click.option("--update-snapshots", is_flag=True, help="Make the pictures of this run the baselines."),
    click.option("--headed", is_flag=True, help="Show the browser's window."),
    click.option("--debug/--no-debug", default=None, help="Pause at breakpoints and at failures."),
    click.option("--step", "--stepThrough", "step", is_flag=True, help="Pause before every step."),
    click.option(
        "--break-on", multiple=True, metavar="SPEC", help="Pause at state=NAME, event=NAME, request=GLOB or error."
    ),
    click.option("--no-tui", is_flag=True, help="Debug at a plain prompt, not in the dashboard."),
    output_options("junit"),
)


@click.command("test")
@run_options
def command(**flags: Any) -> int:
    """Run playbooks against the app in a real browser. With no FILE, run all of the project's.

    \b
    Examples:
      probar test
      probar test playbooks/boot.yaml --root dist --format json
      probar test --browsers chrome,firefox,safari --viewports mobile,desktop --parallel
      probar test playbooks/boot.yaml --break-on state=ready
    """
    from probar_tui.cli.suite import run_suite

    return run_suite(flags)
