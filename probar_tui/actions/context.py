"""What an action works with."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urljoin, urlsplit

from probar_tui.actions.checks import Check, Verdict
from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.page import script


class Conditions(Protocol):
    """Runs a playbook's JavaScript in the page."""

    async def run(self, source: str) -> Any:
        """Runs a script once, and returns its value."""

    async def expect(self, checks: Sequence[Check]) -> tuple[Verdict, ...]:
        """Gives the checks a few seconds to hold."""

    async def wait_for(self, checks: Sequence[Check]) -> tuple[Verdict, ...]:
        """Waits until the checks hold, or the step's time is up."""

    async def soon(self, holds: Callable[[], Awaitable[bool]]) -> bool:
        """Gives something the few seconds that an assertion has to come true."""

    async def pass_time(self, ms: float) -> None:
        """Lets so much time pass on the app's clock, which may be a virtual one."""

    async def selectors(self) -> list[str]:
        """The simple selectors of what is on the page."""


class TimeLimit(Protocol):
    """The time that the step has left."""

    @property
    def left_s(self) -> float: ...

    def within(self, limit_s: float) -> AbstractAsyncContextManager[object]:
        """A shorter limit on a part of the step. Raises `TimeoutError`."""


@dataclass(kw_only=True)
class ActionContext:
    """The page, the variables and the folders that an action may use."""

    tab: Tab
    """Where the running action takes place: the page, or a frame or popup of it."""
    main_tab: Tab
    monitor: Conditions
    variables: Variables
    deadline: TimeLimit
    base_url: str
    folder: Path
    """The project's folder, which a playbook's file names are relative to."""
    own_folder: Path
    """The playbook's folder."""
    output_folder: Path
    snapshots: Path
    look: str
    """What tells one baseline from another of the same name: the engine, the viewport and the theme."""
    updates_snapshots: bool
    baselines: set[Path]
    """Those that the run has matched."""
    selector: str | None = None
    """The element that the running action waits for, to explain a timeout."""
    waiting_for: str = ""
    """Anything else that it waits for, such as "a download"."""
    subject: str = ""
    """The state or step that is being looked at."""
    seen: list[Verdict] = field(default_factory=list)
    """What the step's snapshots and accessibility checks have found."""

    async def look_at(self, call: str) -> Any:
        """Calls `page/looks.js`."""
        await self.tab.need_selectors()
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
        raise PageFailure(
            f"There is no file '{name}'.", f"Give a path relative to {self.folder} or to the playbook's folder."
        )
