"""What debug information says of an offset, whichever its format."""

from typing import NamedTuple


class SourceFile(NamedTuple):
    path: str
    """As the build saw it, with forward slashes."""
    build_folder: str = ""
    """Where the compiler ran, or a source map's root."""


class Row(NamedTuple):
    """The code from this offset to the next row's comes from this line. Line 0 is code that belongs to none."""

    offset: int
    file: SourceFile | None
    line: int
    column: int
    is_statement: bool = True
    ends_prologue: bool = False


class Place(NamedTuple):
    """One frame's worth. An offset in inlined code has several."""

    function: str
    file: SourceFile | None = None
    line: int = 0
    column: int = 0
    is_inlined: bool = False
    is_exact: bool = True
    """Else the true line is only near this one."""


class Misfit(ValueError):
    """The debug information describes other code than the module has."""
