"""Each run's last result, in `.probar/last-run.json`. It is a cache: one that cannot be read is as good as none."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, get_args

from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.runner.results import RunResult, RunStatus

FILE_NAME = "last-run.json"
FORMAT_VERSION = 1
MAX_KEPT = 20_000


class RunKey(NamedTuple):
    playbook: str
    """Its path from the project's folder."""
    name: str
    config: str


class LastResult(NamedTuple):
    status: str
    duration_ms: float
    step: str = ""
    """The step that did not pass, with its line and what it said."""
    line: int | None = None
    message: str = ""
    screenshot: str = ""

    @classmethod
    def of(cls, run: RunResult) -> "LastResult":
        if (step := run.trouble) is None:
            return cls(run.status, run.duration_ms)
        notes = (note for verdict in step.verdicts for note in verdict.notes)
        message = "\n".join(filter(None, (step.message, *notes, step.hint)))
        screenshot = (run.earlier[0] if run.status == "flaky" else run).screenshot
        line = step.where.line if step.where else None
        return cls(run.status, run.duration_ms, step.id, line, message, str(screenshot or ""))

    @property
    def passed(self) -> bool:
        return self.status in ("passed", "flaky")


def last_results(state_folder: Path) -> dict[RunKey, LastResult]:
    with suppress(OSError, ValueError, TypeError, LookupError):
        stored = json.loads((state_folder / FILE_NAME).read_bytes())
        results = {RunKey(**run["key"]): LastResult(**run["result"]) for run in stored["runs"]}
        return {key: result for key, result in results.items() if result.status in get_args(RunStatus)}
    return {}


def remember(state_folder: Path, results: Mapping[RunKey, LastResult]) -> None:
    """The results of runs that were not made this time stay."""
    others = {key: result for key, result in last_results(state_folder).items() if key not in results}
    runs = [{"key": key._asdict(), "result": result._asdict()} for key, result in (*others.items(), *results.items())]
    with suppress(SetupError):  # A read-only project still gets its verdict.
        write_atomically(
            state_folder / FILE_NAME, json.dumps({"format_version": FORMAT_VERSION, "runs": runs[-MAX_KEPT:]})
        )
