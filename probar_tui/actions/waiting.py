"""Actions that wait for the app, or check it."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, CheckFailure
from probar_tui.actions.context import ActionContext
from probar_tui.config.fields import Milliseconds, OptionalSelector, Read, Shape, Text, lowered


@dataclass(frozen=True, kw_only=True)
class Assert(Action):
    is_repeatable = True

    type: Literal["assert"]
    condition: Text

    def expressions(self) -> Iterator[str]:
        yield self.condition

    async def perform(self, context: ActionContext) -> None:
        verdicts = await context.monitor.expect([Check(self.condition, self.description)])
        if verdicts[0].fails:
            raise CheckFailure(f"An assertion does not hold: {self.description or self.condition}", verdicts)
        context.seen += verdicts


@dataclass(frozen=True, kw_only=True)
class Until(Shape):
    type: Annotated[Literal["visible", "hidden", "duration", "network_idle", "condition"], Read(lowered)]
    selector: OptionalSelector = None
    ms: Milliseconds | None = None
    expression: Text | None = None

    def __post_init__(self) -> None:
        needed = {"visible": "selector", "hidden": "selector", "duration": "ms", "condition": "expression"}
        if self.type in needed and getattr(self, needed[self.type]) is None:
            raise ValueError(f"a wait for '{self.type}' needs '{needed[self.type]}'")


def _until(value: object) -> object:
    return value if isinstance(value, dict | None) else {"type": "condition", "expression": value}


@dataclass(frozen=True, kw_only=True)
class Wait(Action):
    """Waits for an element, for a condition, or for a fixed time."""

    is_repeatable = True

    type: Literal["wait"]
    selector: OptionalSelector = None
    """Wait until this is visible."""
    condition: Annotated[Until | None, Read(_until, str | Until)] = None
    ms: Milliseconds | None = None

    def __post_init__(self) -> None:
        if self.selector is None and self.condition is None and self.ms is None:
            raise ValueError("a wait needs 'selector', 'condition' or 'ms'")

    @property
    def pause_ms(self) -> float:
        return (self.ms or 0) + (self.condition.ms or 0 if self.condition and self.condition.type == "duration" else 0)

    def expressions(self) -> Iterator[str]:
        if self.condition and self.condition.expression:
            yield self.condition.expression

    def selectors(self) -> Iterator[tuple[str, str]]:
        yield from super().selectors()
        if self.condition and self.condition.selector:
            yield "condition", self.condition.selector

    async def perform(self, context: ActionContext) -> None:
        if self.selector:
            await context.tab.input.wait_for(context.element(self.selector), "visible")
        match self.condition:
            case Until(type="visible" | "hidden" as state, selector=str(selector)):
                await context.tab.input.wait_for(context.element(selector), state)
            case Until(type="duration", ms=float(ms)):
                await asyncio.sleep(ms / 1000)
            case Until(type="network_idle"):
                await context.main_tab.network_idle()
            case Until(expression=str(expression)):
                context.seen += await context.monitor.wait_for([Check(expression, self.description)])
        if self.ms:
            await asyncio.sleep(self.ms / 1000)
