"""`--format` and `--report`, the same for every command with a result."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from probar_tui.core.errors import ExitCode, InputError, Location, ProbarError, Problem, SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.files.stamp import stamp_of
from probar_tui.reports.formats import FORMATS, spare_from_report

if TYPE_CHECKING:
    from rich.text import Text

    from probar_tui.jobs.result import JobResult

F = TypeVar("F", bound=Callable[..., Any])

_WRITTEN = ("report", "output", "stream", "flamegraph", "export_playbook", "history", "trace")


def output_options(*formats: str) -> Callable[[F], F]:
    """Gives the command `format_name` and `report`. Every command has text and JSON."""
    known = ("text", "json", *formats)
    endings = ", ".join(ending for ending, name in FORMATS.items() if name in known)

    def check(_context: click.Context, _parameter: click.Parameter, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        for path in paths:
            if FORMATS.get(path.suffix.lower()) not in known:
                raise InputError(f"--report: '{path.name}' does not name a format.", f"End it in one of {endings}.")
            spare_from_report(path)
        return paths

    choice = click.Choice(known, case_sensitive=False)
    format_option = click.option(
        "--format", "format_name", type=choice, default="text", help="How to print the result."
    )
    report_option = click.option(
        "--report",
        type=click.Path(dir_okay=False, path_type=Path),
        multiple=True,
        callback=check,
        help=f"Write the result to FILE too, as its extension says: {endings}.",
    )

    def decorate(command: F) -> F:
        @wraps(command)
        def reporting(**options: Any) -> Any:
            _keep_apart(options)
            before = {path: stamp_of(str(path)) for path in options["report"]}
            try:
                return command(**options)
            except (ProbarError, KeyboardInterrupt) as error:
                owed = tuple(path for path, stamp in before.items() if stamp_of(str(path)) == stamp)
                _report_failure(error, options["format_name"], owed)
                raise

        return format_option(report_option(cast(F, reporting)))

    return decorate


def _keep_apart(options: Mapping[str, Any]) -> None:
    """A file that the command writes is named once."""
    values = ((name, value if isinstance(value, tuple) else (value,)) for name, value in options.items())
    named = [(name, path.resolve()) for name, some in values for path in some if isinstance(path, Path)]
    for name, path in named:
        if name in _WRITTEN and any(path == other and name != by for by, other in named):
            raise InputError("This file is given twice, and would be written over.", "Name another.", Location(path))


def _report_failure(error: BaseException, format_name: str, report: tuple[Path, ...]) -> None:
    """An earlier, green report must not stand. Only a failed check, such as the build, is also a result to print."""
    is_result = isinstance(error, ProbarError) and (error.exit_code == ExitCode.FAILED or format_name == "github")
    if report or is_result:
        from probar_tui.reports.failure import failure_renderers

        problem = error.problem if isinstance(error, ProbarError) else Problem("It was interrupted.")
        command = click.get_current_context().command.name or ""
        with suppress(SetupError):  # The first error is the one to tell.
            deliver(format_name if is_result else "text", report, failure_renderers(command, problem))


def as_json(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def deliver(format_name: str, report: tuple[Path, ...], renderers: Mapping[str, Callable[[], str | bytes]]) -> None:
    """Prints the result, unless it is text, which the command prints itself in colour; and writes the report."""
    if format_name != "text":
        rendered = renderers[format_name]()
        sys.stdout.buffer.write(rendered if isinstance(rendered, bytes) else rendered.encode(errors="replace"))
        sys.stdout.flush()
    for path in report:
        write_atomically(path, renderers[FORMATS[path.suffix.lower()]]())


def deliver_lines(
    format_name: str, report: tuple[Path, ...], lines: "Sequence[Text]", **others: Callable[[], str]
) -> None:
    """For a result whose text is ready all at once."""
    from probar_tui.reports.console import console

    for line in lines if format_name == "text" else ():
        console().print(line)
    deliver(format_name, report, {"text": lambda: "".join(f"{line.plain}\n" for line in lines), **others})


def exit_code(outcome: "JobResult | ProbarError") -> ExitCode:
    if isinstance(outcome, ProbarError):
        return outcome.exit_code
    if outcome.interrupted:
        return ExitCode.INTERRUPTED
    if outcome.setup_failed:
        return ExitCode.ENVIRONMENT
    return ExitCode.OK if outcome.passed else ExitCode.FAILED


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))
