"""`probar symbolize`: a stack from production, as source lines."""

import sys
from pathlib import Path

import click

from probar_tui.cli.output import as_json, deliver_lines, exit_code, output_options
from probar_tui.core.errors import InputError
from probar_tui.core.storage import read_input
from probar_tui.core.text import decode

MAX_TRACE_BYTES = 16 * 2**20


@click.command("symbolize")
@click.argument("module", type=click.Path(path_type=Path))
@click.argument("stack_file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@output_options()
def command(module: Path, stack_file: Path | None, format_name: str, report: tuple[Path, ...]) -> int:
    """Give the source lines of a stack. MODULE is the build that ran, with its debug information.

    The stack is read from STACK_FILE, or from standard input. It may be from any browser.

    \b
    Examples:
      probar symbolize build/app.wasm crash.txt
      echo 'at wasm-function[128]:0x3d7c' | probar symbolize build/app.wasm --format json
    """
    from probar_tui.cli import running
    from probar_tui.core.events import Bus
    from probar_tui.jobs import symbolize
    from probar_tui.reports.stacks import stack_json, stack_lines

    result = running.run(symbolize.run(symbolize.Options(module=module, trace=_read(stack_file)), Bus()))
    lines = list(stack_lines(result.stack, folds=False))
    deliver_lines(
        format_name, report, lines, json=lambda: as_json({"passed": result.passed, **stack_json(result.stack)})
    )
    return exit_code(result)


def _read(path: Path | None) -> str:
    hint = "Give only the lines of the stack."
    if path and path != Path("-"):
        return decode(read_input(path, MAX_TRACE_BYTES, hint))
    if sys.stdin.isatty():
        click.echo("Paste the stack, then press Ctrl+D (on Windows, Ctrl+Z and Enter).", err=True)
    content = sys.stdin.buffer.read(MAX_TRACE_BYTES + 1)
    if len(content) > MAX_TRACE_BYTES:
        raise InputError("This is more than 16 MB.", hint)
    return decode(content)
