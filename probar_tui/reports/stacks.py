"""A stack as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.frames import Frame, Stack
from probar_tui.core.text import one_line


def excerpt_lines(stack: Stack) -> Iterator[Text]:
    headline = stack.headline
    width = len(str(stack.excerpt[-1].number)) if stack.excerpt else 0
    for line in stack.excerpt:
        is_marked = headline is not None and line.number == (headline.line or headline.near_line)
        gutter = f"  {'▶' if is_marked else ' '} {line.number:>{width}} │ "
        yield Text.assemble(
            (gutter, "bold red" if is_marked else "dim"), (one_line(line.text), "bold" if is_marked else "")
        )


def frame_text(frame: Frame) -> str:
    return one_line(f"{frame} [inlined]" if frame.inlined else str(frame))


def stack_lines(stack: Stack, *, with_source: bool = True, folds: bool = True) -> Iterator[Text]:
    """The source around the headline, the frames, and the notes."""
    if with_source:
        yield from excerpt_lines(stack)
    for row in stack.folded() if folds else stack.frames:
        text = frame_text(row) if isinstance(row, Frame) else one_line(row)
        yield Text(f"  {text}", "" if isinstance(row, Frame) and row.own else "dim")
    yield from (Text(f"  {one_line(note)}", "yellow") for note in stack.notes)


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
