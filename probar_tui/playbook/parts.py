"""Walks a playbook for its actions and its JavaScript, each with its place in the file."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import TypeVar, cast

from probar_tui.actions.accessible import Accessible
from probar_tui.actions.base import Action
from probar_tui.actions.snapshot import Snapshot
from probar_tui.config.yamlfile import Keys
from probar_tui.playbook.assertions import Assertion
from probar_tui.playbook.model import Playbook

T = TypeVar("T")


def actions_in(playbook: Playbook) -> Iterator[tuple[Keys, Action]]:
    script, machine = playbook.playbook, playbook.machine
    for name, actions in playbook.events.items():
        yield from _numbered(("events", name), actions)
    yield from _numbered(("playbook", "setup"), script.setup)
    for index, step in enumerate(script.steps):
        yield from _numbered(("playbook", "steps", index, "actions"), step.actions)
    yield from _numbered(("playbook", "teardown"), script.teardown)
    if machine is None:
        return
    for index, transition in enumerate(machine.transitions):
        yield from _numbered(("machine", "transitions", index, "actions"), transition.actions)
        yield from _numbered(("machine", "transitions", index, "assertions"), transition.assertions)
    for name, state in machine.states.items():
        yield from ((("machine", "states", name, look.type), look) for look in state.looks())
        yield from _numbered(("machine", "states", name, "on_entry"), state.on_entry)
        yield from _numbered(("machine", "states", name, "on_exit"), state.on_exit)


def _numbered(keys: Keys, items: Iterable[object]) -> Iterator[tuple[Keys, Action]]:
    """The actions in a list, each with its index. A list of assertions holds other things too."""
    return (((*keys, index), item) for index, item in enumerate(items) if isinstance(item, Action))


def expressions_in(playbook: Playbook) -> Iterator[tuple[Keys, str]]:
    for name, body in playbook.functions.items():
        yield ("functions", name), body
    if machine := playbook.machine:
        if machine.observe is not None:
            yield ("machine", "observe"), machine.observe
        for name, state in machine.states.items():
            for index, invariant in enumerate(state.invariants):
                yield ("machine", "states", name, "invariants", index, "condition"), invariant.condition
        for index, transition in enumerate(machine.transitions):
            if transition.guard is not None:
                yield ("machine", "transitions", index, "guard"), transition.guard
            for place, assertion in enumerate(transition.assertions):
                if isinstance(assertion, Assertion):
                    yield ("machine", "transitions", index, "assertions", place), assertion.condition()
        for index, violation in enumerate(machine.invariant_violations):
            yield ("machine", "invariant_violations", index, "condition"), violation.condition
    for keys, action in actions_in(playbook):
        for expression in action.expressions():
            yield keys, expression
    for index, step in enumerate(playbook.playbook.steps):
        for place, capture in enumerate(step.capture):
            yield ("playbook", "steps", index, "capture", place), capture.source
    for name, metric in playbook.metrics.items():
        yield ("metrics", name), metric.expression
    if playbook.performance.rtf_target is not None:
        yield ("performance", "rtf_target"), "rtf()"
    for index, budget in enumerate(playbook.performance_assertions):
        yield ("performance_assertions", index, "condition"), budget.condition
        if budget.critical is not None:
            yield ("performance_assertions", index, "critical"), budget.critical


def without_looks(part: T) -> T:
    """The playbook, or any part of it, with no snapshot and no accessibility check."""
    looks = (Snapshot, Accessible)
    if isinstance(part, tuple):
        return cast(T, tuple(without_looks(child) for child in part if not isinstance(child, looks)))
    if isinstance(part, dict):
        return cast(T, {key: without_looks(child) for key, child in part.items()})
    if is_dataclass(part) and not isinstance(part, type | Action):
        values = {field.name: getattr(part, field.name) for field in fields(part)}
        return replace(
            part, **{name: None if isinstance(child, looks) else without_looks(child) for name, child in values.items()}
        )
    return part
