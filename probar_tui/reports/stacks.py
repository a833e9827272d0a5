"""A stack as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.frames import Frame, Stack
from probar_tui.reports.stack_rows import excerpt_rows, frame_rows


def stack_lines(stack: Stack, *, with_source: bool = True, folds: bool = True) -> Iterator[Text]:
    """The source around the headline, the frames, and the notes."""
    rows = (*(excerpt_rows(stack) if with_source else ()), *frame_rows(stack, folds=folds))
    return (Text(*row) for row in rows)


def stack_text(stack: Stack) -> str:
    return "\n".join(line.plain for line in stack_lines(stack))


def frame_json(frame: Frame) -> dict[str, Any]:
    return {
        "function": frame.function or None,
        "file": frame.file or None,
        "line": frame.line,
        "column": frame.column,
        "near_line": frame.near_line,
        "module": frame.module or None,
        "index": frame.index,
        "offset": frame.offset,
        "inlined": frame.inlined,
        "own": frame.own,
        "library": frame.library,
    }


def stack_json(stack: Stack) -> dict[str, Any]:
    """The keys that a problem or a step has for its stack."""
    return {
        "frames": [frame_json(frame) for frame in stack.frames],
        "excerpt": [{"number": line.number, "text": line.text} for line in stack.excerpt],
        "stack_notes": list(stack.notes),
    }
