"""How a file and a request look as a row, and in detail."""

from collections.abc import Iterator

from rich.text import Text

from probar_tui.core.errors import Problem
from probar_tui.core.text import count, one_line, printable
from probar_tui.core.units import format_clock, format_ms, format_size
from probar_tui.files.mime import colour_of, mime_type
from probar_tui.reports.serving import CONSOLE_STYLES
from probar_tui.reports.size import bar
from probar_tui.reports.stacks import stack_lines
from probar_tui.server.events import PageLogged, RequestServed
from probar_tui.server.traffic import Stats
from probar_tui.tui.tabs.files.outline import Row
from probar_tui.tui.widgets.rows import keep_end, spread

HEAT_CELLS = 5
_RAMP = ("#4c7dff", "#b06cf0", "#f0609e", "#ff7a3d", "#ff4a2d")


def heat_bar(heat: float) -> Text:
    """Its length says as much as its colour."""
    return Text(bar(heat, HEAT_CELLS), _RAMP[min(int(heat * len(_RAMP)), len(_RAMP) - 1)])


def compact(number: int) -> str:
    if number < 10_000:
        return str(number)
    return f"{number // 1000}k" if number < 1_000_000 else f"{number // 1_000_000}M"


def file_row(row: Row, stats: Stats, findings: Text, width: int) -> Text:
    entry, mime = row.entry, "" if row.entry.is_dir else mime_type(row.entry.name)
    right = findings + (" " if findings else "")
    if width >= 64:
        right.append(f"{'not found' if row.misses else mime:<24.24} ", "red" if row.misses else "dim")
    right.append(f"{'404' if row.misses else format_size(entry.size):>7} ", "bold red" if row.misses else "dim")
    right += heat_bar(stats.heat)
    right.append(f"{compact(stats.hits) if stats.hits else '':>4}", "bold" if stats.heat else "dim")
    name = one_line(entry.name)
    if row.whole_path:
        name = keep_end(one_line(entry.path), max(4, width - right.cell_len - 3))
    if entry.is_dir:
        label = Text.assemble(
            ("▾ " if row.is_open else "▸ ", "dim"), (f"{name}/", "bold"), (" ✗" if stats.problem else "", "red")
        )
    elif stats.problem or row.misses:
        label = Text(f"✗ {name}", "bold red")
    else:
        label = Text.assemble("" if row.guides else "  ", (name, colour_of(mime)))
    return spread(Text.assemble((("  " if row.guides else "") + row.guides, "dim"), label), right, width)


def request_row(request: RequestServed, width: int) -> Text:
    status_style = "bold red" if request.problem else "green" if request.status < 300 else "dim"
    left = Text.assemble((f"{format_clock(request.at)} " if width >= 60 else "", "dim"))
    left.append(f"{'✗' if request.problem else ' '}{request.status} ", status_style)
    if request.method != "GET" or width >= 70:
        left.append(f"{one_line(request.method)} ", "dim")
    right = Text(
        f"{format_size(request.size_bytes):>7}" + (f" {format_ms(request.duration_ms):>6}" if width >= 44 else ""),
        "dim",
    )
    url = keep_end(one_line(request.url), max(4, width - left.cell_len - right.cell_len - 1))
    return spread(left.append(url, "red" if request.problem else colour_of(request.content_type)), right, width)


def console_row(logged: PageLogged, width: int) -> Text:
    mark = {"error": "✗", "warn": "⚠"}.get(logged.level, " ")
    line = Text.assemble((f"{format_clock(logged.at)} " if width >= 60 else "", "dim"))
    source = f"[{logged.source}] " if logged.source else ""
    return line.append(one_line(f"{mark} {source}{logged.text[:width]}"), CONSOLE_STYLES.get(logged.level, ""))


def console_details(logged: PageLogged) -> Iterator[Text]:
    yield Text(printable(logged.text), CONSOLE_STYLES.get(logged.level, ""))
    yield from stack_lines(logged.stack)


def problem_lines(problem: Problem | None) -> Iterator[Text]:
    if problem:
        yield Text.assemble((f"✗ {one_line(problem.message)} ", "red"), one_line(problem.hint))


def file_details(row: Row, stats: Stats) -> Iterator[Text]:
    entry = row.entry
    kind = "folder" if entry.is_dir else mime_type(entry.name)
    facts = ["not found"] if row.misses else [kind, count(entry.size, "byte")]
    yield Text.assemble(
        (f"/{one_line(entry.path)}", "bold"), ("  " + " · ".join([*facts, count(stats.hits, "request")]), "dim")
    )
    yield from problem_lines(stats.problem)


def request_details(request: RequestServed) -> Iterator[Text]:
    facts = (str(request.status), request.content_type, format_size(request.size_bytes), format_ms(request.duration_ms))
    yield Text.assemble(
        (one_line(f"{request.method} {request.url}"), "bold"), ("  " + " · ".join(filter(None, facts)), "dim")
    )
    yield from problem_lines(request.problem)
