"""Writes out what a playbook reuses: the actions that each `do` stands for, and one run for each of its `cases`."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from probar_tui.actions.base import Action
from probar_tui.actions.reuse import Do
from probar_tui.core.text import one_line, shorten
from probar_tui.core.variables import as_text, looks_secret
from probar_tui.playbook.model import Playbook
from probar_tui.playbook.parts import actions_in

T = TypeVar("T")

MAX_ACTIONS = 10_000
MAX_DEPTH = 50
LABEL_CHARS = 40


class BadReuse(ValueError):
    """The `do` actions cannot be written out. `event` is where that was found."""

    def __init__(self, message: str, event: str) -> None:
        super().__init__(message)
        self.event = event


def with_events_inlined(playbook: Playbook, included: Set[str]) -> Playbook:
    """Each `do` is followed by its event's actions. Included events that nothing else names are dropped."""
    written_out: dict[str, tuple[Action, ...]] = {}

    def actions_of(event: str, chain: tuple[str, ...]) -> tuple[Action, ...]:
        if event in chain:
            raise BadReuse(f"These events do each other: {' → '.join((*chain[chain.index(event) :], event))}.", event)
        if len(chain) > MAX_DEPTH:
            raise BadReuse(f"'do' is nested more than {MAX_DEPTH} deep.", event)
        if event not in written_out:
            written_out[event] = inlined(playbook.events.get(event, ()), (*chain, event))
        return written_out[event]

    def inlined(actions: Sequence[Action], chain: tuple[str, ...]) -> tuple[Action, ...]:
        found: list[Action] = []
        for action in actions:
            found.append(action)
            if isinstance(action, Do):
                found += (_as_part_of(action, inner) for inner in actions_of(action.event, chain))
                if len(found) > MAX_ACTIONS:
                    raise BadReuse(f"'do' comes to more than {MAX_ACTIONS:,} actions in one list.", action.event)
        return tuple(found)

    def everywhere(part: T) -> T:
        if isinstance(part, tuple) and any(isinstance(child, Do) for child in part):
            return cast(T, inlined(part, ()))
        if isinstance(part, tuple):
            return cast(T, tuple(map(everywhere, part)))
        if isinstance(part, dict):
            return cast(T, {key: everywhere(child) for key, child in part.items()})
        if is_dataclass(part) and not isinstance(part, type | Action):
            return replace(part, **{field.name: everywhere(getattr(part, field.name)) for field in fields(part)})
        return part

    caused = {transition.event for transition in playbook.machine.transitions} if playbook.machine else set()
    done = {action.event for _, action in actions_in(playbook) if isinstance(action, Do)}
    kept = {name: actions for name, actions in playbook.events.items() if name in caused or name not in included}
    return everywhere(replace(playbook, events=kept)) if done else replace(playbook, events=kept)


def _as_part_of(outer: Do, action: Action) -> Action:
    if not (outer.ignore_errors or outer.frame or outer.window != "main"):
        return action
    return replace(
        action,
        ignore_errors=action.ignore_errors or outer.ignore_errors,
        window=action.window if outer.window == "main" else outer.window,
        frame=(*outer.frame, *action.frame),
    )


def labelled_cases(cases: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Labels each case with its `name`, or else its values that are not secret. A repeated label gets a number."""
    taken: set[str] = set()
    for number, case in enumerate(cases, 1):
        plain = [value for name, value in case.items() if not looks_secret(name) and not isinstance(value, dict | list)]
        shown = [case["name"]] if "name" in case else plain
        label = shorten(one_line(", ".join(map(as_text, shown))), LABEL_CHARS) or str(number)
        # Its files are named after it, on systems that ignore letter case too.
        while (folded := re.sub(r"\W+", "-", label).casefold()) in taken:
            label = f"{label} #{number}"
        taken.add(folded)
        yield label, case
