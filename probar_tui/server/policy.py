"""Who may talk to the server, and the headers that say so."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from probar_tui.config.settings import Settings
from probar_tui.core.errors import Problem
from probar_tui.core.text import shorten

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::(\d{1,5}))?", re.ASCII)
_EMBEDDER_POLICY = {"on": "require-corp", "credentialless": "credentialless"}


def _split(authority: str) -> tuple[str, str]:
    """The host's name and the port; both empty for anything else."""
    match = _AUTHORITY.fullmatch(authority.lower())
    return (match[1] or match[2], match[3] or "") if match else ("", "")


def _split_origin(origin: str) -> tuple[str, str]:
    scheme, _, authority = origin.partition("://")
    return _split(authority) if scheme in ("http", "https") else ("", "")


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost" or name.endswith(".localhost")


class Policy:
    """Decides which hosts and origins are allowed, and which headers each response gets."""

    def __init__(self, settings: Settings) -> None:
        self._cors = settings.cors
        self._users_headers = settings.headers
        self._own_name = settings.host.lower()
        self._allowed = [_split(name.removeprefix("*"))[0] for name in settings.allow_hosts]
        self.refuse_host = lru_cache(maxsize=64)(self._refuse_host)
        self.own_headers = {
            "Server": "probar",
            "Cache-Control": "no-cache",
            "Cross-Origin-Resource-Policy": "same-site",
        }
        """For probar's own routes and its refusals, which `cors` does not open."""
        if embedder_policy := _EMBEDDER_POLICY.get(settings.isolation):
            self.own_headers["Cross-Origin-Opener-Policy"] = "same-origin"
            self.own_headers["Cross-Origin-Embedder-Policy"] = embedder_policy

    def headers(self, origin: str | None) -> dict[str, str]:
        """A new dictionary of what every answer about a file carries."""
        headers = self._standard_headers(origin)
        if not self._users_headers:
            return headers
        by_name = {name.lower(): (name, value) for name, value in (*headers.items(), *self._users_headers.items())}
        return {name: value for name, value in by_name.values() if value}

    def _standard_headers(self, origin: str | None) -> dict[str, str]:
        headers = self.own_headers.copy()
        if self._cors:
            headers["Cross-Origin-Resource-Policy"] = "cross-origin"
            headers["Access-Control-Allow-Origin"] = headers["Access-Control-Expose-Headers"] = "*"
            return headers
        # Only here, or a service worker's cache would miss a script that it stored from a request with no Origin.
        if origin and is_loopback(_split_origin(origin)[0]):
            headers["Vary"] = "Origin"
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = "*"
        return headers

    def _refuse_host(self, host: str) -> Problem | None:
        """Refuses unknown host names, against DNS rebinding. An IP address cannot be rebound, so any is allowed."""
        name, _ = _split(host)
        if is_loopback(name) or _address(name) or (name and name == self._own_name) or self._is_listed(name):
            return None
        name = shorten(name or host, 100)
        hint = f"If that name is yours, pass --allow-host {name} or add it to allow_hosts in probar.yaml."
        return Problem(f"The host name '{name}' is not allowed.", hint)

    def refuse_reader(self, origin: str, host: str) -> Problem | None:
        """Why the browser will keep a page of `origin` from reading a file."""
        name, port = _split_origin(origin)
        if self._cors or is_loopback(name) or (name, port) == _split(host) or self._is_listed(name):
            return None
        hint = "To let any site read the served files, pass --cors."
        return Problem(f"A page of '{shorten(origin, 100)}' may not read this file.", hint)

    def refuse_socket(self, origin: str | None, host: str) -> Problem | None:
        """Refuses a WebSocket from another origin. Browsers leave this check to the server."""
        if origin is None:
            return None
        (name, port), (own_name, own_port) = _split_origin(origin), _split(host)
        is_same_name = name == own_name or (is_loopback(name) and is_loopback(own_name))
        if (name and is_same_name and port == own_port) or self._is_listed(name):
            return None
        hint = "If it is your own proxy or tunnel, name it with --allow-host or allow_hosts in probar.yaml."
        return Problem(f"A page of '{shorten(origin, 100)}' may not listen for changes.", hint)

    def _is_listed(self, name: str) -> bool:
        return bool(name) and any(
            name == entry.lstrip(".") or (entry.startswith(".") and name.endswith(entry)) for entry in self._allowed
        )
