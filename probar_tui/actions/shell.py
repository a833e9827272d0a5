"""The `shell` action."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import SHOWN_CHARS, Codes, expect_text, keep_as
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Text
from probar_tui.core.process import Finished, run_shell
from probar_tui.core.text import ending
from probar_tui.core.variables import REFERENCE

_SHELL_TOKEN = re.compile(r"""\\.|\$\{\w+\}|\$\(|<<|["'()]""", re.DOTALL)


def _quoting(line: str, names: set[str]) -> str:
    """Puts quotes around each bare `${name}` of these, which the shell would take for a pattern of file names."""
    inside: list[str] = []

    def follow(found: re.Match[str]) -> str:
        token, innermost = found[0], inside[-1] if inside else ""
        if innermost == "<<":  # A here-document is not globbed, and quotes in it are text.
            return token
        if token == {"'": "'", '"': '"', "(": ")", "$(": ")"}.get(innermost):
            inside.pop()
            return token
        is_bare = innermost not in ("'", '"')
        if (token == "$(" and innermost != "'") or (is_bare and token in ("'", '"', "(", "<<")):
            inside.append(token)
        return f'"{token}"' if is_bare and token[2:-1] in names else token

    return _SHELL_TOKEN.sub(follow, line)


async def shell(
    context: ActionContext, command: str | list[str], folder: Path, exit_codes: tuple[int, ...]
) -> Finished:
    """`${name}` is left for the shell, which reads it from its environment and never runs it."""
    line = command if isinstance(command, str) else ""
    for name in REFERENCE.findall(line):
        # Left to the shell, a name that is not set would be empty: `rm -r ${out}/x` must not run.
        if not re.search(rf"\b{name}=|\b(for|read)\b[-\w ]* {name}\b", line):
            context.variables.get(name)
    environment = context.variables.environment("".join(command))
    if line and sys.platform != "win32":
        command = _quoting(line, {name for name, value in environment.items() if re.search(r"[*?[]", value)})
    try:
        finished = await run_shell(command, folder, environment)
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
