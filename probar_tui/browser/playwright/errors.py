"""Translates Playwright's errors into `PageFailure`s."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.async_api import Error

from probar_tui.browser.failure import BrowserDied, DocumentChanged, NetworkFailure, PageFailure, Unreachable

_CALL = re.compile(r"^\w+\.\w+: (Error: )?")
_NO_SERVER = re.compile(r"^net::ERR_(CONNECTION_|NAME_|ADDRESS_|INTERNET_)")


@contextmanager
def translated(doing: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # When its driver dies, Playwright raises a plain Exception.
        if not isinstance(error, Error) and type(error) is not Exception:
            raise
        reason = _CALL.sub("", str(error).partition("\n")[0])
        if re.search(r"context was destroyed|no such frame|Cannot find context|destroyed before query", reason):
            raise DocumentChanged("The page navigated away.") from error
        if "has been closed" in reason or "onnection closed" in reason:
            raise BrowserDied from error
        message = f"{doing}: {reason}" if doing else reason
        if _NO_SERVER.search(reason):
            raise Unreachable(message, "Check the address, and that its server is running.") from error
        if "net::" in reason:
            raise NetworkFailure(message) from error
        raise PageFailure(message) from error
