"""The plan that flags or the dashboard's form describe, alone or on top of a scenario's."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from probar_tui.core.errors import InputError, Location
from probar_tui.core.units import format_size
from probar_tui.load.assertions import Assertion
from probar_tui.load.plan import MAX_BODY_BYTES, MAX_DURATION_S, USERS_AT_A_RATE, Plan, Request, Span, Stage

USUAL_USERS = 10
USUAL_DURATION_S = 10


@dataclass(frozen=True)
class Flags:
    """The values of `load-test`'s flags, or of the dashboard's form."""

    url: str | None = None
    users: Span | None = None
    rate: Span | None = None
    ramp_s: float | None = None
    duration_s: float | None = None
    method: str | None = None
    headers: dict[str, str] | None = None
    body: str | None = None
    body_file: Path | None = None
    think_ms: float | None = None
    assertions: tuple[Assertion, ...] | None = None
    timeout_s: float | None = None
    keep_alive: bool | None = None
    follow_redirects: bool | None = None
    compressed: bool | None = None
    insecure: bool | None = None
    ca_file: Path | None = None
    apdex_ms: float | None = None

    def plan(self, scenario: Plan | None = None) -> Plan:
        if scenario and (self.method or self.body is not None or self.body_file):
            raise InputError("A scenario's requests have their own methods and bodies.", "Set them in its file.")
        plan = scenario or Plan("", "", (), (self._request(),))
        requests = [replace(request, headers=request.headers | (self.headers or {})) for request in plan.requests]
        if self.think_ms is not None:
            requests = [replace(request, think_s=self.think_ms / 1000) for request in requests]
        if self.follow_redirects is not None:
            requests = [replace(request, follows_redirects=self.follow_redirects) for request in requests]
        names = ("url", "timeout_s", "keep_alive", "compressed", "insecure", "apdex_ms")
        given = {name: getattr(self, name) for name in names}
        plan = replace(
            plan,
            stages=self._stages(plan),
            requests=tuple(requests),
            assertions=(*plan.assertions, *(self.assertions or ())),
            authority=read_authority(self.ca_file, Location(self.ca_file)) if self.ca_file else plan.authority,
            **{name: value for name, value in given.items() if value is not None},
        )
        if not any(max(stage.users) and max(stage.rate or (1,)) for stage in plan.stages):
            raise InputError("With no users, or a rate of 0, there is no load.", "Give at least 1.")
        if plan.duration_s > MAX_DURATION_S:
            raise InputError("The stages take more than 24h together.", "Shorten them.")
        if all(stage.rate for stage in plan.stages) and self.think_ms:
            raise InputError("--think has no effect at a rate, where nothing waits for a user.", "Leave one out.")
        return plan

    def _request(self) -> Request:
        if self.body is not None and self.body_file:
            raise InputError("--body and --body-file both give the body.", "Give one of them.")
        text = (self.body or "").encode(errors="surrogateescape")
        body = read_body(self.body_file, Location(self.body_file)) if self.body_file else text
        method = self.method or ("POST" if body else "GET")
        path = "/" + (self.url or "").partition("?")[0].split("/", 3)[-1]
        return Request(f"{method} {path}".removeprefix("GET "), "", method, body=body)

    def _stages(self, plan: Plan) -> tuple[Stage, ...]:
        if plan.stages and not (self.users or self.rate or self.ramp_s):
            scale = (self.duration_s or plan.duration_s) / plan.duration_s
            return tuple(replace(stage, duration_s=stage.duration_s * scale) for stage in plan.stages)
        duration_s = self.duration_s or max(plan.duration_s or USUAL_DURATION_S, self.ramp_s or 0)
        usual = USERS_AT_A_RATE if self.rate else plan.most_users if plan.stages else USUAL_USERS
        users, rate = self.users or Span(usual, usual), self.rate
        is_sloped = users.start != users.end or bool(rate and rate.start != rate.end)
        ramp_s = self.ramp_s or (duration_s if is_sloped else 0)
        if ramp_s > duration_s:
            raise InputError("The ramp is longer than the whole test.", "--duration includes it: make that longer.")
        steady = Stage("steady", duration_s - ramp_s, Span(users.end, users.end), rate and Span(rate.end, rate.end))
        if not is_sloped:
            users, rate = (users, Span(0, rate.end)) if rate else (Span(min(1, users.end), users.end), None)
        return tuple(stage for stage in (Stage("ramp", ramp_s, users, rate), steady) if stage.duration_s)


def read_body(path: Path, where: Location) -> bytes:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_BODY_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read '{path.name}': {getattr(error, 'strerror', error)}.", "Check the path.", where
        ) from error
    if len(body) > MAX_BODY_BYTES:
        raise InputError(f"'{path.name}' is larger than {format_size(MAX_BODY_BYTES)}.", "Use a smaller one.", where)
    return body


def read_authority(path: Path, where: Location) -> str:
    found = re.findall(rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----", read_body(path, where))
    if not found:
        raise InputError(f"'{path.name}' holds no certificate.", "Give the authority's certificate as PEM.", where)
    return b"\n".join(found).decode()
