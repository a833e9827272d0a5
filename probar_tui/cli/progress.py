"""What every job says on its way, on standard error."""

import click

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.text import one_line
from probar_tui.reports.console import warn
from probar_tui.server.events import BuildStarted


def progress_bus() -> Bus:
    """A bus for a job. It prints the start of a build, and each warning once."""
    bus, told = Bus(), set[Problem]()

    def warned(event: Warned) -> None:
        if event.problem not in told:
            told.add(event.problem)
            warn([event.problem])

    bus.subscribe(Warned, warned)
    bus.subscribe(BuildStarted, lambda event: click.echo(f"Building: {one_line(event.command)}", err=True))
    return bus
