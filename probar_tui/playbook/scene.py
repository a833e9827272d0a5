"""What an action works with, and how a step says that it failed."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.page import script
from probar_tui.playbook.deadline import Deadline
from probar_tui.playbook.results import Verdict
from probar_tui.playbook.variables import Variables

if TYPE_CHECKING:
    from probar_tui.playbook.actions import Action
    from probar_tui.playbook.monitor import Monitor


class CheckFailure(PageFailure):
    """A failure that comes with the verdicts behind it."""

    def __init__(self, message: str, verdicts: tuple[Verdict, ...], hint: str = "") -> None:
        super().__init__(message, hint)
        self.verdicts = verdicts


@dataclass
class Scene:
    tab: Tab
    monitor: "Monitor"
    variables: Variables
    deadline: Deadline
    base_url: str
    folder: Path
    """The project's folder, from which a playbook's file names count."""
    own_folder: Path
    """The playbook's folder."""
    output_folder: Path
    go_outside: "Callable[[Action, Scene], Awaitable[None]]"
    """Performs an action that is not in the page."""
    snapshots: Path
    look: str
    """What tells one baseline from another of the same name: the engine, the viewport and the theme."""
    updates_snapshots: bool
    baselines: set[Path]
    """Those that the run has matched."""
    selector: str | None = None
    """The element that the running action waits for, to explain a timeout."""
    subject: str = ""
    """The state or step that is being looked at."""
    seen: list[Verdict] = field(default_factory=list)
    """What the step's snapshots and accessibility checks have found."""

    async def look_at(self, call: str) -> Any:
        """Calls `page/looks.js`."""
        return await self.tab.evaluate(f"(window.__probarLooks ??= {script('looks')}).{call}")

    def element(self, selector: str) -> str:
        self.selector = self.variables.expand_selector(selector)
        return self.selector

    def address(self, url: str) -> str:
        """`/` is the app: the served folder, or the address given with --url, with any path that it has."""
        url = self.variables.expand_url(url)
        if url in ("", "/"):
            return self.base_url
        base_path = urlsplit(urljoin(self.base_url, ".")).path
        under_base = url.startswith("/") and not url.startswith(("//", base_path))
        try:
            return urljoin(self.base_url, f".{url}" if under_base else url)
        except ValueError as error:
            raise PageFailure(f"'{url}' is not an address: {error}.") from error

    def existing_file(self, name: str, *, beside_first: bool = False) -> Path:
        name = self.variables.expand(name)
        for folder in (self.own_folder, self.folder) if beside_first else (self.folder, self.own_folder):
            if os.path.isfile(folder / name):
                return folder / name
        raise PageFailure(f"There is no file '{name}'.", f"Names count from {self.folder} or the playbook's folder.")
