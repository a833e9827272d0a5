"""The way to the target, which is tried before any load, and each request as the bytes that are sent."""

import asyncio
import os
import socket
import ssl
import sys
from base64 import b64encode
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from probar_tui import __version__
from probar_tui.core.errors import InputError, SetupError
from probar_tui.load.plan import Plan, Request

PREFLIGHT_S = 10
_SPARE_FILES = 64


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


async def preflight(plan: Plan) -> Route:
    """Connects, shakes hands and hangs up. It sends no request, so the server's count and the report's agree."""
    url, tls = urlsplit(plan.url), None
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    if url.scheme == "https":
        try:
            tls = ssl.create_default_context(cadata=plan.authority or None)
        except ssl.SSLError as error:
            raise InputError("The authority's certificate cannot be read.", "Give it as PEM.") from error
        if plan.insecure:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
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
    return Route(peer[0] if peer else host, port, host, tls)


def as_bytes(plan: Plan, request: Request) -> bytes:
    """A path that starts with / is under the address's folder, as it is in a playbook."""
    base = urlsplit(plan.url)
    is_outside = request.path.startswith("/") and not request.path.startswith(urljoin(base.path, "."))
    url = urlsplit(urljoin(plan.url, ("." if is_outside else "") + request.path))
    target = quote(
        url.path + (f"?{url.query}" if url.query else ""), safe="/?%&=:@!$'()*+,;[]~", errors="surrogateescape"
    )
    headers = {"Host": base.netloc.rpartition("@")[2].encode("idna").decode(), "User-Agent": f"probar/{__version__}"}
    headers["Accept"] = "*/*"
    if base.username:
        secret = unquote(f"{base.username}:{base.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(secret.encode()).decode()}"
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers["Content-Length"] = str(len(request.body))
    if not plan.keep_alive:
        headers["Connection"] = "close"
    lines = {name.lower(): f"{name}: {value}\r\n" for name, value in (*headers.items(), *request.headers.items())}
    return f"{request.method} {target} HTTP/1.1\r\n{''.join(lines.values())}\r\n".encode() + request.body
