"""`probar tree`, also `probar serve tree`: what is served."""

import os
import sys
from pathlib import Path

import click

from probar_tui.cli.output import as_json, deliver, output_options
from probar_tui.config.project import open_folder
from probar_tui.core.errors import short_path


@click.command("tree")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--depth", type=click.IntRange(0), metavar="N", help="List so many levels; deeper files are only counted."
)
@click.option("--filter", "glob", metavar="GLOB", help="Only the files that match, and the folders that hold them.")
@output_options()
def command(path: Path | None, depth: int | None, glob: str | None, format_name: str, report: tuple[Path, ...]) -> None:
    """Print the files that would be served, with their sizes and types.

    \b
    Examples:
      probar tree dist --depth 2
      probar serve tree --filter '*.wasm' --format json
    """
    from probar_tui.files.access import Access
    from probar_tui.files.tree import read_tree
    from probar_tui.reports.tree import tree_json, tree_text

    project = open_folder(path, must_exist=True)
    settings, name = project.settings, short_path(project.root)
    top = read_tree(Access(project.root, settings), project.root.name if name == "." else name.rstrip("/"), depth, glob)
    url = f"{'https' if settings.https else 'http'}://localhost:{settings.port or 8080}{settings.base}"
    if format_name == "text":
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        sys.stdout.write(tree_text(top, url, colour=colour, filtered=bool(glob)))
    renderers = {"text": lambda: tree_text(top, url, filtered=bool(glob)), "json": lambda: as_json(tree_json(top))}
    deliver(format_name, report, renderers)
