"""`probar check`: does the app start, and if not, why?"""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import memory_options, site_options, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, output_options
from probar_tui.cli.serve import path_argument
from probar_tui.core.errors import ExitCode, InputError
from probar_tui.core.project import open_folder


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
    from probar_tui.checking import booted
    from probar_tui.cli.building import build_with_progress
    from probar_tui.cli.running import run
    from probar_tui.diagnosis.boot import Boot
    from probar_tui.files.resolve import url_for
    from probar_tui.reports.boot import boot_json, boot_lines
    from probar_tui.reports.junit import checks_junit
    from probar_tui.server.events import Diagnosed
    from probar_tui.testing import BuildFailed

    if url and (
        path or any(value is not None for name, value in flags.items() if not name.startswith(("timeout", "memory")))
    ):
        raise InputError("--url checks a server that is already running.", "Leave out PATH and the server's flags.")
    is_page = path is not None and path.is_file() and path.suffix.lower() in (".html", ".htm")
    project = open_folder(path.parent if path and is_page else path, flags)

    async def check() -> Boot:
        try:
            if url is None:
                await build_with_progress(project)
        except BuildFailed as failure:
            return Boot("", (Diagnosed("build-failed", failure.problem),))
        async with booted(project, url, url_for(path.name)[1:] if path and is_page else "") as (boot, *_):
            return boot

    boot = run(check())
    causes = [f"{one.problem.message} {one.problem.hint}" for one in boot.problems]
    deliver_lines(
        format_name,
        report,
        list(boot_lines(boot)),
        json=lambda: as_json(boot_json(boot)),
        junit=lambda: checks_junit("check", {"boot": causes}),
    )
    if any(one.code == "browser-died" for one in boot.problems):
        return ExitCode.ENVIRONMENT
    return ExitCode.OK if boot.passed else ExitCode.FAILED
