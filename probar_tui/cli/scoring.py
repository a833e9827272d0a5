"""What `score` does."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from rich.text import Text

from probar_tui.cli.output import as_json, deliver_lines
from probar_tui.core.errors import ExitCode, InputError, short_path
from probar_tui.core.project import Project
from probar_tui.reports.console import console, warn
from probar_tui.reports.score import score_html, score_lines, trend_lines
from probar_tui.score import history as histories
from probar_tui.score.material import Evidence
from probar_tui.score.scoring import project_at, score_of


def score(
    *,
    path: Path | None,
    verbose: bool,
    least: int | None,
    verify: bool,
    history: Path | None,
    trend: bool,
    format_name: str,
    report: tuple[Path, ...],
) -> int:
    if history and history.resolve() in map(Path.resolve, report):
        raise InputError("--report would write over the history.", "Give --report and --history a file each.")
    project = project_at(path)
    warn(project.warnings)
    ran = _verify(project) if verify else ExitCode.OK
    result, width = score_of(Evidence(project)), console().width
    name = project.folder.name if project.folder == Path.cwd() else short_path(project.folder)
    histories.remember(project, result)
    entries = histories.read_history(history or histories.usual_history(project)) if trend or history else []
    if history or (trend and [one[1:] for one in entries[-1:]] != [(result.total, result.verified)]):
        entries.append(histories.Entry(datetime.now(UTC).replace(microsecond=0), result.total, result.verified))
    lines = (
        list(score_lines(result, name, verbose=verbose, width=width, has_run=verify)) if verbose or not trend else []
    )
    lines += [*[Text()] * verbose, *trend_lines(entries, name, least, width)] if trend else []
    data = asdict(result)
    if trend:
        data["history"] = [
            {"timestamp": at.isoformat(), "total": total, "verified": proved} for at, total, proved in entries
        ]
    deliver_lines(
        format_name, report, lines, json=lambda: as_json(data), html=lambda: score_html(result, name, entries)
    )
    if history:
        histories.append(history, result)
    if is_low := result.total < (least or 0):
        console(stderr=True).print(Text(f"✗ The score, {result.total}, is below the minimum of {least}.", "red"))
    if ran:
        what = "The suite was stopped" if ran == ExitCode.INTERRUPTED else "Not all of the suite passed"
        console(stderr=True).print(Text(f"✗ {what}; its output is above.", "red"))
    return ran or ExitCode(is_low)


def _verify(project: Project) -> int:
    """Each command leaves its own proofs. Load tests and benchmarks are not run unasked."""
    from probar_tui.cli.main import status_of

    claimed = Evidence(project).claimed
    books = [str(path) for path in dict.fromkeys(one.book.path for one in claimed.books)]
    commands = [["test", "--no-debug", *books]] * bool(books) + [["replay", str(one.path)] for one in claimed.tapes]
    worst = 0
    with redirect_stdout(sys.stderr):
        for arguments in commands:
            if (worst := max(worst, status_of(arguments))) == ExitCode.INTERRUPTED:
                break
    return worst
