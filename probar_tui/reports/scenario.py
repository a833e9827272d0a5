"""What `load-test init` wrote."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.errors import short_path
from probar_tui.core.text import count, one_line
from probar_tui.jobs.scenario import Drafted
from probar_tui.reports.commands import command_line

_REASONS_SHOWN = 8


def drafted_lines(result: Drafted) -> Iterator[Text]:
    draft, path = result.draft, short_path(result.path.absolute())
    made = count(len(draft.scenario["requests"]), "request")
    if setup := draft.scenario.get("setup"):
        made = f"{count(len(setup), 'request')} to sign in, and then {made}"
    yield Text.assemble(("✓ ", "green"), one_line(f"Wrote {path}: {made}."))
    if draft.captures:
        yield Text(f"  Captured from replies: {', '.join(draft.captures)}")
    if draft.variables:
        yield Text(f"  Secrets, to set in the environment or as columns of 'data': {', '.join(draft.variables)}")
    if setup:
        yield Text("  All users share the recorded account. For one each, add 'data' and make the name a ${variable}.")
    for why, times in draft.left_out.most_common(_REASONS_SHOWN):
        yield Text(one_line(f"  Left out: {times:,} {why}"), "dim")
    settings = "".join(f"{name}=… " for name in draft.variables)
    yield Text(one_line(f"Read it, and then run: {settings}{command_line(['load-test', '--scenario', path])}"))


def drafted_json(result: Drafted) -> dict[str, Any]:
    draft = result.draft
    return {
        "file": short_path(result.path.absolute()),
        "setup": len(draft.scenario.get("setup", ())),
        "requests": len(draft.scenario["requests"]),
        "captures": draft.captures,
        "variables": draft.variables,
        "left_out": [{"why": why, "count": times} for why, times in draft.left_out.most_common()],
    }
