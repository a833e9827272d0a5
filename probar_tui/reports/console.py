"""The two streams of the plain output, and how a problem is worded on them."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from probar_tui.core.errors import Problem
from probar_tui.core.text import printable


def console(*, stderr: bool = False) -> Console:
    """Strings are printed as they are: never read as markup, highlighted or wrapped."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def warn(problems: Iterable[Problem]) -> None:
    for problem in dict.fromkeys(problems):
        console(stderr=True).print(problem_text(problem, "warning"))


def problem_text(problem: Problem, severity: str = "error") -> Text:
    text = Text.assemble((f"{severity}: ", "bold red" if severity == "error" else "bold yellow"))
    text.append(printable(str(problem)))
    if problem.hint:
        text.append(f"\n  {printable(problem.hint)}", "dim")
    return text
