"""The Score tab's rows on the modules' code: what the last `test --coverage` and `mutate` have found."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from probar_tui.config.project import Project
from probar_tui.core.text import one_line
from probar_tui.diagnosis.stacks.sources import Sources
from probar_tui.files.stamp import stamp_of
from probar_tui.instruments import stored
from probar_tui.instruments.coverage import CodeCoverage, FileCoverage, Tally
from probar_tui.mutation import results
from probar_tui.reports.coverage import annotated_lines, missed, percent_text
from probar_tui.reports.mutants import score_text, told
from probar_tui.tui.widgets.rows import keep_end, spread
from probar_tui.wasm.places import SourceFile

MAX_SHOWN_LINES = 5000


def stamps(project: Project) -> object:
    """It differs once either result does."""
    return [stamp_of(str(project.state_folder / name)) for name in (stored.FILE_NAME, results.FILE_NAME)]


@dataclass(frozen=True)
class CodeFile:
    name: str
    coverage: FileCoverage
    mutants: list[results.Tried]
    is_outdated: bool
    """It was saved after it was measured."""

    def row(self, width: int) -> Text:
        covered = Tally.of((self.coverage.lines or self.coverage.functions).values()).percent
        killed = Tally.of(mutant.was_noticed for mutant in self.mutants).percent
        right = Text(f"{percent_text(covered):>6} run {percent_text(killed):>6} killed", "dim")
        name = keep_end(one_line(self.name), max(4, width - right.cell_len - 5))
        return spread(Text.assemble("  ", ("! " if self.is_outdated else "  ", "yellow"), name), right, width)

    def lines(self, project: Project) -> Iterator[Text]:
        source, notes = Sources(project).read(self.name), defaultdict[int, list[str]](list)
        if self.is_outdated or not (source and (self.coverage.lines or self.mutants)):
            if self.is_outdated:
                yield Text("It has been saved since, so the lines may have moved.", "yellow")
            yield Text(one_line(f"Not run: {missed(self.coverage) or 'nothing'}"))
            return
        for mutant in self.mutants:
            notes[mutant.line] += [told(mutant)] if mutant.status == "survived" else []
        yield from annotated_lines(source[:MAX_SHOWN_LINES], self.coverage.lines, notes)


class CodeResults:
    """It reads files, so it is to be made in a thread."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._coverage, self._mutation = stored.last_coverage(project), results.last_mutation(project)
        covered, mutants = (self._coverage or CodeCoverage()).files, defaultdict(list)
        for mutant in self._mutation.mutants if self._mutation else ():
            mutants[mutant.file].append(mutant)
        kept = (project.state_folder / name for name in (stored.FILE_NAME, results.FILE_NAME))
        measured_s = min((path.stat().st_mtime for path in kept if path.is_file()), default=0)
        paths = {name: Sources(project).locate(SourceFile(name)).path for name in sorted({*covered, *mutants})}
        self.files = [
            CodeFile(
                name, covered.get(name, FileCoverage()), mutants[name], bool(path and path.stat().st_mtime > measured_s)
            )
            for name, path in paths.items()
        ]

    @property
    def summary(self) -> str:
        """For beside the total."""
        parts = [f"{percent_text(self._coverage.percent)} covered"] if self._coverage and self._coverage.files else []
        if self._mutation:
            parts.append(f"{percent_text(self._mutation.score)} killed")
        return "".join(f" · {part}" for part in parts)

    def lines(self, file: CodeFile) -> Iterator[Text]:
        yield Text.assemble(("enter", "bold blue"), one_line(f" opens {file.name}, with what ran and what survived."))
        if file.is_outdated:
            yield Text("! It has been saved since it was measured.", "yellow")
        yield Text(
            one_line(f"Not run: {missed(file.coverage) or 'nothing'}")
            if self._coverage
            else "`probar test --coverage` finds which lines run.",
            "dim",
        )
        yield Text(
            f"In all: {score_text(self._mutation)}.\n"
            if self._mutation
            else "`probar mutate` finds what no check would notice.\n",
            "dim",
        )
