"""Conditions in a frame or a popup."""

import json
from typing import Any

from probar_tui.browser import selector_engine
from probar_tui.browser.tab import Tab
from probar_tui.runner.monitor import BEAT_MS, Monitor
from probar_tui.runner.page_code import RUN, boot_script, compiled_functions


class FrameMonitor(Monitor):
    """Judges conditions in a frame or a popup. The machine's states, and the app's clock, stay the main page's."""

    def __init__(self, main: Monitor, tab: Tab) -> None:
        super().__init__(tab, main._playbook, main._variables, main._deadline)
        self._main, self._wanted, self._has_engine = main, main._wanted, True

    async def share_variables(self) -> None:
        await self._main.share_variables()
        self._sent = self._main._sent

    async def advance(self, ms: float = BEAT_MS) -> None:
        await self._main.advance(ms)

    async def idle(self) -> None:
        self._main.last_verdicts = self.last_verdicts
        await super().idle()

    async def _evaluate(self, expression: str) -> Any:
        """A frame gets the runtime when it is first asked, since most are never asked."""
        functions, variables = compiled_functions(self._playbook), json.dumps(self._main._sent)
        setup = f"{RUN}.conditions.define({functions}), {RUN}.conditions.setVariables({variables})"
        while (answer := await self._tab.evaluate(f"{RUN} ? ({setup}, {expression}) : '{RUN}'")) == RUN:
            await self._tab.evaluate(f"{{ {selector_engine.installation()} {boot_script()} void 0 }}")
        return answer
