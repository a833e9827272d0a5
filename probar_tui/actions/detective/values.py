"""A spec's `$NAME` variables, its `$$output` expressions and its `/regex/` values."""

import json
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from probar_tui.actions.output import SHOWN_CHARS
from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import compiled_regex
from probar_tui.core.text import count, did_you_mean, shorten
from probar_tui.core.variables import as_text

T = TypeVar("T")

_VARIABLE = re.compile(r"(?<!\$)\$([A-Za-z_]\w*+)(?!\$(?!\w))", re.ASCII)
_OUTPUT = re.compile(r"\$\$(?:outputs\.)?(\w[\w-]*(?:\.[\w-]+|\[\d+\])*)")
_EXTRACT = re.compile(rf"""extract\(\s*{_OUTPUT.pattern}\s*,\s*(["'])(.*)\2\s*\)""", re.DOTALL)
_EMBEDDED = re.compile(r"\{\{\s*(.*?)\s*\}\}", re.DOTALL)
MISSING = object()


def with_variables(text: str, variables: Variables, *, as_references: bool = False) -> str:
    """A name that is not set stays as it is written: `$5` and `$price` may be plain text."""
    variables.refer_to(_VARIABLE.findall(text))

    def value(match: re.Match[str]) -> str:
        if match[1] not in variables.values:
            return match[0]
        return f"${{{match[1]}}}" if as_references else as_text(variables.values[match[1]])

    return _VARIABLE.sub(value, text)


def filled(value: T, variables: Variables) -> T:
    """A step's options with their variables in. Code is left alone, and gets them as values."""
    found: Any = value
    if is_dataclass(found) and not isinstance(found, type):
        names = [field.name for field in fields(found) if field.name not in ("command", "script")]
        found = replace(found, **{name: filled(getattr(found, name), variables) for name in names})
    elif isinstance(found, dict):
        found = {key: filled(item, variables) for key, item in found.items()}
    elif isinstance(found, list | tuple):
        found = type(found)(filled(item, variables) for item in found)
    elif isinstance(found, str):
        found = with_variables(found, variables)
    result: T = found
    return result


def at_path(data: Any, path: str) -> Any:
    """What `user.roles[0]` names, or `MISSING`."""
    for key in re.findall(r"[^.\[\]]+", path):
        if isinstance(data, list) and key.isdecimal() and int(key) < len(data):
            data = data[int(key)]
        elif isinstance(data, Mapping) and key in data:
            data = data[key]
        else:
            return MISSING
    return data


def expression(value: object) -> object:
    """Refuses, as the file is read, what `evaluate` would not understand."""
    text = str(value).strip()
    for part in _EMBEDDED.findall(text) or ([text] if "$$" in text else []):
        if extracted := _EXTRACT.fullmatch(part):
            _javascript_regex(extracted[3])
        elif not _OUTPUT.fullmatch(part):
            raise ValueError(f"'{part}' is not supported; use $$output.path, extract($$output, 'regex') or {{{{...}}}}")
    return value


def evaluate(text: str, outputs: Mapping[str, Any], variables: Variables) -> Any:
    def output(path: str) -> Any:
        if (found := at_path(outputs, path)) is MISSING:
            known = [f"{name}.{key}" for name, output in outputs.items() if isinstance(output, dict) for key in output]
            offered = f"It has: {', '.join(known or outputs) or 'none'}."
            raise PageFailure(f"This step has no output $${path}.", did_you_mean(path, known, offered))
        return found

    if whole := _OUTPUT.fullmatch(text.strip()):
        return output(whole[1])
    if extracted := _EXTRACT.fullmatch(text.strip()):
        if not (match := _javascript_regex(extracted[3]).search(as_text(output(extracted[1])))):
            raise PageFailure(f"/{extracted[3]}/ matches nothing in $${extracted[1]}.")
        return match[1 if match.re.groups else 0]
    parts = _EMBEDDED.split(text)
    return "".join(
        as_text(evaluate(part, outputs, variables)) if index % 2 else with_variables(part, variables)
        for index, part in enumerate(parts)
    )


def _javascript_regex(source: str) -> re.Pattern[str]:
    """JavaScript writes a named group as `(?<name>...)`, and Python as `(?P<name>...)`."""
    return compiled_regex(re.sub(r"\(\?<(?=\w)", "(?P<", source), f"/{source}/")


def pattern(text: str) -> re.Pattern[str] | None:
    """The regular expression in `/.../`, or `None` for plain text."""
    return _javascript_regex(text[1:-1]) if re.fullmatch(r"/.+/", text) else None


def checked_pattern(value: object) -> object:
    pattern(str(value))
    return value


def contains(text: str, expected: str) -> bool:
    """`expected` is plain text, or a regular expression between slashes."""
    return bool(regex.search(text)) if (regex := pattern(expected)) else expected in text


def difference(expected: Any, actual: Any, path: str, *, exact: bool) -> str | None:
    """Describes the first mismatch, if any. Unless `exact`, `actual` may have more. A list may be in any order."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if exact and (extra := actual.keys() - expected.keys()):
            return f"{path} also has '{min(extra)}'"
        found = (
            difference(wanted, actual.get(key, MISSING), f"{path}.{key}", exact=exact)
            for key, wanted in expected.items()
        )
        return next(filter(None, found), None)
    if isinstance(expected, list) and isinstance(actual, list) and (len(expected) == len(actual) or not exact):
        return _list_difference(expected, actual, path, exact=exact)
    if actual is MISSING:
        return f"{path} is missing"
    if expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
        return None
    return f"{path} is {shorten(json.dumps(actual), SHOWN_CHARS)}, not {json.dumps(expected)}"


def _list_difference(expected: list[Any], actual: list[Any], path: str, *, exact: bool) -> str | None:
    def copies(wanted: Any, items: list[Any]) -> int:
        return sum(not difference(wanted, item, path, exact=exact) for item in items)

    for wanted in expected:
        if not (found := copies(wanted, actual)):
            return f"{path} has no item like {json.dumps(wanted)}"
        if exact and found != (needed := copies(wanted, expected)):
            return f"{path} has {count(found, 'item')} like {json.dumps(wanted)}, not {needed}"
    return None
