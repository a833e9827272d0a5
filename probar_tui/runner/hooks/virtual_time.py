"""Runs a playbook that has snapshots on virtual time, so that an animation is at the same frame in every run."""

import asyncio
from contextlib import suppress

from probar_tui.actions.base import Action
from probar_tui.actions.forms import Press
from probar_tui.actions.waiting import Assert, Wait
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.run import Run

STALL_S = 1.5
"""An action that takes longer than this is taken to be waiting for the app's timers."""


class VirtualTime(RunHook):
    """The app's clock moves only after an action, or while the run waits for the app."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def page_opened(self, tab: Tab) -> None:
        playbook, clock = self._run.playbook, self._run.clock
        pictured = {transition.to for transition in playbook.graph.transitions.values() if transition.looks()}
        pictured |= {name for name, state in playbook.graph.states.items() if state.looks()}
        await clock.configure(virtual=playbook.has_snapshots, still_in=sorted(pictured))
        if playbook.has_snapshots:
            await clock.install(tab)

    async def around_action(self, action: Action, perform: Perform) -> None:
        if not (self._run.playbook.has_snapshots and action.in_page) or action.type in ("snapshot", "accessible"):
            await perform()
            return
        monitor = self._run.current_tracker.monitor
        pause_ms = action.pause_ms if isinstance(action, Wait) else 0

        async def run_clock() -> None:
            await asyncio.sleep(STALL_S + (action.hold_ms if isinstance(action, Press) else pause_ms) / 1000)
            with suppress(PageFailure):
                while action.type != "navigate":
                    await monitor.idle()

        if pause_ms:
            await monitor.advance(pause_ms)
        ticking = asyncio.create_task(run_clock())
        try:
            await perform()
        finally:
            ticking.cancel()
        if not isinstance(action, Wait | Assert):
            await monitor.advance()
