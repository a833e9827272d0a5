"""Decides what each value in a recorded request becomes: a capture from an earlier reply, a variable, or itself."""

import html
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from probar_tui.core.exchange import Exchange
from probar_tui.core.variables import MIN_MASKED_CHARS, REFERENCE, as_text, spellings
from probar_tui.load.jsonpath import JsonPath, write_path
from probar_tui.load.samples import JWT, NAMED_VALUES, is_secret_name

MAX_VALUES = 10_000
"""The most values that are taken from one reply."""
_MAX_DEPTH = 20
_ID = re.compile(r"(^|_|-)(id|uuid|slug)$|[a-z](Id|ID)$")
_OPAQUE = re.compile(r"(?=.*\d)[\w+/=.~%:-]{16,}")
_TAG = re.compile(r"<(?:input|meta)\b[^<>]{0,2000}>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(name|value|content)\s*=\s*(["'])(.*?)\2""", re.IGNORECASE | re.DOTALL)


class Source(NamedTuple):
    """Where a server handed a value out."""

    request: dict[str, Any]
    """As it is written in the scenario."""
    key: str
    capture: dict[str, str]
    is_unmistakable: bool
    """Otherwise it is a short id, which a later value may equal by chance."""


class Correlation:
    """Tracks values from replies to later requests. Give it each request in order, and then its reply."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        """`secrets` has the name of each one that is known already, by its value."""
        self._known_secrets = secrets
        self._sources: dict[str, Source] = {}
        self._sent: set[str] = set()
        self._names: dict[str, str] = dict(secrets)
        self.variables: dict[str, None] = {}
        """Those that must come from the environment or from data."""
        self.captures: list[str] = []

    def learn(self, exchange: Exchange, request: dict[str, Any]) -> None:
        """The newest reply that held a value is where it is captured from, until it has been captured."""
        for key, value, capture in islice(_values_in(exchange), MAX_VALUES):
            is_secret = is_secret_name(key) and len(value) >= 2 * MIN_MASKED_CHARS
            is_unmistakable = is_secret or bool(_OPAQUE.fullmatch(value))
            is_new_id = bool(_ID.search(key)) and exchange.method != "GET"
            # What the page sent first, and the server only repeats, is not the server's.
            is_usable = value not in self._sent if is_unmistakable else is_new_id and bool(value)
            if is_usable and (value not in self._sources or self._sources[value].request is not request):
                self._sources[value] = Source(request, key, capture, is_unmistakable)
                if not is_unmistakable:
                    self._names.pop(value, None)

    def written(self, key: str, value: Any, *, is_path: bool = False) -> Any:
        """What stands in the scenario for `value`, which a request has under the name `key`."""
        text = as_text(value)
        if isinstance(value, bool | None) or not text:
            return value
        source = self._sources.get(text)
        if source and (source.is_unmistakable or is_path or _ID.search(key)):
            return self._captured(text, source)
        if text in self._known_secrets or is_secret_name(key) or JWT.fullmatch(text):
            return self._variable(text, key or "token")
        self._sent.add(text)
        return self.written_text(value) if isinstance(value, str) else value

    def written_text(self, text: str) -> str:
        """For a text with no structure that we know. A secret is still found inside it."""
        text = REFERENCE.sub(r"$\g<0>", text)
        for secret in self._known_secrets:
            for form in spellings(secret):
                text = text.replace(form, self._variable(secret, "")) if form in text else text
        for value in [value for value in self._sources if len(text) > len(value) >= 8 and value in text]:
            if self._sources[value].is_unmistakable:
                text = text.replace(value, self._captured(value, self._sources[value]))
        for pattern in NAMED_VALUES:
            text = pattern.sub(self._without_secret, text)
        return JWT.sub(lambda found: self._variable(found[0], "token"), text)

    def ids_in(self, segments: Sequence[str]) -> set[int]:
        """Which segments of a path may be a short id that a reply gave.

        After `POST /notes` has given 1, that is only the last one of `/api/1/users/1/notes/1`.
        """
        found = {place: self._sources[text] for place, text in enumerate(segments) if text in self._sources and place}
        named = {place for place, source in found.items() if segments[place - 1].lower() == _collection(source)}
        taken = {segments[place] for place in named}
        return named | set({segments[place]: place for place in found if segments[place] not in taken}.values())

    def _without_secret(self, found: re.Match[str]) -> str:
        if not is_secret_name(found[1]) or "${" in found[2]:
            return found[0]
        return found[0].removesuffix(found[2]) + self._variable(found[2], found[1])

    def _captured(self, value: str, source: Source) -> str:
        if value not in self._names:
            self._names[value] = name = self._new_name(source.key.lower() if "header" in source.capture else source.key)
            source.request.setdefault("capture", {})[name] = source.capture
            self.captures.append(name)
        return f"${{{self._names[value]}}}"

    def _variable(self, value: str, key: str) -> str:
        if value not in self._names:
            self._names[value] = self._new_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).upper())
        if self._names[value] not in self.captures:
            self.variables[self._names[value]] = None
        return f"${{{self._names[value]}}}"

    def _new_name(self, key: str) -> str:
        stem = re.sub(r"^(?=\d|$)", "value_", re.sub(r"[^A-Za-z0-9]+", "_", key).strip("_")).strip("_")
        stem = {"PWD": "PASSWORD"}.get(stem, stem)  # The shell has a PWD of its own.
        taken = {*self._names.values(), *self.captures}
        return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def _collection(source: Source) -> str:
    path: str = source.request["path"]
    return path.partition("?")[0].rstrip("/").rpartition("/")[2].lower()


def _values_in(exchange: Exchange) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each value of a reply that a later request might use, with its name and how to capture it."""
    content_type = exchange.reply_headers.get("content-type", "")
    if "json" in content_type:
        with suppress(ValueError, RecursionError):
            for path, value in _leaves(json.loads(exchange.reply_text), ()):
                key = next((step for step in reversed(path) if isinstance(step, str)), "value")
                yield key, as_text(value), {"json": write_path(path)}
    elif "html" in content_type:
        yield from _values_in_page(exchange.reply_text)
    elif _OPAQUE.fullmatch(text := exchange.reply_text.strip()):
        yield "token", text, {"regex": r"\S+"}
    for cookie in exchange.reply_headers.get("set-cookie", "").splitlines():
        name, _, value = cookie.partition(";")[0].partition("=")
        yield name.strip(), value.strip(), {"cookie": name.strip()}
    for name, value in exchange.reply_headers.items():
        if name == "location" and exchange.status == 201:
            yield "id", unquote(value.rstrip("/").rpartition("/")[2]), {"header": name, "regex": "([^/]+)/?$"}
        elif name == "authorization":
            yield "token", value.rpartition(" ")[2], {"header": name, "regex": r"\S+$"}
        elif name != "set-cookie" and (is_secret_name(name) or name == "etag"):
            yield name, value, {"header": name}


def _values_in_page(page: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Of its hidden fields and its meta tags."""
    for tag in _TAG.findall(page):
        attributes = {name.lower(): (name, quote, value) for name, quote, value in _ATTRIBUTE.findall(tag)}
        holder = attributes.get("value") or attributes.get("content")
        if holder and "name" in attributes:
            (_, quote, name), (attribute, its_quote, value) = attributes["name"], holder
            parts = [f"name={quote}{re.escape(name)}{quote}", f"{attribute}={its_quote}([^{its_quote}]*){its_quote}"]
            pattern = "[^<>]*?".join(parts if next(iter(attributes)) == "name" else reversed(parts))
            if re.search(pattern, tag):
                yield name, html.unescape(value), {"regex": pattern}


def _leaves(data: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            if len(path) < _MAX_DEPTH:
                yield from _leaves(value, (*path, key))
    elif not isinstance(data, bool | None):
        yield path, data
