"""Turns a browser's requests into a scenario: the app's own, in their order, with the sign-in as its setup."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, unquote_plus, urljoin, urlsplit

import yaml

from probar_tui.config.yamlfile import MAX_DEPTH
from probar_tui.core import text as words
from probar_tui.core.exchange import Exchange
from probar_tui.core.storage import write_atomically
from probar_tui.core.variables import REFERENCE, without_credentials
from probar_tui.load.drafting.correlation import Correlation
from probar_tui.load.message import target_in
from probar_tui.load.plan import REDIRECTS, SIGN_OUT
from probar_tui.load.route import Origin, origin_of
from probar_tui.load.samples import is_secret_name
from probar_tui.load.shapes import MAX_REQUESTS
from probar_tui.load.template import FORM_TYPE
from probar_tui.server.inject import OWN_PREFIX

MAX_BODY_BYTES = 64 * 1024
"""Of a body that is written into the file."""
_BROWSERS_OWN = re.compile(
    r":.*|sec-.*|if-.*|proxy-.*|accept-(encoding|language)|cache-control|connection|content-length|cookie|dnt|host"
    r"|origin|pragma|priority|purpose|referer|service-worker|te|transfer-encoding|upgrade.*|user-agent"
    r"|traceparent|tracestate|baggage|sentry-trace"
)
_PART = re.compile(r'(name="([^"\r\n]*)"\r\n\r\n)(.*?)(?=\r\n--)', re.DOTALL)


@dataclass
class Draft:
    scenario: dict[str, Any]
    variables: list[str]
    """The secrets that it needs from the environment, or from data."""
    captures: list[str]
    left_out: Counter[str] = field(default_factory=Counter)
    """Requests, by the reason."""

    def write(self, path: Path) -> None:
        text = yaml.dump(self.scenario, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
        write_atomically(path, text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def app_address(exchanges: Sequence[Exchange]) -> str | None:
    """The origin of the first page that was loaded, or else the one that was asked most."""
    asked = [exchange for exchange in exchanges if _origin(exchange.url)]
    pages = [page for page in asked if page.status == 200 and "text/html" in page.headers.get("accept", "")]
    origins = Counter(_root_of(exchange.url) for exchange in pages[:1] or asked)
    return origins.most_common(1)[0][0] if origins else None


def draft(name: str, exchanges: Sequence[Exchange], url: str, secrets: Mapping[str, str], *, is_local: bool) -> Draft:
    """`url` is where the app was. That of the local app is not written, since probar serves it anew."""
    correlation, left_out, home = Correlation(secrets), Counter[str](), origin_of(url)
    requests: list[dict[str, Any]] = []
    redirected: dict[str, dict[str, Any]] = {}
    cookies_set: set[str] = set()
    earlier_session, setup_count = False, 0
    for exchange in exchanges:
        if urlsplit(exchange.url).path.startswith(OWN_PREFIX):
            continue
        request = redirected.pop(exchange.url.partition("#")[0], None)
        if why := _why_left_out(exchange, home, is_redirected=request is not None):
            left_out[why] += 1
            if request is not None:  # The test would follow it there.
                request["follow_redirects"] = False
                request["assertions"] = ["status >= 300", "status < 400"]
            continue
        if request is None:
            if len(requests) == MAX_REQUESTS:
                left_out[f"past the limit of {MAX_REQUESTS}"] += 1
                continue
            sent = re.findall(r"([^=;\s]+)=", exchange.headers.get("cookie", ""))
            earlier_session |= any(map(_may_hold_a_session, set(sent) - cookies_set))
            secrets_before = len(correlation.variables)
            requests.append(request := _request(exchange, correlation, "" if is_local else _root_of(url)))
            is_write = exchange.method not in ("GET", "HEAD")
            has_password = "${" in str(request.get("body", request.get("form")))
            if is_write and not setup_count and has_password and len(correlation.variables) > secrets_before:
                setup_count = len(requests)
        given = re.findall(r"(?m)^\s*([^=;\s]+)=", exchange.reply_headers.get("set-cookie", ""))
        if setup_count == len(requests) and (proof := _session_cookie(given, cookies_set)):
            # A refused sign-in is often a 200 with the form again. It sets no session, so this capture fails.
            request.setdefault("capture", {})["signed_in"] = {"cookie": proof}
        cookies_set.update(given)
        if exchange.status in REDIRECTS:
            with suppress(ValueError):
                location = urljoin(exchange.url, exchange.reply_headers.get("location", ""))
                redirected[location.partition("#")[0]] = request
            # A capture reads the end of a chain, and by then a cookie is in the jar.
            exchange = exchange._replace(reply_headers={"set-cookie": exchange.reply_headers.get("set-cookie", "")})
        elif "json" in exchange.reply_headers.get("content-type", "") and exchange.status == 200:
            request["assertions"] = ["header content-type contains json"]  # A sign-in page in its place is a 200 too.
        correlation.learn(exchange, request)

    setup_count = setup_count or _first_to_give_a_token(requests)
    setup_count = setup_count if setup_count < len(requests) else 0
    scenario: dict[str, Any] = {"name": name, **({} if is_local else {"url": _root_of(url)})}
    scenario |= {"cookies": True, "follow_redirects": True, "compressed": True}
    if earlier_session:
        scenario["headers"] = {"Cookie": correlation.written("cookie", "the Cookie header")}
    scenario["stages"] = [
        {"name": "ramp", "duration": "10s", "users": "1 -> 50"},
        {"name": "steady", "duration": "10s", "users": 50},
    ]
    if setup_count:
        scenario["setup"] = requests[:setup_count]
    scenario |= {
        "requests": _with_weights(requests[setup_count:]),
        "assertions": ["error_rate < 1%", "latency_p95 < 500ms"],
    }
    return Draft(scenario, list(correlation.variables), correlation.captures, left_out)


def _session_cookie(given: Sequence[str], earlier: set[str]) -> str | None:
    new = (name for name in given if name not in earlier and not re.search("(?i)[cx]srf", name))
    return next(filter(_may_hold_a_session, new), None)


def _may_hold_a_session(cookie: str) -> bool:
    return is_secret_name(cookie) or "sess" in cookie.lower()


def _origin(url: str) -> Origin | None:
    try:
        return origin_of(url)
    except ValueError:
        return None


def _root_of(url: str) -> str:
    parts = urlsplit(without_credentials(url))
    return f"{parts.scheme}://{parts.netloc}/"


def _why_left_out(exchange: Exchange, home: Origin, *, is_redirected: bool) -> str:
    if not _origin(exchange.url) or exchange.status == 101:
        return "that are not plain HTTP"
    if _origin(exchange.url) != home:
        return f"to {words.shorten(_root_of(exchange.url).rstrip('/'), 80)}"
    if not 200 <= exchange.status < 400:
        return "that failed"
    if "text/event-stream" in exchange.reply_headers.get("content-type", ""):
        return "for a stream that never ends"
    if "access-control-request-method" in exchange.headers:
        return "that are CORS preflights"
    if is_redirected:
        return ""
    if SIGN_OUT.search(urlsplit(exchange.url).path):
        return "that would sign the user out"
    body = exchange.body
    if body is None or b"\0" in body or "\ufffd" in body.decode(errors="replace") or b'; filename="' in body:
        return "with a file or a binary body (give one as body_file)"
    return "with a large body (give one as body_file)" if len(body) > MAX_BODY_BYTES else ""


def _request(exchange: Exchange, correlation: Correlation, root: str) -> dict[str, Any]:
    request: dict[str, Any] = {} if exchange.method == "GET" else {"method": exchange.method}
    request["path"] = _path(target_in(exchange.url), correlation)
    headers = {}
    for name, value in exchange.headers.items():
        if not (_BROWSERS_OWN.fullmatch(name) or (name, value) == ("accept", "*/*")) and value.isascii():
            scheme, _, credential = value.rpartition(" ") if name == "authorization" else ("", "", value)
            written = correlation.written("token" if scheme == "Bearer" else name, credential)
            headers[name.title()] = f"{scheme} {written}".strip()
    if root and "origin" in exchange.headers and exchange.method != "GET":
        headers["Origin"] = root.rstrip("/")  # Servers check it, against forged requests.
    body = _body(exchange, correlation)
    implied_type = (
        FORM_TYPE if "form" in body else "application/json" if isinstance(body.get("body"), dict | list) else ""
    )
    if headers.get("Content-Type") == implied_type:
        del headers["Content-Type"]
    return request | ({"headers": headers} if headers else {}) | body


def _path(target: str, correlation: Correlation) -> str:
    def written(key: str, encoded: str, decoded: str, *, is_path: bool = False) -> str:
        value = str(correlation.written(key, decoded, is_path=is_path))
        if value == decoded:
            return encoded
        return value if REFERENCE.fullmatch(value) else correlation.written_text(encoded)

    path, mark, query = target.partition("?")
    parts = re.sub("^/+", "/", path).split("/")
    ids = correlation.ids_in([unquote(part) for part in parts])
    segments = (written("", part, unquote(part), is_path=place in ids) for place, part in enumerate(parts))
    fields = (field.partition("=") for field in query.split("&"))
    pairs = (name + sign + written(unquote_plus(name), value, unquote_plus(value)) for name, sign, value in fields)
    return "/".join(segments) + mark + "&".join(pairs)


def _body(exchange: Exchange, correlation: Correlation) -> dict[str, Any]:
    def written(key: str, data: Any, depth: int) -> Any:
        if depth > MAX_DEPTH - 5:
            raise ValueError("It is too deep for a scenario, and is written as text.")
        if isinstance(data, dict):
            return {name: written(name, value, depth + 1) for name, value in data.items()}
        if isinstance(data, list):
            return [written(key, value, depth + 1) for value in data]
        return correlation.written(key, data)

    if not (text := (exchange.body or b"").decode()):
        return {}
    content_type = exchange.headers.get("content-type", "")
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), dict | list):
            return {"body": written("", data, 0)}
    if FORM_TYPE in content_type:
        fields = parse_qsl(text, keep_blank_values=True)
        if len(dict(fields)) == len(fields):
            return {"form": {name: correlation.written(name, value) for name, value in fields}}
        return {"body": _path(f"?{text}", correlation)[1:]}
    if content_type.startswith("multipart/"):
        return {"body": _PART.sub(lambda part: part[1] + correlation.written(part[2], part[3]), text)}
    return {"body": correlation.written_text(text)}


def _first_to_give_a_token(requests: Sequence[dict[str, Any]]) -> int:
    """How many requests there are up to a sign-in that needed no password, or 0."""
    for number, request in enumerate(requests, 1):
        if "method" in request and any(map(is_secret_name, request.get("capture", ()))):
            return number
    return 0


def _with_weights(requests: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A request that is made several times running is written once."""
    weighted: list[dict[str, Any]] = []
    for request in requests:
        if weighted and weighted[-1] | {"weight": 0} == request | {"weight": 0}:
            weighted[-1]["weight"] = weighted[-1].get("weight", 1) + 1
        else:
            weighted.append(request)
    return weighted
