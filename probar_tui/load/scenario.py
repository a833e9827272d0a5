"""Reads a scenario file into a plan."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote_plus

from probar_tui.config.validation import MAX_PROBLEMS, validate
from probar_tui.config.yamlfile import Document, Keys, read_yaml
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.load import plan
from probar_tui.load.assertions import read_assertion
from probar_tui.load.flags import read_authority, read_body
from probar_tui.load.jsonpath import read_path
from probar_tui.load.plan import BodyKind, Plan, Span
from probar_tui.load.samples import masked
from probar_tui.load.shapes import Capture, Request, Scenario, Stage
from probar_tui.load.template import FORM_TYPE, PLACEHOLDER
from probar_tui.load.variables import with_variables

_NOT_YAML = re.compile(
    r"""(?m)^([ \t]*(?:- +)?(?:header|status|latency_[\w.]+|error_rate|throughput|apdex): +)"""
    r"""(["'][\w-]+["'] *(?:==|!=|contains) *(?:"[^"\n]*"|'[^'\n]*'|\S+)|[>!]=? *[\d.][^#\n]*)"""
)


def read_scenario(path: Path) -> tuple[Plan, Path | None]:
    """The plan, and the folder to serve if the file names one."""
    document = read_yaml(path, lambda text: _NOT_YAML.sub(lambda match: match[1] + json.dumps(match[2].strip()), text))
    if not isinstance(document.data, dict) or not document.data.keys() & {"stages", "requests", "scenarios"}:
        raise InputError("This is not a load scenario.", "A scenario has 'stages' and 'requests'.", Location(path))
    if changes := list(_from_another_layout(document, document.data, ())):
        raise InputError.of(changes[:MAX_PROBLEMS])
    scenario, unknown = validate(Scenario, document.data, document.locate)
    if unknown:  # A misspelt assertion would otherwise pass by not being there.
        raise InputError.of(unknown)
    written = {("setup", place): request for place, request in enumerate(scenario.setup)}
    written |= {("requests", place): request for place, request in enumerate(scenario.requests)}
    requests = [_request(document, scenario, request, keys) for keys, request in written.items()]
    repeated = {request.name for request in requests if not request.is_setup}
    requests = [
        replace(request, name=f"{request.name} (setup)") if request.is_setup and request.name in repeated else request
        for request in requests
    ]
    assertions = [
        replace(assertion, name=f"{requests[place].name} {assertion.name}", request=place)
        for place, request in enumerate(written.values())
        for assertion in map(read_assertion, request.assertions)
    ]
    made = Plan(
        name=scenario.name or path.stem,
        url=scenario.url,
        stages=tuple(_stage(stage, number) for number, stage in enumerate(scenario.stages, 1)),
        requests=tuple(requests),
        assertions=(*assertions, *map(read_assertion, scenario.assertions)),
        timeout_s=scenario.timeout,
        keep_alive=scenario.keep_alive,
        insecure=scenario.insecure,
        authority=scenario.ca_file and read_authority(path.parent / scenario.ca_file, document.locate(["ca_file"])),
        apdex_ms=scenario.apdex_ms,
        cookies=scenario.cookies,
        compressed=scenario.compressed,
    )
    for place, request in enumerate(written.values()):
        statuses = made.statuses(place)
        if request.follow_redirects is None and 200 not in statuses and not statuses.isdisjoint(plan.REDIRECTS):
            requests[place] = replace(requests[place], follows_redirects=False)  # The redirect is what it asserts.
    made = replace(made, requests=tuple(requests))
    made = with_variables(made, document, list(written), scenario.data)
    return made, path.parent / scenario.root if scenario.root else None


def _stage(stage: Stage, number: int) -> plan.Stage:
    users = plan.read_users(stage.users) if stage.users else Span(plan.USERS_AT_A_RATE, plan.USERS_AT_A_RATE)
    rate = plan.read_rate(stage.rate) if stage.rate else None
    return plan.Stage(stage.name or f"stage {number}", stage.duration, users, rate)


def _request(document: Document, scenario: Scenario, request: Request, keys: Keys) -> plan.Request:
    headers, body, body_kind = scenario.headers | request.headers, b"", BodyKind.TEXT
    if request.body_file:
        body = read_body(document.path.parent / request.body_file, document.locate((*keys, "body_file")))
        body_kind = BodyKind.FILE
    elif request.form is not None:
        fields = (f"{_for_a_form(name)}={_for_a_form(value)}" for name, value in request.form.items())
        body, headers = "&".join(fields).encode(), {"Content-Type": FORM_TYPE} | headers
    elif isinstance(request.body, str):
        body = request.body.encode()
    elif request.body is not None:
        body, headers = json.dumps(request.body).encode(), {"Content-Type": "application/json"} | headers
        body_kind = BodyKind.DATA
    think_ms = scenario.think_time if request.think_time is None else request.think_time
    return plan.Request(
        name=request.name or masked(f"{request.method} {request.path}".removeprefix("GET "), ()),
        path=request.path,
        method=request.method,
        headers=headers,
        body=body,
        body_kind=body_kind,
        weight=request.weight,
        think_s=think_ms / 1000,
        captures=tuple(_capture(name, capture) for name, capture in request.capture.items()),
        follows_redirects=scenario.follow_redirects if request.follow_redirects is None else request.follow_redirects,
        is_setup=keys[0] == "setup",
    )


def _for_a_form(text: str) -> str:
    """Percent-encoded, but for its variables."""
    return re.sub(rf"{PLACEHOLDER.pattern}|(?s:.)", lambda found: found[0] if found[2] else quote_plus(found[0]), text)


def _capture(name: str, capture: Capture) -> plan.Capture:
    return plan.Capture(
        name=name,
        json=read_path(capture.json) if capture.json else None,
        header=capture.header.lower(),
        cookie=capture.cookie,
        pattern=re.compile(capture.regex) if capture.regex else None,
    )


def _from_another_layout(document: Document, data: object, keys: Keys) -> Iterator[Problem]:
    """What to change in a file written for the Rust probar's demos."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        hint = ""
        if (*keys, key) == ("scenarios",):
            hint = "A file is one scenario: give each its own file, with its name, stages and requests at the top."
        elif key == "endpoint":
            hint = f"Write 'path: {value}'."
        elif key == "ramp_up" and isinstance(data, dict):
            hint = f"Put a stage before this one, with 'duration: {value}' and 'users: 1 -> {data.get('users', 10)}'."
        elif (*keys, key) == ("thresholds",) and isinstance(value, dict):
            hint = f"Write 'assertions: [{', '.join(_as_assertion(*pair) for pair in value.items())}]'."
        if hint:
            yield Problem(f"'{key}' belongs to another scenario format.", hint, document.locate((*keys, key)))
        if key not in ("body", "headers", "form", "capture"):
            yield from _from_another_layout(document, value, (*keys, key))


def _as_assertion(name: str, limit: object) -> str:
    if percentile := re.match(r"p\d+", name):
        return f"latency_{percentile[0]} < {limit}ms"
    return f"throughput >= {limit}" if "throughput" in name else f"{name} < {limit}"
