"""The way to the target, which is tried before any load."""

import asyncio
import os
import socket
import ssl
import sys
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from probar_tui.core.errors import InputError, SetupError
from probar_tui.load.plan import Plan

PREFLIGHT_S = 10
_SPARE_FILES = 64

Origin = tuple[str, str, int]
"""A scheme, a host and a port."""


class Route(NamedTuple):
    address: str
    port: int
    host: str
    tls: ssl.SSLContext | None


def allow_files(connections: int) -> int:
    """Raises the limit on open files as far as it goes, and gives how many of `connections` then fit."""
    if sys.platform == "win32":
        return connections
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, connections + _SPARE_FILES):
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft := wanted, hard))
            break
        except (ValueError, OSError):
            soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return connections if soft == resource.RLIM_INFINITY else min(connections, soft - _SPARE_FILES)


def why(error: BaseException) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS: {getattr(error, 'verify_message', None) or error.reason}"
    if isinstance(error, OSError) and error.errno and not isinstance(error, socket.gaierror):
        return os.strerror(error.errno).lower()
    return str(getattr(error, "strerror", None) or error) or "no answer"


def origin_of(url: str) -> Origin:
    """Raises `ValueError` if it is no address that a browser would fetch."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"'{url}' is not an address")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def route_to(plan: Plan, url: str) -> Route:
    scheme, host, port = origin_of(url)
    return Route(host, port, host, _tls(plan.authority, insecure=plan.insecure) if scheme == "https" else None)


@cache
def _tls(authority: str, *, insecure: bool) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cadata=authority or None)
    except ssl.SSLError as error:
        raise InputError("The authority's certificate cannot be read.", "Give it as PEM.") from error
    if insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


async def preflight(plan: Plan) -> Route:
    """Connects, shakes hands and hangs up. It sends no request, so the server's count and the report's agree."""
    route = route_to(plan, plan.url)
    host, port, tls = route.host, route.port, route.tls
    try:
        async with asyncio.timeout(PREFLIGHT_S):
            transport, _ = await asyncio.get_running_loop().create_connection(asyncio.Protocol, host, port, ssl=tls)
    except ssl.SSLCertVerificationError as error:
        hint = "Name its authority with --ca-file, or pass --insecure."
        raise SetupError(f"The certificate of {host} is not trusted: {error.verify_message}.", hint) from None
    except (OSError, UnicodeError) as error:
        reason = "connection refused" if "Multiple exceptions" in str(error) else why(error)
        hint = "Check the address, and that its server is running."
        raise SetupError(f"Cannot connect to {host}:{port}: {reason}.", hint) from None
    peer = transport.get_extra_info("peername")
    transport.close()
    return route._replace(address=peer[0]) if peer else route
