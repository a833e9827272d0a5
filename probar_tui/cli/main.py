"""The `probar` command: its table of subcommands, and the one place where errors become messages and exit codes."""

import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

import click

from probar_tui import __version__
from probar_tui.cli.group import DefaultGroup
from probar_tui.core.errors import ExitCode, Location, ProbarError, SetupError

GROUPS = {
    "Start": {
        "demo": "Try probar on a small app",
        "init": "Write probar.yaml and a first playbook for your app",
        "doctor": "Check that this machine has what probar needs",
    },
    "Develop": {
        "serve": "Serve with hot reload, in plain lines",
        "check": "Boot the app, and say why it does not start",
        "lint": "Find broken links, imports, modules and glue",
        "tree": "List what is served",
    },
    "Test": {
        "test": "Run playbooks in a real browser",
        "validate": "Check playbooks (--static), or draw one (--export)",
        "explore": "Look for crashes, and write a playbook for each",
        "mutate": "List the changes to your code that no playbook notices",
        "score": "Say how well the app is tested, and what to add",
        "merge": "Join the results of shards",
    },
    "Debug": {
        "record": "Record a visit to the app",
        "replay": "Replay a recording, or step through it",
        "symbolize": "Give the source lines of a stack from production",
    },
    "Measure": {
        "size": "Say what makes a module big",
        "bench": "Time playbooks against a baseline",
        "load-test": "Load a server, and check its speed and its answers",
    },
    "Set up your editor": {"schema": "Print the JSON Schema of a config, playbook or scenario"},
}
"""What `--help` lists. It is written here so that the list loads no command."""
SECOND_SPELLINGS = ("dashboard", "playbook")
COMMANDS = tuple(sorted((*SECOND_SPELLINGS, *(name for group in GROUPS.values() for name in group))))


class Probar(DefaultGroup):
    """Loads a subcommand's file only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"probar_tui.cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come first, in groups."""
        width = max(map(len, COMMANDS))
        for title, summaries in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=Probar,
    default="dashboard",
    context_settings={"help_option_names": ["-h", "--help"]},
    options_metavar="[PATH | COMMAND] [OPTIONS]",
    subcommand_metavar="",
    epilog="`probar COMMAND --help` has its flags and examples; `probar . --help` has the dashboard's.",
)
@click.version_option(__version__, prog_name="probar")
def probar() -> None:
    """Serve, test and debug a WebAssembly app.

    `probar PATH` opens the dashboard on that folder, and `probar` on this one.
    """


def main() -> None:
    gc.set_threshold(20_000)  # The usual 700 spends a tenth of start-up looking for cycles among new classes.
    # A name that the terminal's encoding lacks is no reason to fail.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Windows gives a pipe its old code page, which lacks our symbols.
            is_legacy = sys.platform == "win32" and not stream.isatty() and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="replace")
    sys.exit(_exit_code())


def _exit_code() -> int:
    """Runs the command line."""
    try:
        return int(probar.main(prog_name="probar", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return ExitCode.INTERRUPTED
    except ProbarError as error:
        return _tell(error)
    except OSError as error:
        where = Location(Path(error.filename)) if isinstance(error.filename, str) else None
        return _tell(SetupError(f"{error.strerror or error}.", "Check the disk's space and the permissions.", where))


def _tell(error: ProbarError) -> int:
    from probar_tui.reports.console import console, problem_text

    for problem in error.problems:
        console(stderr=True).print(problem_text(problem))
    return error.exit_code
