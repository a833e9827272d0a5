"""`probar doctor`: what is installed, what is missing, and the command that mends it."""

from dataclasses import asdict
from pathlib import Path

import click

from probar_tui.cli.output import as_json, deliver_lines, output_options
from probar_tui.core.errors import ExitCode

_MARKS = {"ok": ("✓", "green"), "info": ("·", "dim"), "warning": ("⚠", "yellow"), "missing": ("✗", "red")}


@click.command("doctor")
@output_options()
def command(format_name: str, report: tuple[Path, ...]) -> int:
    """Report on this machine and on the project's settings.

    \b
    Example:
      probar doctor
    """
    from rich.text import Text

    from probar_tui.cli.running import run
    from probar_tui.core.text import one_line
    from probar_tui.jobs import doctor

    findings = run(doctor.run())
    lines = []
    for finding in findings:
        lines.append(Text.assemble(_MARKS[finding.status], (f" {finding.name:<11}", "bold"), one_line(finding.detail)))
        if finding.remedy:
            lines.append(Text(f"{'':13}{one_line(finding.remedy)}", "dim"))
    missing = {other.name for other in findings if other.status == "missing"}
    deliver_lines(
        format_name, report, lines, json=lambda: as_json({"passed": not missing, "checks": [*map(asdict, findings)]})
    )
    return ExitCode.ENVIRONMENT if missing - {"settings"} else ExitCode.BAD_INPUT if missing else ExitCode.OK
