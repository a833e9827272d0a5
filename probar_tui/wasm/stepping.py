"""The offsets at which a debugger should stop: for a line, for a function, and for a step."""

from collections.abc import Callable, Iterator
from typing import Literal

from probar_tui.wasm.places import Row, SourceFile
from probar_tui.wasm.symbols import Symbols

Move = Literal["over", "into", "out"]
MAX_LINES_DOWN = 10


def first_statement(symbols: Symbols, index: int) -> int:
    """After the prologue, which puts the function's variables in their places."""
    ends = (row.offset for row in symbols.rows(index) if row.ends_prologue)
    return next(ends, None) or next(iter(symbols.instructions(index)), symbols.module.bodies[index].start)


def line_offsets(symbols: Symbols, files: set[SourceFile], line: int) -> tuple[int, list[int]]:
    """The first line from `line` on that has code, and where that starts in each function that has a copy of it."""
    rows = {index: [row for row in symbols.rows(index) if row.line] for index in sorted(symbols.functions_with(files))}
    lines = {row.line for some in rows.values() for row in some if row.file in files and row.is_statement}
    found = next((number for number in range(line, line + MAX_LINES_DOWN) if number in lines), 0)
    offsets = set()
    for index, some in rows.items():
        starts = [
            row.offset
            for before, row in zip([None, *some], some, strict=False)
            if row.file in files
            and row.line == found
            and row.is_statement
            and not (before and before.is_statement and (before.file, before.line) == (row.file, row.line))
        ]
        # Unoptimised code comes back to a line only to finish it, or for a loop's next round.
        wanted = starts if starts and _is_optimised(symbols, index) else starts[:1]
        offsets |= {max(offset, first_statement(symbols, index)) for offset in wanted}
    return found, sorted(offsets)


def _is_optimised(symbols: Symbols, index: int) -> bool:
    with symbols.guarded():
        if symbols.dwarf and (function := symbols.dwarf.function(symbols.module.bodies[index])):
            return any("all_call" in str(name) for name in function.attributes) or not symbols.is_unoptimised(index)
    return not symbols.is_unoptimised(index)


def is_named(function: str, wanted: str) -> bool:
    """`mass` and `World::mass` both name `physics::World::mass<f32>`."""
    names = {
        function,
        function.removesuffix(">").partition("<")[0].removesuffix("::") if function.endswith(">") else "",
    }
    return any(name == wanted or name.endswith((f"::{wanted}", f".{wanted}", f"/{wanted}")) for name in names)


def function_offsets(symbols: Symbols, name: str, is_own: Callable[[SourceFile], bool]) -> list[int]:
    """The start of each function of that name, and of each copy that was inlined in the user's own code."""
    bodies = symbols.module.bodies
    offsets = {first_statement(symbols, index) for index in bodies if is_named(symbols.function_name(index), name)}
    with symbols.guarded():
        if (dwarf := symbols.dwarf) and dwarf.has_name(name.rpartition("::")[2]):
            own = symbols.functions_with({file for file in symbols.files() if is_own(file)})
            for index in own:
                for called, start in dwarf.calls_in(bodies[index]):
                    if is_named(called, name):
                        offsets.add(max(start, first_statement(symbols, index)))
    return sorted(offsets)


def step_targets(symbols: Symbols, offset: int, move: Move | None, is_own: Callable[[SourceFile], bool]) -> set[int]:
    """Where in its function a step from `offset` ends. With no `move`, at any of its own statements."""
    index = symbols.module.function_at(offset)
    if index is None:
        return set()
    rows, start = symbols.rows(index), first_statement(symbols, index)
    statements = [row for row in rows if row.is_statement and row.line and row.file and is_own(row.file)]
    targets = {row.offset: row for row in statements if row.offset >= start}
    if move is None:
        return set(targets)
    places = symbols.places(offset)
    level = next((level for level, place in enumerate(places) if place.file and is_own(place.file)), 0)
    here, passed_over = places[level], list(_passed_over(symbols, index, offset, move, level))
    if move == "out" and not here.is_inlined:
        return set()
    return {
        at
        for at, row in targets.items()
        if not _is_at(row, here.file, here.line) and not any(at in part for part in passed_over)
    }


def _is_at(row: Row, file: SourceFile | None, line: int) -> bool:
    return row.file == file and row.line == line


def _passed_over(symbols: Symbols, index: int, offset: int, move: Move, level: int) -> Iterator[range]:
    """The inlined code that a step treats as a call."""
    with symbols.guarded():
        calls = symbols.dwarf.scopes(symbols.module.bodies[index], offset) if symbols.dwarf else []
        if symbols.dwarf and calls and move != "into":
            if move == "out":
                yield from symbols.dwarf.ranges(calls[level][0])
            running = [call[0] for call in calls[level:]]
            for function in running:
                for inlined in symbols.dwarf.inlined_in(function):
                    if inlined not in running:
                        yield from symbols.dwarf.ranges(inlined)
