"""The scenario format, and the plan that a file comes to."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from probar_tui.config import parsers
from probar_tui.config.fields import Milliseconds, Read, Shape, Text, listed
from probar_tui.config.validation import validate
from probar_tui.config.yamlfile import Document, Keys, read_yaml
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.load import plan
from probar_tui.load.assertions import read_assertion
from probar_tui.load.flags import read_authority, read_body
from probar_tui.load.plan import Plan, Span

MAX_REQUESTS = 500
MAX_STAGES = 1000
_NOT_YAML = re.compile(
    r"""(?m)^([ \t]*(?:- +)?(?:header|status|latency_[\w.]+|error_rate|throughput|apdex): +)"""
    r"""(["'][\w-]+["'] *(?:==|!=|contains) *(?:"[^"\n]*"|'[^'\n]*'|\S+)|[>!]=? *[\d.][^#\n]*)"""
)


def _checked(read: Callable[[object], object], accepts: Any) -> Read:
    """The field keeps its text, so that a mistake in it is reported with the file's others."""
    return Read(lambda value: value if value is None or read(value) is None else str(value), accepts)


def _assertion(value: object) -> object:
    read_assertion(value)
    return value


_Seconds = Annotated[float, Read(plan.read_seconds, float | str)]
_Headers = Annotated[dict[str, str], Read(plan.read_headers)]
_Assertions = Annotated[tuple[Annotated[str | dict[str, Any], Read(_assertion)], ...], Read(listed)]


@dataclass(frozen=True, kw_only=True)
class Stage(Shape):
    name: Text = ""
    duration: _Seconds
    users: Annotated[str | None, _checked(plan.read_users, int | str)] = None
    """50, or 1 -> 50 for a ramp. With a rate, the most requests under way at once."""
    rate: Annotated[str | None, _checked(plan.read_rate, float | str)] = None
    """Requests a second, whether or not the earlier ones are answered: 100, or 10 -> 100."""

    def __post_init__(self) -> None:
        if self.users is None and self.rate is None:
            raise ValueError("a stage needs 'users' or 'rate'")


@dataclass(frozen=True, kw_only=True)
class Request(Shape):
    name: Text = ""
    method: Annotated[str, Read(plan.read_method)] = "GET"
    path: Text
    weight: float = 1
    """How often it is made in one pass through the requests, on average."""
    headers: _Headers = field(default_factory=dict)
    body: Any = None
    """Text, or data to send as JSON."""
    body_file: Text = ""
    """From the scenario's folder."""
    think_time: Milliseconds | None = None
    assertions: _Assertions = ()

    def __post_init__(self) -> None:
        if not 0.001 <= self.weight <= 1000:
            raise ValueError("weight must be from 0.001 to 1000")
        if self.body is not None and self.body_file:
            raise ValueError("it has both 'body' and 'body_file'; keep one")
        if re.match(r"\w+://|//", self.path):
            raise ValueError("'path' is a whole address; give the server as 'url' at the top, and only the path here")


@dataclass(frozen=True, kw_only=True)
class Scenario(Shape):
    """A scenario file, as the user writes it."""

    version: Text = "1.0"
    name: Text = ""
    description: Text = ""
    citation: Text = ""
    url: Annotated[str, Read(lambda value: parsers.address(str(value)))] = ""
    """The server to test. Without it, the local app."""
    root: Text = ""
    """The local app's folder, from the scenario's. Without it, the project's."""
    stages: tuple[Stage, ...]
    requests: tuple[Request, ...]
    assertions: _Assertions = ()
    """On all requests together."""
    headers: _Headers = field(default_factory=dict)
    """For every request. ${NAME} inserts an environment variable."""
    think_time: Milliseconds = 0
    """A user's pause after each request."""
    timeout: Annotated[float, Read(plan.read_timeout, float | str)] = 30
    keep_alive: bool = True
    insecure: bool = False
    ca_file: Text = ""
    apdex_ms: Milliseconds = 100
    """The latency that satisfies a user."""

    def __post_init__(self) -> None:
        if not (0 < len(self.stages) <= MAX_STAGES and 0 < len(self.requests) <= MAX_REQUESTS):
            raise ValueError(f"it needs 1 to {MAX_STAGES:,} stages, and 1 to {MAX_REQUESTS} requests")
        if self.version.split(".")[0] != "1":
            raise ValueError(f'version {self.version} is not one that this probar reads; use "1.0"')


def read_scenario(path: Path) -> tuple[Plan, Path | None]:
    """The plan, and the folder to serve if the file names one."""
    document = read_yaml(path, lambda text: _NOT_YAML.sub(lambda match: match[1] + json.dumps(match[2].strip()), text))
    if not isinstance(document.data, dict) or not document.data.keys() & {"stages", "requests", "scenarios"}:
        raise InputError("This is not a load scenario.", "A scenario has 'stages' and 'requests'.", Location(path))
    if changes := list(_from_another_layout(document, document.data, ())):
        raise InputError.of(changes[:50])
    scenario, unknown = validate(Scenario, document.data, document.locate)
    if unknown:  # A misspelt assertion would otherwise pass by not being there.
        raise InputError.of(unknown)
    requests = [_request(document, scenario, place) for place in range(len(scenario.requests))]
    assertions = [
        replace(assertion, name=f"{requests[place].name} {assertion.name}", request=place)
        for place, request in enumerate(scenario.requests)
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
    )
    return made, path.parent / scenario.root if scenario.root else None


def _stage(stage: Stage, number: int) -> plan.Stage:
    users = plan.read_users(stage.users) if stage.users else Span(plan.USERS_AT_A_RATE, plan.USERS_AT_A_RATE)
    rate = plan.read_rate(stage.rate) if stage.rate else None
    return plan.Stage(stage.name or f"stage {number}", stage.duration, users, rate)


def _request(document: Document, scenario: Scenario, place: int) -> plan.Request:
    request = scenario.requests[place]

    def inserted(name: re.Match[str]) -> str:
        if not (value := os.environ.get(name[1], "")) or not (value.isascii() and value.isprintable()):
            where = document.locate(("requests", place, "headers") if name[0] in str(request.headers) else ("headers",))
            raise InputError(f"{name[0]} is not set, or not one line of ASCII.", "Set it in the environment.", where)
        return value

    headers = {
        name: re.sub(r"\$\{(\w+)\}", inserted, text) for name, text in (scenario.headers | request.headers).items()
    }
    body = b"" if request.body is None else str(request.body).encode()
    if request.body_file:
        body = read_body(document.path.parent / request.body_file, document.locate(("requests", place, "body_file")))
    elif request.body is not None and not isinstance(request.body, str):
        body, headers = json.dumps(request.body).encode(), {"Content-Type": "application/json"} | headers
    think_ms = scenario.think_time if request.think_time is None else request.think_time
    name = request.name or f"{request.method} {request.path}".removeprefix("GET ")
    return plan.Request(
        name=name,
        path=request.path,
        method=request.method,
        headers=headers,
        body=body,
        weight=request.weight,
        think_s=think_ms / 1000,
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
            yield Problem(f"'{key}' is of another layout.", hint, document.locate((*keys, key)))
        if key not in ("body", "headers"):
            yield from _from_another_layout(document, value, (*keys, key))


def _as_assertion(name: str, limit: object) -> str:
    if percentile := re.match(r"p\d+", name):
        return f"latency_{percentile[0]} < {limit}ms"
    return f"throughput >= {limit}" if "throughput" in name else f"{name} < {limit}"
