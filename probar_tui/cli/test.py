"""`probar test`: runs playbooks to a verdict."""

import re
from pathlib import Path
from typing import Any

import click

from probar_tui.cli.options import (
    browsers_option,
    memory_options,
    min_coverage_option,
    root_option,
    spelled,
    timeout_option,
    together,
    url_option,
)
from probar_tui.cli.output import output_options
from probar_tui.config import browsers, parsers
from probar_tui.config.fields import compiled_regex


def _search(text: str) -> re.Pattern[str]:
    is_pattern = len(text) > 2 and text[0] == text[-1] == "/"
    return compiled_regex(text[1:-1] if is_pattern else re.escape(text), text, re.IGNORECASE)


_SUITE_OPTIONS = (
    click.option(
        "--grep",
        metavar="TEXT",
        callback=spelled(_search),
        help="Only those with this text, or /pattern/, in their name or path.",
    ),
    click.option("--tag", multiple=True, metavar="T", help="Only those that have one of the given tags."),
    click.option("--exclude-tag", multiple=True, metavar="T", help="Leave out those that have this tag."),
    click.option("--last-failed", is_flag=True, help="Only the runs that did not pass last time."),
    click.option(
        "--shard",
        metavar="I/N",
        callback=spelled(parsers.shard),
        help="Only the Ith of N equal parts. `probar merge` joins the results.",
    ),
    click.option("--list", is_flag=True, help="Print the runs, and make none."),
    click.option(
        "--workers", metavar="N|auto", callback=spelled(parsers.workers), help="How many run at a time. Without it, 1."
    ),
    click.option(
        "--retries",
        metavar="N",
        callback=spelled(parsers.retries),
        help="Try a failed run up to N more times. One that then passes is flaky.",
    ),
    click.option("--fail-on-flaky", is_flag=True, help="Exit with 1 if a run is flaky."),
    click.option("--repeat", metavar="N", type=click.IntRange(1), help="Make each run N times."),
    click.option("--fail-fast", is_flag=True, help="Start no more runs after one that does not pass."),
    click.option("--no-build", is_flag=True, help="Do not run the build command first."),
    click.option("--watch", is_flag=True, help="Stay, and run again what a save touches."),
)

run_options = together(
    click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]..."),
    root_option,
    url_option,
    *_SUITE_OPTIONS,
    timeout_option,
    memory_options,
    browsers_option,
    click.option(
        "--viewports",
        metavar="WxH,...",
        callback=spelled(browsers.read_viewports),
        help=f"Sizes, or {', '.join(browsers.SIZES)}.",
    ),
    click.option(
        "--themes", metavar="light,dark", callback=spelled(browsers.read_themes), help="The colour schemes to run in."
    ),
    click.option("--parallel", is_flag=True, help="Run the browsers at the same time."),
    click.option("--update-snapshots", is_flag=True, help="Make the pictures of this run the baselines."),
    click.option("--coverage", is_flag=True, help="Say which lines and functions of your modules ran."),
    min_coverage_option,
    click.option("--leaks", is_flag=True, help="Follow the modules' allocator, and name the stacks that leak."),
    click.option(
        "--trace",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="F.json",
        help="Time the modules' calls of their imports, and write a file that Perfetto opens.",
    ),
    click.option("--headed", is_flag=True, help="Show the browser's window."),
    click.option("--debug/--no-debug", default=None, help="Pause at breakpoints and at failures."),
    click.option("--step", "--stepThrough", "step", is_flag=True, help="Pause before every step."),
    click.option(
        "--break-on",
        multiple=True,
        metavar="SPEC",
        help="Pause at state=NAME, event=NAME, request=GLOB, source=FILE:LINE, function=NAME, trap or error.",
    ),
    click.option("--no-tui", is_flag=True, help="Debug at a plain prompt, not in the dashboard."),
    output_options("junit", "github", "html", "lcov"),
)


@click.command("test")
@run_options
def command(**flags: Any) -> int:
    """Run playbooks against the app in a real browser. With no FILE, run all of the project's.

    \b
    Examples:
      probar test
      probar test --workers auto --retries 2 --report report.html
      probar test --tag smoke --watch
      probar test --coverage --min-coverage 80 --report coverage.lcov
      probar test playbooks/boot.yaml --root dist --format json
      probar test --browsers chrome,firefox,safari --viewports mobile,desktop --parallel
      probar test playbooks/boot.yaml --break-on state=ready
    """
    from probar_tui.cli.suite import run_suite

    return run_suite(flags)
