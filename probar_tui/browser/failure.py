"""What goes wrong in a page that probar drives."""

from enum import StrEnum

from probar_tui.core.frames import Stack


class FailureKind(StrEnum):
    """Why a step failed. Code decides by this, never by a message's words."""

    ACTION = "action"
    """An action could not be carried out."""
    CHECK = "check"
    """An assertion, invariant, guard, snapshot or budget does not hold."""
    TRANSITION = "transition"
    """The app changed state in a way that the machine does not allow."""
    TIMEOUT = "timeout"
    HANG = "hang"
    """The page does not answer."""
    APP_ERROR = "app_error"
    PAGE_CRASH = "page_crash"
    """The browser's process for the page ended."""
    DIVERGED = "diverged"
    """A replay differs from its recording."""
    NO_SERVER = "no_server"
    BROWSER_DIED = "browser_died"


class PageFailure(Exception):
    """Fails the step that is running."""

    kind = FailureKind.ACTION

    def __init__(
        self, message: str, hint: str = "", *, stack: Stack = Stack(), kind: FailureKind | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.stack = stack
        self.kind = kind or self.kind


class DocumentChanged(PageFailure):
    """The page navigated while it was being asked; asking again may work."""


class Unresponsive(PageFailure):
    """The page is hung or still on its way, so asking it anything more would only add to the wait."""

    kind = FailureKind.HANG


class NetworkFailure(PageFailure):
    """The browser could not fetch the page: no connection, a bad certificate or the like."""


class Unreachable(NetworkFailure):
    """No server answers at the address."""

    kind = FailureKind.NO_SERVER


class BrowserDied(PageFailure):
    """The browser has gone, which is no fault of the app."""

    kind = FailureKind.BROWSER_DIED

    def __init__(self, hint: str = "") -> None:
        super().__init__("The browser closed or died.", hint)


class Unsupported(PageFailure):
    """probar cannot make this check here, so it neither passes nor fails."""


def cannot(engine: str, what: str) -> Unsupported:
    return Unsupported(
        f"In {engine}, probar cannot {what}.", "To run this playbook only in Chrome, add 'browsers: [chrome]' to it."
    )


def not_a_frame(selector: str) -> PageFailure:
    return PageFailure(f"'{selector}' is not a frame.", "Give 'frame' the selector of an <iframe>.")
