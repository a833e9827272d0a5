"""The flags of every command that serves. Each is named as its setting, and is None or empty unless it was given."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from probar_tui.config import browsers, parsers
from probar_tui.core.errors import InputError, Location
from probar_tui.core.units import parse_bytes, parse_ms

F = TypeVar("F", bound=Callable[..., Any])


def spelled(read: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], object]:
    def callback(_context: click.Context, _parameter: click.Parameter, value: Any) -> object:
        try:
            return None if value in (None, ()) else read(value)
        except ValueError as error:
            raise click.BadParameter(f"{error}.") from error

    return callback


_ADDRESS_OPTIONS = (
    click.option(
        "--isolation",
        type=click.Choice(["on", "credentialless", "off"], case_sensitive=False),
        help="Cross-origin isolation, which WebAssembly threads need. On by default.",
    ),
    click.option("--spa/--no-spa", default=None, help="Answer a navigation to a missing page with the app's page."),
    click.option("--base", metavar="/PATH/", callback=spelled(parsers.base), help="Serve the app under this path."),
    click.option(
        "--proxy",
        multiple=True,
        metavar="/PREFIX=URL",
        callback=spelled(parsers.proxies),
        help="Pass these requests and WebSockets on to a backend.",
    ),
)
_SITE_OPTIONS = (
    *_ADDRESS_OPTIONS,
    click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="'K: V'",
        callback=spelled(parsers.headers),
        help="Add this header to every answer.",
    ),
    click.option("--build", metavar="COMMAND", help="Run this first, and again whenever a source is saved."),
    click.option(
        "--throttle",
        metavar="PROFILE",
        callback=spelled(parsers.throttle),
        help=f"A slow network: {', '.join(parsers.LINKS)}, or a rate such as 500kbps/200ms.",
    ),
)
_MEMORY_OPTIONS = (
    click.option("--memory-profile", is_flag=True, default=None, help="Measure WebAssembly memory and its growth."),
    click.option(
        "--threshold",
        "memory_threshold",
        metavar="SIZE",
        callback=spelled(parse_bytes),
        help="More memory than this, such as 100MB, fails a check or a test; serving warns.",
    ),
)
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
    click.option("--open/--no-open", default=None, help="Open the app in your browser."),
    click.option("--https/--no-https", default=None, help="Serve over TLS, with a certificate made on this machine."),
    *_SITE_OPTIONS,
    *_MEMORY_OPTIONS,
    click.option("--watch/--no-watch", default=None, help="Reload pages when files change. On by default."),
    click.option("--poll/--no-poll", default=None, help="Look for changes by polling, for mounts that send no events."),
    click.option(
        "--lint/--no-lint", default=None, help="Lint at the start and after each save, as the dashboard does."
    ),
    click.option("--verbose", is_flag=True, default=None, help="Say more about each change in the plain output."),
    click.option("--debug/--no-debug", default=None, help="Trace each request: how it was resolved, and the response."),
    click.option(
        "--verbosity",
        type=click.Choice(["minimal", "normal", "verbose", "trace"], case_sensitive=False),
        help="Trace errors only; warnings too; every request (the default); or probar's inner state too.",
    ),
    click.option(
        "--log-file",
        type=click.Path(dir_okay=False, resolve_path=True),
        help="Append the trace to FILE.",
    ),
    click.option(
        "--break-on", multiple=True, metavar="SPEC", help="request=GLOB holds those requests until you decide."
    ),
)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


FILE = click.Path(dir_okay=False, path_type=Path)
root_option = click.option("--root", type=click.Path(file_okay=False, path_type=Path), help="Serve this folder.")
url_option = click.option(
    "--url",
    metavar="URL",
    callback=spelled(parsers.address),
    help="Use the app at this address, and start no server.",
)
timeout_option = click.option(
    "--timeout",
    "timeout_ms",
    metavar="TIME",
    callback=spelled(parse_ms),
    help="How long to wait for the app. Without it, 30s.",
)
browsers_option = click.option(
    "--browsers",
    metavar="A,B",
    callback=spelled(browsers.read_browsers),
    help=f"Of {', '.join(browsers.ENGINES)}.",
)


def new_file(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Path | None:
    """For what a user goes on to edit."""
    if path and path.exists():
        raise InputError("This file is there already.", "Name a new one, or delete it first.", Location(path))
    return path


no_tui_option = click.option("--no-tui", is_flag=True, help="Print plain lines in place of the dashboard.")
server_options = together(*_SERVER_OPTIONS)
address_options = together(*_ADDRESS_OPTIONS)
"""Those that lint needs to know the site by."""
memory_options = together(*_MEMORY_OPTIONS)
site_options = together(*_SITE_OPTIONS)
"""Those that change what a page gets, for a command that serves only itself."""


def percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.strip().removesuffix("%"))) <= 100:
            return number
    raise ValueError(f"'{text}' is not a percentage; give a number from 0 to 100")


min_coverage_option = click.option(
    "--min-coverage", metavar="N", callback=spelled(percent), help="Exit with 1 if under N% of the lines have run."
)
