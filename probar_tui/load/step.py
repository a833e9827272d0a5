"""Prepares a plan's requests once, so that sending one is quick."""

import re
from dataclasses import dataclass
from typing import Any

from probar_tui.core.variables import REFERENCE
from probar_tui.load.assertions import Assertion
from probar_tui.load.message import as_bytes, header_lines, headers_of, target_of
from probar_tui.load.plan import SIGN_OUT, BodyKind, Capture, Plan
from probar_tui.load.template import Template, body_template, in_cookie, in_header, target_template
from probar_tui.load.wire import Endpoint

_PUBLIC_HEADERS = ("accept", "accept-encoding", "accept-language", "connection", "range", "user-agent")


@dataclass(slots=True, kw_only=True)
class Step(Endpoint):
    """An endpoint that a `SessionUser` fills with its own values."""

    name: str
    method: str
    target: Template
    starts_with_variable: bool
    headers: Template
    headers_without_body: Template
    public_headers: bytes
    """All that another origin gets. Any other header may be a credential."""
    cookies: Template | None
    """A Cookie header that the scenario writes itself."""
    body: Template
    needs: set[str]
    follows_redirects: bool
    sign_in_paths: frozenset[str]
    """Where the setup posts to. A redirect there is a failure, or the test would measure the sign-in page."""
    wanted_headers: frozenset[bytes]
    captures: tuple[Capture, ...]
    forgets: set[str]
    """The variables that a failure leaves without a value. What the setup or the row gave is never lost."""
    body_checks: list[tuple[int, Assertion, bool]]
    """Each with its place in the plan, and whether it has variables."""
    reads_body: bool
    is_read: bool


def endpoints_of(plan: Plan) -> list[Endpoint]:
    places = range(len(plan.requests))
    if plan.has_sessions:
        sign_in_paths = _sign_in_paths(plan)
        return [_step(plan, place, sign_in_paths) for place in places]
    return [Endpoint(data=as_bytes(plan, plan.requests[place]), **_common(plan, place)) for place in places]


def _common(plan: Plan, place: int) -> dict[str, Any]:
    request = plan.requests[place]
    checks = [(number, assertion) for number, assertion in plan.assertions_on(place) if assertion.metric == "header"]
    return {
        "statuses": plan.statuses(place),
        "think_s": request.think_s,
        "is_head": request.method == "HEAD",
        "header_checks": checks,
        "reads_head": request.method == "HEAD" or bool(checks),
        "expects_redirect": plan.expects_redirect(place),
    }


def _step(plan: Plan, place: int, sign_in_paths: frozenset[str]) -> Step:
    request = plan.requests[place]
    lasting = {*plan.environment, *(plan.rows[0] if plan.rows else ())}
    lasting |= {capture.name for other in plan.requests if other.is_setup for capture in other.captures}
    known = lasting | {capture.name for other in plan.requests[:place] for capture in other.captures}
    known = known if plan.has_variables else set()

    headers = headers_of(plan, request)
    by_folded = {name.lower(): value for name, value in headers.items()}
    headers = {name: value for name, value in headers.items() if name.lower() != "cookie"}
    bodiless = {name: value for name, value in headers.items() if not name.lower().startswith("content-")}
    public = {name: value for name, value in headers.items() if name.lower() in _PUBLIC_HEADERS and "${" not in value}
    header_template = Template(known).add(header_lines(headers), in_header)
    cookies = Template(known).add(by_folded["cookie"], in_cookie) if "cookie" in by_folded else None

    leading = REFERENCE.match(request.path)
    starts_with_variable = bool(leading and leading[1] in known)
    target = target_template(request.path if starts_with_variable else target_of(plan, request), known)
    if request.body_kind is BodyKind.FILE:
        body = Template(known).add_bytes(request.body)
    else:
        content_type, is_data = by_folded.get("content-type", ""), request.body_kind is BodyKind.DATA
        body = body_template(request.body.decode(), content_type, known, is_data=is_data)

    checks = [
        (number, assertion, plan.has_variables and isinstance(assertion.limit, str) and "${" in assertion.limit)
        for number, assertion in plan.assertions_on(place)
        if assertion.is_on_body
    ]
    wanted = {"set-cookie", "location", "content-encoding", "content-type"}
    wanted |= {capture.header for capture in request.captures}
    return Step(
        data=b"",
        **_common(plan, place),
        name=request.name,
        method=request.method,
        target=target,
        starts_with_variable=starts_with_variable,
        headers=header_template,
        headers_without_body=Template(known).add(header_lines(bodiless), in_header),
        public_headers=header_lines(public).encode(),
        cookies=cookies,
        body=body,
        needs=target.names | header_template.names | body.names | (cookies.names if cookies else set()),
        follows_redirects=request.follows_redirects,
        sign_in_paths=frozenset() if request.is_setup or SIGN_OUT.search(request.path) else sign_in_paths,
        wanted_headers=frozenset(name.encode() for name in wanted),
        captures=request.captures,
        forgets={capture.name for capture in request.captures} - lasting,
        body_checks=checks,
        reads_body=bool(checks) or any(capture.reads_body for capture in request.captures),
        is_read=bool(checks or request.captures),
    )


def _sign_in_paths(plan: Plan) -> frozenset[str]:
    posts = (other for other in plan.requests if other.is_setup and other.method == "POST")
    signing_in = (other for other in posts if re.search(rb"(?i)pass|pwd?\b", other.body))
    paths = {target_of(plan, other).partition("?")[0] for other in signing_in}
    # A page that holds the form may be the app itself, which the scenario then asks for too.
    asked_for = {target_of(plan, other).partition("?")[0] for other in plan.requests if not other.is_setup}
    return frozenset(paths - asked_for - {"/"})
