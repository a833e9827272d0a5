"""`probar init`: a config and a first playbook that passes on this app."""

from pathlib import Path

import click

from probar_tui.cli.options import timeout_option
from probar_tui.cli.output import exit_code
from probar_tui.cli.serve import path_argument
from probar_tui.core.text import one_line


@click.command("init")
@path_argument
@timeout_option
def command(path: Path | None, timeout_ms: float | None) -> int:
    """Boot the app in PATH, and write probar.yaml and a first playbook from what it did. Nothing is overwritten.

    \b
    Examples:
      probar init
      probar init dist
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import init
    from probar_tui.reports.boot import boot_lines
    from probar_tui.reports.console import console
    from probar_tui.reports.init import init_lines

    bus = progress_bus()
    bus.subscribe(init.Booted, lambda event: console().print(*boot_lines(event.boot), sep="\n"))
    bus.subscribe(
        init.Clicking, lambda event: click.echo(one_line(f"No module yet. Clicking {event.selector}"), err=True)
    )
    result = running.run(init.run(init.Options(path=path, timeout_ms=timeout_ms), bus))
    console().print(*init_lines(result), sep="\n")
    return exit_code(result)
