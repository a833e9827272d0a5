"""Takes the flags of `load-test` to its job, shows progress or the dashboard, and prints the result."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from probar_tui.cli import running
from probar_tui.cli.next_command import suggest
from probar_tui.cli.output import deliver, exit_code, has_terminal
from probar_tui.cli.progress import ProgressLine, progress_bus
from probar_tui.config.project import open_folder
from probar_tui.core.errors import ExitCode, Location, SetupError
from probar_tui.core.events import Bus
from probar_tui.core.storage import spare_other_kinds
from probar_tui.jobs.load import LoadResult, LoadTest, settle
from probar_tui.jobs.where import refuse_both
from probar_tui.load.flags import Flags
from probar_tui.load.result import second_json
from probar_tui.load.run import SecondEnded
from probar_tui.reports.commands import command_line
from probar_tui.reports.console import console, warn
from probar_tui.reports.load import load_lines, progress_line
from probar_tui.reports.load_files import renderers

PROGRESS_LINES = 30


def load_test(
    *,
    root: Path | None,
    scenario: Path | None,
    processes: int,
    cluster: str,
    viz: bool,
    stream: Path | None,
    format_name: str,
    report: tuple[Path, ...],
    **flags: Any,
) -> ExitCode:
    refuse_both(root, flags["url"])
    if viz and not has_terminal():
        raise SetupError("--viz needs a terminal, and there is none.", "Leave it out for plain progress.")
    if stream:
        spare_other_kinds(stream, b'{"type": ', "a load test's stream")
    options = replace(settle(Flags(**flags), scenario, root), processes=processes, cluster=cluster)
    warn(options.project.warnings if options.project else ())
    test = LoadTest(options, bus := progress_bus())
    running.run(test.build())
    with _streaming(stream) as write:
        bus.subscribe(SecondEnded, lambda event: write({"type": "second", **second_json(event.second)}))
        result = _in_dashboard(test) if viz else _plainly(test, bus)
        write({"type": "result", **result.figures, "seconds": None})
    if format_name == "text":
        console().print(*load_lines(result.figures), sep="\n")
    deliver(format_name, report, renderers(result.figures))
    if result.figures["redirects"]["unexpected"]:
        suggest("load what the redirects lead to", "the same command with --follow-redirects")
    elif result.figures["generator"]["bottleneck"]:
        suggest("send more load", f"the same command with --processes {processes * 2}")
    elif saved := next((path for path in report if path.suffix.lower() == ".json"), None):
        suggest("compare it with a later run", command_line(["load-test", "compare", saved, "LATER.json"]))
    return exit_code(result)


def _plainly(test: LoadTest, bus: Bus) -> LoadResult:
    duration_s = test.load.totals.plan.duration_s
    # Half a second less, since a second's report may come a little early.
    progress = ProgressLine(log_every_s=duration_s / PROGRESS_LINES - 0.5)
    bus.subscribe(SecondEnded, lambda event: progress.show(progress_line(event.second, duration_s)))
    try:
        return running.run(test.run())
    finally:
        progress.clear()


def _in_dashboard(test: LoadTest) -> LoadResult:
    from probar_tui.tui.app import run_dashboard

    project = test.options.project or open_folder(None)
    running.run(run_dashboard(project.having(port=0, build=""), load=test))
    if test.load.failure:
        raise test.load.failure
    if test.result is None:
        raise KeyboardInterrupt
    return test.result


@contextmanager
def _streaming(path: Path | None) -> Iterator[Callable[[object], None]]:
    """A disk that fills in mid-run costs the stream, and not the run."""
    if path is None:
        yield lambda _: None
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("wb", buffering=0)
    except OSError as error:
        raise SetupError(f"Cannot write this file: {error.strerror}.", "Check the path.", Location(path)) from error

    def write(data: object) -> None:
        try:
            if not file.closed:
                file.write(json.dumps(data).encode() + b"\n")
        except OSError as error:
            file.close()
            console(stderr=True).print(f"warning: The stream to {path.name} has ended: {error.strerror}.")

    with file:
        yield write
