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

COMMANDS = (
    "bench",
    "check",
    "dashboard",
    "demo",
    "doctor",
    "explore",
    "init",
    "lint",
    "load-test",
    "merge",
    "mutate",
    "playbook",
    "record",
    "replay",
    "schema",
    "score",
    "serve",
    "size",
    "symbolize",
    "test",
    "tree",
    "validate",
)


class Probar(DefaultGroup):
    """Loads a subcommand's file only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"probar_tui.cli.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=Probar, default="dashboard", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="probar")
def probar() -> None:
    """Serve, reload and test a WebAssembly app.

    With no command, probar opens the dashboard on PATH, or on the current folder.

    \b
    Examples:
      probar demo
      probar dist --port 3000
      probar test playbooks/boot.yaml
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
