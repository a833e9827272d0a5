"""Actions on the page as a whole."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import keep_as
from probar_tui.browser.failure import DocumentChanged, PageFailure
from probar_tui.config.fields import OptionalSelector, Read, Text, lowered
from probar_tui.core.storage import write_atomically


@dataclass(frozen=True, kw_only=True)
class Navigate(Action):
    is_repeatable = True

    type: Literal["navigate"]
    url: Text

    async def perform(self, context: ActionContext) -> None:
        await context.tab.goto(context.address(self.url))
        await context.tab.loaded()


_LEAVE = """{
  window.__probarLeaving = true;
  for (const type of ["popstate", "pagehide"]) addEventListener(type, () => delete __probarLeaving, {once: true});
  %s;
}"""
_MOVES = {"reload": "location.reload()", "back": "history.back()", "forward": "history.forward()"}


@dataclass(frozen=True, kw_only=True)
class History(Action):
    """Reloads the page, or goes back or forward, as the browser's buttons do."""

    is_repeatable = True

    type: Literal["reload", "back", "forward"]

    async def perform(self, context: ActionContext) -> None:
        tab, address = context.tab, ""
        context.waiting_for = "the page to reload" if self.type == "reload" else f"a page to go {self.type} to"
        with suppress(DocumentChanged):
            await tab.evaluate(_LEAVE % _MOVES[self.type])
        while not address:
            await asyncio.sleep(0.02)
            with suppress(DocumentChanged):
                address = await tab.evaluate("window.__probarLeaving ? '' : document.documentURI")
        if address == "about:blank":
            raise PageFailure("There is no page to go back to.", "The app was the first page that this run opened.")
        if address.startswith(("chrome-error:", "about:neterror")):
            raise PageFailure(f"The page did not load on '{self.type}'.", "Offline, it needs a service worker.")
        await tab.loaded()


@dataclass(frozen=True, kw_only=True)
class Script(Action):
    is_repeatable = True

    type: Literal["script"]
    code: Text
    """An expression, or statements that may await and return."""
    var: Text | None = None
    """The variable that keeps the result."""

    async def perform(self, context: ActionContext) -> None:
        keep_as(context, self.var, await context.monitor.run(self.code))


@dataclass(frozen=True, kw_only=True)
class Screenshot(Action):
    type: Literal["screenshot"]
    name: Text = "screenshot"
    """Kept as NAME.png with the run's other output, under .probar/."""
    path: Text | None = None
    selector: OptionalSelector = None

    async def perform(self, context: ActionContext) -> None:
        name = re.sub(r"[^\w.-]+", "-", context.variables.expand(self.name)).removesuffix(".png")
        path = (
            context.folder / context.variables.expand(self.path) if self.path else context.output_folder / f"{name}.png"
        )
        selector = self.selector and context.element(self.selector)
        jpeg = path.suffix.lower() in (".jpg", ".jpeg")
        write_atomically(path, await context.tab.screenshot(jpeg=jpeg, selector=selector))


Answer = Annotated[Literal["granted", "denied"], Read(lowered)]


@dataclass(frozen=True, kw_only=True)
class Permissions(Action):
    is_repeatable = True

    type: Literal["permissions"]
    microphone: Answer | None = None
    camera: Answer | None = None

    def __post_init__(self) -> None:
        if not (self.microphone or self.camera):
            raise ValueError("it changes nothing; give 'microphone' or 'camera'")

    async def perform(self, context: ActionContext) -> None:
        answers = dict.fromkeys(context.main_tab.granted, "granted") | self.parameters()
        await context.main_tab.grant({device for device, answer in answers.items() if answer == "granted"})
