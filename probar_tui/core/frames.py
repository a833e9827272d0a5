"""A call stack, with the source line of each frame where that is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

from probar_tui.core.errors import Location
from probar_tui.core.text import count, shorten

MAX_NAME_CHARS = 200
MAX_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class Frame:
    function: str = ""
    file: str = ""
    """The source file: from the project's folder if it is inside it."""
    line: int | None = None
    column: int | None = None
    near_line: int | None = None
    """In place of `line`, where the exact one is not known."""
    module: str = ""
    """Empty for JavaScript."""
    index: int | None = None
    """Of the function in its module."""
    offset: int | None = None
    """From the start of the module's file."""
    inlined: bool = False
    own: bool = False
    """It is in the user's own code."""
    library: bool = False
    """It is known to be a runtime's or a dependency's. A frame may be neither this nor `own`."""
    path: Path | None = None
    """The source file on this machine, if probar may show it."""

    @property
    def place(self) -> str:
        if self.file and self.line:
            return ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        if self.file:
            return f"{self.file}, near line {self.near_line}" if self.near_line else self.file
        function = "" if self.index is None else f"wasm-function[{self.index}]"
        return ":".join(filter(None, (self.module, function, "" if self.offset is None else hex(self.offset))))

    @property
    def location(self) -> Location | None:
        """Where an editor should open."""
        return Location(self.path, self.line or self.near_line) if self.path else None

    def __str__(self) -> str:
        name, place = shorten(self.function, MAX_NAME_CHARS), shorten(self.place, 300)
        return f"at {name} ({place})" if name and place else f"at {name or place}"


@dataclass(frozen=True)
class SourceLine:
    number: int
    text: str


@dataclass(frozen=True)
class Stack:
    frames: tuple[Frame, ...] = ()
    """Innermost first."""
    excerpt: tuple[SourceLine, ...] = ()
    """The source around the headline."""
    notes: tuple[str, ...] = ()
    """Why some frames have no source line, and what to do."""

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> Self:
        """For lines such as "at f (a.js:1:2)" that nothing more is known of."""
        return cls(tuple(Frame(function=text.removeprefix("at ")) for text in texts))

    def __bool__(self) -> bool:
        return bool(self.frames)

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(str, self.frames))

    @property
    def headline(self) -> Frame | None:
        """The user's own innermost frame. A module that has none of those still counts before its callers."""
        has_own_module = any(frame.own and frame.module for frame in self.frames)
        telling = (
            frame for frame in self.frames if frame.own or (frame.module and not (frame.library or has_own_module))
        )
        others = (frame for frame in self.frames if not frame.library)
        return next(telling, None) or next(others, None) or next(iter(self.frames), None)

    @property
    def location(self) -> Location | None:
        return self.headline.location if self.headline else None

    def folded(self) -> list[Frame | str]:
        """The frames to show. A run of libraries' frames, or of one frame in a recursion, becomes one text."""
        rows = list(self._rows())
        return [*rows[:MAX_SHOWN], "… and more"] if len(rows) > MAX_SHOWN else rows

    def _rows(self) -> Iterator[Frame | str]:
        folds = not all(frame.library for frame in self.frames)
        for is_folded, group in groupby(self.frames, key=lambda frame: folds and frame.library):
            frames = list(group)
            if is_folded and len(frames) > 1:
                entry = next((frame.function for frame in reversed(frames) if frame.function), "")
                named = f", from {shorten(entry, 80)}" if entry else ""
                yield f"… {len(frames)} frames of the runtime and libraries{named}"
                continue
            for frame, repeats in groupby(frames):
                yield frame
                if more := len(list(repeats)) - 1:
                    yield f"… the same {count(more, 'more time')}"
