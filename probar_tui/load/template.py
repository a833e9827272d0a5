"""The parts of a request with `${name}` in them. Each value is escaped for the place where it lands."""

import html
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from probar_tui.core.variables import REFERENCE, as_text
from probar_tui.load.message import quote_target

Escape = Callable[[Any], str]
FORM_TYPE = "application/x-www-form-urlencoded"

PLACEHOLDER = re.compile(rf"(\$?){REFERENCE.pattern}", re.ASCII)
"""With a second `$` before it, it stands for itself."""
_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*+"(?:\s*:)?)')
_JSON_SCALAR = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false|null", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def names_in(text: str) -> list[str]:
    return [name for escaped, name in PLACEHOLDER.findall(text) if not escaped]


class Template:
    """Bytes with slots for variables. A name that is not `known` is plain text."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._parts: list[bytes] = [b""]
        self._slots: list[tuple[int, str, Escape]] = []

    @property
    def names(self) -> set[str]:
        return {name for _, name, _ in self._slots}

    def add(self, text: str, escape: Escape, literal: Callable[[str], str] = str) -> "Template":
        """Appends a text. `literal` is applied to what stands between its variables."""
        end = 0
        for found in PLACEHOLDER.finditer(text) if self._known else ():
            if found[1]:
                self.add_bytes(literal(text[end : found.start()]).encode())
                end = found.start() + 1
            elif found[2] in self._known:
                self.add_bytes(literal(text[end : found.start()]).encode())
                self._slots.append((len(self._parts), found[2], escape))
                self._parts += [b"", b""]
                end = found.end()
        return self.add_bytes(literal(text[end:]).encode())

    def add_bytes(self, data: bytes) -> "Template":
        self._parts.append(data)
        return self

    def fill(self, values: Mapping[str, Any]) -> bytes:
        parts = self._parts
        for place, name, escape in self._slots:
            parts[place] = escape(values[name]).encode(errors="replace")
        return b"".join(parts)


def in_address(value: Any) -> str:
    text = as_text(value)
    if text.isascii() and text.isalnum():
        return text
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="", errors="replace")


def in_header(value: Any) -> str:
    """A line break would start another header."""
    text = as_text(value)
    return text if text.isprintable() else _CONTROL.sub(lambda found: quote(found[0]), text)


def in_cookie(value: Any) -> str:
    return in_header(value).replace(";", "%3B")


def in_form(value: Any) -> str:
    return quote_plus(as_text(value), errors="replace")


def _in_markup(value: Any) -> str:
    return html.escape(as_text(value))


def _in_json_string(value: Any) -> str:
    return json.dumps(as_text(value))[1:-1]


def _in_json(value: Any) -> str:
    """Outside quotes. A spreadsheet's 42 is text, and here it is meant as a number."""
    return value if isinstance(value, str) and _JSON_SCALAR.fullmatch(value) else json.dumps(value)


def target_template(target: str, known: Collection[str]) -> Template:
    """A variable at the very start is an address or a path of its own, such as a link to the next page."""
    leading = REFERENCE.match(target)
    start = leading.end() if leading else 0
    template = Template(known).add(target[:start], lambda value: quote_target(as_text(value).partition("#")[0]))
    return template.add(target[start:], in_address, quote_target)


def body_template(text: str, content_type: str, known: Collection[str], *, is_data: bool) -> Template:
    template, content_type = Template(known), content_type.lower()
    if not (is_data or "json" in content_type or (not content_type and text.lstrip().startswith(("{", "[")))):
        if FORM_TYPE in content_type:
            return template.add(text, in_form)
        return template.add(text, _in_markup if "xml" in content_type or "html" in content_type else as_text)
    for part in _JSON_STRING.split(text):
        whole = REFERENCE.fullmatch(part[1:-1]) if is_data and part.endswith('"') else None
        if whole and whole[1] in known:
            template.add(whole[0], json.dumps)
        else:
            template.add(part, _in_json_string if part.startswith('"') else _in_json)
    return template
