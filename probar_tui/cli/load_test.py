"""`probar load-test`, and `init` and `compare` below it."""

from pathlib import Path
from typing import Any

import click

from probar_tui.cli.group import DefaultGroup
from probar_tui.cli.options import FILE, new_file, root_option, spelled, together, url_option
from probar_tui.cli.output import as_json, deliver_lines, output_options
from probar_tui.core.errors import ExitCode
from probar_tui.core.units import parse_ms
from probar_tui.load import plan
from probar_tui.load.assertions import read_assertion


def _read(flag: str, name: str, metavar: str, read: Any, help_text: str, *, multiple: bool = False) -> Any:
    return click.option(flag, name, metavar=metavar, callback=spelled(read), help=help_text, multiple=multiple)


@click.command("load-test", hidden=True)
@url_option
@root_option
@click.option("--scenario", type=FILE, help="Stages and requests. The flags below go on top of it.")
@together(
    _read("--users", "users", "N|A-B", plan.read_users, "Users at once, or a ramp. Without it, 10."),
    _read("--ramp", "ramp_s", "TIME", plan.read_seconds, "How long the ramp takes, within the duration."),
    _read("--duration", "duration_s", "TIME", plan.read_seconds, "How long it all takes. Without it, 10s."),
    _read("--rate", "rate", "N|A-B", plan.read_rate, "Start so many requests a second, whatever the answers do."),
    _read("--method", "method", "M", plan.read_method, "Without it, GET; with a body, POST."),
    _read("--header", "headers", "'K: V'", plan.read_headers, "Send this header.", multiple=True),
    click.option("--body", metavar="TEXT", help="Send this body."),
    click.option("--body-file", type=FILE, help="Send this file as the body."),
    _read("--think", "think_ms", "TIME", parse_ms, "A user's pause after each request, such as 500ms."),
    _read(
        "--assert",
        "assertions",
        "EXPR",
        lambda texts: tuple(map(read_assertion, texts)),
        "Such as 'latency_p95 < 500ms', 'error_rate < 1%', 'status == 200' or 'json: ok == true'.",
        multiple=True,
    ),
    _read("--timeout", "timeout_s", "TIME", plan.read_timeout, "For a request, to its last byte. Without it, 30s."),
    _read("--apdex", "apdex_ms", "TIME", parse_ms, "The latency that satisfies a user. Without it, 100ms."),
)
@click.option("--keep-alive/--no-keep-alive", default=None, help="Use a connection again. On by default.")
@click.option("--follow-redirects", is_flag=True, default=None, help="Follow redirects, and time the whole chain.")
@click.option("--compressed", is_flag=True, default=None, help="Ask for compression, as a browser does.")
@click.option("--insecure", is_flag=True, default=None, help="Do not verify the server's certificate.")
@click.option("--ca-file", type=FILE, help="Trust this authority's certificate.")
@click.option("--processes", type=click.IntRange(1, 256), default=1, metavar="N", help="Generators on each machine.")
@click.option("--cluster", default="", metavar="ADDRESS", help="Spread the load over this Dask scheduler's workers.")
@click.option("--viz", is_flag=True, help="Watch it in the dashboard's Load tab.")
@click.option("--stream", type=FILE, help="Write a line of JSON to FILE each second.")
@output_options("junit", "html", "msgpack")
def _load_test(**options: Any) -> int:
    """Load a server, and hold it to assertions. With no --url, the local app.

    \b
    Examples:
      probar load-test --url http://localhost:8080 --users 100 --duration 30s
      probar load-test --scenario scenarios/wasm-boot.yaml --report load.html
      probar load-test init visit.har
      probar load-test compare before.json after.json
    """
    from probar_tui.cli.loading import load_test

    return load_test(**options)


@click.command("init")
@click.argument("source", type=FILE)
@url_option
@root_option
@click.option("--output", "-o", type=FILE, callback=new_file, help="The scenario. Without it, scenarios/NAME.yaml.")
@output_options()
def _init(format_name: str, report: tuple[Path, ...], **options: Any) -> int:
    """Write a scenario from a HAR file, or from the requests that a playbook's run makes.

    With a HAR file, --url says which of its origins is the app's.

    \b
    Examples:
      probar load-test init visit.har
      probar load-test init playbooks/checkout.yaml --url http://localhost:3000
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.jobs import scenario
    from probar_tui.reports.scenario import drafted_json, drafted_lines

    result = running.run(scenario.run(scenario.Options(**options), progress_bus()))
    deliver_lines(format_name, report, list(drafted_lines(result)), json=lambda: as_json(drafted_json(result)))
    return ExitCode.OK


@click.command("compare")
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
@output_options()
def _compare(before: Path, after: Path, format_name: str, report: tuple[Path, ...]) -> int:
    """Say whether two results differ by more than their noise. Exit 1 if AFTER is worse.

    \b
    Example:
      probar load-test compare before.json after.json
    """
    from probar_tui.load.compare import compare, read_result
    from probar_tui.reports.load import comparison_lines

    old, new = read_result(before), read_result(after)
    differences = compare(old, new)
    verdicts = {difference.verdict for difference in differences}
    notes = ["The two runs had different stages or requests."] if old.workload != new.workload else []
    if "inconclusive" in verdicts:
        notes.append("Too few seconds to tell noise from change: run each for longer.")
    data = {
        "differ": bool(verdicts & {"better", "worse"}),
        "metrics": [difference._asdict() for difference in differences],
    }
    lines = list(comparison_lines(differences, notes))
    deliver_lines(format_name, report, lines, json=lambda: as_json(data | {"notes": notes}))
    return ExitCode.FAILED if "worse" in verdicts else ExitCode.OK


command = DefaultGroup(
    "load-test",
    [_load_test, _init, _compare],
    default="load-test",
    add_help_option=False,
    no_args_is_help=False,
    help="Load a server, and hold it to assertions.",
)
