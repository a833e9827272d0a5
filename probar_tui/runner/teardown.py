"""A playbook's teardown. Every action is tried: what one leaves undone is no reason to leave the rest."""

from dataclasses import replace

from probar_tui.browser.failure import PageFailure, Unresponsive
from probar_tui.runner.explain import why_it_timed_out
from probar_tui.runner.step import Step
from probar_tui.runner.tracker import StateTracker


async def tear_down(tracker: StateTracker, step: Step, limit_ms: float, *, after_failure: bool) -> None:
    """Each action has `limit_ms` to itself. Those that need the page are left out once it is hung or gone."""
    tab, deadline = tracker.tab, tracker.deadline
    lenient = tracker.playbook.definition.playbook.ignore_errors
    failures = []
    usable = any(action.in_page for action in step.actions) and await tab.responds()
    for action in step.actions:
        if action.in_page and (tab.gone or not usable):
            continue
        try:
            async with deadline.within(limit_ms / 1000):
                await tracker.perform([replace(action, ignore_errors=action.ignore_errors or lenient)])
        except PageFailure as failure:
            failures.append(failure)
        except TimeoutError:
            timeout = await why_it_timed_out(tracker, step, limit_ms)
            usable = usable and not isinstance(timeout, Unresponsive)
            if not (action.ignore_errors or lenient):
                failures.append(timeout)
    if after_failure or lenient:  # A page that has failed often goes on throwing.
        deadline.forget()
    if failures:
        raise failures[0]
