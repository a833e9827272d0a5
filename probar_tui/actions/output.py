"""What actions do with their output: keep it in a variable, check it, and quote it in a failure."""

from typing import Annotated, Any

from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Read, listed
from probar_tui.core.text import shorten

SHOWN_CHARS = 500
Codes = Annotated[tuple[int, ...], Read(listed, int | list[int])]


def keep_as(context: ActionContext, name: str | None, value: Any) -> None:
    if name:
        context.variables.set(name, value)


def expect_text(context: ActionContext, what: str, text: str, part: str | None) -> None:
    if part is not None and (expected := context.variables.expand(part)) not in text:
        raise text_missing(context, what, text, expected)


def text_missing(context: ActionContext, what: str, text: str, expected: str) -> PageFailure:
    return PageFailure(f"The {what} does not contain '{expected}'.", f"It was: {excerpt(context, text)}")


def excerpt(context: ActionContext, text: str) -> str:
    """The start of a text, with its secrets masked."""
    return shorten(context.variables.mask(text).strip(), SHOWN_CHARS)
