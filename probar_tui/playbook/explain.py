"""Looks at the page after a step has failed, to say why and what to do."""

import asyncio
import re
from contextlib import suppress

from probar_tui.browser.failure import PageFailure, Unresponsive
from probar_tui.browser.tab import PATIENCE_S
from probar_tui.core.text import nearest
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.playbook.scene import CheckFailure
from probar_tui.playbook.step import Step
from probar_tui.playbook.walker import Walker

_SIMPLE_SELECTOR = re.compile(r"[#.][\w-]+|\[[^\]]+\]")


async def why_it_timed_out(walker: Walker, step: Step, limit_ms: float) -> PageFailure:
    after = f"Timed out after {format_ms(limit_ms)}"
    action = walker.doing
    if action and not action.in_page:
        return PageFailure(
            f"{after} in the '{action.type}' action.", "Give the step a longer timeout_ms if it needs one."
        )
    if action and action.type == "navigate" and walker.scene.tab.navigating:
        return Unresponsive(f"{after}: the page's request was not answered.", "Check that its server is running.")
    if not await walker.scene.tab.responds():
        hint = "A script of the app, or a condition of the playbook, may be in an endless loop."
        return Unresponsive(f"{after}: the page has stopped responding.", hint)
    with suppress(PageFailure, TimeoutError):
        return await within(_what_it_waited_for(walker, step, after), PATIENCE_S)
    return PageFailure(f"{after}.")


async def _what_it_waited_for(walker: Walker, step: Step, after: str) -> PageFailure:
    scene, graph = walker.scene, walker.book.graph
    verdicts = scene.monitor.last_verdicts
    if walker.doing and scene.selector and not verdicts:
        obstacle = await scene.tab.hands.obstacle(scene.selector)
        if obstacle is None:
            return PageFailure(f"{after}: nothing matches '{scene.selector}'.", await _closest(walker, scene.selector))
        return PageFailure(f"{after} in '{walker.doing.type}': '{scene.selector}' {obstacle}.")
    if walker.doing:
        return CheckFailure(f"{after} in the '{walker.doing.type}' action.", verdicts)
    target = step.transition.to if step.transition else graph.initial
    if step.kind not in ("open", "transition"):
        return CheckFailure(f"{after}.", verdicts)
    hint = ""
    if step.transition and not step.actions:
        cause = f"add '{step.event}' under 'events'" if step.event else "give it 'actions'"
        hint = f"'{step.id}' has no actions, so the app was expected to do it by itself. If it needs a user, {cause}."
    if verdicts or not graph.observed:
        return CheckFailure(f"{after} waiting for '{target}': its checks do not hold.", verdicts, hint)
    state, error = await scene.monitor.observed()
    if state == target:
        return PageFailure(f"{after}: a check of '{target}' returned a promise that never settled.")
    if error or state is None:
        what = f"throws {error}" if error else "gives nothing"
        hint = await _missing_names(walker) if error.startswith("ReferenceError") else ""
        message = f"{after} waiting for '{target}': 'observe' {what}."
        return PageFailure(message, hint or f"It reads: {graph.machine.observe}")
    return PageFailure(f"{after} waiting for '{target}': the app is in '{state}'.", hint)


async def advice(walker: Walker, failure: PageFailure) -> str:
    """The failure's hint, after what the page can add: names that are not defined, and selectors nearly right."""
    failed = [one for one in failure.verdicts if not one.holds] if isinstance(failure, CheckFailure) else []
    hints = []
    with suppress(PageFailure, TimeoutError):
        async with asyncio.timeout(PATIENCE_S):
            undefined = any(one.error.startswith("ReferenceError") for one in failed)
            if undefined and (missing := await _missing_names(walker)):
                return missing
            for selector in dict.fromkeys(selector for one in failed for selector in one.missed):
                hints.append(await _closest(walker, selector))
    return " ".join(filter(None, (*hints, failure.hint)))


async def _missing_names(walker: Walker) -> str:
    names = ", ".join(await walker.scene.monitor.undefined_names())
    return names and f"Define under 'functions' in the playbook, or as globals in the page: {names}."


async def _closest(walker: Walker, selector: str) -> str:
    present = await walker.scene.monitor.selectors()
    absent = [part for part in _SIMPLE_SELECTOR.findall(selector) or [selector] if part not in present]
    close = [name for part in absent for name in nearest(part, present, most=3)]
    return f"Closest to '{selector}' on the page: {', '.join(dict.fromkeys(close))}." if close else ""
