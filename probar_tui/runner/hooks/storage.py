"""Saves a page's cookies, local storage and IndexedDB for other playbooks, and starts their pages with them."""

import asyncio
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.storage import write_atomically
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step

FORMAT_VERSION = 1


class SharedStorage(RunHook):
    """The app's own origin is stored as such, since each run's server has another port."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._state: dict[str, Any] | None = None
        self._origin = "{}://{}".format(*urlsplit(run.environment.base_url))

    async def prepare_page(self, tab: Tab) -> None:
        if not (name := self._run.playbook.definition.storage.load):
            return
        try:
            stored = json.loads(await asyncio.to_thread(self._file(name).read_bytes))
            origins = [
                origin | {"origin": self._origin} if origin["origin"] == stored["app"] else origin
                for origin in stored["origins"]
            ]
            state = {"cookies": stored["cookies"], "origins": origins, "indexed_db": stored["indexed_db"]}
        except (OSError, ValueError, LookupError, TypeError) as error:
            hint = "Run the playbook that saves it with `probar test` first."
            raise PageFailure(f"The storage '{name}' has not been saved.", hint) from error
        await tab.restore_storage(self._origin, state)

    async def before_verdict(self, step: Step) -> None:
        if step.is_final_look and self._run.playbook.definition.storage.save:
            self._state = await self._run.current_tracker.tab.storage(self._origin)

    async def after_finish(self, result: RunResult) -> RunResult:
        if (name := self._run.playbook.definition.storage.save) and self._state and result.status == "passed":
            stored = {"format_version": FORMAT_VERSION, "app": self._origin, **self._state}
            await asyncio.to_thread(write_atomically, self._file(name), json.dumps(stored), is_private=True)
        return result

    def _file(self, name: str) -> Path:
        return self._run.environment.project.state_folder / "storage" / f"{quote(name, safe='')[:200]}.json"
