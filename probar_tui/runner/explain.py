"""Looks at the page after a step has failed, to say why and what to do."""

import asyncio
import re
from contextlib import suppress

from probar_tui.actions.checks import CheckFailure
from probar_tui.browser.failure import FailureKind, PageFailure, Unresponsive
from probar_tui.browser.outline import outline_of
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.config.selectors import parts_of
from probar_tui.core.text import nearest
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.runner.step import Step
from probar_tui.runner.tracker import StateTracker

_SIMPLE_SELECTOR = re.compile(r"[#.][\w-]+|\[[^\]]+\]")


async def why_it_timed_out(tracker: StateTracker, step: Step, limit_ms: float) -> PageFailure:
    """The failure of a step whose time ran out: a hang, or else a timeout."""
    failure = await _explained(tracker, step, f"Timed out after {format_ms(limit_ms)}")
    if failure.kind is not FailureKind.HANG:
        failure.kind = FailureKind.TIMEOUT
    return failure


async def _explained(tracker: StateTracker, step: Step, after: str) -> PageFailure:
    action = tracker.doing
    if action and not action.in_page:
        return PageFailure(
            f"{after} in the '{action.type}' action.", "Give the step a longer timeout_ms if it needs one."
        )
    if action and action.type == "navigate" and tracker.tab.navigating:
        return Unresponsive(f"{after}: the page's request was not answered.", "Check that its server is running.")
    if not await tracker.tab.responds():
        hint = "A script of the app, or a condition of the playbook, may be in an endless loop."
        return Unresponsive(f"{after}: the page has stopped responding.", hint)
    with suppress(PageFailure, TimeoutError):
        return await within(_what_it_waited_for(tracker, step, after), PATIENCE_S)
    return PageFailure(f"{after}.")


async def _what_it_waited_for(tracker: StateTracker, step: Step, after: str) -> PageFailure:
    context, graph = tracker.context, tracker.playbook.graph
    verdicts = tracker.monitor.last_verdicts
    if tracker.doing and context.selector and not verdicts:
        obstacle = await context.tab.input.obstacle(context.selector)
        if obstacle is None:
            return PageFailure(
                f"{after}: nothing matches '{context.selector}'.", await _closest(tracker, context.selector)
            )
        return PageFailure(f"{after} in '{tracker.doing.type}': '{context.selector}' {obstacle}.")
    if tracker.doing and context.waiting_for:
        return PageFailure(f"{after} waiting for {context.waiting_for}.")
    if tracker.doing:
        return CheckFailure(f"{after} in the '{tracker.doing.type}' action.", verdicts)
    target = step.transition.to if step.transition else graph.initial
    if step.kind not in ("open", "transition"):
        return CheckFailure(f"{after}.", verdicts)
    hint = ""
    if step.transition and not step.actions:
        cause = f"add '{step.event}' under 'events'" if step.event else "give it 'actions'"
        hint = f"'{step.id}' has no actions, so the app was expected to do it by itself. If it needs a user, {cause}."
    if verdicts or not graph.observed:
        return CheckFailure(f"{after} waiting for '{target}': its checks do not hold.", verdicts, hint)
    state, error = await tracker.monitor.observed()
    if state == target:
        return PageFailure(f"{after}: a check of '{target}' returned a promise that never settled.")
    if error or state is None:
        what = f"throws {error}" if error else "gives nothing"
        hint = await _missing_names(tracker) if error.startswith("ReferenceError") else ""
        message = f"{after} waiting for '{target}': 'observe' {what}."
        return PageFailure(message, hint or f"It reads: {graph.machine.observe}")
    return PageFailure(f"{after} waiting for '{target}': the app is in '{state}'.", hint)


async def advice(tracker: StateTracker, failure: PageFailure) -> str:
    """The failure's hint, after what the page can add: names that are not defined, and selectors nearly right."""
    failed = [verdict for verdict in failure.verdicts if not verdict.holds] if isinstance(failure, CheckFailure) else []
    hints = []
    with suppress(PageFailure, TimeoutError):
        async with asyncio.timeout(PATIENCE_S):
            undefined = any(verdict.error.startswith("ReferenceError") for verdict in failed)
            if undefined and (missing := await _missing_names(tracker)):
                return missing
            for selector in dict.fromkeys(selector for verdict in failed for selector in verdict.missed):
                hints.append(await _closest(tracker, selector))
    return " ".join(filter(None, (*hints, failure.hint)))


async def _missing_names(tracker: StateTracker) -> str:
    names = ", ".join(await tracker.monitor.undefined_names())
    return names and f"Define under 'functions' in the playbook, or as globals in the page: {names}."


async def _closest(tracker: StateTracker, selector: str) -> str:
    if close := await _closest_by_words(tracker.context.tab, selector):
        return f"Closest to '{selector}' on the page: {', '.join(close)}."
    present = await tracker.context.monitor.selectors()
    absent = [part for part in _SIMPLE_SELECTOR.findall(selector) or [selector] if part not in present]
    close = [name for part in absent for name in nearest(part, present, most=3)]
    return f"Closest to '{selector}' on the page: {', '.join(dict.fromkeys(close))}." if close else ""


async def _closest_by_words(tab: Tab, selector: str) -> list[str]:
    """For a selector by role, label or text: those of the page's elements whose names are nearest to the one given."""
    part = parts_of(selector)[-1]
    if part.engine not in ("role", "label", "text"):
        return []
    rows = [row for row in await outline_of(tab) if row.name]
    role, _, keys = part.body.partition("[")
    words = re.sub(r"""^name\s*=|["'\]]""", "", keys if part.engine == "role" else part.body)
    names = {*nearest(words, [row.name for row in rows], most=3)}
    close = [row for row in rows if row.name in names or (words and words.casefold() in row.name.casefold())]
    return list(dict.fromkeys(row.selector for row in close or [row for row in rows if row.role == role]))[:3]
