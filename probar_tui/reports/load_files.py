"""A load test's result in each format that it can be written in."""

import json
from collections.abc import Callable
from html import escape

from probar_tui.core.text import one_line
from probar_tui.load.result import Result
from probar_tui.reports import html, load

CHARTS = {
    "Requests a second": {"all": "requests_per_s"},
    "Users": {"users": "users"},
    "Latency, ms": {"p50": "p50_ms", "p95": "p95_ms", "p99": "p99_ms"},
    "Errors": {"failed": "failed"},
}


def renderers(result: Result) -> dict[str, Callable[[], str | bytes]]:
    return {
        "text": lambda: "".join(f"{line.plain}\n" for line in load.load_lines(result)),
        "json": lambda: json.dumps(result, indent=2) + "\n",
        "junit": lambda: load.load_junit(result),
        "html": lambda: _page(result),
        "msgpack": lambda: _packed(result),
    }


def _packed(result: Result) -> bytes:
    import msgpack

    return bytes(msgpack.packb(result, unicode_errors="replace"))


def _page(result: Result) -> str:
    seconds, stages = result["seconds"], result["stages"]
    marks = {
        stage["at_s"]: one_line(stage["name"])
        for stage in stages
        if stage["at_s"] < result["duration_s"] and stages[1:]
    }
    charts = (
        html.chart(
            title,
            {name: [(second["at_s"], second[key]) for second in seconds] for name, key in series.items()},
            result["duration_s"],
            marks,
        )
        for title, series in CHARTS.items()
    )
    parts = [
        f"<p><b>{escape(load.outcome_line(result).plain)}</b></p>",
        f"<p>{escape(one_line(result['url']))} │ {escape(load.headline(result))}</p>",
        html.listing("Notes", map(one_line, result["notes"])),
        html.listing("Assertions", (line.plain for line in load.verdict_lines(result))),
        html.grid(charts),
        f"<h2>Requests</h2>{html.table(load.endpoint_rows(result))}",
        html.grid(html.listing(title, lines) for title, lines in load.sections(result).items()),
    ]
    return html.document(f"Load test: {one_line(result['name'])}", parts)
