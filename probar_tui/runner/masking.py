"""Takes secrets out of a result before anything shows or stores it."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from probar_tui.actions.variables import Variables

T = TypeVar("T")

# The fields that can hold what the page, a command or a variable said.
_SPOKEN = {"message", "hint", "notes", "error", "function", "file", "condition", "text", "url", "missed"}


def masked(result: T, variables: Variables) -> T:
    def mask(value: Any, spoken: bool) -> Any:
        if isinstance(value, str):
            return variables.mask(value) if spoken else value
        if type(value) is tuple:
            return tuple(mask(item, spoken) for item in value)
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: mask(getattr(value, f.name), f.name in _SPOKEN) for f in fields(value)})
        return value

    hidden: T = mask(result, spoken=False)
    return hidden
