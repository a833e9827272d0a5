"""The matrix's results: a row for each playbook and viewport, and a column for each browser."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from probar_tui.core.text import one_line, shorten
from probar_tui.reports.steps import MARKS
from probar_tui.reports.tables import boxed
from probar_tui.runner.results import RunResult


def _word(run: RunResult) -> str:
    is_unsupported = run.status == "incomplete" and any(step.status == "unsupported" for step in run.steps)
    return f"{MARKS[run.status][0]} {'unsupported' if is_unsupported else run.status}"


def grid_lines(runs: Sequence[RunResult]) -> Iterator[Text]:
    columns = {run.browser_config.browser: run.browser for run in runs}
    cells: dict[tuple[Path, str, str], dict[str, str]] = {}
    for run in runs:
        row = cells.setdefault((run.playbook, run.name, run.browser_config.label.partition(" ")[2]), {})
        if run.status != "passed" or run.browser_config.browser not in row:  # No repeat's pass hides another's failure.
            row[run.browser_config.browser] = _word(run)
    rows = [
        [shorten(one_line(name), 28), viewport, *(found.get(browser, "") for browser in columns)]
        for (_, name, viewport), found in cells.items()
    ]
    for line in boxed([["Playbook", "Viewport", *columns], *rows], left=range(len(columns) + 2)):
        for run in runs:
            line.highlight_words([_word(run)], MARKS[run.status][1])
        yield line
    yield Text(" · ".join(f"{name}: {real}" for name, real in columns.items()), "dim")
