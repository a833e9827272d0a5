"""What goes wrong in a driven page, with Playwright's errors translated into it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.async_api import Error

_CALL = re.compile(r"^\w+\.\w+: (Error: )?")
_NO_SERVER = re.compile(r"^net::ERR_(CONNECTION_|NAME_|ADDRESS_|INTERNET_)")


class PageFailure(Exception):
    """Fails the step that is running."""

    def __init__(self, message: str, hint: str = "", *, stack: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.stack = stack


class DocumentChanged(PageFailure):
    """The page navigated while it was being asked; asking again may work."""


class Unresponsive(PageFailure):
    """The page is hung or still on its way, so asking it anything more would only add to the wait."""


class Unreachable(PageFailure):
    """No server answers at the address."""


class BrowserDied(PageFailure):
    """It is no fault of the app."""

    def __init__(self, hint: str = "") -> None:
        super().__init__("The browser closed or died.", hint)


class Unsupported(PageFailure):
    """probar cannot make this check here, so it neither passes nor fails."""


def cannot(engine: str, what: str) -> Unsupported:
    return Unsupported(f"In {engine}, probar cannot {what}.", "Keep this playbook to others with 'browsers: [chrome]'.")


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
        raise PageFailure(message) from error
