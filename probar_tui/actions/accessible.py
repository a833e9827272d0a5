"""The `accessible` check: axe-core for labels and contrast, and real presses of Tab for the keyboard."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.context import ActionContext
from probar_tui.config.fields import OptionalSelector, Read, Texts, listed
from probar_tui.core.storage import package_folder

Aspect = Literal["labels", "contrast", "reading_order", "tab_order", "focus"]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
SHOWN = 20
_CLAIMS = {
    "labels": "Controls and pictures have names, and ARIA is valid",
    "contrast": "Text has WCAG AA contrast",
    "reading_order": "The page is read in the order that it is drawn",
    "tab_order": "Tab reaches every control, in order",
    "focus": "The focus can be seen",
}
_RULES = {"color-contrast": "contrast", "heading-order": "reading_order"}
_AXE = """(async () => {
  const natives = window.__probarTape?.real ?? window;
  window.__probarAxe ??= (function (setTimeout, clearTimeout, define, module) { %s; return module.exports })
    .call(window, natives.setTimeout, natives.clearTimeout, undefined, {exports: {}});
  const axe = window.__probarAxe, [selector, ignored] = %s;
  const isLabel = ({tags}) => tags.some((tag) => /^wcag2\\d?aa?$/.test(tag))
    && tags.some((tag) => /^cat.(aria|forms|name-role-value|text-alternatives)$/.test(tag));
  const rules = [...axe.getRules().filter((rule) => isLabel(rule) && !rule.tags.includes("deprecated")
    && !rule.tags.includes("experimental")).map((rule) => rule.ruleId), "color-contrast", "heading-order"];
  const values = rules.filter((rule) => !ignored.includes(rule) && rule !== "document-title");
  const found = await axe.run(selector ? __probarQuery.all(selector) : document,
     {runOnly: {type: "rule", values}, preload: false, iframes: false});
  const listed = (results) => results.flatMap(({id, help, nodes}) =>
    nodes.map((node) => [id, node.target.join(" "), id === "color-contrast" ? node.any[0]?.message ?? help : help]));
  const passes = found.passes.map(({id}) => id);
  return {violations: listed(found.violations), unsure: listed(found.incomplete), passes};
})()"""


@cache
def _axe() -> str:
    return (package_folder("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")


@dataclass(frozen=True, kw_only=True)
class Accessible(Action):
    """Checks the page for accessibility faults."""

    type: Literal["accessible"] = "accessible"
    selector: OptionalSelector = None
    checks: Annotated[tuple[Aspect, ...], Read(listed, also=Aspect)] = ASPECTS
    tab_order: Texts = ()
    """Selectors that Tab must reach in this order."""
    ignore: Texts = ()
    """Ids of axe-core's rules."""

    def __post_init__(self) -> None:
        if not self.aspects:
            raise ValueError("it checks nothing; leave 'checks' out for all")

    @property
    def aspects(self) -> list[Aspect]:
        wanted = {*self.checks, *(["tab_order"] if self.tab_order else [])}
        return [
            aspect
            for aspect in ASPECTS
            if aspect in wanted and (aspect != "contrast" or "color-contrast" not in self.ignore)
        ]

    async def perform(self, context: ActionContext) -> None:
        selector = json.dumps(self.selector and context.variables.expand_selector(self.selector))
        # An aspect gets a key once there is something to judge it by.
        faults: dict[str, list[Any]] = {"reading_order": await context.look_at(f"misread({selector})")}
        asks_axe = {"labels", "contrast", "reading_order"} & {*self.aspects}
        verdicts = await self._ask_axe(context, selector, faults) if asks_axe else []
        if {"tab_order", "focus"} & {*self.aspects}:
            for _ in range(await context.look_at("beginTabbing()")):
                await context.tab.input.press("Tab")
                if not await context.look_at("noteStop()"):
                    break
            found = await context.look_at(f"endTabbing({selector}, {json.dumps(self.tab_order)})")
            if found["stops"] or found["order"]:
                faults["tab_order"] = found["order"]
            if found["stops"]:
                faults["focus"] = found["focus"]
        for aspect in self.aspects:
            if aspect in faults:
                check = Check(f"accessible {aspect}", _CLAIMS[aspect])
                verdicts.append(Verdict(check, not faults[aspect], _notes(faults[aspect])))
            else:
                words = f"The page has nothing to check {aspect.replace('_', ' ')} on"
                verdicts.append(Verdict(Check(f"accessible {aspect}", words, required=False), False))
        if failed := next((verdict for verdict in verdicts if verdict.fails), None):
            raise CheckFailure(f"The page is not accessible: {failed.check.description}", tuple(verdicts))
        context.seen += verdicts

    async def _ask_axe(self, context: ActionContext, selector: str, faults: dict[str, list[Any]]) -> list[Verdict]:
        """Gives a warning for text whose contrast it cannot work out, as over a picture."""
        source = "" if await context.tab.evaluate("Boolean(window.__probarAxe)") else _axe()
        found = await context.tab.evaluate(_AXE % (source, f"[{selector}, {json.dumps(self.ignore)}]"))
        for rule in found["passes"]:
            faults.setdefault(_RULES.get(rule, "labels"), [])
        for rule, element, what in found["violations"]:
            faults.setdefault(_RULES.get(rule, "labels"), []).append((element, f"[{rule}] {what}"))
        unsure = [(element, what) for rule, element, what in found["unsure"] if rule == "color-contrast"]
        check = Check("accessible contrast", "The contrast of some text could not be worked out", required=False)
        return [Verdict(check, False, _notes(unsure[:3]))] if unsure and "contrast" in self.checks else []


def _notes(faults: list[Any]) -> tuple[str, ...]:
    return (
        *(f"{element} {what}" for element, what in faults[:SHOWN]),
        *([f"and {len(faults) - SHOWN} more"] if len(faults) > SHOWN else []),
    )
