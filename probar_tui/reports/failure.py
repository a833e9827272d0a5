"""The report of a command that failed before it had a result, in each format."""

import json
from collections.abc import Callable

from probar_tui.core.errors import Problem
from probar_tui.reports import html
from probar_tui.reports.github import problem_annotation
from probar_tui.reports.junit import checks_junit

_NO_REQUESTS = dict.fromkeys(("total_requests", "successful_requests", "failed_requests"), 0)
_NO_LATENCY = dict.fromkeys(("min", "p50", "p95", "p99", "max"))
_EMPTY: dict[str, dict[str, object]] = {
    **{name: {"runs": []} for name in ("test", "validate", "playbook", "merge")},
    "check": {"problems": [], "memory": None},
    "lint": {"files_checked": 0, "errors": 0, "warnings": 0, "results": []},
    "replay": {"identical": False, "divergence": None},
    "size": {"modules": []},
    "symbolize": {"frames": []},
    "mutate": {"score": None, "mutants": []},
    "explore": {"actions": 0, "findings": []},
    "bench": {"metrics": []},
    "load-test": _NO_REQUESTS
    | {"duration_s": 0, "requests_per_s": 0, "latency_ms": _NO_LATENCY, "endpoints": [], "assertions": []},
}
"""By command: the keys that a script counts on."""


def error_json(problem: Problem) -> dict[str, object]:
    return {"passed": False, "error": {"message": str(problem), "hint": problem.hint}}


def failure_renderers(command: str, problem: Problem) -> dict[str, Callable[[], str | bytes]]:
    import msgpack

    data = error_json(problem) | _EMPTY.get(command, {})
    return {
        "text": lambda: f"{problem}\n{problem.hint}\n",
        "json": lambda: json.dumps(data, indent=2) + "\n",
        "msgpack": lambda: msgpack.packb(data),
        "junit": lambda: checks_junit("probar", {"start": [str(problem), problem.hint]}),
        "lcov": lambda: "",
        "github": lambda: problem_annotation(problem),
        "html": lambda: html.document("Failed", [html.listing(str(problem), [problem.hint or "No output."])]),
    }
