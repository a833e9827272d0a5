"""Runs the build command when a source is saved."""

import asyncio
import hashlib
import os
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.config.settings import Settings
from probar_tui.core.errors import Location, Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.core.process import run_shell
from probar_tui.files.access import Access, matcher
from probar_tui.files.ignore import is_scratch
from probar_tui.files.scan import Change, join
from probar_tui.files.watch import Armed, Report, Watcher
from probar_tui.server.events import BuildEnded, BuildStarted
from probar_tui.server.pages import Pages
from probar_tui.server.reload import Reloader

_LANGUAGES = "rs c cc cpp cxx h hpp zig go ts tsx cs razor csproj swift kt odin wat wit scss"
USUAL_SOURCES = (
    *(f"*.{suffix}" for suffix in _LANGUAGES.split()),
    *("Cargo.toml", "Trunk.toml", "Makefile", "CMakeLists.txt", "go.mod", "asconfig.json", "!*.d.ts"),
    *("!pkg/", "!dist/", "!build/", "!obj/", "!zig-out/"),
)
_PAGE_SOURCES = ("*.html", "*.css", "*.js", "*.mjs")
MAX_OUTPUT_CHARS = 100_000
STRIKES = 3
STRIKES_IF_SAVED_BEFORE = 10
_PLACE = re.compile(r"(?<![\w./\\-])([\w./\\-]{1,300}\.\w+)[:(](\d{1,7})")
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|\([A-Z0-9])")


async def build_once(project: Project, bus: Bus, because: str = "") -> BuildEnded:
    command, began_s = project.settings.build, time.monotonic()
    bus.publish(BuildStarted(command, because))
    try:
        finished = await run_shell(command, project.build_folder, merged=True)
        exit_code, output = finished.exit_code, finished.stdout
    except OSError as error:
        exit_code, output = 1, f"Cannot run the command in {project.build_folder}: {error.strerror}."
    # A progress bar redraws its line after a carriage return; only the last drawing is kept.
    lines = _ESCAPES.sub("", output).replace("\r\n", "\n").strip("\n").split("\n")
    output = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    if len(output) > MAX_OUTPUT_CHARS:  # The first error is the one to read, and the summary is at the end.
        output = f"{output[: MAX_OUTPUT_CHARS // 2]}\n…\n{output[-MAX_OUTPUT_CHARS // 2 :]}"
    ended = BuildEnded(exit_code, output, (time.monotonic() - began_s) * 1000)
    bus.publish(ended)
    return ended


class Sources:
    """Which files in the build's folder are sources. The served folder never is, unless the sources are in it too."""

    def __init__(self, project: Project) -> None:
        folder, settings = project.build_folder, project.settings
        served = [project.root, *map(Path, settings.mounts.values())]
        self._outputs = tuple(f"{path.relative_to(folder).as_posix()}/" for path in served if folder in path.parents)
        # Pages are sources only where the build copies them, and outside the served folder they can have no other use.
        usual = (*(_PAGE_SOURCES if project.root != folder else ()), *USUAL_SOURCES)
        self._matches = matcher(settings.build_sources or usual, "build_sources")

    def __contains__(self, path: str) -> bool:
        return not path.startswith(self._outputs) and not is_scratch(path.rpartition("/")[2]) and self._matches(path)


