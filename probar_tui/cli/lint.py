"""`probar lint`: what breaks the site, found without running it."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import address_options, together
from probar_tui.cli.output import as_json, deliver, output_options
from probar_tui.core.errors import ExitCode

if TYPE_CHECKING:
    from collections.abc import Callable

    from probar_tui.config.project import Project
    from probar_tui.lint.kinds import Scope
    from probar_tui.lint.results import Linted

_KINDS = {"html": "pages", "css": "style sheets", "js": "scripts", "wasm": "modules", "json": "JSON files"}


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[PATH...]", type=click.Path(path_type=Path))
@together(*(click.option(f"--{kind}", is_flag=True, help=f"Lint {what}.") for kind, what in _KINDS.items()))
@click.option("--watch", is_flag=True, help="Lint again after each save, and print what has changed.")
@address_options
@output_options("junit")
def command(paths: tuple[Path, ...], watch: bool, format_name: str, report: tuple[Path, ...], **flags: Any) -> int:
    """Find what breaks the site in PATH. With no flag for a kind of file, all kinds are linted.

    \b
    Examples:
      probar lint dist
      probar lint --js --wasm pkg --format junit
    """
    from probar_tui.browser.find import bundled_node
    from probar_tui.lint.v8 import V8

    with closing(V8(bundled_node())) as v8:
        if not watch:
            v8.start()  # It starts while the rest is imported.
        from probar_tui.lint.engine import Engine
        from probar_tui.lint.kinds import Scope, locate
        from probar_tui.lint.results import Linted
        from probar_tui.reports.lint import LintReport
        from probar_tui.reports.printer import joined, plain, print_now

        kinds = [kind for kind in _KINDS if flags.pop(kind)]
        project, inside = locate(paths, flags)
        folders = [path.resolve() if path.is_dir() else path.parent.resolve() for path in paths] or [project.root]
        scope, reporter = (
            Scope(inside, tuple(kinds or _KINDS)),
            LintReport(project.root, Path(os.path.commonpath(folders))),
        )
        for warning in project.warnings:
            print_now(warning)

        def tell(linted: Linted) -> None:
            if format_name == "text":
                print_now(joined(reporter.news(linted)))
            renderers = {
                "text": lambda: plain(joined(reporter.lines(linted.result))) + "\n",
                "json": lambda: as_json(reporter.json(linted.result)),
                "junit": lambda: reporter.junit(linted.result),
            }
            deliver(format_name, report, renderers)

        if watch:
            from probar_tui.cli.running import run

            run(_watch(project, scope, tell))
        result = Engine(project, scope, v8).run()
    tell(Linted(result, None, 0))
    if result.counts["error"]:
        suggest("lint again after each save", "the same command with --watch")
    return ExitCode.FAILED if result.counts["error"] else ExitCode.OK


async def _watch(project: "Project", scope: "Scope", tell: "Callable[[Linted], None]") -> NoReturn:
    import asyncio

    from probar_tui.core.events import Bus, Warned
    from probar_tui.jobs.lint import watch
    from probar_tui.lint.results import Linted
    from probar_tui.reports.printer import print_now

    bus, news = Bus(), asyncio.Queue[Linted]()
    bus.subscribe(Linted, news.put_nowait)
    bus.subscribe(Warned, lambda event: print_now(event.problem))
    watching = asyncio.create_task(watch(project, scope, bus))
    try:
        while True:
            tell(await news.get())
    finally:
        watching.cancel()
        await asyncio.wait([watching])
