"""`probar merge`: the results of a suite's shards as one."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.mutate import conclude, min_option
from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import min_coverage_option
from probar_tui.cli.output import exit_code, output_options
from probar_tui.config.project import open_folder
from probar_tui.core.errors import InputError
from probar_tui.reports.formats import FORMATS


@click.command("merge")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RESULT.json...")
@min_coverage_option
@min_option
@output_options("junit", "github", "html", "lcov")
def command(files: tuple[Path, ...], **flags: Any) -> int:
    """Join the results of `probar test --shard`, or of `probar mutate --shard`, into one.

    It fails if a shard failed or is missing.

    \b
    Examples:
      probar merge shard-1.json shard-2.json
      probar merge results/*.json --report report.html --report junit.xml
    """
    from probar_tui.cli.suite_output import SuiteOutput
    from probar_tui.jobs import merge, mutate
    from probar_tui.reports.console import console, problem_text
    from probar_tui.reports.suite import measured_lines, recap_lines, total_line

    if mutated := mutate.merge(files, flags["min_score"]):
        formats = {flags["format_name"], *(FORMATS[path.suffix.lower()] for path in flags["report"])}
        if formats - {"text", "json"} or flags["min_coverage"] is not None:
            raise InputError("These are results of `probar mutate`.", "They take --min, and are given as text or JSON.")
        return conclude(mutated, open_folder(None), flags)
    if flags["min_score"] is not None:
        raise InputError("--min is for results of `probar mutate`.", "For coverage, give --min-coverage.")
    result, output = merge.run(files, flags["min_coverage"]), SuiteOutput(flags, lambda: open_folder(None))
    output.say([*measured_lines(result), *recap_lines(result.runs), total_line(result)])
    for problem in result.troubles:
        console(stderr=True).print(problem_text(problem))
    # Only pictures that the results hold are shown: a path in one is never opened.
    output.deliver(result, lambda path: result.pictures.get(str(path), ""), result.stored_runs)
    if failed := next((run for run in result.runs if run.status == "failed" and run.rerun), None):
        suggest("pause at the failure", f"{failed.rerun} --debug")
    return exit_code(result)
