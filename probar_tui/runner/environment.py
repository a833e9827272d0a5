"""Where a run takes place."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from probar_tui.actions.variables import Variables
from probar_tui.browser.tab import Browser
from probar_tui.config.browsers import BrowserConfig, Viewport
from probar_tui.config.project import Project
from probar_tui.diagnosis.stacks.resolver import Stacks


@dataclass(frozen=True)
class RunEnvironment:
    """The browser, the server and the project of a run. Several runs may share one."""

    browser: Browser
    base_url: str
    project: Project
    viewport: Viewport
    own_server: bool = True
    is_headed: bool = False
    watches_for_hangs: bool = True
    """It costs a little time in each page, which a benchmark should not have."""
    browser_name: str = "chrome"
    updates_snapshots: bool = False
    output_suffix: str = ""
    """Keeps the files of a retry or a repeat apart from the first run's."""
    handed_on: dict[Path, Variables] = field(default_factory=dict)
    """The tests of one spec share their variables."""
    surroundings: dict[Viewport, dict[str, Any]] = field(default_factory=dict)
    """What a page has said of its size, language and time zone, which a recording keeps."""
    served: set[Path] = field(default_factory=set)
    """The files that its own server has been asked for."""
    give_workers: Callable[[str], object] = lambda _program: None
    """Has its own server add this program to workers' scripts from now on."""
    reset_server: Callable[[], object] = lambda: None
    """Is called for each fresh page, so that it meets the same faults as the first."""

    @cached_property
    def stacks(self) -> Stacks:
        return Stacks(self.project, self.base_url, own_server=self.own_server)

    @property
    def browser_config(self) -> BrowserConfig:
        return BrowserConfig(self.browser_name, self.viewport)
