"""`probar test --watch`: runs the playbooks, and then again those that a save has touched."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from probar_tui.actions.forms import Upload
from probar_tui.config.project import CONFIG_NAME, Project
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.text import ending
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.jobs import test
from probar_tui.jobs.build import BuildFailed
from probar_tui.jobs.serve import Workspace
from probar_tui.jobs.suite.options import Options
from probar_tui.jobs.suite.plan import plan
from probar_tui.jobs.suite.results import RoundEnded, RoundStarted, RunSettled, SuiteResult
from probar_tui.playbook.parts import actions_in
from probar_tui.server.events import BuildEnded, BuildStarted, FileChanged

POLL_S = 0.2

Stamps = dict[Path, Stamp | None]


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: stamp_of(str(path)) for path in paths}


class Watch:
    """A playbook rests on its own file, its includes and mocks' files, the config, and each file its page asked for."""

    def __init__(
        self,
        read_options: Callable[[], Options],
        list_files: Callable[[], Iterable[Path]],
        bus: Bus,
        reports: Iterable[Path] = (),
    ) -> None:
        """`read_options` reads the playbooks anew, and `list_files` finds their files. Writing `reports` is no save."""
        self._reports = {path.resolve() for path in reports}
        self._read_options, self._list_files, self._bus = read_options, list_files, bus
        self._rests_on: dict[Path, set[Path]] = {}
        self._known: Stamps = {}
        self._workspaces: list[Workspace] = []
        self._saved_elsewhere: set[Path] = set()
        """With --url, where probar cannot see what a page asks for: every save in the project."""
        self._owed: set[Path] = set()
        """Saves whose runs bad input or a failed build has put off."""

    async def run(self) -> None:
        """Until it is cancelled."""
        options = self._read_options()
        plan(options)  # Bad input at the start is an error, as in a single run.
        async with AsyncExitStack() as stack:
            for project in {project.folder: project for project in options.selection.projects.values()}.values():
                await self._follow(project, options, stack)
            self._bus.subscribe(RunSettled, self._note)
            saved: set[Path] = set()
            during: set[Path] = set()
            while True:
                await self._builds_done()
                began_ns = time.time_ns()
                outcome = await self._round(saved)
                self._known = _stamps(self._watched())
                # A file that changes during round after round is written by a playbook, and is no save.
                written = {path for path in during if path.suffix.lower() not in (".yaml", ".yml")}
                during = {path for path, stamp in self._known.items() if _is_since(stamp, began_ns)} - written
                if outcome:
                    self._bus.publish(RoundEnded(outcome))
                if isinstance(outcome, SuiteResult) and outcome.interrupted:
                    raise asyncio.CancelledError
                saved = during or await self._next_save()

    async def _follow(self, project: Project, options: Options, stack: AsyncExitStack) -> None:
        """The dashboard's engines build after each save of a source, and tell of saves."""
        url, quiet = options.selection.url, project.having(port=0, host="localhost", open=False, lint=False, watch=True)
        if url:
            workspace = Workspace(replace(quiet.having(build="", break_on=()), root=project.folder))
            workspace.bus.subscribe(FileChanged, lambda event: self._note_save(project.folder / event.path))
        elif project.settings.build and options.builds:
            workspace = Workspace(quiet)
            workspace.bus.subscribe(BuildStarted, self._bus.publish)
            workspace.bus.subscribe(BuildEnded, self._build_ended)
        else:
            return
        self._workspaces.append(await stack.enter_async_context(workspace))

    def _note_save(self, path: Path) -> None:
        """A run writes pictures of its own."""
        if path not in self._reports and path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
            self._saved_elsewhere.add(path)

    def _build_ended(self, ended: BuildEnded) -> None:
        if ended.exit_code:
            self._bus.publish(RoundEnded(BuildFailed(f"The build {ending(ended.exit_code)}.", ended.output)))

    async def _builds_done(self) -> None:
        builders = [workspace.builder for workspace in self._workspaces if workspace.builder]
        while any(builder.last is None or builder.running_since or builder.is_stale for builder in builders):
            await asyncio.sleep(POLL_S)

    async def _round(self, saved: set[Path]) -> SuiteResult | ProbarError | None:
        """`None` if the saves have touched no run."""
        self._owed |= saved
        try:
            options = self._read_options()
            touched = self._touched(options)
            options = replace(options, builds=False, filters=replace(options.filters, files=touched))
            if self._rests_on:
                options = replace(options, filters=replace(options.filters, last_failed=False))
            if not plan(options).runs:
                self._owed.clear()
                return None
            self._bus.publish(RoundStarted(tuple(sorted(saved))))
            self._rests_on = {path: files for path, files in self._rests_on.items() if path not in touched}
            outcome: SuiteResult | ProbarError = await test.run(options, self._bus)
            self._owed.clear()
        except ProbarError as error:
            outcome = error
            places = (problem.where.file for problem in error.problems if problem.where)
            self._rests_on.setdefault(Path(), set()).update(places)
        return outcome

    def _touched(self, options: Options) -> frozenset[Path]:
        """Those that have not run yet too, and those that load the storage of one that is touched."""
        playbooks = options.selection.playbooks
        files = {playbook.path for playbook in playbooks}
        if self._owed - files - set[Path]().union(*self._rests_on.values()) and options.selection.url:
            return frozenset(files)
        touched = {path for path in files if not self._owed.isdisjoint(self._rests_on.get(path, self._owed | {path}))}
        if not self._owed:
            touched |= files - self._rests_on.keys()
        names = {playbook.definition.storage.save for playbook in playbooks if playbook.path in touched} - {None}
        return frozenset(
            touched | {playbook.path for playbook in playbooks if playbook.definition.storage.load in names}
        )

    def _note(self, event: RunSettled) -> None:
        playbook, project = event.planned.playbook, event.planned.project
        names = [mock.file for mock in playbook.definition.mocks if mock.file]
        names += [
            name for _, action in actions_in(playbook.definition) if isinstance(action, Upload) for name in action.path
        ]
        missing = (
            urlsplit(request.url).path.removeprefix(project.settings.base) for request in event.result.failed_requests
        )
        self._rests_on.setdefault(playbook.path, set()).update(
            (playbook.path, project.folder / CONFIG_NAME, *playbook.included, *(event.served or ())),
            (folder / name for name in names for folder in (project.folder, playbook.path.parent)),
            (project.root / (unquote(path).lstrip("/") or "index.html") for path in missing),
        )

    def _watched(self) -> set[Path]:
        try:
            files = set(self._list_files())
        except (ProbarError, OSError):  # As while the config is half written. It is among the other files.
            files = set()
        return files.union(*self._rests_on.values())

    async def _next_save(self) -> set[Path]:
        """Waits for a change, and then until the files are quiet."""
        self._saved_elsewhere.clear()
        last = self._known
        while True:
            await asyncio.sleep(POLL_S)
            await self._builds_done()
            now = await asyncio.to_thread(lambda: _stamps(self._watched()))
            changed = {path for path, stamp in now.items() if stamp != self._known.get(path)} | self._saved_elsewhere
            if changed and now == last:
                return changed
            last = now


def _is_since(stamp: Stamp | None, since_ns: int) -> bool:
    return stamp is not None and since_ns <= stamp.ctime_ns <= time.time_ns()
