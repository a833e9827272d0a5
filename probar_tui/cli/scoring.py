"""Takes the flags of `score` to its job, and prints the score and its trend."""

from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from rich.text import Text

from probar_tui.cli import running
from probar_tui.cli.next_command import suggest
from probar_tui.cli.output import as_json, deliver_lines, exit_code
from probar_tui.cli.progress import progress_bus
from probar_tui.core.errors import ExitCode, short_path
from probar_tui.jobs import score as job
from probar_tui.reports.commands import command_line
from probar_tui.reports.console import console, warn
from probar_tui.reports.score import score_html, score_lines, trend_lines
from probar_tui.score import history as histories
from probar_tui.score.scoring import project_at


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
) -> ExitCode:
    project, bus, errors = project_at(path), progress_bus(), console(stderr=True)
    warn(project.warnings)
    if verify:
        from probar_tui.reports.transcript import follow_verification  # Playwright is slow to import.

        follow_verification(bus, lambda lines: errors.print(Text("\n").join(lines)))
    result = running.run(job.run(job.Options(project=project, verify=verify), bus))
    scored, width = result.score, console().width
    name = project.folder.name if project.folder == Path.cwd() else short_path(project.folder)
    entries = histories.read_history(history or histories.usual_history(project)) if trend or history else []
    if history or (trend and [entry[1:] for entry in entries[-1:]] != [(scored.total, scored.verified)]):
        entries.append(histories.Entry(datetime.now(UTC).replace(microsecond=0), scored.total, scored.verified))
    lines, data = list[Text](), asdict(scored)
    if verbose or not trend:
        lines += score_lines(scored, name, verbose=verbose, width=width)
    if trend:
        lines += [*([Text()] if verbose else []), *trend_lines(entries, name, least, width)]
        data["history"] = [
            {"timestamp": at.isoformat(), "total": total, "verified": proved} for at, total, proved in entries
        ]
    deliver_lines(
        format_name, report, lines, json=lambda: as_json(data), html=lambda: score_html(scored, name, entries)
    )
    if history:
        histories.append(history, scored)
    if is_low := scored.total < (least or 0):
        errors.print(Text(f"✗ The score, {scored.total}, is below the minimum of {least}.", "red"))
    if not result.passed:
        what = "The suite was stopped" if result.interrupted else "Not all of the suite passed"
        errors.print(Text(f"✗ {what}; its output is above.", "red"))
    if scored.not_verified and not verify:
        suggest("back the points with a run", command_line(["score", path, "--verify"]))
    elif not (verbose or trend):
        suggest("see each criterion", command_line(["score", path, "--verbose"]))
    return max([*map(exit_code, result.verified), ExitCode.FAILED if is_low else ExitCode.OK])
