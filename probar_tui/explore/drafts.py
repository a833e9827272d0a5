"""The playbooks that the explorer's pages are opened with, and that findings are written as."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from probar_tui.config.fields import listed
from probar_tui.config.yamlfile import read_yaml
from probar_tui.core.errors import InputError, Location
from probar_tui.core.text import shorten
from probar_tui.explore.moves import Move
from probar_tui.playbook.include import merged
from probar_tui.playbook.load import CompiledPlaybook

SLOW_MS = 700
STEP_TIMEOUT_MS = 8000
PAUSE_MS = 100
_KEPT = ("url", "viewports", "themes", "locale", "timezone", "mocks", "functions", "events", "allow_errors", "fail_on")
_SIDE_EFFECTS = ("shell", "http")


class Drafts:
    """`given` is the user's playbook, whose set-up, events and rules are taken over."""

    def __init__(self, given: CompiledPlaybook | None) -> None:
        self.events: list[str] = []
        """Those that can be moves."""
        self._top: dict[str, Any] = {}
        self._setup: list[Any] = []
        if given is None:
            return
        if any(action.type == "shell" for action in given.setup):
            hint = "Run that command yourself, and give a playbook without it."
            raise InputError("Its set-up has a shell action, and exploring runs none.", hint, Location(given.path))
        data = json.loads(json.dumps(merged(read_yaml(given.path)).data))
        setup = (data.get("playbook") or {}).get("setup") or []
        self._top = {key: data[key] for key in _KEPT if key in data} | _rules(given, data)
        if given.variables:
            self._top["cases"] = [dict(given.variables)]
        if given.definition.storage.load:
            self._top["storage"] = {"load": given.definition.storage.load}
        self._setup = list(listed(setup))
        self.events = [
            name
            for name, actions in given.definition.events.items()
            if not any(action.type in _SIDE_EFFECTS for action in actions)
        ]

    def opening(self) -> dict[str, Any]:
        """Its steps are there only to be looked up: each has the actions of one of the driver's moves."""
        moves = [Move("reload"), Move("back"), *(Move("do", text=name) for name in self.events)]
        steps = [{"name": f"{move.type} {move.text}", "actions": move.actions()} for move in moves]
        return self._top | {"playbook": {"setup": self._setup, "steps": steps}}

    def finding(
        self,
        name: str,
        failure: str,
        moves: Sequence[Move],
        *,
        mocks: list[dict[str, Any]],
        has_module: bool,
        is_patient: bool,
        is_leak: bool,
    ) -> dict[str, Any]:
        """A patient one holds each key for a moment, and pauses after each move."""
        ready: list[Any] = [{"type": "wait", "condition": "wasm_instances() > 0"}] if has_module else []
        ready.append({"type": "wait", "condition": {"type": "network_idle"}})
        actions = list(_actions(moves, ready, is_patient=is_patient))
        step = {
            "name": "reproduce",
            "timeout_ms": STEP_TIMEOUT_MS + sum(move.ms + 500 for move in moves),
            "actions": actions,
        }
        fails = "fails with --leaks" if is_leak else "fails"
        description = f"Written by `probar explore`. Until the bug is mended it {fails}: {_as_plain_text(failure)}"
        top = {
            "name": _as_plain_text(name),
            "description": description,
            **self._top,
        }
        if mocks := [*top.get("mocks", []), *mocks]:
            top["mocks"] = mocks
        return top | {"playbook": {"setup": [*self._setup, *ready], "steps": [step]}}


def _as_plain_text(text: str) -> str:
    """Short, and with nothing that a playbook would read as a variable."""
    return shorten(text, 100).replace("${", "$ {")


def _actions(moves: Sequence[Move], ready: list[Any], *, is_patient: bool) -> Iterator[dict[str, Any]]:
    """Equal clicks are kept apart, since `count` would make them double clicks."""
    for move in moves:
        yield from move.actions(holds_keys=is_patient)
        if move.type in ("reload", "back"):
            yield from ready
        elif is_patient and move.type not in ("wait", "slow"):
            yield {"type": "wait", "ms": PAUSE_MS}
    if is_patient or all(move.type == "slow" for move in moves):
        yield {"type": "wait", "ms": SLOW_MS + PAUSE_MS}


def _rules(given: CompiledPlaybook, data: dict[str, Any]) -> dict[str, Any]:
    """The machine, allowing every change that it does not forbid. With no `observe`, no state could be known."""
    graph = given.graph
    if not graph.observed:
        return {}
    machine = {
        key: data["machine"][key] for key in ("observe", "forbidden", "invariant_violations") if key in data["machine"]
    }
    states = {
        name: {"invariants": (state or {}).get("invariants", [])} for name, state in data["machine"]["states"].items()
    }
    transitions = []
    for target in states:
        sources = [source for source in states if not graph.forbidding(source, target)]
        for source in ["*"] if len(sources) == len(states) else sources:
            transitions.append({"id": f"{source.replace('*', 'any')}_to_{target}", "from": source, "to": target})
    return {"machine": {"initial": graph.initial, **machine, "states": states, "transitions": transitions}}
