"""Performs actions in one page, and looks at the states that they lead to."""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from probar_tui.browser.failure import PageFailure
from probar_tui.core.waiting import within
from probar_tui.playbook.actions import Action, Assert, Wait
from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Transition
from probar_tui.playbook.scene import Scene
from probar_tui.playbook.snapshot import Unverified

IGNORABLE_WAIT_S = 5
STALL_S = 1.5


class Performer:
    def __init__(self, book: Book, scene: Scene) -> None:
        self.book, self.scene = book, scene
        self.doing: Action | None = None
        """The action that is running."""
        self._monitor, self._deadline = scene.monitor, scene.deadline

    async def perform(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self.doing, self.scene.selector, self._monitor.last_verdicts = action, None, ()
            if action.in_page:  # What it sets off may be judged with a variable that the action before it kept.
                await self._monitor.share_variables()
            work = action.perform if action.in_page else partial(self.scene.go_outside, action)
            if self.book.has_snapshots and action.in_page and action.type not in ("snapshot", "accessible"):
                work = partial(self._in_stop_motion, action)
            if not action.ignore_errors:
                await work(self.scene)
                continue
            with suppress(PageFailure, TimeoutError):  # Waiting out the step's whole time would fail it after all.
                limit_s = min(self._deadline.left_s / 2, IGNORABLE_WAIT_S if action.in_page else math.inf)
                async with self._deadline.within(limit_s):
                    await work(self.scene)
        self.doing = self.scene.selector = None

    async def _in_stop_motion(self, action: Action, scene: Scene) -> None:
        """An action that has to wait for the app lets its clock run."""

        async def run_clock() -> None:
            await asyncio.sleep(STALL_S + (action.pause_ms / 1000 if isinstance(action, Wait) else 0))
            with suppress(PageFailure):
                while action.type != "navigate":
                    await self._monitor.idle()

        if isinstance(action, Wait) and action.pause_ms:
            await self._monitor.advance(action.pause_ms)
        clock = asyncio.create_task(run_clock())
        try:
            await action.perform(scene)
        finally:
            clock.cancel()
        if not isinstance(action, Wait | Assert):
            await self._monitor.advance()

    async def look(self, state: str, transition: Transition | None, *, is_first: bool) -> None:
        """Snapshots and accessibility, with the app held in the state that it has just entered."""
        graph, monitor = self.book.graph, self._monitor
        own = graph.states[state].looks() if is_first and state in graph.states else []
        looks = [
            *((one, state) for one in own),
            *((one, transition.id) for one in (transition.looks() if transition else ()) if transition),
        ]
        if not looks:
            if self.book.has_snapshots:
                await monitor.hold(still=False)
            return
        await monitor.hold(still=True)
        unverified = None
        try:
            if graph.observed and (await monitor.observed())[0] != state:
                raise Unverified(
                    f"The app had left '{state}' before it could be looked at.", "Look at a state that lasts."
                )
            for action, self.scene.subject in sorted(looks, key=lambda look: look[0].type != "snapshot"):
                try:
                    await self.perform([action])
                except Unverified as doubt:
                    unverified = doubt
        finally:
            with suppress(PageFailure, TimeoutError):
                await within(monitor.hold(still=False), 1)
        if unverified:
            raise unverified
