"""`probar init`: a config and a first playbook that passes on this app."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

import click

from probar_tui.cli.options import timeout_option
from probar_tui.cli.serve import path_argument
from probar_tui.core.errors import ExitCode, short_path
from probar_tui.core.project import CONFIG_NAME, PLAYBOOK_FOLDER, Project, open_folder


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
    from probar_tui.cli.running import run
    from probar_tui.starter import layout_of

    project = open_folder(path, {"timeout_ms": timeout_ms})
    if not (project.folder / CONFIG_NAME).is_file():
        layout = layout_of(project.folder)
        project = replace(project, folder=layout.folder, root=layout.root)
    return run(_init(project))


async def _init(project: Project) -> int:
    from probar_tui import starter
    from probar_tui.checking import booted
    from probar_tui.cli.building import build_with_progress
    from probar_tui.core.events import Bus
    from probar_tui.core.storage import write_atomically
    from probar_tui.core.text import one_line
    from probar_tui.debugger.controller import Debugger
    from probar_tui.playbook.load import load
    from probar_tui.playbook.run import Run
    from probar_tui.reports.boot import boot_lines
    from probar_tui.reports.console import console

    out = console()
    await build_with_progress(project)
    async with booted(project) as (boot, stage, tab):
        for line in boot_lines(boot):
            out.print(line)
        if not boot.passed:
            out.print("\nNothing was written. Run `probar init` again when the app starts.")
            return ExitCode.FAILED
        seen = await starter.sights(tab)
        await tab.close()
        checks = list(starter.invariants(seen))
        # The playbook is tried before it is written, and loses what does not hold a second time.
        with TemporaryDirectory() as scratch:
            draft, stage = Path(scratch, "boot.yaml"), replace(stage, project=replace(project, folder=Path(scratch)))
            while checks:
                write_atomically(draft, text := starter.playbook_text(project.folder.name, checks, seen["button"]))
                result = await Debugger(Run(load(draft)[0], stage), Bus()).play()
                failing = {one.check.condition for step in result.steps for one in step.verdicts if one.fails}
                if not failing:
                    break
                checks = [check for check in checks if check[1] not in failing]
    if result.status != "passed":
        why = next((step.message for step in result.steps if step.status != "passed"), "It was interrupted.")
        out.print(one_line(f"The app did not start the same way twice, so nothing was written. {why}"))
        return ExitCode.INTERRUPTED if result.stopped else ExitCode.FAILED
    page = unquote(urlsplit(boot.url).path).removeprefix(project.settings.base)
    entry = page if page != "index.html" and (project.root / page).is_file() else ""
    files = {
        project.folder / CONFIG_NAME: starter.config_text(starter.Layout(project.folder, project.root), entry),
        project.folder / PLAYBOOK_FOLDER / "boot.yaml": text,
    }
    for file, content in files.items():
        if is_new := not file.exists():
            write_atomically(file, content)
        out.print(one_line(f"Wrote {short_path(file)}" if is_new else f"Kept your {short_path(file)}"))
    where = "" if project.folder == Path.cwd() else f", in {short_path(project.folder)}"
    out.print(one_line(f"Next{where}: `probar` opens the dashboard, and `probar test` runs the playbook."))
    return ExitCode.OK
