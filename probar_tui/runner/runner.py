"""The one loop that takes a run's steps."""

import asyncio
from contextlib import suppress

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.events import Bus
from probar_tui.runner.events import StepEnded, StepStarted
from probar_tui.runner.hook import Decision, Recovery
from probar_tui.runner.hooks.registry import HOOKS
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step


class Runner:
    """Plays a run to its result. Everything else that takes part is a `RunHook` in `run.hooks`."""

    def __init__(self, run: Run, bus: Bus | None = None) -> None:
        self.run, self.bus = run, bus or Bus()
        self.running: Step | None = None
        self.interrupted = False
        """The task that awaited `play` was cancelled."""
        self._task: asyncio.Task[None] | None = None
        self._stopped = False
        self._closing_tab: Tab | None = None
        """The last tab for which `before_page_closes` was called."""
        run.hooks[:0] = [hook(run) for hook in HOOKS]

    async def play(self) -> RunResult:
        """Always ends with the teardown and a result, also when it is cancelled: see `interrupted`."""
        self._task = asyncio.create_task(self._steps())
        try:
            await self._task
        except asyncio.CancelledError:
            self._stopped = True
            self._absorb_interrupt()
        except BaseException:
            await self.run.finish(stopped=True)
            raise
        reported = len(self.run.results)
        self.running = None
        finishing = asyncio.create_task(self._finish())
        try:
            result = await (finishing if self.interrupted else asyncio.shield(finishing))
        except asyncio.CancelledError:
            if self.interrupted:  # Only a second interrupt cuts the teardown short.
                raise
            self._absorb_interrupt()
            result = await finishing
        for step in result.steps[reported:]:
            self.bus.publish(StepEnded(step))
        return result

    async def play_to_the_end(self) -> RunResult:
        """`play`, for a caller with no use for half a run: after the teardown, a cancellation is passed on."""
        result = await self.play()
        if self.interrupted:
            raise asyncio.CancelledError
        return result

    def stop(self) -> None:
        """Ends the steps. The teardown still runs."""
        if self._task:
            self._task.cancel()

    async def upcoming(self) -> Step | None:
        """The source's next step. Those that are skipped on the way to it are published."""
        known = len(self.run.results)
        step = await self.run.next_step()
        for skipped in self.run.results[known:]:
            self.bus.publish(StepEnded(skipped))
        return step

    async def _steps(self) -> None:
        while True:
            step = await self.upcoming()
            for hook in self.run.hooks:
                step = await hook.choose_step(step)
            if step is None or not await self._take(step):
                return
            for hook in self.run.hooks:
                await hook.step_closed(step)
            if step.is_final_look:
                await self._before_page_closes()

    async def _take(self, step: Step) -> bool:
        """Attempts the step, and recovers from its failure if a hook says how. False when the run ends here."""
        run = self.run
        while (result := await self._attempt(step)) and result.status == "failed":
            self.bus.publish(StepEnded(result))
            if (recovery := await self._recovery(step, result)) is None:
                run.record(step, result)
                return False
            step = recovery.step
            if recovery.decision is Decision.REWOUND:
                return True
            if recovery.decision is Decision.RETRY:
                continue
            run.move_past(step, result, skipped=recovery.decision is Decision.SKIP)
            if recovery.decision is Decision.SKIP:
                self.bus.publish(StepEnded(run.results[-1]))
            if not (detour := recovery.detour and run.step_for(recovery.detour)):
                return True
            step = detour
        run.record(step, result)
        if result:
            self.bus.publish(StepEnded(result))
        # What an engine cannot do leaves the app short of where the next steps start.
        self._stopped = result is not None and result.status == "unsupported" and step.kind in ("open", "actions")
        return not self._stopped

    async def _attempt(self, step: Step) -> StepResult | None:
        self.running = step
        self.bus.publish(StepStarted(step))
        for hook in self.run.hooks:
            await hook.before_step(step)
        result = await self.run.attempt(step)
        self.running = None
        for hook in self.run.hooks:
            await hook.after_step(step, result)
        return result

    async def _recovery(self, step: Step, result: StepResult) -> Recovery | None:
        try:
            for hook in self.run.hooks:
                if recovery := await hook.on_failure(step, result):
                    return recovery
        except asyncio.CancelledError:
            self.run.record(step, result)
            raise
        return None

    async def _before_page_closes(self) -> None:
        if self.run.tracker and (tab := self.run.tracker.tab) is not self._closing_tab:
            self._closing_tab = tab
            for hook in self.run.hooks:
                with suppress(PageFailure):  # The page may be gone, and the run has its verdict without this.
                    await hook.before_page_closes(tab)

    async def _finish(self) -> RunResult:
        try:
            for hook in self.run.hooks:
                await hook.before_finish()
            await self._before_page_closes()
        finally:
            result = await self.run.finish(stopped=self._stopped)
        for hook in self.run.hooks:
            result = await hook.after_finish(result)
        return result

    def _absorb_interrupt(self) -> None:
        if (caller := asyncio.current_task()) and caller.cancelling():
            self.interrupted = True
            caller.uncancel()
