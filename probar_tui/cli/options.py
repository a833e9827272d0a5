"""The flags of every command that serves. Each is named as its setting, and is None or empty unless it was given."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_SERVER_OPTIONS = (
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        metavar="N",
        help="The port; 0 picks any. Without it: 8080, else the next free one.",
    ),
    click.option("--host", metavar="ADDRESS", help="The address to listen on. 0.0.0.0 lets other devices in."),
    click.option("--allow-host", "allow_hosts", metavar="NAME", multiple=True, help="Answer to this host name too."),
    click.option("--cors/--no-cors", default=None, help="Let pages of any site read the served files."),
    click.option(
        "--isolation",
        type=click.Choice(["on", "credentialless", "off"], case_sensitive=False),
        help="Cross-origin isolation, which WebAssembly threads need. On by default.",
    ),
    click.option("--watch/--no-watch", default=None, help="Reload pages when files change. On by default."),
    click.option("--poll/--no-poll", default=None, help="Look for changes by polling, for mounts that send no events."),
    click.option("--verbose", is_flag=True, default=None, help="Say more about each change in the plain output."),
)


def server_options(command: F) -> F:
    for option in reversed(_SERVER_OPTIONS):
        command = option(command)
    return command
