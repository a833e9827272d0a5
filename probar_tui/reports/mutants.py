"""What came of the mutants, as text and JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rich.text import Text

from probar_tui.core.text import count, one_line, shorten
from probar_tui.jobs.mutate import MutateResult
from probar_tui.mutation.results import Mutation, Tried
from probar_tui.reports.coverage import ReadSource, percent_text
from probar_tui.reports.suite import recap_lines

_WORDS = {"killed": "killed", "timeout": "timed out", "survived": "survived", "not_covered": "not covered"}


def told(mutant: Tried) -> str:
    """What changed, and who did not notice."""
    change = f"{mutant.change}, at column {mutant.column}" if mutant.column else mutant.change
    return f"{change}: not noticed by {', '.join(mutant.ran_by)}" if mutant.ran_by else f"{change}: no playbook runs it"


def tally(mutants: Sequence[Tried]) -> str:
    counts = Counter[str](mutant.status for mutant in mutants)
    return ", ".join(f"{counts[status]:,} {word}" for status, word in _WORDS.items() if counts[status])


def score_text(mutation: Mutation) -> str:
    text = f"{percent_text(mutation.score)} of {count(len(mutation.mutants), 'mutant')} killed"
    if interval := mutation.interval:
        text += f" (of all {mutation.possible:,}: {interval[0]:.0f}% to {interval[1]:.0f}%, at 95% confidence)"
    return text


def _missed_lines(mutants: Sequence[Tried], read_source: ReadSource) -> Iterator[Text]:
    missed = (mutant for mutant in mutants if not mutant.was_noticed)
    for (file, line), group in groupby(missed, lambda mutant: (mutant.file, mutant.line)):
        same, source = list(group), read_source(file)
        survivors = [mutant for mutant in same if mutant.status == "survived"]
        mark = ("✗ ", "red") if survivors else ("○ ", "yellow")
        yield Text.assemble(mark, (one_line(f"{file}:{line}"), "bold"), (one_line(f"  in {same[0].function}"), "dim"))
        yield from (Text(f"    {shorten(one_line(text.strip()), 140)}", "cyan") for text in source[line - 1 : line])
        yield from (Text(one_line(f"    {told(mutant)}")) for mutant in survivors)
        if unreached := len(same) - len(survivors):
            yield Text(f"    {count(unreached, 'mutant')} that no playbook reaches", "dim")


def mutate_lines(result: MutateResult, read_source: ReadSource) -> Iterator[Text]:
    mutation = result.mutation
    if result.unchanged:
        yield from recap_lines(result.unchanged.runs)
        yield from (Text(one_line(f"{problem} {problem.hint}"), "red") for problem in result.unchanged.troubles)
        yield Text("✗ The suite does not pass unchanged, so no mutant was tried.", "bold red")
        return
    yield from _missed_lines(mutation.mutants, read_source)
    for why in result.not_measured:
        yield Text(one_line(f"{why} Mutants that only it runs count as not covered."), "yellow")
    if mutation.mutants:
        yield Text.assemble("\n", (score_text(mutation), "bold"), f": {tally(mutation.mutants)}.")
    elif not (result.interrupted or result.trouble):
        yield Text("No mutant was tried: none is in the chosen lines, or in this shard.", "yellow")
    if result.interrupted or result.trouble:
        yield Text(one_line(result.trouble or "It was interrupted, so this is only the mutants so far."), "yellow")
    elif result.min_score is not None and mutation.mutants:
        verdict = f"The score is {percent_text(mutation.score)}, and must be {result.min_score:g}%."
        yield Text(f"✓ {verdict}", "bold green") if result.passed else Text(f"✗ {verdict}", "bold red")


def mutate_json(result: MutateResult) -> dict[str, Any]:
    trouble = "The suite does not pass unchanged." if result.unchanged else result.trouble
    error = {"error": {"message": trouble, "hint": ""}} if trouble else {}
    return {"passed": result.passed, "interrupted": result.interrupted, **result.mutation.as_json(), **error}
