"""`probar score`: how well the project is tested, out of 100."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.output import output_options


@click.command("score")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--verbose", "-v", is_flag=True, help="Show every criterion with its evidence.")
@click.option("--min", "least", type=click.IntRange(0, 100), metavar="N", help="Exit with 1 if the total is below N.")
@click.option("--verify", is_flag=True, help="Run the playbooks and replay the recordings first.")
@click.option("--history", type=click.Path(dir_okay=False, path_type=Path), help="Add the score to this JSONL file.")
@click.option("--trend", is_flag=True, help="Chart the scores so far.")
@output_options("html")
def command(**options: Any) -> int:
    """Score how well the project in PATH is tested, out of 100.

    \b
    Examples:
      probar score --verbose
      probar score --verify --min 80 --report score.html
      probar score --history scores.jsonl --trend
    """
    from probar_tui.cli.scoring import score

    return score(**options)
