"""The thread that scans the served folder and then keeps up with it."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from probar_tui.core.errors import Problem
from probar_tui.files.access import Access
from probar_tui.files.notify import PER_FOLDER, Notifier
from probar_tui.files.scan import Change, Scanner, Update
from probar_tui.files.stamp import Stamp, stamp_of

POLL_S = 0.2
COLD_RESCAN_S = 60
MAX_FOLLOWED = 1000
SAMPLE_S = 1
_WAIT_MS = 50
_SLICE_S = 0.01


@dataclass(frozen=True, slots=True)
class Armed:
    """From now on, changes are noticed."""

    polling: bool


Report = Update | Armed | Problem


class _Stopped(Exception):
    pass


class Watcher:
    """Calls `report` on the event loop that starts it."""

    def __init__(self, access: Access, report: Callable[[Report], object], *, poll: bool) -> None:
        self.lag_s = 0.0
        """How long a change can go unseen."""
        self._access = access
        self._receive = report
        self._polling = poll
        self._scanner = Scanner(access)
        self._notifier: Notifier | None = None
        self._root_inodes: list[int | None] = []
        self._followed: dict[str, Stamp | None] = {}
        self._sampled: dict[str, Stamp | None] = {}
        """Files that pages use and that events should cover, as last reported."""
        self._unreported: set[str] = set()
        self._followed_due = self._poll_due = self._sample_due = 0.0
        self._cold_due = time.monotonic() + COLD_RESCAN_S
        self._started_ns = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="probar-watcher", daemon=True)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._started_ns = time.time_ns()
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(timeout=1)  # A dead network mount must not keep probar from ending.

    def follow(self, path: str) -> None:
        """A page asked for this file: notice its changes even where no folder is watched. Safe from any thread."""
        stamps = self._followed if self._scanner.is_cold(path) else self._sampled
        if path not in stamps and len(stamps) < MAX_FOLLOWED:
            stamps[path] = stamp_of(self._access.locate(path))

    def _report(self, report: Report) -> None:
        with suppress(RuntimeError):  # The loop has closed while this thread was stuck on a slow disk.
            self._loop.call_soon_threadsafe(self._receive, report)

    def _run(self) -> None:
        try:
            self._scan_first()
            if not self._polling:
                self._arm()
            self._hand_over()
            self._report(Armed(self._polling))
            while not self._stop.is_set():
                self._poll() if self._polling else self._listen()
                self._check_followed()
                self._read_cold()
                self._hand_over()
                self._check_events_arrive()
        except _Stopped:
            pass
        except Exception as error:
            self._report(Problem(f"The file watcher failed: {error!r}.", "Files are still served. Restart probar."))
        finally:
            self._disarm()

    def _scan_first(self) -> None:
        self._finish(self._scanner.walk(""))
        listings, found = self._scanner.take()
        # The port opens before this scan ends, so a page may hold an older version of what was saved meanwhile.
        window_ns = range(self._started_ns, time.time_ns())
        saved = [
            Change(path, new, new) for path, _, new in found if new and max(new.mtime_ns, new.ctime_ns) in window_ns
        ]
        self._report(Update(listings, saved))

    def _listen(self) -> None:
        assert self._notifier is not None
        self._take_in(self._notifier.wait(1 if self._scanner.backlog else _WAIT_MS))
        if self._scanner.unwatched and (PER_FOLDER or "" in self._scanner.unwatched):
            self._arm()
        elif not PER_FOLDER:
            self._scanner.unwatched.clear()

    def _take_in(self, paths: set[str] | None) -> None:
        # Nothing is watching a root that was deleted, and a parent that moves says nothing.
        if paths is None or self._inodes() != self._root_inodes:
            self._scanner.unwatched.add("")
        if paths:
            self._finish(self._scanner.refresh(paths))

    def _arm(self) -> None:
        """Watches the folders now known, then reads those again that nothing was watching."""
        fresh, self._scanner.unwatched = self._scanner.unwatched, set()
        if "" in fresh:
            self._disarm()  # All is about to be read again, so its events are not needed.
        old, self._root_inodes = self._notifier, self._inodes()
        try:
            # A watch cannot be added to a running notifier. The two overlap so that no event falls between them.
            self._notifier = Notifier(self._access, self._scanner.warm)
        except (OSError, RuntimeError) as error:
            if old:  # There may be room for one set of watches, if not for two.
                self._scanner.unwatched.add("")
                self._arm()
                return
            self._polling = True
            hint = "Changes are found by polling, which is slower. On Linux, raise the fs.inotify limits."
            self._report(Problem(f"The system cannot watch this folder: {error}", hint))
        if old:
            with closing(old):
                self._take_in(old.wait(1))
        self._finish(self._scanner.walk_each(fresh))

    def _disarm(self) -> None:
        if self._notifier:
            self._notifier.close()
            self._notifier = None

    def _poll(self) -> None:
        self._stop.wait(_SLICE_S if self._scanner.backlog else _WAIT_MS / 1000)
        if (began := time.monotonic()) >= self._poll_due:
            self._finish(self._scanner.walk(""))
            took_s = time.monotonic() - began
            rest_s = max(POLL_S, 3 * took_s)  # A large or slow folder gets a quarter of the time at most.
            self._poll_due = began + took_s + rest_s
            self.lag_s = took_s + rest_s + _WAIT_MS / 1000

    def _check_followed(self) -> None:
        if time.monotonic() < self._followed_due:
            return
        self._followed_due = time.monotonic() + POLL_S
        changes = []
        for path, before in self._followed.copy().items():
            if (after := stamp_of(self._access.locate(path))) != before:
                self._followed[path] = after
                changes.append(Change(path, before, after))
        if changes:
            self._scanner.backlog.extend({change.path.rpartition("/")[0] for change in changes})
            self._report(Update({}, changes))

    def _check_events_arrive(self) -> None:
        """Switches to polling if a file changes with no event. Some network and container mounts never send any."""
        if self._polling or time.monotonic() < self._sample_due:
            return
        self._sample_due = time.monotonic() + SAMPLE_S
        changed = {path for path, stamp in self._sampled.copy().items() if stamp_of(self._access.locate(path)) != stamp}
        if silent := changed & self._unreported:
            self._polling = True
            self._disarm()
            message = f"'{min(silent)}' changed, and the system sent no event for it, as on some mounts."
            self._report(Problem(message, "Changes are found by polling from now on. To start that way, pass --poll."))
        self._unreported = changed

    def _read_cold(self) -> None:
        now = time.monotonic()
        if self._scanner.backlog:
            self._cold_due = now + COLD_RESCAN_S
        elif now >= self._cold_due:
            self._cold_due = now + COLD_RESCAN_S
            self._scanner.revisit_cold()
        while self._scanner.backlog and time.monotonic() < now + _SLICE_S:
            self._scanner.read_cold()

    def _hand_over(self) -> None:
        if (update := self._scanner.take()).listings:
            for path, _, stamp in update.changes:
                if path in self._sampled:
                    self._sampled[path] = stamp
                    self._unreported.discard(path)
            self._report(update)

    def _finish(self, steps: Iterator[None]) -> None:
        for _ in steps:
            if self._stop.is_set():
                raise _Stopped

    def _inodes(self) -> list[int | None]:
        return [_inode(folder) for folder in (self._access.root, *self._access.mounts.values())]


def _inode(location: str) -> int | None:
    try:
        return os.stat(location).st_ino
    except OSError:
        return None
