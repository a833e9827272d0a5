"""Code coverage as a table, as lcov, and as annotated source."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape

from rich.text import Text

from probar_tui.core.text import one_line, printable, shorten
from probar_tui.instruments.coverage import CodeCoverage, FileCoverage, Tally
from probar_tui.reports.tables import boxed

ReadSource = Callable[[str], Sequence[str]]
"""Gives the lines of a source file by its name, or none if it may not be read."""

SHOWN_FILES = 40
_ROW_STARTS = {True: '<tr class="ran"><td>✓', False: '<tr class="missed"><td>✗', None: "<tr><td>"}
_MAX_ANNOTATED_LINES = 200_000


def percent_text(percent: float | None) -> str:
    """Rounded down, so that 100% is all."""
    return "–" if percent is None else f"{math.floor(percent * 10 + 1e-9) / 10:g}%"


def tally_text(tally: Tally) -> str:
    return f"{tally.covered:,}/{tally.total:,} {percent_text(tally.percent):>6}" if tally.total else "–"


def missed(file: FileCoverage) -> str:
    """Such as "3-7, 12". A line with no code does not end a stretch."""
    if not file.lines:
        return ", ".join(function.name for function, ran in file.functions.items() if not ran)
    stretches, is_open = list[list[int]](), False
    for line, ran in sorted(file.lines.items()):
        if not ran and is_open:
            stretches[-1][1:] = [line]
        elif not ran:
            stretches.append([line])
        is_open = not ran
    return ", ".join("-".join(map(str, stretch)) for stretch in stretches)


def _rows(coverage: CodeCoverage) -> list[tuple[str, str, str, str]]:
    """The file with the most lines that did not run comes first."""
    files = sorted(coverage.files.items(), key=lambda item: (-list(item[1].lines.values()).count(False), item[0]))
    return [
        (name, tally_text(Tally.of(file.lines.values())), tally_text(Tally.of(file.functions.values())), missed(file))
        for name, file in files
    ]


def coverage_lines(coverage: CodeCoverage, least_percent: float | None) -> Iterator[Text]:
    rows = _rows(coverage)
    shown = [
        (one_line(name)[-50:], *tallies, shorten(one_line(gaps), 30)) for name, *tallies, gaps in rows[:SHOWN_FILES]
    ]
    if len(rows) > SHOWN_FILES:
        shown.append((f"and {len(rows) - SHOWN_FILES} more", "", "", ""))
    if len(rows) > 1:
        shown.append(("All", tally_text(coverage.lines), tally_text(coverage.functions), ""))
    if rows:
        yield from boxed([("Code coverage", "Lines", "Functions", "Not run"), *shown], left=(0, 3))
    elif not coverage.not_measured:
        yield Text("No module had code of your own. 'sources' in probar.yaml says which files are yours.", "yellow")
    yield from (Text(one_line(why), "yellow") for why in coverage.not_measured)
    if least_percent is not None:
        shortfall = coverage.shortfall(least_percent)
        reached = f"✓ Coverage is {percent_text(coverage.percent)}, and must be {least_percent:g}%."
        yield Text(f"✗ {shortfall}", "bold red") if shortfall else Text(reached, "bold green")


def lcov(coverage: CodeCoverage) -> str:
    """A count is 1 or 0: probes do not count. A module that has only names has no file to list."""
    records = []
    for name, file in sorted(coverage.files.items()):
        if not file.lines:
            continue
        functions = sorted(
            (function.line, one_line(function.name).replace(",", ";"), ran) for function, ran in file.functions.items()
        )
        lines, called = Tally.of(file.lines.values()), Tally.of(file.functions.values())
        records += ["TN:", f"SF:{one_line(name)}", *(f"FN:{line},{function}" for line, function, _ in functions)]
        records += [
            *(f"FNDA:{ran:d},{function}" for _, function, ran in functions),
            f"FNF:{called.total}",
            f"FNH:{called.covered}",
        ]
        records += [f"DA:{line},{ran:d}" for line, ran in sorted(file.lines.items())]
        records += [f"LF:{lines.total}", f"LH:{lines.covered}", "end_of_record"]
    return "".join(f"{record}\n" for record in records)


def annotated_lines(
    source: Sequence[str], ran: Mapping[int, bool], notes: Mapping[int, Sequence[str]]
) -> Iterator[Text]:
    """`notes` go under their lines."""
    marks = {True: ("✓", "green"), False: ("✗", "bold red"), None: (" ", "")}
    for number, line in enumerate(source, 1):
        gutter = (f" {number:>{len(str(len(source)))}} ", "dim")
        yield Text.assemble(
            marks[ran.get(number)], gutter, (one_line(line[:300]), "red" if ran.get(number) is False else "")
        )
        yield from (Text(f"{'':{len(gutter[0])}} ▲ {one_line(note)}", "yellow") for note in notes.get(number, ()))


def coverage_html(coverage: CodeCoverage, read_source: ReadSource) -> str:
    parts, room = [], _MAX_ANNOTATED_LINES
    for name, lines, functions, gaps in _rows(coverage):
        source, ran = read_source(name), coverage.files[name].lines
        room -= len(source)
        rows = "".join(
            f"{_ROW_STARTS[ran.get(number)]}<td>{number}<td>{escape(printable(line))}"
            for number, line in enumerate(source if ran and room >= 0 else (), 1)
        )
        body = (
            f'<table class="source">{rows}</table>'
            if rows
            else f"<p>Not run: {escape(printable(gaps)) or 'nothing'}</p>"
        )
        facts = f'<span class="dim">lines {lines} · functions {functions}</span>'
        parts.append(f"<details><summary><code>{escape(printable(name))}</code> {facts}</summary>{body}</details>")
    notes = "".join(f'<p class="incomplete">{escape(printable(why))}</p>' for why in coverage.not_measured)
    totals = f"lines {tally_text(coverage.lines)} · functions {tally_text(coverage.functions)}"
    return (
        f'<details class="run" open><summary><h2>Code coverage</h2><span class="dim">{totals}</span></summary>'
        f"<div>{notes}{''.join(parts)}</div></details>"
    )