class Builder:
    """Runs the build command after each save.

    A file that changes during a build may have been saved by the user, or written by the build. The change counts
    if the file's bytes differ from what the build began with, so a generator or a formatter costs one more build at
    most. A file that changes during several builds in a row is treated as an output.
    """

    def __init__(self, project: Project, bus: Bus, pages: Pages, reloader: Reloader) -> None:
        self.running_since: float | None = None
        self.last: BuildEnded | None = None
        self._project, self._bus, self._pages, self._reloader = project, bus, pages, reloader
        self._sources = Sources(project)
        self._access = Access(project.build_folder, Settings())
        self._watcher = Watcher(self._access, self._receive, poll=project.settings.poll)
        reloader.is_source = lambda location: any(path in self._sources for path in self._access.relative(location))
        self._found: list[str] = []
        self._digests: dict[str, bytes | None] = {}
        self._changed: dict[str, Change] = {}
        self._saved_before: set[str] = set()
        self._strikes: Counter[str] = Counter()
        self._armed, self._noticed = asyncio.Event(), asyncio.Event()
        self._asked = False
        self._ended_ns = 0

    @property
    def is_stale(self) -> bool:
        """What is served is older than the sources, because the last build failed."""
        return self.last is not None and self.last.exit_code != 0

    def first_error(self) -> Location | None:
        """The first source that the failed build's output names with a line, from its first error on."""
        output = self.last.output if self.last and self.is_stale else ""
        start = re.search(r"(?im)^.*\berror\b", output)
        for name, line in _PLACE.findall(output, start.start() if start else 0)[:100]:
            if os.path.isfile(path := self._project.build_folder / name):
                return Location(path, int(line))
        return None

    def ask(self) -> None:
        """Builds again though nothing was saved."""
        self._asked = True
        self._noticed.set()

    async def run(self) -> None:
        """Builds now and after each save, until it is cancelled. Pages reload when no more builds are due."""
        self._reloader.hold()
        self._watcher.start()
        try:
            await self._armed.wait()
            await self._remember(self._found)
            if self._project.settings.build_sources and not self._digests:
                message = f"No file in {self._project.build_folder} matches build_sources, so no save will build."
                self._bus.publish(Warned("build", Problem(message, "Correct its globs in probar.yaml.")))
            because: str | None = ""
            while True:
                passed = None
                while because is not None:
                    passed = await self._build(because)
                    because = await self._next_save(after_build=True)
                self._reloader.release(build_passed=passed)
                await self._noticed.wait()
                self._reloader.hold()
                because = await self._next_save(after_build=False)
        finally:
            self._reloader.release(build_passed=None)
            self._watcher.stop()

    def _receive(self, report: Report) -> None:
        if isinstance(report, Problem):
            self._bus.publish(Warned("build", report))
        elif isinstance(report, Armed):
            self._armed.set()
        elif not self._armed.is_set():
            self._found += (
                join(folder, name) for folder, listing in report.listings.items() if listing for name in listing.files
            )
        elif self._project.settings.watch:
            self._changed |= {change.path: change for change in report.changes if change.path in self._sources}
            if any(change.path in self._changed for change in report.changes):
                self._noticed.set()

    async def _remember(self, paths: list[str]) -> None:
        self._digests |= await asyncio.to_thread(lambda: {p: self._digest(p) for p in paths if p in self._sources})

    async def _build(self, because: str) -> bool:
        self.running_since = time.monotonic()
        self.last = ended = await build_once(self._project, self._bus, because)
        self.running_since, self._ended_ns = None, time.time_ns()
        failure = {"type": "build", "status": "failed", "command": self._project.settings.build, "output": ended.output}
        self._pages.greeting = failure if self.is_stale else None
        self._pages.broadcast(self._pages.greeting or {"type": "build", "status": "ok"}, outdates_pages=False)
        return not self.is_stale

    async def _next_save(self, *, after_build: bool) -> str | None:
        """Waits until the sources are quiet. Returns one that calls for a build, if any does."""
        while True:
            self._noticed.clear()
            await asyncio.sleep(self._project.settings.debounce_ms / 1000 + self._watcher.lag_s)
            if not self._noticed.is_set():
                break
        changed, self._changed = self._changed, {}
        before = {path: self._digests.get(path) for path in changed}
        await self._remember(list(changed))
        differing = {path for path in changed if self._digests[path] != before[path]}
        saved = {path for path, _, after in changed.values() if after and after.ctime_ns > self._ended_ns}
        self._saved_before |= saved
        if after_build:
            self._strikes = Counter({path: self._strikes[path] + 1 for path in differing - saved})
        asked, self._asked = self._asked, False
        due = saved or {path for path in differing if not self._is_output(path)}
        return min(due, default="" if asked else None)

    def _is_output(self, path: str) -> bool:
        limit = STRIKES_IF_SAVED_BEFORE if path in self._saved_before else STRIKES
        if self._strikes[path] == limit:
            message = f"'{path}' changed during each of the last {limit} builds, so it is taken for an output."
            self._bus.publish(Warned("build", Problem(message, f"Add '!{path}' to build_sources in probar.yaml.")))
        return self._strikes[path] >= limit

    def _digest(self, path: str) -> bytes | None:
        location = self._access.locate(path)
        with suppress(OSError):
            if os.path.isfile(location):
                with open(location, "rb") as file:
                    return hashlib.file_digest(file, "sha1").digest()
        return None
