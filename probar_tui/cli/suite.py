"""Takes the flags of `test`, `validate` and `playbook` to the test job, and prints its result."""

import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from probar_tui.cli import running
from probar_tui.cli.output import as_json, deliver_lines, exit_code, has_terminal
from probar_tui.cli.progress import progress_bus
from probar_tui.cli.prompt import attended
from probar_tui.cli.suite_output import SuiteOutput, suggest_after_suite, with_reruns
from probar_tui.cli.suite_progress import showing_progress
from probar_tui.core.errors import ExitCode, InputError, short_path
from probar_tui.core.events import Bus
from probar_tui.core.storage import spare_other_kinds, write_atomically
from probar_tui.core.text import one_line
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Mode
from probar_tui.instruments.rewriting import Instruments
from probar_tui.jobs import test
from probar_tui.jobs.selection import select
from probar_tui.jobs.suite.options import Filters, Shard
from probar_tui.jobs.suite.plan import plan
from probar_tui.jobs.suite.results import RoundEnded, RoundStarted, SuiteResult
from probar_tui.playbook.discover import chosen_files
from probar_tui.playbook.matrix import MatrixOverrides
from probar_tui.playbook.model import read_tags
from probar_tui.reports import runs
from probar_tui.reports.console import console, problem_text, warn
from probar_tui.reports.formats import FORMATS
from probar_tui.reports.suite import plan_json, plan_lines
from probar_tui.reports.transcript import Say, Transcript
from probar_tui.runner.results import RunResult

_SETTINGS = ("timeout_ms", "memory_profile", "memory_threshold", "workers", "retries")


def mode_from(flags: Mapping[str, Any]) -> Mode | None:
    """`None` where the flags leave it to the settings."""
    if flags["step"]:
        return "step"
    if flags["break_on"] or flags["debug"]:
        return "breakpoints"
    return None if flags["debug"] is None else "off"


def run_suite(flags: Mapping[str, Any]) -> ExitCode:
    options = _options_from(flags)
    warn(options.selection.warnings)
    _refuse_contradictions(flags, options)
    if flags["list"]:
        planned = plan(options)
        deliver_lines(
            flags["format_name"], flags["report"], list(plan_lines(planned)), json=lambda: as_json(plan_json(planned))
        )
        return ExitCode.OK
    output = SuiteOutput(flags, lambda: options.selection.first)
    transcript = Transcript(bus := progress_bus(), output.say)

    def conclude(result: SuiteResult) -> ExitCode:
        result = with_reruns(result, flags)
        transcript.sum_up(result, lambda lines: console(stderr=True).print(*lines))
        if result.trace:
            write_atomically(flags["trace"], json.dumps(result.trace.document()))
            console(stderr=True).print(one_line(f"Open {flags['trace']} at ui.perfetto.dev."), style="dim")
        output.deliver(result)
        if not (flags["watch"] or options.is_debugged):
            suggest_after_suite(result, flags)
        return exit_code(result)

    showing = output.console if output.console.is_terminal else console(stderr=True)
    try:
        with nullcontext() if options.is_debugged else showing_progress(bus, showing):
            if flags["watch"]:
                return _watch(flags, bus, conclude)
            if options.is_debugged and has_terminal() and not flags["no_tui"]:
                result = _debug_in_dashboard(options, bus, output.say)
            else:
                result = running.run(attended(test.run(options, bus), bus, output.console))
    except KeyboardInterrupt:
        if flags["watch"]:
            return ExitCode.INTERRUPTED
        result = SuiteResult(passed=False, interrupted=True, runs=transcript.results)
    return conclude(result)


