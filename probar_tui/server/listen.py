"""Opens the listening sockets."""

import errno
import os
import socket
import sys

from probar_tui.core.errors import SetupError

DEFAULT_PORT = 8080
BACKLOG = 1024
_ATTEMPTS = 100
_EVERY_ADDRESS = ("", "0.0.0.0", "::")
_NO_IPV6 = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT, errno.EPROTONOSUPPORT)


def listen(host: str, port: int | None) -> list[socket.socket]:
    """One socket an address, all on the same port. Without a port: the default, else the next free one."""
    # Even a port that the system picks for 127.0.0.1 can be taken on ::1.
    candidates = range(DEFAULT_PORT, DEFAULT_PORT + _ATTEMPTS) if port is None else [port] * (1 if port else _ATTEMPTS)
    for candidate in candidates:
        try:
            return _listen_on(host, candidate)
        except (OSError, UnicodeError) as error:
            code = getattr(error, "errno", None)
            if code == errno.EACCES and port:
                raise SetupError(f"Not allowed to listen on port {port}.", "Give a --port above 1023.") from error
            if code not in (errno.EADDRINUSE, errno.EACCES):
                reason = os.strerror(code) if code and code > 0 else "there is no such host"
                hint = "Give --host an address of this machine, or 0.0.0.0 for all of them."
                raise SetupError(f"Cannot listen on '{host}': {reason}.", hint) from error
    message = f"Port {port} is already in use." if port else "Found no free port."
    raise SetupError(message, "Stop what is using it, or give another with --port; --port 0 picks any.")


def _listen_on(host: str, port: int) -> list[socket.socket]:
    if host.lower() != "localhost":
        return [_open(host.strip("[]"), port)]
    # Browsers try both for "localhost", so another program on either one would get our pages' requests.
    first = _open("127.0.0.1", port)
    try:
        return [first, _open("::1", first.getsockname()[1])]
    except OSError as error:
        if error.errno in _NO_IPV6:
            return [first]
        first.close()
        raise


def _open(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if port and sys.platform != "linux":
        # These systems let us bind one address while another server has all of them, and its requests would come here.
        with socket.socket(family) as probe:
            if sys.platform != "win32":
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if family == socket.AF_INET6:
                probe.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            probe.bind(("", port))
    return socket.create_server((address, port), family=family, backlog=BACKLOG)


def network_addresses(host: str) -> list[str]:
    """Where other devices can reach a server that listens on every address."""
    if host.strip("[]") not in _EVERY_ADDRESS:
        return []
    import psutil

    found = (address for card in psutil.net_if_addrs().values() for address in card if address.family == socket.AF_INET)
    return sorted(entry.address for entry in found if not entry.address.startswith("127."))


def host_and_port(host: str, port: int) -> str:
    """As in a URL, where an IPv6 address has brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def origin_of(host: str, port: int, *, https: bool) -> str:
    name = host.strip("[]")
    if name in _EVERY_ADDRESS:
        name = "localhost"
    return f"{'https' if https else 'http'}://{host_and_port(name, port)}"
