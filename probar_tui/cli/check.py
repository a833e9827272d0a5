"""`probar check`: does the app start, and if not, why?"""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import memory_options, site_options, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.cli.serve import path_argument
from probar_tui.config.project import CONFIG_NAME, open_folder
from probar_tui.core.errors import InputError
from probar_tui.reports.commands import command_line


@click.command("check")
@path_argument
@url_option
@timeout_option
@site_options
@memory_options
@output_options("junit")
def command(path: Path | None, url: str | None, format_name: str, report: tuple[Path, ...], **flags: Any) -> int:
    """Boot the app in a headless browser, and say why if it does not start. PATH is its folder or its page.

    \b
    Examples:
      probar check dist
      probar check --url http://localhost:5173/ --format json
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.files.resolve import url_for
    from probar_tui.jobs import check
    from probar_tui.reports.boot import boot_json, boot_lines
    from probar_tui.reports.junit import checks_junit
    from probar_tui.reports.stacks import stack_text

    if url and (
        path or any(value is not None for name, value in flags.items() if not name.startswith(("timeout", "memory")))
    ):
        raise InputError("--url checks a server that is already running.", "Leave out PATH and the server's flags.")
    page = ""
    if path and path.is_file() and path.suffix.lower() in (".html", ".htm"):
        path, page = path.parent, url_for(path.name).removeprefix("/")
    project = open_folder(path, flags)
    result = running.run(check.run(check.Options(project=project, url=url, page=page), progress_bus()))
    causes = [
        f"{found.problem.message} {found.problem.hint}\n{stack_text(found.stack)}".rstrip()
        for found in result.boot.problems
    ]
    deliver_lines(
        format_name,
        report,
        list(boot_lines(result.boot)),
        json=lambda: as_json(boot_json(result.boot)),
        junit=lambda: checks_junit("check", {"boot": causes}),
    )
    if result.passed and not (url or (project.folder / CONFIG_NAME).is_file()):
        suggest("write a first test", command_line(["init", path]))
    elif result.passed and not url:
        suggest("look for crashes", command_line(["explore", path]))
    elif result.boot.lacks_only_a_module and not url:
        suggest("try its buttons", command_line(["init", path]))
    elif result.boot.console and not url:
        suggest("mend it with the page open, which reloads on each save", command_line([path, "--open"]))
    return exit_code(result)