def _options_from(flags: Mapping[str, Any]) -> test.Options:
    """Reads the playbooks and the config."""
    covers = flags["coverage"] or flags["min_coverage"] is not None or "lcov" in _formats(flags)
    instruments = Instruments(coverage=covers, leaks=flags["leaks"], trace=flags["trace"] is not None)
    settings = {name: flags[name] for name in _SETTINGS}
    if instruments.leaks or instruments.trace:
        settings |= {"memory_profile": True}
    selection = select(flags["files"], flags["root"], flags["url"], settings)
    breakpoints = Breakpoints.parse(flags["break_on"] or selection.first.settings.break_on)
    breakpoints.check_names(selection.playbooks)
    return test.Options(
        selection=selection,
        overrides=MatrixOverrides(flags["browsers"], flags["viewports"], flags["themes"]),
        filters=Filters(
            grep=flags["grep"],
            tags=read_tags(flags["tag"]),
            excluded_tags=read_tags(flags["exclude_tag"]),
            last_failed=flags["last_failed"],
        ),
        shard=Shard(*flags["shard"] or ()),
        parallel=flags["parallel"],
        repeat=flags["repeat"] or 1,
        fail_fast=flags["fail_fast"],
        fail_on_flaky=flags["fail_on_flaky"],
        builds=not flags["no_build"],
        keeps_details="html" in _formats(flags),
        instruments=instruments,
        min_coverage=flags["min_coverage"],
        update_snapshots=flags["update_snapshots"],
        headed=flags["headed"],
        mode=mode_from(flags),
        breakpoints=breakpoints,
    )


def _formats(flags: Mapping[str, Any]) -> set[str]:
    return {flags["format_name"], *(FORMATS[path.suffix.lower()] for path in flags["report"])}


def _refuse_contradictions(flags: Mapping[str, Any], options: test.Options) -> None:
    if flags["list"] and (flags["watch"] or _formats(flags) - {"text", "json"}):
        raise InputError("--list only prints the runs, as text or JSON.", "Leave out --list, or the other flag.")
    if flags["watch"] and flags["shard"]:
        raise InputError("--watch follows the whole suite.", "Leave out --shard.")
    if flags["shard"] and flags["min_coverage"] is not None:
        raise InputError("One shard covers only a part.", "Give it --coverage, and `probar merge` --min-coverage.")
    if flags["trace"]:
        spare_other_kinds(flags["trace"], b'{"displayTimeUnit"', "a trace")
    if options.is_debugged and options.instruments:
        raise InputError("The debugger shows a module as it was built.", "Leave out --coverage, --leaks and --trace.")
    if options.is_debugged:
        given = {"--workers": (flags["workers"] or 1) > 1, "--retries": flags["retries"], "--watch": flags["watch"]}
        for flag, is_given in given.items():
            if is_given:
                raise InputError("The debugger follows one run at a time.", f"Leave out {flag}.")


def _watch(flags: Mapping[str, Any], bus: Bus, conclude: Callable[[SuiteResult], object]) -> ExitCode:
    from probar_tui.jobs.watch_tests import Watch

    def started(event: RoundStarted) -> None:
        if event.saved:
            more = f" and {len(event.saved) - 1} more" if len(event.saved) > 1 else ""
            console(stderr=True).print(one_line(f"Changed: {short_path(event.saved[0])}{more}") + "\n", style="bold")

    def ended(event: RoundEnded) -> None:
        if isinstance(event.outcome, SuiteResult):
            conclude(event.outcome)
        else:
            console(stderr=True).print(*map(problem_text, event.outcome.problems), sep="\n")
        if not (isinstance(event.outcome, SuiteResult) and event.outcome.interrupted):
            console(stderr=True).print("Waiting for a save. Ctrl+C ends it.", style="dim")

    def files() -> list[Path]:
        return [path for path, _ in chosen_files(flags["files"], flags["root"])]

    bus.subscribe(RoundStarted, started)
    bus.subscribe(RoundEnded, ended)
    running.run(Watch(partial(_options_from, flags), files, bus, flags["report"]).run())
    return ExitCode.INTERRUPTED


def _debug_in_dashboard(options: test.Options, bus: Bus, say: Say) -> SuiteResult:
    from probar_tui.tui.app import run_dashboard
    from probar_tui.tui.tabs.debugger.launch import Launch

    selection, results = options.selection, list[RunResult]()
    asked_for = (run.playbook for run in plan(options).runs if not run.for_storage)
    playbooks = list({(playbook.path, playbook.name): playbook for playbook in asked_for}.values())
    if options.builds:
        running.run(selection.build(bus))
    launch = Launch(
        playbooks,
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
        for playbook in playbooks:
            if result := launch.results.get((playbook.path, playbook.name)):
                results.append(result)
                steps = (line for step in result.steps for line in runs.step_lines(step))
                say([runs.heading(playbook), *steps, *runs.closing_lines(result)])
    return SuiteResult(
        passed=runs.all_passed(results) and len(results) == len(playbooks),
        interrupted=code == ExitCode.INTERRUPTED,
        setup_failed=any(result.is_setup_failure for result in results),
        runs=results,
    )
