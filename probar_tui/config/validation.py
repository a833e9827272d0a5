"""Checks plain data against a dataclass, and words what is wrong for the user who wrote it."""

import dataclasses
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from probar_tui.config.fields import describing
from probar_tui.config.yamlfile import Keys
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.text import did_you_mean, shorten

T = TypeVar("T")

MAX_PROBLEMS = 50
_EXPECTED = {
    "dataclass_type": "a mapping of keys to values",
    "dict_type": "a mapping of keys to values",
    "model_attributes_type": "a mapping of keys to values",
    "tuple_type": "a list",
    "list_type": "a list",
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


@dataclasses.dataclass(frozen=True, slots=True)
class UnknownKey(Problem):
    """A key that the format does not have."""

    key: str = ""
    inside: str = ""
    """The `type` of the mapping that it is in, if that has one."""


_adapters: dict[Any, TypeAdapter[Any]] = {}


def adapter(shape: Any) -> TypeAdapter[Any]:
    return _adapters.get(shape) or _adapters.setdefault(shape, TypeAdapter(shape))


def json_schema(shape: Any) -> dict[str, Any]:
    with describing():
        return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(shape).json_schema()}


def validate(
    shape: type[T], data: Any, locate: Callable[[Keys], Location | None], unknown: str = "Unknown key '{}'."
) -> tuple[T, list[UnknownKey]]:
    """Returns the value, and a warning for each unknown key. Raises `InputError` with all else that is wrong."""
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if value is not None}
    while True:
        try:
            return adapter(shape).validate_python(data), []
        except ValidationError as failure:
            details = failure.errors(include_url=False)
        if not [detail for detail in details if _drop_blank(data, detail)]:
            break
    warnings, errors = list[UnknownKey](), list[Problem]()
    known = _known_keys(shape)
    for detail in details:
        keys = _keys_in(data, detail["loc"])
        if detail["type"] != "unexpected_keyword_argument":
            errors.append(Problem(*_explain(detail, keys), locate(keys)))
        elif len(warnings) < MAX_PROBLEMS:
            hint = did_you_mean(str(keys[-1]), known, "Remove it, or check its indentation.")
            hint = "It belongs at another level: check its place and indentation." if keys[-1] in known else hint
            inside = str(reduce(getitem, keys[:-1], data).get("type", "")).lower()
            warnings.append(UnknownKey(unknown.format(keys[-1]), hint, locate(keys), str(keys[-1]), inside))
    try:
        if not errors:
            return adapter(shape).validate_python(data, extra="ignore"), warnings
    except ValidationError as failure:  # A mapping's own rules are applied only once its keys have passed.
        placed = ((detail, _keys_in(data, detail["loc"])) for detail in failure.errors(include_url=False))
        errors = [Problem(*_explain(detail, keys), locate(keys)) for detail, keys in placed]
    raise InputError.of([*errors, *warnings][:MAX_PROBLEMS])  # A misspelt key is often why another is missing.


def _drop_blank(data: Any, detail: Mapping[str, Any]) -> bool:
    """Removes the key that this error is about if it has no value, as when its items are all commented out."""
    if detail["input"] is not None or detail["type"] in ("value_error", "unexpected_keyword_argument"):
        return False
    *around, key = _keys_in(data, detail["loc"]) or [0]
    for outer in around:
        data = data[outer]
    return isinstance(data, dict) and key in data and data[key] is None and not data.pop(key)


def _keys_in(data: Any, loc: Keys) -> Keys:
    """pydantic's location without its names for the members of a union, which are not keys in the file."""
    keys = []
    for before, key in zip((None, *loc), loc, strict=False):
        if isinstance(before, int) and isinstance(data, dict) and str(data.get("type")).lower() == key:
            continue  # The member's name, though the action `type` also has a key of that name.
        if (isinstance(data, dict) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            data = data[key]  # type: ignore[index]
            keys.append(key)
    return tuple(keys)


def _explain(detail: Mapping[str, Any], keys: Keys) -> tuple[str, str]:
    kind, context = detail["type"], detail.get("ctx", {})
    names = [key for key in keys if isinstance(key, str)]
    subject = f"'{names[-1]}'" if names else "the file"
    if keys and isinstance(keys[-1], int):
        subject = f"item {keys[-1] + 1} of {subject}"
    if kind in ("missing", "union_tag_not_found"):
        key = detail["loc"][-1] if kind == "missing" else "type"
        return f"The key '{key}' is missing from {subject}.", f"Add '{key}: ...' there."
    if kind == "union_tag_invalid":
        known = [tag.strip(" '") for tag in context["expected_tags"].split(",")]
        return f"Unknown type '{context['tag']}'.", did_you_mean(context["tag"], known, f"Use {', '.join(known)}.")
    if kind == "value_error":
        return f"Bad value for {subject}: {context['error']}.", ""
    given = "nothing" if detail["input"] is None else shorten(repr(detail["input"]), 60)
    expected = _EXPECTED.get(kind) or context.get("expected")
    return f"Bad value for {subject}: {given}.", f"Give {expected}." if expected else f"{detail['msg']}."


def _known_keys(shape: Any) -> frozenset[str]:
    seen: set[Any] = set()

    def walk(kind: Any) -> Iterator[str]:
        if dataclasses.is_dataclass(kind) and kind not in seen:
            seen.add(kind)
            for name, hint in typing.get_type_hints(kind).items():
                if not name.startswith("_"):
                    yield name.rstrip("_")
                    yield from walk(hint)
        for argument in typing.get_args(kind):
            yield from walk(argument)

    return frozenset(walk(shape))
