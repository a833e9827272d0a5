"""`allow_errors` and `fail_on`, which a config and a playbook both have."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from probar_tui.config.fields import Read, compiled_regex, listed, lowered, spelled

Trouble = Literal["console_error", "failed_request", "leak"]


def _pattern_of(entry: str) -> re.Pattern[str]:
    written = re.fullmatch(r"/(.+)/(i?)", entry, re.DOTALL)
    if not written:
        return re.compile(re.escape(entry))
    return compiled_regex(written[1], entry, re.IGNORECASE if written[2] else 0)


def _checked(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('put quotes around a text that has a colon, as in "TypeError: Failed to fetch"')
    if _pattern_of(str(value or "")).search(""):
        raise ValueError(f"'{value or ''}' would allow every error; give a part of the error's message")
    return spelled(value)


AllowedErrors = Annotated[tuple[Annotated[str, Read(_checked)], ...], Read(listed, str | list[str])]
Troubles = Annotated[tuple[Annotated[Trouble, Read(lowered)], ...], Read(listed, also=Trouble)]


def allowing(entries: Iterable[str], text: str) -> str | None:
    """The first entry that allows an error with this text."""
    return next((entry for entry in entries if _pattern_of(entry).search(text)), None)
