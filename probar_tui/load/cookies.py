"""One user's cookies for one origin, by the rules of RFC 6265.

The standard library's jar takes longer to write one Cookie header than the generator takes for a whole request.
"""

import math
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from probar_tui.load.route import Origin

MAX_COOKIES = 180
MAX_COOKIE_BYTES = 4096
"""Both are Chromium's limits."""


class Cookie(NamedTuple):
    value: bytes
    expires_at: float


class CookieJar:
    def __init__(self, origin: Origin) -> None:
        scheme, self._host, _ = origin
        self._is_secure = scheme == "https" or bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|::1", self._host))
        self._cookies: dict[tuple[bytes, bytes], Cookie] = {}
        """By path and name."""
        self._for_any_path: bytes | None = b""
        """The header's value, while it does not depend on the path."""
        self._next_expiry = math.inf

    def values(self) -> list[str]:
        return [cookie.value.decode(errors="replace") for cookie in self._cookies.values()]

    def value_of(self, name: str) -> bytes | None:
        return next((cookie.value for (_, own), cookie in self._cookies.items() if own == name.encode()), None)

    def store(self, set_cookie: bytes, target: bytes) -> None:
        """`target` is what was asked for, which gives the cookie its path if it names none."""
        pair, *rest = set_cookie.split(b";")
        name, has_value, value = pair.partition(b"=")
        attributes = {key.strip().lower(): text.strip() for key, _, text in (part.partition(b"=") for part in rest)}
        domain = attributes.get(b"domain", b"").decode("latin-1").lower().removeprefix(".")
        is_refused = (domain and not f".{self._host}".endswith(f".{domain}")) or (
            b"secure" in attributes and not self._is_secure
        )
        if is_refused or not has_value or len(pair) > MAX_COOKIE_BYTES:
            return
        path = attributes.get(b"path", b"")
        if not path.startswith(b"/"):
            path = target.partition(b"?")[0].rpartition(b"/")[0] or b"/"
        self._cookies[path, name.strip()] = Cookie(value.strip(), _expiry(attributes))
        self._tidy()

    def header(self, target: bytes) -> bytes:
        """The value of the Cookie header for a request; empty if there is none to send."""
        if self._next_expiry != math.inf and self._next_expiry <= time.time():
            self._tidy()
        return self._matching(target.partition(b"?")[0]) if self._for_any_path is None else self._for_any_path

    def _matching(self, asked: bytes) -> bytes:
        return b"; ".join(
            b"%b=%b" % (name, self._cookies[path, name].value)
            for path, name in sorted(self._cookies, key=lambda key: -len(key[0]))
            if asked == path or asked.startswith(path if path.endswith(b"/") else path + b"/")
        )

    def _tidy(self) -> None:
        now = time.time()
        alive = [(key, cookie) for key, cookie in self._cookies.items() if cookie.expires_at > now]
        self._cookies = dict(alive[-MAX_COOKIES:])
        self._next_expiry = min((cookie.expires_at for _, cookie in alive), default=math.inf)
        self._for_any_path = self._matching(b"/") if all(path == b"/" for path, _ in self._cookies) else None


def _expiry(attributes: dict[bytes, bytes]) -> float:
    if re.fullmatch(rb"-?\d{1,15}", max_age := attributes.get(b"max-age", b"")):
        return time.time() + int(max_age)
    if date := parsedate_tz(attributes.get(b"expires", b"").decode("latin-1")):
        try:
            return mktime_tz(date)
        except (ValueError, OverflowError):
            return math.inf
    return math.inf
