"""`probar merge`: the results of a suite's shards as one."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.output import exit_code, output_options


@click.command("merge")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RESULT.json...")
@output_options("junit", "github", "html")
def command(files: tuple[Path, ...], **flags: Any) -> int:
    """Join the results of `probar test --shard` into one. It fails if a shard failed or is missing.

    \b
    Examples:
      probar merge shard-1.json shard-2.json
      probar merge results/*.json --report report.html --report junit.xml
    """
    from probar_tui.cli.suite_output import SuiteOutput
    from probar_tui.jobs import merge
    from probar_tui.reports.console import console, problem_text
    from probar_tui.reports.suite import recap_lines, total_line

    result, output = merge.run(files), SuiteOutput(flags)
    output.say([*recap_lines(result.runs), total_line(result)])
    for problem in result.troubles:
        console(stderr=True).print(problem_text(problem))
    # Only pictures that the results hold are shown: a path in one is never opened.
    output.deliver(result, lambda path: result.pictures.get(str(path), ""), result.stored_runs)
    return exit_code(result)
