"""Takes the flags of `test`, `validate` and `playbook` to the test job, and prints its result."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich.text import Text

from probar_tui.cli import running
from probar_tui.cli.output import as_json, deliver, exit_code, has_terminal
from probar_tui.cli.progress import progress_bus
from probar_tui.cli.prompt import attended
from probar_tui.core.errors import ExitCode
from probar_tui.core.events import Bus
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Mode
from probar_tui.jobs import test
from probar_tui.jobs.selection import select
from probar_tui.jobs.test import SuiteResult
from probar_tui.playbook.matrix import MatrixOverrides
from probar_tui.reports import runs
from probar_tui.reports.console import console, warn
from probar_tui.reports.failure import error_json
from probar_tui.reports.junit import runs_junit
from probar_tui.reports.transcript import Say, Transcript
from probar_tui.runner.results import RunResult

_SETTINGS = ("timeout_ms", "memory_profile", "memory_threshold")


def mode_from(flags: Mapping[str, Any]) -> Mode | None:
    """`None` where the flags leave it to the settings."""
    if flags["step"]:
        return "step"
    if flags["break_on"] or flags["debug"]:
        return "breakpoints"
    return None if flags["debug"] is None else "off"


def run_suite(flags: Mapping[str, Any]) -> ExitCode:
    selection = select(flags["files"], flags["root"], flags["url"], {name: flags[name] for name in _SETTINGS})
    warn(selection.warnings)
    breakpoints = Breakpoints.parse(flags["break_on"] or selection.first.settings.break_on)
    breakpoints.check_names(selection.playbooks)
    options = test.Options(
        selection=selection,
        overrides=MatrixOverrides(flags["browsers"], flags["viewports"], flags["themes"]),
        parallel=flags["parallel"],
        update_snapshots=flags["update_snapshots"],
        headed=flags["headed"],
        mode=mode_from(flags),
        breakpoints=breakpoints,
    )
    # Text is the result when it is the format, and otherwise progress.
    out, said = console(stderr=flags["format_name"] != "text"), list[Text]()

    def say(lines: Iterable[Text]) -> None:
        said.extend(lines := list(lines))
        out.print(Text("\n").join(lines))

    transcript = Transcript(bus := progress_bus(), say)
    try:
        if options.mode_in(selection.first) != "off" and has_terminal() and not flags["no_tui"]:
            result = _debug_in_dashboard(options, bus, say)
        else:
            result = running.run(attended(test.run(options, bus), bus, out))
    except KeyboardInterrupt:
        result = SuiteResult(passed=False, interrupted=True, runs=transcript.results)
    transcript.sum_up(result, lambda lines: console(stderr=True).print(*lines))
    trouble = error_json(result.troubles[0]) if result.troubles else {}
    renderers = {
        "text": lambda: "".join(f"{line.plain}\n" for line in said),
        "json": lambda: as_json(runs.runs_json(result.runs) | {"passed": result.passed} | trouble),
        "junit": lambda: runs_junit(result.runs, result.troubles),
    }
    deliver(flags["format_name"], flags["report"], renderers)
    return exit_code(result)


def _debug_in_dashboard(options: test.Options, bus: Bus, say: Say) -> SuiteResult:
    from probar_tui.tui.app import run_dashboard
    from probar_tui.tui.tabs.debugger.launch import Launch

    selection, results = options.selection, list[RunResult]()
    test.plan(options, bus)  # Bad options are an error now, and not a screen.
    running.run(selection.build(bus))
    launch = Launch(
        selection.playbooks,
        options.mode_in(selection.first),
        options.breakpoints or Breakpoints(),
        url=selection.url,
        headed=options.headed,
        overrides=options.overrides,
        updates_snapshots=options.update_snapshots,
    )
    try:
        code = running.run(run_dashboard(selection.first.having(port=0, build="", break_on=()), launch))
    except KeyboardInterrupt:
        code = ExitCode.INTERRUPTED
    finally:
        for playbook in selection.playbooks:
            if result := launch.results.get((playbook.path, playbook.name)):
                results.append(result)
                steps = (line for step in result.steps for line in runs.step_lines(step))
                say([runs.heading(playbook), *steps, *runs.closing_lines(result)])
    return SuiteResult(
        passed=runs.all_passed(results) and len(results) == len(selection.playbooks),
        interrupted=code == ExitCode.INTERRUPTED,
        setup_failed=any(result.is_setup_failure for result in results),
        runs=results,
    )
