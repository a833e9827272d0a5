"""`probar bench`: has the app become slower than its baseline?"""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import FILE, root_option, spelled, timeout_option, url_option
from probar_tui.cli.output import output_options


def _percent(text: str) -> float:
    number = text.strip().removesuffix("%").strip()
    if not number.replace(".", "", 1).isdecimal() or (float(number) < 1 and "%" not in text and float(number)):
        raise ValueError(f"'{text}' is not a percentage; write it as 10%")
    return float(number) / 100


@click.command("bench")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@root_option
@url_option
@timeout_option
@click.option(
    "--baseline", type=FILE, help="Compare with FILE, or write it if it is not there. Without it, baseline.json."
)
@click.option("--update-baseline", is_flag=True, help="Replace the baseline with this run.")
@click.option(
    "--threshold",
    default="10%",
    metavar="PERCENT",
    callback=spelled(_percent),
    help="Warn past this; fail past twice it.",
)
@click.option(
    "--repeats", type=click.IntRange(3, 1000), metavar="N", help="How often to run each playbook. Without it, 7."
)
@click.option("--metrics", type=FILE, help="Take the figures from this JSON file, and run nothing.")
@click.option("--higher-is-better", multiple=True, metavar="GLOB", help="For these metrics, a fall is the regression.")
@click.option("--flamegraph", type=FILE, help="Write an SVG of where the CPU's time goes.")
@output_options()
def command(**options: Any) -> int:
    """Time playbooks, and compare the figures with a baseline. With no FILE, all of the project's.

    \b
    Examples:
      probar bench --baseline baseline.json --threshold 10%
      probar bench playbooks/render.yaml --flamegraph flame.svg
      probar bench --metrics criterion.json --baseline native.json
    """
    from probar_tui.cli.benching import Benching

    return Benching(**options).run()
