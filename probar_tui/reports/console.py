"""The two streams of the plain output, and how a problem is worded on them."""

import asyncio
import os
import signal
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from rich.console import Console
from rich.text import Text

from probar_tui.core.errors import Problem
from probar_tui.core.text import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The reader has gone, as with `| head`. Rich would raise `SystemExit` through a run that is half done."""
        self.quiet = True
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())
        with suppress(RuntimeError):
            _interrupt(asyncio.get_running_loop())


@cache
def _interrupt(_loop: asyncio.AbstractEventLoop) -> None:
    """Once, since a second interrupt would cut the teardown short."""
    signal.raise_signal(signal.SIGTERM)


def console(*, stderr: bool = False) -> Console:
    """Strings are printed as they are: never read as markup, highlighted or wrapped."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def warn(problems: Iterable[Problem]) -> None:
    for problem in dict.fromkeys(problems):
        console(stderr=True).print(problem_text(problem, "warning"))


def problem_text(problem: Problem, severity: str = "error") -> Text:
    text = Text.assemble((f"{severity}: ", "bold red" if severity == "error" else "bold yellow"))
    text.append(printable(str(problem)))
    if problem.hint:
        text.append(f"\n  {printable(problem.hint)}", "dim")
    return text
