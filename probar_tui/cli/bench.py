"""`probar bench`: has the app become slower than its baseline?"""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import FILE, root_option, spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.core.errors import short_path
from probar_tui.core.storage import write_atomically
from probar_tui.reports.commands import app_flags, command_line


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
    "--baseline",
    type=FILE,
    help="Compare with FILE (default: baseline.json). If it is missing it is written, except in CI.",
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
def command(flamegraph: Path | None, format_name: str, report: tuple[Path, ...], **options: Any) -> int:
    """Time playbooks, and compare the figures with a baseline. With no FILE, all of the project's.

    \b
    Examples:
      probar bench --baseline baseline.json --threshold 10%
      probar bench playbooks/render.yaml --flamegraph flame.svg
      probar bench --metrics criterion.json --baseline native.json
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import bench
    from probar_tui.reports.bench import bench_json, bench_lines, flame_svg, hottest_lines

    def started(repeat: bench.RepeatStarted) -> None:
        why = ", to be sure" if repeat.is_extra else ""
        click.echo(f"{repeat.playbook.name}: repeat {repeat.number}{why}", err=True)

    bus = progress_bus()
    bus.subscribe(bench.RepeatStarted, started)
    result = running.run(bench.run(bench.Options(profiles_cpu=flamegraph is not None, **options), bus))
    new, rows, notes, flame = result.new, result.rows, result.notes, result.flame
    lines = [*bench_lines(result.old, new, rows, notes), *(hottest_lines(flame) if flame else ())]
    deliver_lines(format_name, report, lines, json=lambda: as_json(bench_json(new, rows, notes, flame)))
    if result.write_error:
        raise result.write_error
    if result.written_baseline:
        click.echo(f"Wrote the baseline {short_path(result.written_baseline.absolute())}", err=True)
    if flame and flamegraph:
        write_atomically(flamegraph, flame_svg(flame))
    if not (result.passed or flamegraph or options["metrics"]):
        where = [*options["files"], *app_flags(options["root"], options["url"])]
        baseline = ["--baseline", options["baseline"]] if options["baseline"] else []
        suggest("see where the time goes", command_line(["bench", *where, *baseline, "--flamegraph", "flame.svg"]))
    return exit_code(result)
