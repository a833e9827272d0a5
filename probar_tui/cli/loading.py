"""What `load-test` does: settle the plan, run it with progress or in the dashboard, and report."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from probar_tui.cli import running
from probar_tui.cli.output import deliver, has_terminal
from probar_tui.core.errors import ExitCode, InputError, Location, MachineError
from probar_tui.core.events import Bus
from probar_tui.core.project import CONFIG_NAME, Project, open_folder, project_folder
from probar_tui.core.storage import spare_other_kinds
from probar_tui.files.access import Access
from probar_tui.files.resolve import resolve
from probar_tui.load.flags import Flags
from probar_tui.load.plan import Plan
from probar_tui.load.result import Result, second_json
from probar_tui.load.run import LoadRun, SecondEnded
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
    if root and flags["url"]:
        raise InputError("--root and --url both say where the app is.", "Give one of them.")
    if viz and not has_terminal():
        raise MachineError("--viz needs a terminal, and there is none.", "Leave it out for plain progress.")
    if stream:
        spare_other_kinds(stream, b'{"type": ', "a load test's stream")
    plan, project = _settle(Flags(**flags), scenario, root)
    bus, began_s = Bus(), time.time()
    run = LoadRun(plan, project, bus, processes, cluster)
    with _streaming(stream) as write:
        bus.subscribe(SecondEnded, lambda event: write({"type": "second", **second_json(event.second)}))
        result = _in_dashboard(run, project) if viz else _plainly(run, bus)
        write({"type": "result", **result, "seconds": None})
    if format_name == "text":
        console().print(*load_lines(result), sep="\n")
    deliver(format_name, report, renderers(result))
    if result["interrupted"]:
        return ExitCode.INTERRUPTED
    if scenario and project:
        _prove(project, scenario, plan, began_s, passed=result["passed"] and not run.lost)
    return ExitCode.ENVIRONMENT if run.lost else ExitCode.OK if result["passed"] else ExitCode.FAILED


def _prove(project: Project, scenario: Path, plan: Plan, began_s: float, *, passed: bool) -> None:
    from probar_tui.score import proofs  # Slow to import.

    access = Access(project.root, project.settings)
    served = [Path(access.locate(resolve(access, one.path.partition("?")[0]).path)) for one in plan.requests]
    proofs.keep(project, proofs.Proof(proofs.named(project, scenario), passed), served, began_s)


def _settle(flags: Flags, scenario: Path | None, root: Path | None) -> tuple[Plan, Project | None]:
    written = named = None
    if scenario:
        from probar_tui.load.scenario import read_scenario  # pydantic is slow to import.

        written, named = read_scenario(scenario)
        written = replace(written, url="") if root else written
        named = named or next(
            (one for one in [project_folder(scenario.resolve())] if (one / CONFIG_NAME).is_file()), None
        )
    if (plan := flags.plan(written)).url:
        return plan, None
    project = open_folder(root or named)
    warn(project.warnings)
    if project.settings.build:
        from probar_tui.cli.building import build_with_progress

        running.run(build_with_progress(project))
    return plan, project


def _plainly(run: LoadRun, bus: Bus) -> Result:
    duration_s, is_live = run.totals.plan.duration_s, sys.stderr.isatty()

    def show(event: SecondEnded) -> None:
        with suppress(OSError):
            if is_live:
                sys.stderr.write(f"\r\x1b[K{progress_line(event.second, duration_s)}")
            elif len(run.totals.seconds) % max(1, round(duration_s / PROGRESS_LINES)) == 0:
                sys.stderr.write(f"{progress_line(event.second, duration_s)}\n")
            sys.stderr.flush()

    bus.subscribe(SecondEnded, show)
    try:
        return running.run(run.play())
    finally:
        sys.stderr.write("\r\x1b[K" * is_live)


def _in_dashboard(run: LoadRun, project: Project | None) -> Result:
    from probar_tui.tui.app import run_dashboard

    project = project or open_folder(None)
    running.run(run_dashboard(project.having(port=0, build=""), load=run))
    if run.failure:
        raise run.failure
    if run.result is None:
        raise KeyboardInterrupt
    return run.result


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
        raise MachineError(f"Cannot write this file: {error.strerror}.", "Check the path.", Location(path)) from error

    def write(data: object) -> None:
        try:
            if not file.closed:
                file.write(json.dumps(data).encode() + b"\n")
        except OSError as error:
            file.close()
            console(stderr=True).print(f"warning: The stream to {path.name} has ended: {error.strerror}.")

    with file:
        yield write
