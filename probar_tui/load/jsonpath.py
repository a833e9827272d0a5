"""A path into JSON, such as `items[0].id`."""

import json
import re
from typing import Any

JsonPath = tuple[str | int, ...]
MISSING: Any = object()

_STEP = re.compile(r"""\.?([^\s.\[\]=!<>*?]+)|\[(-?\d{1,9})\]|\["((?:[^"\\]|\\["\\])*)"\]|\['([^']*)'\]""")
PATH = rf"(?:{_STEP.pattern})++"
"""A pattern for a whole path."""


def read_path(text: str) -> JsonPath:
    """`$` is the whole body, and may start any path. Raises `ValueError`."""
    if not re.fullmatch(PATH, text := text.strip()):
        raise ValueError(f"'{text}' is not a path into JSON; write it as user.name, items[0].id or [\"a key\"]")
    steps: list[str | int] = []
    for name, index, double_quoted, single_quoted in _STEP.findall(re.sub(r"^\$(?=$|[.\[])", "", text)):
        steps.append(int(index) if index else name or single_quoted or re.sub(r"\\(.)", r"\1", double_quoted))
    return tuple(steps)


def write_path(path: JsonPath) -> str:
    def step(key: str | int) -> str:
        if isinstance(key, str) and re.fullmatch(r"[A-Za-z_][\w-]*", key):
            return f".{key}"
        return f"[{json.dumps(key, ensure_ascii=False)}]"

    return "".join(map(step, path)).removeprefix(".") or "$"


def value_at(data: Any, path: JsonPath) -> Any:
    """`MISSING` where there is none. `length` is that of a list or a text, and `items.0` is `items[0]`."""
    for step in path:
        if isinstance(data, dict):
            data = data.get(step, MISSING)
        elif step == "length" and isinstance(data, list | str):
            data = len(data)
        elif isinstance(data, list) and (isinstance(step, int) or step.isdecimal()):
            data = data[int(step)] if -len(data) <= int(step) < len(data) else MISSING
        else:
            return MISSING
    return data
