"""The last line of a result: the command that is most likely to help next."""

import os

import click

from probar_tui.core.text import one_line


def suggest(purpose: str, command: str) -> None:
    """Only under a result that is printed as text. It is no part of a report."""
    if click.get_current_context().params.get("format_name", "text") == "text":
        colour = False if os.environ.get("NO_COLOR") else None
        click.echo(f"Next, to {purpose}: {click.style(one_line(command), fg='cyan')}", color=colour)
