"""Walks a playbook for its actions and its JavaScript, each with its place in the file."""

from collections.abc import Iterator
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
    lists: list[tuple[Keys, tuple[Action, ...]]] = [
        *((("events", name), actions) for name, actions in playbook.events.items()),
        (("playbook", "setup"), script.setup),
        *((("playbook", "steps", index, "actions"), step.actions) for index, step in enumerate(script.steps)),
        (("playbook", "teardown"), script.teardown),
    ]
    if machine:
        lists += [
            (("machine", "transitions", i, "actions"), transition.actions)
            for i, transition in enumerate(machine.transitions)
        ]
        lists += [
            (("machine", "transitions", i, "assertions"), tuple(transition.looks()))
            for i, transition in enumerate(machine.transitions)
        ]
        for name, state in machine.states.items():
            lists.append((("machine", "states", name), tuple(state.looks())))
            lists.append((("machine", "states", name, "on_entry"), state.on_entry))
            lists.append((("machine", "states", name, "on_exit"), state.on_exit))
    for keys, actions in lists:
        for index, action in enumerate(actions):
            yield (*keys, index), action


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
