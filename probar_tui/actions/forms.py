"""Actions with the keyboard, and on a form's fields."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from probar_tui.actions.base import Action
from probar_tui.actions.checks import CheckFailure
from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.selector_engine import QUERY
from probar_tui.config.fields import Milliseconds, OptionalSelector, Selector, Text, Texts


@dataclass(frozen=True, kw_only=True)
class Type(Action):
    is_repeatable = True

    type: Literal["type"]
    selector: OptionalSelector = None
    """The field whose value is replaced. Without it, keys go to whatever has the focus."""
    text: Text
    delay_ms: Milliseconds | None = None
    """Type key by key, this far apart."""

    async def perform(self, context: ActionContext) -> None:
        tab_input, text = context.tab.input, context.variables.expand(self.text)
        if self.selector:
            selector, at_once = context.element(self.selector), self.delay_ms is None
            if await tab_input.fill(selector, text if at_once else "") and at_once:
                return
            await tab_input.focus(selector)
        await tab_input.type(text, self.delay_ms or 0)


@dataclass(frozen=True, kw_only=True)
class Press(Action):
    is_repeatable = True

    type: Literal["press"]
    selector: OptionalSelector = None
    key: Text
    """Such as Enter, ArrowLeft or Control+z."""
    hold_ms: Milliseconds = 0

    async def perform(self, context: ActionContext) -> None:
        await context.tab.input.focus(self.selector and context.element(self.selector))
        hold = partial(context.monitor.pass_time, self.hold_ms) if self.hold_ms else None
        await context.tab.input.press(context.variables.expand(self.key), hold)


@dataclass(frozen=True, kw_only=True)
class Key(Action):
    """Presses a key and keeps it down for the actions that follow, or lets it go."""

    is_repeatable = True

    type: Literal["key_down", "key_up"]
    selector: OptionalSelector = None
    key: Text

    async def perform(self, context: ActionContext) -> None:
        await context.tab.input.focus(self.selector and context.element(self.selector))
        await context.tab.input.key(context.variables.expand(self.key), down=self.type == "key_down")


@dataclass(frozen=True, kw_only=True)
class SetChecked(Action):
    """Clicks a checkbox, a radio button or a switch, unless it is as wanted already."""

    is_repeatable = True

    type: Literal["check", "uncheck"]
    selector: Selector
    checked: bool | None = None
    """`check` with false is `uncheck`."""

    async def perform(self, context: ActionContext) -> None:
        tab, selector = context.tab, context.element(self.selector)
        wanted = self.type == "check" if self.checked is None else self.checked

        async def is_as_wanted() -> bool:
            await tab.input.wait_for(selector, "visible")
            await tab.need_selectors()
            checked = await tab.input.ask(f"{selector} >> visible=true", f"(element) => {QUERY}.isChecked(element)")
            if checked is None:
                raise PageFailure(f"'{selector}' is not a checkbox, a radio button or a switch.", "Use 'click'.")
            return bool(checked == wanted)

        if not await is_as_wanted():
            await tab.input.click(selector)
            if not await context.monitor.soon(is_as_wanted):
                raise CheckFailure(f"A click did not {'check' if wanted else 'uncheck'} '{selector}'.", ())


@dataclass(frozen=True, kw_only=True)
class Select(Action):
    is_repeatable = True

    type: Literal["select"]
    selector: Selector
    value: Texts
    """The options' values or labels."""

    async def perform(self, context: ActionContext) -> None:
        await context.tab.input.select(
            context.element(self.selector), [context.variables.expand(option) for option in self.value]
        )


@dataclass(frozen=True, kw_only=True)
class Upload(Action):
    is_repeatable = True

    type: Literal["upload"]
    selector: Selector
    path: Texts

    async def perform(self, context: ActionContext) -> None:
        files = [context.existing_file(name) for name in self.path]
        await context.tab.input.upload(context.element(self.selector), files)
