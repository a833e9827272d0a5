"""The lines and functions of the user's own code that ran."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, Self

from probar_tui.diagnosis.stacks.app_files import LoadedModule
from probar_tui.diagnosis.stacks.sources import Sources
from probar_tui.instruments.rewriting import Layout
from probar_tui.wasm.instructions import END
from probar_tui.wasm.places import Row
from probar_tui.wasm.toolchains import debug_advice, is_runtime, library_of

_ELSE = 0x05


class Function(NamedTuple):
    name: str
    line: int
    """0 in a module that has only names."""


class Tally(NamedTuple):
    covered: int
    total: int

    @classmethod
    def of(cls, flags: Iterable[bool]) -> Self:
        flags = list(flags)
        return cls(sum(flags), len(flags))

    @property
    def percent(self) -> float | None:
        return 100 * self.covered / self.total if self.total else None


@dataclass
class FileCoverage:
    lines: dict[int, bool] = field(default_factory=dict)
    functions: dict[Function, bool] = field(default_factory=dict)


@dataclass
class CodeCoverage:
    files: dict[str, FileCoverage] = field(default_factory=dict)
    """By the source file's name. A module that has only names stands for its files."""
    not_measured: list[str] = field(default_factory=list)
    """A sentence on each module or worker of the user's that is not in the figures."""

    @property
    def lines(self) -> Tally:
        return Tally.of(ran for file in self.files.values() for ran in file.lines.values())

    @property
    def functions(self) -> Tally:
        return Tally.of(ran for file in self.files.values() for ran in file.functions.values())

    @property
    def percent(self) -> float | None:
        """Of the lines; of the functions, where there are no lines."""
        return (self.lines if self.lines.total else self.functions).percent

    def shortfall(self, least_percent: float) -> str:
        """Why it does not reach this figure; empty if it does."""
        if self.percent is None or self.not_measured:
            return f"It is not known whether coverage is {least_percent:g}%, since code was not measured."
        is_enough = self.percent >= least_percent
        return "" if is_enough else f"Coverage is {int(self.percent * 10) / 10:g}%, and must be {least_percent:g}%."

    def add(self, other: "CodeCoverage") -> None:
        for name, theirs in other.files.items():
            ours = self.files.setdefault(name, FileCoverage())
            ours.lines |= {line: ran or ours.lines.get(line, False) for line, ran in theirs.lines.items()}
            ours.functions |= {key: ran or ours.functions.get(key, False) for key, ran in theirs.functions.items()}
        self.not_measured = list(dict.fromkeys([*self.not_measured, *other.not_measured]))


class OwnCode:
    """The user's own code in one module. Make and use it under `READING`."""

    def __init__(self, loaded: LoadedModule, sources: Sources, layout: Layout) -> None:
        self.symbols, self.layout = loaded.symbols, layout
        self.source = cache(lambda file: sources.locate(file, loaded.folder))
        self.indexes = sorted(
            self.symbols.functions_with({file for file in self.symbols.files() if self.source(file).own})
        )
        """Of the functions that have some of it."""

    def coverage(self, reached: Mapping[int, int]) -> CodeCoverage:
        """`reached` has the words of probes, by their places."""
        symbols, files = self.symbols, defaultdict[str, FileCoverage](FileCoverage)
        for index in self.indexes:
            rows, entry = symbols.rows(index), self._entry(index)
            for row in self._own_rows(rows):
                lines = files[self.source(row.file).name].lines
                lines[row.line] = lines.get(row.line, False) or self.has_run(max(row.offset, entry), reached)
            if rows and rows[0].file and (home := self.source(rows[0].file)).own:
                key = Function(symbols.function_name(index) or symbols.places(entry)[-1].function, rows[0].line)
                functions = files[home.name].functions
                functions[key] = functions.get(key, False) or self.has_run(entry, reached)
        if files or library_of(f"/{symbols.name}"):
            return CodeCoverage(dict(files), [symbols.trouble] if symbols.trouble else [])
        return self._by_names(reached)

    def has_run(self, offset: int, reached: Mapping[int, int]) -> bool:
        place, bit = divmod(self.layout.probe_at(offset), 32)
        return bool(reached.get(place, 0) >> bit & 1)

    def _own_rows(self, rows: list[Row]) -> Iterator[Row]:
        """The end of a block runs no code, and control may come to it from either side."""
        data = self.symbols.module.data
        for row in rows:
            is_code = row is rows[0] or data[row.offset] not in (END, _ELSE)
            if row.line and row.is_statement and is_code and row.file and self.source(row.file).own:
                yield row

    def _entry(self, index: int) -> int:
        """Of its first instruction, which has a probe."""
        return self.layout.first_probe_from(self.symbols.module.bodies[index].start)

    def _by_names(self, reached: Mapping[int, int]) -> CodeCoverage:
        symbols = self.symbols
        if not symbols.has_names:
            why = symbols.trouble or f"{symbols.name} has no source lines and no names. {debug_advice(symbols.module)}"
            return CodeCoverage({}, [why])
        functions: dict[Function, bool] = {}
        for index in symbols.module.bodies:
            name, home = symbols.function_name(index), symbols.home_of(index)
            if name and not is_runtime(name) and not (home and self.source(home).library):
                key = Function(name, 0)
                functions[key] = functions.get(key, False) or self.has_run(self._entry(index), reached)
        return CodeCoverage({symbols.name: FileCoverage({}, functions)} if functions else {})
