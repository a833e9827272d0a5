"""Prints a suite's result and writes its reports, for `test` and for `merge`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.text import Text

from probar_tui.cli.next_command import suggest
from probar_tui.cli.output import as_json, deliver
from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project
from probar_tui.core.errors import Problem, short_path
from probar_tui.core.text import count
from probar_tui.diagnosis.stacks.sources import Sources
from probar_tui.instruments.coverage import CodeCoverage
from probar_tui.jobs.suite.options import Shard
from probar_tui.jobs.suite.results import SuiteResult
from probar_tui.reports import github
from probar_tui.reports.commands import app_flags, command_line
from probar_tui.reports.console import console
from probar_tui.reports.coverage import lcov
from probar_tui.reports.junit import runs_junit
from probar_tui.reports.suite import annotations, inlined, suite_json
from probar_tui.reports.suite_html import Pictures, suite_html
from probar_tui.runner.results import RunResult


class SuiteOutput:
    """Text is the result when it is the format, and otherwise progress."""

    def __init__(self, flags: Mapping[str, Any], project: Callable[[], Project]) -> None:
        """`project` is asked only for source to show."""
        self._flags, self._project = flags, project
        self.console = console(stderr=flags["format_name"] != "text")
        self._said: list[str] = []

    def say(self, lines: Iterable[Text]) -> None:
        lines = list(map(github.defused, lines) if self._flags["format_name"] == "github" else lines)
        self._said += (f"{line.plain}\n" for line in lines)
        self.console.print(Text("\n").join(lines))

    def deliver(
        self, result: SuiteResult, pictures: Pictures = inlined, stored_runs: Sequence[Any] | None = None
    ) -> None:
        said, self._said = self._said, []
        only_flaky = not (result.passed or result.not_run or result.coverage_shortfall) and all(
            run.passed for run in result.runs
        )
        cut_short = [Problem(f"{count(result.not_run, 'run')} did not take place.")] if result.not_run else []
        if result.coverage_shortfall:
            cut_short.append(Problem(result.coverage_shortfall))
        renderers = {
            "text": lambda: "".join(said),
            "json": lambda: as_json(suite_json(result, stored_runs)),
            "junit": lambda: runs_junit(result.runs, result.troubles or cut_short, fail_on_flaky=only_flaky),
            "github": lambda: "".join(annotations(result)),
            "html": lambda: suite_html(result, pictures, lambda name: Sources(self._project()).read(name)),
            "lcov": lambda: lcov(result.code_coverage or CodeCoverage()),
        }
        deliver(self._flags["format_name"], self._flags["report"], renderers)


def with_reruns(result: SuiteResult, flags: Mapping[str, Any]) -> SuiteResult:
    """Each run gets the command that makes it, and no other, again."""
    shared = app_flags(flags["root"], flags["url"])
    for flag, name in (("--timeout", "timeout_ms"), ("--threshold", "memory_threshold")):
        if flags[name]:
            shared += [flag, f"{flags[name]:.0f}"]
    is_matrix = len({run.browser_config for run in result.runs}) > 1
    return replace(result, runs=[replace(run, rerun=_command(run, shared, is_matrix=is_matrix)) for run in result.runs])


def _command(run: RunResult, shared: Sequence[str | Path], *, is_matrix: bool) -> str:
    words, config = ["test", short_path(run.playbook), *shared], run.browser_config
    if run.case:
        words += ["--grep", f"[{run.case}]"]
    if is_matrix or config != BrowserConfig():
        words += ["--browsers", config.browser, "--viewports", str(config.viewport), "--themes", config.viewport.theme]
    return command_line(words)


def suggest_after_suite(result: SuiteResult, flags: Mapping[str, Any]) -> None:
    by_status = {run.status: run for run in reversed(result.runs)}
    where = [*flags["files"], *app_flags(flags["root"], flags["url"])]
    if result.interrupted or result.setup_failed:
        return
    if failed := by_status.get("failed"):
        suggest("pause at the failure", f"{failed.rerun} --debug")
    elif flaky := by_status.get("flaky"):
        suggest("see how often it fails", f"{flaky.rerun} --repeat 10 --retries 0")
    elif result.passed and result.shard.total > 1:
        _suggest_merging(result.shard, flags["report"])
    elif result.passed and result.code_coverage and result.code_coverage.lines.total:
        suggest("see which changes no playbook notices", command_line(["mutate", *where, "--max", "50"]))
    elif result.passed and not result.code_coverage:
        suggest("see which lines ran", command_line(["test", *where, "--coverage"]))


def _suggest_merging(shard: Shard, reports: Sequence[Path]) -> None:
    report = next((path for path in reports if path.suffix.lower() == ".json"), None)
    if report is None:
        suggest("keep a result for `probar merge`", f"the same command with --report shard-{shard.number}.json")
        return
    before, number, after = report.name.rpartition(str(shard.number))
    pattern = report.with_name(f"{before}*{after}") if number else Path("RESULT.json...")
    suggest("join the shards' results", f"probar merge {pattern.as_posix()}")
