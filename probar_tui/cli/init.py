"""`probar init`: a config and a first playbook that passes on this app."""

from pathlib import Path

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import timeout_option
from probar_tui.cli.output import exit_code
from probar_tui.cli.serve import path_argument
from probar_tui.core.text import one_line
from probar_tui.reports.commands import command_line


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
    if result.loaded_no_module:
        outputs = ["--output", "first.probar-recording", "--export-playbook", "playbooks/boot.yaml"]
        suggest("do it by hand once, and get that as a playbook", command_line(["record", path, *outputs]))
    elif result.passed:
        playbooks = None if result.project.folder == Path.cwd() else result.project.folder / "playbooks"
        suggest("run the playbook", command_line(["test", playbooks]))
    return exit_code(result)
