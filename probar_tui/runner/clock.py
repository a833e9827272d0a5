"""The app's clock. `page/tape.js` takes it over, so that it can be held, run on virtual time, recorded and replayed."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Literal

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.waiting import within
from probar_tui.page import module_hook, script

TAPE = "window.__probarTape"
_PARTS = "player input transfer answers streams storage media state pieces memory checkpoints"


@cache
def _boot() -> str:
    parts = ", ".join(script(f"tape-{name}") for name in _PARTS.split())
    tape = f"{TAPE} ??= ({script('tape')})([{parts}]);"
    return f"if (window === top && location.protocol.startsWith('http')) {{ {module_hook()} {tape} }}"


class PageClock:
    """Controls the clock of a run's current tab. Until it is installed in one, the app has the browser's own."""

    def __init__(self) -> None:
        self.tab: Tab | None = None
        self.on_message: Callable[[dict[str, Any]], object] = lambda _message: None
        """Is given what the page has recorded or compared."""
        self._options: dict[str, object] = {}

    async def install(self, tab: Tab) -> None:
        """Does nothing in a tab that has it already."""
        if tab is self.tab:
            return
        self.tab = tab
        await tab.expose("__probarTaped", lambda text: self.on_message(json.loads(text)) if tab is self.tab else None)
        await tab.prepare(f"{_boot()} {TAPE}?.set({json.dumps(self._options)});")

    def spare(self) -> "PageClock":
        """A clock with the same options, for a second tab."""
        clock = PageClock()
        clock._options = self._options
        return clock

    async def take_over(self, spare: "PageClock") -> None:
        """Controls the other's tab from now on."""
        tab = self.tab = spare.tab
        spare.on_message = lambda message: self.on_message(message) if tab is self.tab else None
        await self._send_options()

    async def configure(
        self,
        *,
        virtual: bool | None = None,
        still_in: list[str] | None = None,
        hold_in: list[str] | Literal["*"] | None = None,
        frequent_checkpoints: bool | None = None,
        thorough: bool | None = None,
    ) -> None:
        """Changes the options that are given, for this tab and later ones.

        Time stops as a state is entered: in `still_in` for a picture, and in `hold_in` for the debugger.
        A `thorough` checkpoint has canvases and memory too.
        """
        given = {"metered": virtual, "stillAt": still_in, "holdAt": hold_in, "dense": frequent_checkpoints}
        given["thorough"] = thorough or frequent_checkpoints
        before = self._options
        self._options = before | {name: value for name, value in given.items() if value is not None}
        if before != self._options:
            await self._send_options()

    async def _send_options(self) -> None:
        if self.tab and not self.tab.gone:
            await self.tab.prepare(call := f"void {TAPE}?.set({json.dumps(self._options)})")
            await self.ask(call)

    async def hold(self, *, still: bool) -> None:
        await self.ask(f"void {TAPE}?.{'hold' if still else 'release'}()")

    async def ask(self, expression: str, *, waits: bool = False) -> Any:
        """`None` from a page that is hung or gone; and from one that is navigating, unless it `waits`."""
        if self.tab and not self.tab.gone and (waits or not self.tab.navigating):
            with suppress(PageFailure, TimeoutError):
                return await within(self.tab.evaluate(expression), PATIENCE_S)
        return None
