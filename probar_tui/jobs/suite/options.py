"""Which playbooks to run, and how."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Mode
from probar_tui.instruments.rewriting import Instruments
from probar_tui.jobs.selection import Selection
from probar_tui.playbook.matrix import MatrixOverrides

if TYPE_CHECKING:
    from probar_tui.server.app import DevServer


class Shard(NamedTuple):
    number: int = 1
    total: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


@dataclass(frozen=True, kw_only=True)
class Filters:
    """A run must get through all of them."""

    grep: re.Pattern[str] | None = None
    """Is searched for in the playbook's name and in its file's path."""
    tags: tuple[str, ...] = ()
    """It must have one of these."""
    excluded_tags: tuple[str, ...] = ()
    last_failed: bool = False
    files: frozenset[Path] | None = None
    """For a watch: the playbooks that a save has touched."""


@dataclass(frozen=True, kw_only=True)
class Options:
    selection: Selection
    overrides: MatrixOverrides = field(default_factory=MatrixOverrides)
    only_config: BrowserConfig | None = None
    """Run in this one, and not in the whole matrix."""
    one_config_each: bool = False
    """Run each playbook only in the first place of its matrix."""
    filters: Filters = Filters()
    shard: Shard = field(default_factory=Shard)
    parallel: bool = False
    """Give each browser a worker of its own."""
    repeat: int = 1
    fail_fast: bool = False
    fail_on_flaky: bool = False
    builds: bool = True
    keeps_details: bool = False
    """Keep a picture of each step, and every request."""
    instruments: Instruments = field(default_factory=Instruments)
    min_coverage: float | None = None
    """In percent."""
    update_snapshots: bool = False
    headed: bool = False
    mode: Mode | None = None
    """Whether the debugger pauses. Without it, each project's settings decide."""
    breakpoints: Breakpoints | None = None
    server: "DevServer | None" = None
    """A running server to use in place of a new one."""

    def mode_in(self, project: Project) -> Mode:
        if self.mode or self.instruments:
            return self.mode or "off"
        if project.settings.debug == "stepThrough":
            return "step"
        return "breakpoints" if project.settings.debug or project.settings.break_on else "off"

    @property
    def is_debugged(self) -> bool:
        return any(self.mode_in(project) != "off" for project in self.selection.projects.values())

    @property
    def workers(self) -> int:
        """The debugger follows one run at a time."""
        return 1 if self.is_debugged else self.selection.first.settings.workers
