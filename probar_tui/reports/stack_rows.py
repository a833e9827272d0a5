"""A stack as plain lines. The server prints these, and must not wait for Rich to be imported."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probar_tui.core.frames import Frame, Stack
from probar_tui.core.text import one_line

_RUST_SOURCES = re.compile(r"\(/rustc/[0-9a-f]{40}/")
"""Where the compiler's own library was built, which is on no user's machine."""


class Row(NamedTuple):
    text: str
    style: str


def excerpt_rows(stack: Stack) -> Iterator[Row]:
    headline = stack.headline
    width = len(str(stack.excerpt[-1].number)) if stack.excerpt else 0
    for line in stack.excerpt:
        is_marked = headline is not None and line.number == (headline.line or headline.near_line)
        text = f"  {'▶' if is_marked else ' '} {line.number:>{width}} │ {one_line(line.text)}"
        yield Row(text, "bold" if is_marked else "dim")


def frame_text(frame: Frame) -> str:
    text = _RUST_SOURCES.sub("(", str(frame))
    return one_line(f"{text} [inlined]" if frame.inlined else text)


def frame_rows(stack: Stack, *, folds: bool = True) -> Iterator[Row]:
    """The frames, and the notes."""
    for row in stack.folded() if folds else stack.frames:
        text = frame_text(row) if isinstance(row, Frame) else one_line(row)
        yield Row(f"  {text}", "" if isinstance(row, Frame) and row.own else "dim")
    yield from (Row(f"  {one_line(note)}", "yellow") for note in stack.notes)
