"""Ends a check with real input once the app has taken another course than it did while it was explored."""

import asyncio

from probar_tui.actions.base import Action
from probar_tui.browser.failure import PageFailure
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.run import Run

STUCK_S = 10
_NEED_AN_ELEMENT = ("click", "drag", "press", "type", "select", "scroll")


class GivesUpWhenStuck(RunHook):
    """Without it, an action whose element never comes would wait out the time of all of the actions."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def around_action(self, action: Action, perform: Perform) -> None:
        if action.type not in _NEED_AN_ELEMENT:
            await perform()
            return
        watching = asyncio.create_task(self._watch())
        try:
            await perform()
        finally:
            watching.cancel()

    async def _watch(self) -> None:
        """A page that does not answer may be the hang that is being checked, so it gets all of its time."""
        await asyncio.sleep(STUCK_S)
        while not await self._run.current_tracker.tab.responds():
            await asyncio.sleep(STUCK_S)
        self._run.deadline.fail(PageFailure("An action did not find its element."))
