"""A stack as plain lines. The server prints these, and must not wait for Rich to be imported."""

from collections.abc import Iterator
from typing import NamedTuple

from probar_tui.core.frames import Frame, Stack
from probar_tui.core.text import one_line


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
    return one_line(f"{frame} [inlined]" if frame.inlined else str(frame))


def frame_rows(stack: Stack, *, folds: bool = True) -> Iterator[Row]:
    """The frames, and the notes."""
    for row in stack.folded() if folds else stack.frames:
        text = frame_text(row) if isinstance(row, Frame) else one_line(row)
        yield Row(f"  {text}", "" if isinstance(row, Frame) and row.own else "dim")
    yield from (Row(f"  {one_line(note)}", "yellow") for note in stack.notes)
