"""Performs actions in one page, and looks at the states that they lead to."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.actions.snapshot import Unverified
from probar_tui.browser.failure import BrowserDied, PageFailure
from probar_tui.core.waiting import within
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner.deadline import Deadline
from probar_tui.runner.frame_monitor import FrameMonitor
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.monitor import Monitor

IGNORABLE_WAIT_S = 5


class ActionExecutor:
    """Performs actions in one page, through the run's hooks."""

    def __init__(
        self,
        playbook: CompiledPlaybook,
        context: ActionContext,
        *,
        monitor: Monitor,
        deadline: Deadline,
        hooks: Sequence[RunHook],
    ) -> None:
        self.playbook, self.context, self.tab = playbook, context, context.tab
        self.monitor, self.deadline = monitor, deadline
        self.doing: Action | None = None
        """The action that is running."""
        self._hooks = hooks

    async def perform(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self.rest()
            self.doing = action
            if action.in_page:  # What it sets off may be judged with a variable that the action before it kept.
                await self.monitor.share_variables()
            work: Perform = partial(self._perform_in_place, action)
            for hook in reversed(self._hooks):
                work = partial(hook.around_action, action, work)
            if not action.ignore_errors:
                await work()
                continue
            with suppress(PageFailure, TimeoutError):  # Waiting out the step's whole time would fail it after all.
                limit_s = min(self.deadline.left_s / 2, IGNORABLE_WAIT_S if action.in_page else math.inf)
                async with self.deadline.within(limit_s):
                    await work()
        self.rest()

    def rest(self) -> None:
        """No action is running. One that fails leaves its place as it was, for the failure to be explained."""
        context = self.context
        context.tab, context.monitor, context.selector, context.waiting_for = self.tab, self.monitor, None, ""
        self.doing, self.monitor.last_verdicts = None, ()

    async def _perform_in_place(self, action: Action) -> None:
        """In the window and the frame that the action names."""
        context = self.context
        try:
            if action.window == "popup" and action.in_page:
                context.waiting_for = "a popup to be open"
                context.tab = await self.tab.popup()
            for selector in action.frame if action.in_page else ():
                context.tab = await context.tab.frame(context.element(selector))
            context.selector, context.waiting_for = None, ""
            if context.tab is not self.tab:
                context.monitor = FrameMonitor(self.monitor, context.tab)
            await action.perform(context)
        except BrowserDied:
            if action.window == "popup" and not await self._has_died():
                raise PageFailure(f"The popup closed during '{action.type}'.") from None
            raise

    async def _has_died(self) -> bool:
        await self.tab.responds()
        return self.tab.gone

    async def look(self, state: str, transition: Transition | None, *, is_first: bool) -> None:
        """Snapshots and accessibility, with the app held in the state that it has just entered."""
        graph, monitor = self.playbook.graph, self.monitor
        own = graph.states[state].looks() if is_first and state in graph.states else []
        looks = [
            *((action, state) for action in own),
            *((action, transition.id) for action in (transition.looks() if transition else ()) if transition),
        ]
        if not looks:
            if self.playbook.has_snapshots:
                await monitor.hold(still=False)
            return
        await monitor.hold(still=True)
        unverified = None
        try:
            if graph.observed and (await monitor.observed())[0] != state:
                raise Unverified(
                    f"The app had left '{state}' before it could be looked at.", "Look at a state that lasts."
                )
            for action, self.context.subject in sorted(looks, key=lambda look: look[0].type != "snapshot"):
                try:
                    await self.perform([action])
                except Unverified as doubt:
                    unverified = doubt
        finally:
            with suppress(PageFailure, TimeoutError):
                await within(monitor.hold(still=False), 1)
        if unverified:
            raise unverified
