"""A playbook's `mocks`: answers that take the place of a server's."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from probar_tui.config.fields import Milliseconds, Shape, Text


@dataclass(frozen=True, kw_only=True)
class Mock(Shape):
    """The first that matches a request, and is not used up, applies to it."""

    url: Text
    """A glob, such as /api/notes/*."""
    method: Text = ""
    status: Annotated[int, Field(ge=200, le=599)] | None = None
    headers: dict[str, Text] = field(default_factory=dict)
    json: Any = None
    body: Text | None = None
    file: Text | None = None
    """From the project's or the playbook's folder."""
    delay_ms: Milliseconds = 0
    """Alone, it delays the server's own answer."""
    abort: bool = False
    """Break the connection."""
    times: PositiveInt | None = None
    """Apply it to so many requests of each page, and then no more."""

    def __post_init__(self) -> None:
        if sum(content is not None for content in (self.json, self.body, self.file)) > 1:
            raise ValueError("a mock has one of 'json', 'body' and 'file', not several")
        if self.abort and self.replies:
            raise ValueError("a mock that aborts cannot also reply")
        if not (self.replies or self.abort or self.delay_ms):
            raise ValueError("it does nothing; give it status, json, body, file, delay_ms or abort")

    @property
    def replies(self) -> bool:
        return bool(self.headers) or any(part is not None for part in (self.status, self.json, self.body, self.file))
