"""What lint found."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.core.events import Event


class Spot(NamedTuple):
    """Both count from 1. A module has no lines, and a finding may be about a whole file."""

    file: str
    line: int | None = None
    column: int | None = None


class Finding(NamedTuple):
    spot: Spot
    severity: Severity
    code: Code
    message: str
    suggestion: str


@dataclass(frozen=True)
class LintResult:
    """The findings of one pass over a site."""

    files: dict[str, str] = field(default_factory=dict)
    """Each file that was checked, by its path in the site, with the name of its linter."""
    findings: tuple[Finding, ...] = ()
    """By file, then by line."""

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(finding.severity for finding in self.findings)

    @cached_property
    def by_file(self) -> dict[str, list[Finding]]:
        grouped: dict[str, list[Finding]] = {}
        for finding in self.findings:
            grouped.setdefault(finding.spot.file, []).append(finding)
        return grouped

    @cached_property
    def counts_by_path(self) -> dict[str, Counter[str]]:
        """A folder sums what is below it."""
        summed: dict[str, Counter[str]] = {}
        for path, findings in self.by_file.items():
            counts = Counter(finding.severity for finding in findings)
            while path:
                summed.setdefault(path, Counter()).update(counts)
                path = path.rpartition("/")[0]
        return summed


@dataclass(frozen=True, slots=True)
class Linted(Event):
    result: LintResult
    before: LintResult | None
    duration_ms: float
