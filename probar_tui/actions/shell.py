"""The `shell` action."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import SHOWN_CHARS, Codes, expect_text, keep_as
from probar_tui.actions.variables import REFERENCE
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Text
from probar_tui.core.process import Finished, run_shell
from probar_tui.core.text import ending


async def shell(
    context: ActionContext, command: str | list[str], folder: Path, exit_codes: tuple[int, ...]
) -> Finished:
    """`${name}` is left for the shell, which reads it from its environment and never runs it."""
    line = command if isinstance(command, str) else ""
    for name in REFERENCE.findall(line):
        # Left to the shell, a name that is not set would be empty: `rm -r ${out}/x` must not run.
        if not re.search(rf"\b{name}=|\b(for|read)\b[-\w ]* {name}\b", line):
            context.variables.get(name)
    try:
        finished = await run_shell(command, folder, context.variables.environment("".join(command)))
    except (OSError, ValueError) as error:
        raise PageFailure(f"Cannot run the command in {folder}: {error}.") from error
    if finished.exit_code not in exit_codes:
        expected = " or ".join(map(str, exit_codes))
        output = context.variables.mask(finished.stderr or finished.stdout).strip()[-SHOWN_CHARS:]
        raise PageFailure(f"The command {ending(finished.exit_code)}; expected exit code {expected}.", output)
    return finished


@dataclass(frozen=True, kw_only=True)
class Shell(Action):
    in_page = False
    type: Literal["shell"]
    command: Text
    """Runs in the project's folder, with the variables in its environment."""
    exit_code: Codes = (0,)
    contains: Text | None = None
    var: Text | None = None
    """The variable that keeps the standard output."""

    async def perform(self, context: ActionContext) -> None:
        finished = await shell(context, self.command, context.folder, self.exit_code)
        keep_as(context, self.var, finished.stdout.strip())
        expect_text(context, "output", finished.stdout + finished.stderr, self.contains)
