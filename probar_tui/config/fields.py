"""Field types for the files that users write.

Their shapes are plain dataclasses, which pydantic checks (see `validation`). Nothing here imports pydantic until it
asks: that takes longer than the rest of start-up, and a project with no `probar.yaml` never needs it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from probar_tui.core.units import parse_ms

_DESCRIBING = "use_attribute_docstrings"


class Shape:
    """Base of the dataclasses that describe a file. A field's docstring is its description in the JSON Schema."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "coerce_numbers_to_str": True}


@contextmanager
def describing() -> Iterator[None]:
    """Gathers what only a JSON Schema needs. It takes several times as long as reading a playbook."""
    Shape.__pydantic_config__[_DESCRIBING] = True
    try:
        yield
    finally:
        del Shape.__pydantic_config__[_DESCRIBING]


@dataclass(frozen=True, eq=False)
class Read:
    """In `Annotated`: turns what a user wrote into the field's value, or raises `ValueError` with the reason."""

    function: Callable[[Any], object]
    accepts: Any = None
    """The type that the JSON Schema offers, where it is wider than the field's."""
    also: Any = None
    """A type that it offers beside the field's."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        offered = self.accepts or (self.also and source | self.also)
        accepted = handler.generate_schema(offered) if offered and _DESCRIBING in Shape.__pydantic_config__ else None
        return core_schema.no_info_before_validator_function(
            self.function, handler(source), json_schema_input_schema=accepted
        )


def listed(value: object) -> Sequence[Any]:
    """One item where a list is expected is a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def words_in(value: object) -> list[str]:
    """The lower-case words of a list, or of a text with commas between them."""
    words = (word.strip().lower() for item in listed(value) for word in str(item).split(","))
    return [word for word in words if word]


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def spelled(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def compiled_regex(pattern: str, written: object = None, flags: int = 0) -> re.Pattern[str]:
    """Compiles a user's regular expression, or raises `ValueError`. The message shows `written`, if that is given."""
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"'{written or pattern}' is not a regular expression: {error}") from error


def short_for(key: str) -> Read:
    """Lets a user write a plain value as shorthand for the mapping `{key: value}`."""
    return Read(lambda value: value if isinstance(value, dict | None) else {key: value}, also=str)


def _not_blank(value: object) -> object:
    if value is None or value == "":
        raise ValueError('it is blank. Put quotes around a selector, as in "#start": to YAML, # starts a comment')
    return value


Text = Annotated[str, Read(spelled, str | float | bool)]
Selector = Annotated[Text, Read(_not_blank)]
OptionalSelector = Annotated[Text | None, Read(_not_blank)]
Texts = Annotated[tuple[Text, ...], Read(listed, str | list[str])]
Milliseconds = Annotated[float, Read(parse_ms, float | str)]
