"""Measures WebAssembly memory during a run."""

from probar_tui.browser.tab import Tab
from probar_tui.diagnosis.profiling import profile_tab
from probar_tui.runner.hooks.base import RunHook
from probar_tui.runner.run import Run


class MemoryProfiler(RunHook):
    """Fills the run's `profile`, if it has one."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def page_opened(self, tab: Tab) -> None:
        profile, environment = self._run.profile, self._run.environment
        if profile:
            await profile_tab(tab, profile, environment.project.settings, own_server=environment.own_server)
