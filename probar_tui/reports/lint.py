"""What lint found, as text, JSON and JUnit."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from probar_tui.config.lint_codes import Code
from probar_tui.core.errors import short_path
from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_clock
from probar_tui.lint.kinds import KINDS
from probar_tui.lint.results import Finding, Linted, LintResult
from probar_tui.reports.printer import Line

MARKS = {"error": ("✗", "red"), "warning": ("⚠", "yellow"), "info": ("ℹ", "blue")}
MOST_LISTED = 50
"""In a larger site, a file with no finding is only counted."""
_RULE = ("━" * 60, "dim")


def summary(result: LintResult) -> str:
    errors, warnings = count(result.counts["error"], "error"), count(result.counts["warning"], "warning")
    return f"{errors}, {warnings}, {count(len(result.files), 'file')} checked"


def finding_text(finding: Finding) -> str:
    return (f"Line {finding.spot.line}: " if finding.spot.line else "") + one_line(finding.message)


class LintReport:
    """Names files from `folder`, which is what the user named."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._title = one_line(short_path(folder)).rstrip("/") + "/"
        self._name: Callable[[str], str] = lambda file: Path(os.path.relpath(root / file, folder)).as_posix()

    def lines(self, result: LintResult) -> Iterator[Line]:
        yield ((f"LINT REPORT: {self._title}", "bold"), "\n", _RULE)
        for file in result.files if len(result.files) <= MOST_LISTED else result.by_file:
            yield self._file(result, file)
        if not result.files:
            yield (("\nNothing here is HTML, CSS, JavaScript, WebAssembly or JSON of the kinds asked for.", "yellow"),)
        style = "red" if result.counts["error"] else "yellow" if result.counts["warning"] else "green"
        yield ("\n", _RULE, (f"\nSummary: {summary(result)}", f"bold {style}"))

    def news(self, linted: Linted) -> Iterator[Line]:
        """The whole report at first, and then the files whose findings have changed."""
        result, before = linted.result, linted.before
        if before is None:
            yield from self.lines(result)
            return
        for file in result.files:
            if result.by_file.get(file) != before.by_file.get(file):
                yield self._file(result, file)
        yield ((format_clock(linted.at), "dim"), (" │ ", "dim"), ("LINT    ", "cyan"), (" │ ", "dim"), summary(result))

    def json(self, result: LintResult) -> dict[str, Any]:
        return {
            "files_checked": len(result.files),
            "errors": result.counts["error"],
            "warnings": result.counts["warning"],
            "results": [
                {**finding.spot._asdict(), "file": self._name(finding.spot.file)}
                | {key: getattr(finding, key) for key in ("severity", "code", "message", "suggestion")}
                for finding in result.findings
            ],
        }

    def junit(self, result: LintResult) -> str:
        from probar_tui.reports.junit import checks_junit

        def told(*severities: str) -> dict[str, list[str]]:
            return {
                self._name(file): [
                    f"{finding_text(finding)} [{finding.code}] {finding.suggestion}"
                    for finding in result.by_file.get(file, ())
                    if finding.severity in severities
                ]
                for file in result.files
            }

        return checks_junit("lint", told("error"), told("warning", "info"))

    def _file(self, result: LintResult, file: str) -> Line:
        findings = result.by_file.get(file, [])
        line: list[str | tuple[str, str]] = [(f"\n{one_line(self._name(file))}:", "bold")]
        if not any(other.severity == "error" or other.code == Code.PAST_LIMIT for other in findings):
            line.append((f"\n  ✓ {KINDS[result.files[file]].when_sound}", "green"))
        for finding in findings:
            mark, style = MARKS[finding.severity]
            line += [(f"\n  {mark} ", style), finding_text(finding), (f" [{finding.code}]", "dim")]
            if finding.severity != "info":
                line.append((f"\n    {one_line(finding.suggestion)}", "dim"))
        return tuple(line)
