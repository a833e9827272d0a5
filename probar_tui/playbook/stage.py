"""Where a run takes place, and where it stands."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probar_tui.browser.engines import Browser
from probar_tui.core.lanes import Lane, Viewport
from probar_tui.core.project import Project
from probar_tui.playbook.itinerary import Itinerary
from probar_tui.playbook.variables import Variables


@dataclass(frozen=True)
class Stage:
    browser: Browser
    base_url: str
    project: Project
    viewport: Viewport
    own_server: bool = True
    browser_name: str = "chrome"
    updates_snapshots: bool = False
    handed_on: dict[Path, Variables] = field(default_factory=dict)
    """The tests of one spec share their variables."""
    served: set[Path] = field(default_factory=set)
    """The files that its own server has been asked for."""

    @property
    def lane(self) -> Lane:
        return Lane(self.browser_name, self.viewport)


@dataclass(frozen=True)
class Standing:
    """All that a run needs to carry on from before a step, once its page is as it was."""

    results: int
    variables: dict[str, Any]
    itinerary: Itinerary
    paths: list[list[str]]
    covered: set[str]
    unread: int
    """How many states the app had entered that the run had not dealt with."""
