"""A reply that a user reads: what its captures take from it, and whether its body is as asserted."""

import codecs
import html
import json
import re
from collections.abc import Mapping
from typing import Any

from probar_tui.core.units import format_size
from probar_tui.core.variables import as_text
from probar_tui.load.assertions import Assertion
from probar_tui.load.jsonpath import MISSING, value_at
from probar_tui.load.plan import Capture
from probar_tui.load.template import PLACEHOLDER
from probar_tui.load.unpack import MAX_CHECKED_BYTES, unpack

_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_UNREAD: Any = object()


def text_of(body: bytes, content_type: str) -> str:
    charset = _CHARSET.search(content_type)
    try:
        return body.decode(charset[1] if charset else "utf-8", "replace")
    except LookupError:
        return body.decode(errors="replace")


class Reply:
    """The parser fills it as the bytes come. Its body is kept only if the request asks for that."""

    __slots__ = ("_body", "_json", "_size", "chunks", "cookies", "headers")

    def __init__(self) -> None:
        self.headers: dict[bytes, bytes] = {}
        self.cookies: list[bytes] = []
        self.chunks: list[bytes] = []
        self._size, self._body, self._json = 0, b"", _UNREAD

    def add_chunk(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= MAX_CHECKED_BYTES:
            self.chunks.append(chunk)

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode(errors="replace").strip()

    def read_body(self) -> None:
        """Raises `ValueError` with the cause, if it cannot be unpacked or is too large."""
        self._body = b"".join(self.chunks)
        if self._size <= MAX_CHECKED_BYTES and b"content-encoding" in self.headers:
            self._body = unpack(self._body, self.header(b"content-encoding"), MAX_CHECKED_BYTES + 1)
        if max(self._size, len(self._body)) > MAX_CHECKED_BYTES:
            raise ValueError(f"the body is larger than {format_size(MAX_CHECKED_BYTES)}, and cannot be checked")

    def captured(self, capture: Capture, cookie: bytes | None) -> Any:
        """`None` if it finds nothing. `cookie` is the value of the one that it names."""
        value: Any
        if capture.json is not None:
            value = value_at(self._data(), capture.json)
        elif capture.header == "set-cookie":
            value = b"\n".join(self.cookies).decode(errors="replace")
        elif capture.header:
            value = self.header(capture.header.encode())
        else:
            value = (cookie or b"").decode(errors="replace") if capture.cookie else self._text()
        if capture.pattern and value is not MISSING:
            found = capture.pattern.search(as_text(value))
            value = found and found[1 if capture.pattern.groups else 0]
            if value and capture.reads_body and "html" in self.header(b"content-type"):
                value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
        return None if value is MISSING or value == "" else value

    def fault(self, assertion: Assertion, values: Mapping[str, Any] | None) -> str | None:
        """What was there instead, or `None` if the assertion holds. `values` are for the variables in it, if any."""
        wanted = assertion.limit if values is None else _expanded(assertion.limit, values)
        if assertion.metric == "body_contains":
            return None if wanted in self._text() else ""
        if (data := self._data()) is MISSING:
            return "a body that is not JSON"
        if (found := value_at(data, assertion.path)) is MISSING:
            return "no such value"
        if assertion.operator == "exists":
            holds = found is not None
        elif assertion.operator == "contains":
            if isinstance(found, str):
                holds = as_text(wanted) in found
            else:
                holds = isinstance(found, list) and any(_is_same(item, wanted, values) for item in found)
        elif assertion.operator in ("==", "!="):
            holds = _is_same(found, wanted, values) == (assertion.operator == "==")
        else:
            holds = type(found) in (int, float) and assertion.holds(found)
        return None if holds else json.dumps(found, ensure_ascii=False)

    def _text(self) -> str:
        return text_of(self._body, self.header(b"content-type"))

    def _data(self) -> Any:
        if self._json is _UNREAD:
            try:
                self._json = json.loads(self._body.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
            except (ValueError, RecursionError):
                self._json = MISSING
        return self._json


def _is_same(found: Any, wanted: Any, values: object) -> bool:
    """What a variable stands for is compared as text. Otherwise 7 is not "7", and true is not 1."""
    if values is not None:
        return bool(as_text(found) == wanted)
    return found == wanted and isinstance(found, bool) == isinstance(wanted, bool)


def _expanded(text: str, values: Mapping[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda found: found[0][1:] if found[1] else as_text(values.get(found[2], found[0])), text)
