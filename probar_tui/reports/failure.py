"""The report of a command that failed before it had a result, in each format."""

import json
from collections.abc import Callable

import msgpack

from probar_tui.core.errors import Problem
from probar_tui.reports import html
from probar_tui.reports.junit import checks_junit


def failure_renderers(problem: Problem) -> dict[str, Callable[[], str | bytes]]:
    data = {"passed": False, "error": {"message": str(problem), "hint": problem.hint}}
    return {
        "text": lambda: f"{problem}\n{problem.hint}\n",
        "json": lambda: json.dumps(data, indent=2) + "\n",
        "msgpack": lambda: msgpack.packb(data),
        "junit": lambda: checks_junit("probar", {"start": [str(problem), problem.hint]}),
        "html": lambda: html.document("Failed", [html.listing(str(problem), [problem.hint or "No output."])]),
    }
