"""The system's change events for a set of folders, through watchfiles."""

import os
import sys
from collections.abc import Iterable

from probar_tui.files.access import Access

# inotify pays for every folder, so it is given only those that matter. Elsewhere one watch covers a tree for nothing.
PER_FOLDER = sys.platform == "linux"
_STEP_MS = 5
_GROUP_MS = 20
_MAX_TRUSTED_EVENTS = 2000  # The system's queue may have overflowed, and watchfiles does not pass that on.


class Notifier:
    """Raises `OSError` when the system cannot watch, as when its limits are reached."""

    def __init__(self, access: Access, folders: Iterable[str]) -> None:
        # watchfiles.watch() cannot say when its watches are in place; its documented backend can.
        from watchfiles._rust_notify import RustNotify

        self._access = access
        locations = [access.locate(folder) for folder in (folders if PER_FOLDER else ["", *access.mounts])]
        while True:
            locations = [location for location in locations if _can_watch(location)]
            try:
                self._backend = RustNotify(locations, False, False, 0, not PER_FOLDER, False)
                return
            except (FileNotFoundError, PermissionError):
                if all(map(_can_watch, locations)):
                    raise

    def wait(self, timeout_ms: int) -> set[str] | None:
        """The paths that events named. None if some were lost, and then this notifier must be replaced."""
        try:
            events = self._backend.watch(_GROUP_MS, _STEP_MS, timeout_ms, None)
        except (RuntimeError, OSError):  # A name that is not UTF-8, for one.
            return None
        if isinstance(events, str):
            return set()
        if len(events) > _MAX_TRUSTED_EVENTS:
            return None
        return {path for _, location in events for path in self._access.relative(location)}

    def close(self) -> None:
        self._backend.close()


def _can_watch(location: str) -> bool:
    try:
        location.encode()
    except UnicodeEncodeError:
        return False
    return os.path.isdir(location) and os.access(location, os.R_OK)
