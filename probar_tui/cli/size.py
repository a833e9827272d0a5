"""`probar size`: what makes a module big."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import spelled
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.config.project import open_folder, open_project
from probar_tui.core.units import parse_bytes
from probar_tui.reports.commands import command_line


@click.command("size")
@click.argument("path", required=False, type=click.Path(path_type=Path), metavar="[PATH | MODULE]")
@click.option(
    "--by",
    type=click.Choice(("package", "file", "function", "section"), case_sensitive=False),
    default="package",
    help="What to add the bytes up by. Without it, by package.",
)
@click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="MODULE|F.json",
    help="Show the difference from another build, or from an earlier --report.",
)
@click.option(
    "--max",
    "max_bytes",
    metavar="SIZE",
    callback=spelled(parse_bytes),
    help="Exit with 1 if the modules together are larger, before compression.",
)
@click.option("--top", type=click.IntRange(0), default=15, metavar="N", help="Print so many items. JSON has all.")
@click.option(
    "--no-compression", is_flag=True, help="Leave out the gzip and Brotli sizes, which take most of the time."
)
@output_options("junit")
def command(path: Path | None, format_name: str, report: tuple[Path, ...], **flags: Any) -> int:
    """Say what a module's bytes belong to. With a folder, for each module that it serves.

    \b
    Examples:
      probar size dist
      probar size dist/app.wasm --by function --baseline old/app.wasm
      probar size --max 2MB --report size.json
    """
    from probar_tui.cli import running
    from probar_tui.core.events import Bus
    from probar_tui.jobs import size
    from probar_tui.reports.junit import checks_junit
    from probar_tui.reports.size import limit_text, size_json, size_lines

    module = path if path and not path.is_dir() else None
    options = size.Options(
        project=open_project(module) if module else open_folder(path, must_exist=True),
        module=module,
        by=flags["by"],
        baseline=flags["baseline"],
        max_bytes=flags["max_bytes"],
        compresses=not flags["no_compression"],
    )
    result = running.run(size.run(options, Bus()))
    checks = {} if result.max_bytes is None else {"max": [] if result.passed else [limit_text(result)]}
    deliver_lines(
        format_name,
        report,
        list(size_lines(result, flags["top"])),
        json=lambda: as_json(size_json(result)),
        junit=lambda: checks_junit("size", checks),
    )
    if flags["by"] == "package" and not (flags["baseline"] or any(module.note for module in result.modules)):
        suggest("list the largest functions", command_line(["size", path, "--by", "function"]))
    return exit_code(result)
