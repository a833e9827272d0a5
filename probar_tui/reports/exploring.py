"""What `probar explore` has found, as text, JSON and JUnit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rich.text import Text

from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_ms
from probar_tui.explore.findings import Finding
from probar_tui.explore.moves import Move
from probar_tui.jobs.explore import ExploreResult
from probar_tui.reports.commands import command_line
from probar_tui.reports.junit import checks_junit
from probar_tui.reports.runs import full_message
from probar_tui.reports.stacks import stack_json, stack_lines
from probar_tui.runner.results import StepResult

FORMAT_VERSION = 1
MAX_SHOWN_MOVES = 20
NOTHING_TO_DO = "It found nothing to act on, so nothing was tested. Try `probar check`, or avoid less."


def headline(failure: StepResult) -> str:
    return one_line(failure.message.partition("\n")[0])


def move_texts(moves: Sequence[Move]) -> Iterator[str]:
    """A run of equal ones is one line."""
    for move, same in groupby(moves):
        text = shorten(repr(move.text), 50) if move.type in ("type", "select", "do") else ""
        parts = (move.type, move.selector, text, move.key, move.at and f"at {move.at}", move.by and f"by {move.by}")
        words = " ".join(filter(None, (*parts, format_ms(move.ms) if move.ms else "")))
        times = len(list(same))
        yield (
            "with slow answers to requests"
            if move.type == "slow"
            else one_line(words) + (f" ×{times}" if times > 1 else "")
        )


def finding_lines(finding: Finding, flags: Sequence[str | Path] = ()) -> Iterator[Text]:
    """`flags` tell `probar test` where the app is."""
    yield Text.assemble(("✗ ", "red") if finding.playbook else ("? ", "yellow"), (headline(finding.failure), "bold"))
    yield from (Text("  ") + line for line in stack_lines(finding.failure.stack))
    yield Text(f"  After {count(finding.actions, 'action')}:" if finding.actions else "  As the app starts.")
    moves = list(move_texts(finding.moves))
    if len(moves) > MAX_SHOWN_MOVES:
        yield Text(f"    … and {count(len(moves) - MAX_SHOWN_MOVES, 'earlier line')}", "dim")
    yield from (Text(f"    {text}") for text in moves[-MAX_SHOWN_MOVES:])
    if not finding.is_fully_shrunk:
        yield Text("  Fewer actions may do: shrinking ran out of time.", "yellow")
    if finding.playbook:
        flags = [*flags, "--leaks"] if finding.kind == "leak" else flags
        yield Text(f"  {one_line(command_line(['test', finding.playbook, *flags]))}", "cyan")


def reach(result: ExploreResult) -> str:
    lines, functions = result.coverage.lines, result.coverage.functions
    if lines.total or functions.total:
        tally, noun = (lines, "lines") if lines.total else (functions, "functions")
        return f"{tally.covered:,} of your {tally.total:,} {noun}"
    return f"{result.blocks:,} blocks of WebAssembly" if result.blocks else "no WebAssembly"


def summary(result: ExploreResult) -> str:
    found = count(len(result.findings), "finding") if result.findings else "No findings"
    if result.unconfirmed:
        found += f", and {len(result.unconfirmed)} unconfirmed,"
    if result.findings and not result.actions:
        return f"{found} as the app starts, so nothing else could be tried."
    return (
        f"{'Interrupted. ' if result.interrupted else ''}{found} in "
        f"{count(result.actions, 'action')} and {format_ms(result.duration_s * 1000)}. "
        f"It reached {reach(result)}. Seed {result.seed}."
    )


def explore_lines(result: ExploreResult, flags: Sequence[str | Path] = ()) -> Iterator[Text]:
    for finding in result.findings:
        yield from (*finding_lines(finding, flags), Text())
    if result.unconfirmed:
        yield Text("These were not confirmed with real input, and do not count:", "yellow")
    for finding in result.unconfirmed:
        yield from (*finding_lines(finding), Text())
    yield from closing_lines(result)


def closing_lines(result: ExploreResult) -> Iterator[Text]:
    yield from (Text(one_line(note), "yellow") for note in result.notes)
    if not (result.actions or result.findings or result.interrupted):
        yield Text(f"✗ {NOTHING_TO_DO}", "red")
    else:
        yield Text(f"{'✓' if result.passed else '✗'} {summary(result)}", "green" if result.passed else "red")


def explore_json(result: ExploreResult) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "passed": result.passed,
        "seed": result.seed,
        "actions": result.actions,
        "duration_s": round(result.duration_s, 2),
        "blocks": result.blocks,
        "lines": result.coverage.lines._asdict(),
        "functions": result.coverage.functions._asdict(),
        "findings": [*map(_finding_json, result.findings)],
        "unconfirmed": [*map(_finding_json, result.unconfirmed)],
        "notes": list(result.notes),
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "message": finding.failure.message,
        **stack_json(finding.failure.stack),
        "actions": finding.actions,
        "moves": list(move_texts(finding.moves)),
        "playbook": finding.playbook and str(finding.playbook.absolute()),
    }


def explore_junit(result: ExploreResult) -> str:
    cases = {finding.playbook.stem: [full_message(finding.failure)] for finding in result.findings if finding.playbook}
    why = [] if result.passed else [summary(result) if result.actions else NOTHING_TO_DO]
    return checks_junit("explore", cases or {"explore": why}, {"explore": [summary(result)]})
