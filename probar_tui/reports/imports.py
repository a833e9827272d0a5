"""A module's calls of its imports, as a table and as JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.text import one_line, shorten
from probar_tui.instruments.trace import ImportTotal, Trace
from probar_tui.reports.tables import boxed

SHOWN = 20


def _slowest_first(trace: Trace) -> list[tuple[str, ImportTotal]]:
    return sorted(trace.imports.items(), key=lambda item: (-item[1].total_ms, -item[1].calls))


def import_lines(trace: Trace) -> Iterator[Text]:
    rows = [
        (shorten(one_line(name), 50), f"{total.calls:,}", f"{total.total_ms:,.2f}", f"{total.longest_ms:,.2f}")
        for name, total in _slowest_first(trace)[:SHOWN]
    ]
    if len(trace.imports) > SHOWN:
        rows.append((f"and {len(trace.imports) - SHOWN} more", "", "", ""))
    yield from (
        boxed([("Import", "Calls", "Total ms", "Longest ms"), *rows])
        if rows
        else [Text("No module called an import.", "dim")]
    )
    if (calls := sum(total.calls for total in trace.imports.values())) > trace.calls_kept:
        yield Text(
            f"The trace has {trace.calls_kept:,} of the {calls:,} calls: the first ones, and then slow ones.", "dim"
        )


def imports_json(trace: Trace) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "calls": total.calls,
            "total_ms": round(total.total_ms, 3),
            "longest_ms": round(total.longest_ms, 3),
        }
        for name, total in _slowest_first(trace)
    ]
