"""What `page/instruments.js` reports. It comes from a page, so it is checked before it is used."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, ValidationError

from probar_tui.config.validation import adapter

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Number = Annotated[float, Field(ge=-(2**53), lt=2**53)]
_Text = Annotated[str, Field(max_length=50_000)]


@dataclass(frozen=True)
class Compiled:
    type: Literal["module"]
    mark: _Text
    """Its size and CRC-32."""
    url: _Text
    why: _Text = ""
    """Why it could not be rewritten."""


@dataclass(frozen=True)
class Instantiated:
    type: Literal["instance"]
    mark: _Text
    has_allocator: bool
    is_shared: bool


@dataclass(frozen=True)
class Unmeasured:
    type: Literal["unmeasured"]
    why: _Text


@dataclass(frozen=True)
class Content:
    type: Literal["bytes"]
    mark: _Text
    content: str
    """In Base64."""


@dataclass(frozen=True)
class Reached:
    type: Literal["reached"]
    mark: _Text
    words: list[tuple[Annotated[int, Field(ge=0, lt=2**20)], Annotated[int, Field(ge=0, lt=2**32)]]]
    """The place of each, and its 32 probes."""


@dataclass(frozen=True)
class Live:
    type: Literal["live"]
    at: _Number
    is_sampled: bool
    levels: list[tuple[_Count, _Number, _Number, _Text]]
    """For each stack that has changed: its number, its live bytes and blocks, and the first time its text."""


@dataclass(frozen=True)
class Calls:
    type: Literal["calls"]
    totals: list[tuple[_Text, _Count, _Number, _Number]]
    """Since the last report: an import, its calls, their time, and the longest."""
    calls: list[tuple[_Text, _Number, _Number]]
    requests: list[tuple[_Text, _Number, _Number]]
    """Both have a name, a start since the epoch and a duration, in milliseconds."""


@dataclass(frozen=True)
class Patched:
    type: Literal["patched"]
    is_valid: bool


@dataclass(frozen=True)
class Collected:
    type: Literal["collected"]
    round: _Count


Message = Compiled | Instantiated | Unmeasured | Content | Reached | Live | Calls | Patched | Collected
_MESSAGE = Annotated[Message, Discriminator("type")]


def read_message(facts: Any) -> Message | None:
    try:
        message: Message = adapter(_MESSAGE).validate_python(facts)
    except ValidationError:
        return None
    return message
