"""`allow_errors` and `fail_on`, which a config and a playbook both have."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from probar_tui.config.fields import Read, listed, lowered, spelled

Trouble = Literal["console_error", "failed_request", "leak"]


def _pattern_of(entry: str) -> re.Pattern[str]:
    written = re.fullmatch(r"/(.+)/(i?)", entry, re.DOTALL)
    return re.compile(written[1], re.IGNORECASE if written[2] else 0) if written else re.compile(re.escape(entry))


def _checked(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('put quotes around a text that has a colon, as in "TypeError: Failed to fetch"')
    try:
        allows_all = _pattern_of(str(value or "")).search("")
    except re.error as error:
        raise ValueError(f"'{value}' is not a regular expression: {error}") from error
    if allows_all:
        raise ValueError(f"'{value or ''}' would allow every error; give a part of the error's message")
    return spelled(value)


AllowedErrors = Annotated[tuple[Annotated[str, Read(_checked)], ...], Read(listed, str | list[str])]
Troubles = Annotated[tuple[Annotated[Trouble, Read(lowered)], ...], Read(listed, also=Trouble)]


def allowing(entries: Iterable[str], text: str) -> str | None:
    """The first entry that allows an error with this text."""
    return next((entry for entry in entries if _pattern_of(entry).search(text)), None)
