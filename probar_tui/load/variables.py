"""Finds where each `${name}` of a scenario comes from: an earlier capture, the user's row, or the environment."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from probar_tui.config.yamlfile import Document, Keys
from probar_tui.core.errors import InputError, Problem
from probar_tui.core.text import did_you_mean, shorten
from probar_tui.load.plan import BodyKind, Plan, Request
from probar_tui.load.rows import column_key, read_rows
from probar_tui.load.template import names_in


def with_variables(plan: Plan, document: Document, places: Sequence[Keys], data: str) -> Plan:
    """The plan with its rows and its environment. `places` says where in the file each request is."""
    if not (data or plan.has_variables):
        return _with_environment_in_headers(plan, document, places)
    names = {name for place in range(len(places)) for name, _ in _references(plan, plan.requests[place], place)}
    rows, columns = read_rows(document.path.parent / data, names, document.locate(["data"])) if data else ([], [])
    known = set(rows[0] if rows else ())
    captured = {capture.name for request in plan.requests for capture in request.captures}
    environment = {name: os.environ[name] for name in names - known - captured if os.environ.get(name)}
    known |= environment.keys()

    requests: list[Request] = []
    problems: dict[str, Problem] = {}
    for place, (request, keys) in enumerate(zip(plan.requests, places, strict=True)):
        own_headers = document.data[keys[0]][keys[1]].get("headers") or ()
        # A header for all requests, such as a token, starts once it has been captured.
        headers = {
            name: value
            for name, value in request.headers.items()
            if value in str(own_headers) or not (captured - known).intersection(names_in(value))
        }
        requests.append(request := replace(request, headers=headers))
        for name, key in _references(plan, request, place):
            if name not in known and not (key == "assertions" and name in captured):
                is_general = key in ("headers", "assertions") and name not in str(document.data[keys[0]][keys[1]])
                where = document.locate((key,) if is_general else (*keys, key))
                if name in captured:
                    problem = Problem(f"${{{name}}} is used before it is captured.", "Change the order.", where)
                else:
                    hint = "Capture it in an earlier request, add it to the data, or set it in the environment."
                    problem = Problem(
                        f"${{{name}}} is not set.", did_you_mean(name, [*captured, *columns], hint), where
                    )
                problems.setdefault(name, problem)
        known |= {capture.name for capture in request.captures}
    for name in plan.requests[-1].headers.keys() - requests[-1].headers.keys():
        message = f"The header {name} would never be sent: its variable is captured by the last request."
        problems[name] = Problem(message, "Move that request to 'setup'.", document.locate(["headers", name]))
    if problems:
        raise InputError.of(list(problems.values()))
    if rows and not rows[0]:
        hint = f"Refer to one as ${{name}}. It has: {shorten(', '.join(columns), 200)}."
        raise InputError("No request uses a column of the data.", hint, document.locate(["data"]))
    used = set(map(column_key, rows[0] if rows else ()))
    unused = shorten(", ".join(column for column in columns if column_key(column) not in used), 200)
    notes = (f"No request uses these columns of the data: {unused}.",) if unused else ()
    return replace(plan, requests=tuple(requests), rows=tuple(rows), environment=environment, notes=notes)


def _references(plan: Plan, request: Request, place: int) -> Iterator[tuple[str, str]]:
    """Each variable of a request, with the key that it stands under."""
    texts = [("path", request.path), *(("headers", value) for value in request.headers.values())]
    if request.body_kind is not BodyKind.FILE:
        texts.append(("body", request.body.decode()))
    texts += (("assertions", str(check.limit)) for _, check in plan.assertions_on(place) if check.is_on_body)
    return ((name, key) for key, text in texts for name in names_in(text))


def _with_environment_in_headers(plan: Plan, document: Document, places: Sequence[Keys]) -> Plan:
    """For a scenario whose users have no variables. Its paths and bodies are sent as they are written."""
    environment: dict[str, str] = {}

    def filled(request: Request, keys: Keys) -> Request:
        def value_of(found: re.Match[str]) -> str:
            if not (value := os.environ.get(found[1], "")) or not (value.isascii() and value.isprintable()):
                is_own = found[0] in str(document.data[keys[0]][keys[1]].get("headers"))
                where = document.locate((*keys, "headers") if is_own else ("headers",))
                message = f"{found[0]} is not set, or not one line of ASCII."
                raise InputError(message, "Set it in the environment.", where)
            return environment.setdefault(found[1], value)

        headers = {name: re.sub(r"\$\{(\w+)\}", value_of, text) for name, text in request.headers.items()}
        return replace(request, headers=headers)

    requests = tuple(map(filled, plan.requests, places))
    unfilled = [name for place, request in enumerate(requests) for name, _ in _references(plan, request, place)]
    notes = [
        f"${{{name}}} was sent as it is written. A path or a body takes variables only in a scenario with cookies,"
        " setup, data or a capture."
        for name in unfilled[:1]
    ]
    return replace(plan, requests=requests, environment=environment, notes=tuple(notes))
