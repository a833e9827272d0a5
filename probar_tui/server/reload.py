"""Decides when pages hear of a change, and what they do about it."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from probar_tui.config.project import Project
from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.ring import RecentKeys
from probar_tui.core.units import format_size
from probar_tui.files.access import Access
from probar_tui.files.ignore import IgnoreRules, Relevance
from probar_tui.files.mime import CSS, HTML, WASM, extension, mime_type
from probar_tui.files.scan import Change
from probar_tui.files.stamp import Stamp
from probar_tui.server.events import Action, ChangeKind, FileChanged
from probar_tui.server.pages import Pages
from probar_tui.wasm.sections import why_incomplete

PATIENCE_S = 3.0
"""How long an incomplete module may lie untouched, or files may keep changing, before the user is told."""
MAX_REQUESTED = 50_000
_MESSAGES_PER_TURN = 200


class Reloader:
    """Tells pages of changed files. Each file is announced once, at the end of a burst of changes.

    A page or style sheet is announced at its first save instead, and again at the end only if it changed again.
    """

    def __init__(self, project: Project, bus: Bus, pages: Pages, lag_s: Callable[[], float]) -> None:
        self.reload_count = 0
        """How often pages were told to reload or swap. A burst counts once."""
        self.is_source: Callable[[str], bool] = lambda _location: False
        """A build's source reaches pages through the build."""
        self._access = Access(project.root, project.settings)
        self._settings = project.settings
        self._bus = bus
        self._pages = pages
        self._lag_s = lag_s
        self._rules = IgnoreRules(project)
        self._always_reload = {f".{ending.lstrip('*.').lower()}" for ending in project.settings.full_reload_extensions}
        self._requested = RecentKeys(MAX_REQUESTED)
        self._pending: dict[str, Change] = {}
        self._announced_early: set[str] = set()
        self._given_up: dict[str, Change] = {}
        """Modules that stayed incomplete, and what a failed build wrote. They wait until they change again."""
        self._changed_at_s = self._module_changed_at_s = 0.0
        self._changed = asyncio.Event()
        self._free = asyncio.Event()
        self._free.set()
        self._owes_reload = False
        self._awaits_module = False
        """A module that pages use has been deleted, as a clean build begins by doing. They stay until there is one."""

    def hold(self) -> None:
        """A build is running. Until `release`, pages get style sheets and nothing else."""
        self._free.clear()

    def release(self, *, build_passed: bool | None) -> None:
        """What a failed build left behind waits for the next change to it, or for a build that passes."""
        if build_passed:
            self._pending, self._given_up = self._given_up | self._pending, {}
        elif build_passed is False:
            self._pending, self._given_up = {}, self._given_up | self._pending
        self._owes_reload = bool(build_passed) and self._settings.watch
        self._awaits_module &= not build_passed
        self._changed_at_s = time.monotonic() - self._quiet_s() + self._lag_s()
        self._changed.set()
        self._free.set()

    def note_request(self, path: str) -> bool:
        """True the first time that this file is asked for."""
        return self._requested.add(path)

    def note_changes(self, changes: Iterable[Change]) -> None:
        saved = []
        for path, before, after in changes:
            relevance = self._relevance(path)
            if relevance is Relevance.IGNORED:
                continue
            earlier = self._pending.get(path) or self._given_up.pop(path, None)
            self._pending[path] = Change(path, earlier.before if earlier else before, after)
            # Something that keeps writing to a file of its own must not hold back the app's.
            if relevance is Relevance.USED or not self._changed.is_set():
                self._changed_at_s = time.monotonic()
            if mime_type(path) == WASM:
                self._module_changed_at_s = time.monotonic()
                replaced = (change.after for change in self._pending.values() if mime_type(change.path) == WASM)
                self._awaits_module = not after and (
                    self._awaits_module or (path in self._requested and not any(replaced))
                )
            elif before and before.size and after and relevance is Relevance.USED:
                self._awaits_module = False  # This is a save, so the module may be gone for good.
            self._changed.set()
            # An empty file is most often the first half of a save.
            if after and after.size and mime_type(path) in (CSS, HTML) and path not in self._announced_early:
                saved.append(path)
        if saved and len(saved) <= _MESSAGES_PER_TURN:
            self._announce_early(dict.fromkeys(saved))

    async def run(self) -> None:
        """Ends each burst, until it is cancelled."""
        while True:
            await self._changed.wait()
            await self._wait_for_quiet()
            if not self._free.is_set():
                await self._free.wait()
                continue
            self._changed.clear()
            self._announced_early.clear()
            modules = [path for path, _, after in self._pending.values() if after and mime_type(path) == WASM]
            incomplete = await asyncio.to_thread(self._find_incomplete, modules) if modules else {}
            if self._changed.is_set() or not self._free.is_set():
                continue
            if incomplete:
                await self._wait_for_modules(incomplete)
            else:
                await self._announce_pending()

    def _announce_early(self, paths: Iterable[str]) -> None:
        is_building = not self._free.is_set() or any(mime_type(path) == WASM for path in self._pending)
        gone = self._gone()
        for path in paths:
            # A reload now would load half a module.
            if not is_building or self._action(self._pending[path]) == "css":
                self._announced_early.add(path)
                self.reload_count += self._action(self._pending[path]) != "none"
                self._announce(self._pending, path, gone)

    async def _announce_pending(self) -> None:
        gone = self._gone()
        batch, self._pending = self._pending, {}
        # A build can change what pages get without changing a served file, as through the proxy.
        matters = any(self._action(change) != "none" for change in batch.values() if change.before or change.after)
        if self._owes_reload and not matters:
            self._pages.reload()
        self.reload_count += matters or self._owes_reload
        self._owes_reload = False
        # Deletions go last, so that those which are half of a rename have been claimed.
        for number, path in enumerate(sorted(batch, key=lambda path: batch[path].after is None), 1):
            if path in batch:
                self._announce(batch, path, gone)
            if number % _MESSAGES_PER_TURN == 0:
                await asyncio.sleep(0)

    async def _wait_for_quiet(self) -> None:
        warn_at_s: float | None = time.monotonic() + self._quiet_s() + 3 * PATIENCE_S
        while (left_s := self._changed_at_s + self._quiet_s() - time.monotonic()) > 0:
            if warn_at_s and time.monotonic() > warn_at_s and self._pending and self._free.is_set():
                warn_at_s = None
                busiest = max(self._pending.values(), key=lambda change: change.after.ctime_ns if change.after else 0)
                hint = (
                    "Pages reload once files are quiet. If it is not part of the app, add it to ignore in probar.yaml."
                )
                self._bus.publish(Warned("reload", Problem(f"'{busiest.path}' keeps changing.", hint)))
            await asyncio.sleep(left_s)

    def _quiet_s(self) -> float:
        return self._settings.debounce_ms / 1000 + self._lag_s()

    async def _wait_for_modules(self, incomplete: dict[str, str]) -> None:
        """Returns at the next change. If the modules lie untouched for too long, says so and sets them aside."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._module_changed_at_s + PATIENCE_S - time.monotonic()):
                await self._changed.wait()
        if self._changed.is_set():
            return
        for path, reason in incomplete.items():
            self._given_up[path] = self._pending.pop(path)
            hint = "Pages reload when it is complete, or when another file is saved. Check that the build finished."
            self._bus.publish(Warned("reload", Problem(f"'{path}' is incomplete: {reason}.", hint)))

    def _find_incomplete(self, paths: list[str]) -> dict[str, str]:
        reasons = {}
        for path in paths:
            try:
                with open(self._access.locate(path), "rb") as file:
                    if reason := why_incomplete(file):
                        reasons[path] = reason
            except OSError:  # Gone again, which the watcher is about to say, or unreadable, which the request will.
                continue
        return reasons

    def _gone(self) -> dict[tuple[int, ...], str]:
        return {_identity(before): path for path, before, after in self._pending.values() if before and not after}

    def _announce(self, batch: dict[str, Change], path: str, gone: dict[tuple[int, ...], str]) -> None:
        """Takes `path` out of `batch`, and with it the old name if it is a rename."""
        change = batch.pop(path)
        _, before, after = change
        if not before and not after:  # It came and went within the burst.
            return
        kind: ChangeKind = "modified" if before and after else "created" if after else "deleted"
        action = self._action(change)
        source = gone.pop(_identity(after), None) if after and not before else None
        if source is not None:
            old = batch.pop(source)
            kind, before = "renamed", old.before
            action = "none" if action == self._action(old) == "none" else "reload"
        sizes = (before.size if before else None, after.size if after else None)
        summary = f"from {source}" if source else _summarise(*sizes)
        message = {
            "type": "file_change",
            "event": kind,
            "path": path,
            "timestamp": time.time_ns() // 1_000_000,
            "size_before": sizes[0],
            "size_after": sizes[1],
            "diff_summary": summary,
            "action": action,
            **({"from": source} if source else {}),
        }
        clients = self._pages.broadcast(message, outdates_pages=action != "none")
        self._bus.publish(FileChanged(kind, path, *sizes, summary, action, clients, source))

    def _relevance(self, path: str) -> Relevance:
        requested = path in self._requested
        if not requested and self.is_source(self._access.locate(path)):
            return Relevance.IGNORED
        return self._rules.judge(path, requested=requested)

    def _action(self, change: Change) -> Action:
        if self._awaits_module or self._relevance(change.path) is not Relevance.USED:
            return "none"
        can_swap = self._settings.css_inject and extension(change.path) not in self._always_reload
        return "css" if can_swap and change.after and mime_type(change.path) == CSS else "reload"


def _identity(stamp: Stamp) -> tuple[int, ...]:
    """What a rename keeps."""
    return stamp.inode, stamp.size, stamp.mtime_ns


def _summarise(size_before: int | None, size_after: int | None) -> str:
    if size_after is None:
        return "-"
    if size_before is None:
        return format_size(size_after)
    growth = size_after - size_before
    return f"{growth:+} {'byte' if abs(growth) == 1 else 'bytes'}"
