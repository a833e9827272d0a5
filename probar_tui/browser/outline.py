"""A page as its roles and names, with a selector for each: the Python end of `page/outline.js`."""

import json
from typing import NamedTuple

from probar_tui.browser.selector_engine import QUERY
from probar_tui.browser.tab import Tab
from probar_tui.page import script


class OutlineRow(NamedTuple):
    depth: int
    role: str
    name: str
    state: str
    """Its value, and whether it is checked or disabled."""
    selector: str


def outliner() -> str:
    """An expression for what `page/outline.js` offers. The page needs the selector engine."""
    return f"({script('outline')})({QUERY})"


async def outline_of(tab: Tab) -> list[OutlineRow]:
    await tab.need_selectors()
    return [OutlineRow(*row) for row in await tab.evaluate(f"{outliner()}.rows()")]


async def by_role_or_label(tab: Tab, selector: str) -> str:
    """A selector by role or label that matches the same element and no other. Empty if there is none."""
    await tab.need_selectors()
    element = f"{QUERY}.first({json.dumps(selector)})"
    # A click on a button's icon is a click on the button.
    control = "element.closest('button, a[href], [role=button], [role=tab], [role=menuitem]') ?? element"
    return str(await tab.evaluate(f"((element) => element ? {outliner()}.semanticSelector({control}) : '')({element})"))
