"""`probar validate`: checks playbooks, and then runs them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.output import as_json, deliver_lines
from probar_tui.cli.test import run_options
from probar_tui.core.errors import ExitCode, InputError
from probar_tui.reports.commands import app_flags, command_line


@click.command("validate")
@click.option("--playbook", multiple=True, type=click.Path(path_type=Path), metavar="FILE", help="The same as FILE.")
@click.option("--static", is_flag=True, help="Only check the files; start no browser.")
@click.option(
    "--export",
    type=click.Choice(["dot", "svg", "mermaid"], case_sensitive=False),
    help="Check the file, and print its machine as a diagram.",
)
@run_options
def command(playbook: tuple[Path, ...], static: bool, export: str | None, **flags: Any) -> int:
    """Check playbooks, and then hold the app to them. With no FILE, all of the project's.

    \b
    Examples:
      probar validate --playbook playbooks/boot.yaml
      probar validate --static
      probar validate playbooks/boot.yaml --export svg > machine.svg
    """
    flags["files"] += playbook
    if static or export:
        return check_statically(flags, export)
    from probar_tui.cli.suite import run_suite

    return run_suite(flags)


def check_statically(flags: dict[str, Any], export: str | None = None) -> int:
    from probar_tui.playbook.discover import review_all, with_unsaved_storage
    from probar_tui.reports import html
    from probar_tui.reports.github import problem_annotation
    from probar_tui.reports.junit import reviews_junit
    from probar_tui.reports.reviews import review_lines, reviews_json

    files, root, format_name, report = (flags.pop(name) for name in ("files", "root", "format_name", "report"))
    for option in click.get_current_context().command.params:
        if flags.get(option.name or ""):
            raise InputError(f"{option.opts[0]} is for a run, and this only checks the file.", "Leave it out.")
    if export:
        if report or format_name != "text":
            raise InputError("--export prints a diagram, which has no other format.", "Send it to a file with >.")
        return _export(files, root, export)
    reviews = review_all(files, root)
    reviews = with_unsaved_storage(reviews) if not files else reviews
    lines = [line for review in reviews for line in review_lines(review)]
    deliver_lines(
        format_name,
        report,
        lines,
        json=lambda: as_json(reviews_json(reviews)),
        junit=lambda: reviews_junit(reviews),
        github=lambda: "".join(problem_annotation(error) for review in reviews for error in review.errors),
        html=lambda: html.document("Playbooks", [html.listing("Findings", (line.plain for line in lines))]),
    )
    if any(review.errors for review in reviews):
        return ExitCode.BAD_INPUT
    suggest("run them" if len(reviews) > 1 else "run it", command_line(["test", *files, *app_flags(root, None)]))
    return ExitCode.OK


def _export(files: Sequence[Path], root: Path | None, kind: str) -> int:
    from probar_tui.playbook.discover import playbooks_in, review_all
    from probar_tui.reports.console import warn
    from probar_tui.reports.diagram import diagram

    machines = [playbook for playbook in playbooks_in(review_all(files, root)) if playbook.definition.machine]
    if len(machines) != 1:
        raise InputError(f"--export draws one machine, and there are {len(machines)}.", "Name a file that has one.")
    warn(machines[0].warnings)
    sys.stdout.buffer.write(diagram(kind, machines[0].name, machines[0].graph).encode())
    return ExitCode.OK
