"""Coverage as JSON has it, in a suite's result and in the project's `.probar/`."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from probar_tui.config.project import Project
from probar_tui.config.validation import adapter
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.instruments.coverage import CodeCoverage, FileCoverage, Function, Tally

FORMAT_VERSION = 1
FILE_NAME = "coverage.json"


@dataclass(frozen=True)
class _Function:
    name: str
    covered: bool
    line: int | None = None


@dataclass(frozen=True)
class _File:
    path: str
    covered_lines: tuple[int, ...]
    uncovered_lines: tuple[int, ...]
    function_list: tuple[_Function, ...]


@dataclass(frozen=True)
class StoredCoverage:
    files: tuple[_File, ...]
    not_measured: tuple[str, ...]

    def coverage(self) -> CodeCoverage:
        files = {
            file.path: FileCoverage(
                dict.fromkeys(file.uncovered_lines, False) | dict.fromkeys(file.covered_lines, True),
                {Function(function.name, function.line or 0): function.covered for function in file.function_list},
            )
            for file in self.files
        }
        return CodeCoverage(files, list(self.not_measured))


def coverage_json(coverage: CodeCoverage) -> dict[str, Any]:
    files = [
        {
            "path": name,
            "lines": Tally.of(file.lines.values())._asdict(),
            "functions": Tally.of(file.functions.values())._asdict(),
            "covered_lines": sorted(line for line, ran in file.lines.items() if ran),
            "uncovered_lines": sorted(line for line, ran in file.lines.items() if not ran),
            "function_list": [
                {"name": function.name, "line": function.line or None, "covered": ran}
                for function, ran in sorted(file.functions.items(), key=lambda item: item[0][::-1])
            ],
        }
        for name, file in sorted(coverage.files.items())
    ]
    totals = {"lines": coverage.lines._asdict(), "functions": coverage.functions._asdict()}
    return totals | {"files": files, "not_measured": coverage.not_measured}


def remember(project: Project, coverage: CodeCoverage) -> None:
    with suppress(SetupError):  # A read-only project still gets its result.
        data = {"format_version": FORMAT_VERSION, **coverage_json(coverage)}
        write_atomically(project.state_folder / FILE_NAME, json.dumps(data))


def last_coverage(project: Project) -> CodeCoverage | None:
    with suppress(OSError, ValidationError):
        stored: StoredCoverage = adapter(StoredCoverage).validate_json((project.state_folder / FILE_NAME).read_bytes())
        return stored.coverage()
    return None
