"""Finds misspelt or misplaced keys that were meant as a check, and so check nothing."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from difflib import get_close_matches

from probar_tui.actions.base import Action
from probar_tui.actions.download import Download
from probar_tui.actions.network import AssertRequest
from probar_tui.config.validation import UnknownKey
from probar_tui.config.yamlfile import Document
from probar_tui.playbook.model import Performance

_BUDGETS = [field.name for field in fields(Performance)]
_CHECKS = (
    "invariants assertions performance performance_assertions forbidden guard expect check verify contains"
    " exit_code must_visit must_not_visit ends_at expected not_empty equals matches less_than greater_than"
    " snapshot accessible invariant_violations"
)
_ONLY_CHECKS = ("assert_request", "download")
_PLACES = ("frame", "window", "popup")
_CLOSE, _ONE_LETTER = 0.8, 0.92
_UNIT = re.compile(r"_(m?s|sec|seconds|[kmg]b|bytes)$")


def with_own_keys(unknown: UnknownKey) -> UnknownKey:
    """For an unknown key in `assert_request` or `download`, replaces the hint with that action's own keys."""
    kinds: dict[str, type[Action]] = {"assert_request": AssertRequest, "download": Download}
    if unknown.inside not in kinds:
        return unknown
    own = [field.name for field in fields(kinds[unknown.inside])[len(fields(Action)) :]]
    return replace(unknown, hint=f"'{unknown.inside}' takes {', '.join(own)}.")


def misspelt_budgets(document: Document) -> Iterator[UnknownKey]:
    """A budget with a letter wrong, or with another unit or none. Any other key there is the user's own."""
    given = document.data.get("performance")
    for key in given if isinstance(given, dict) else ():
        word = str(key).lower()
        meant = get_close_matches(word, _BUDGETS, 1, _ONE_LETTER)
        meant += (budget for budget in _BUDGETS if _UNIT.sub("", budget) == _UNIT.sub("", word))
        if meant and key not in _BUDGETS:
            where = document.locate(("performance", key))
            yield UnknownKey(f"Unknown key '{key}'.", f"Did you mean '{meant[0]}'?", where, str(key))


def is_meant_as_check(unknown: UnknownKey) -> bool:
    """Whether the key looks like a check, or like the frame or window in which a check is made."""
    key = unknown.key.lower()
    if unknown.inside in _ONLY_CHECKS or (unknown.inside and get_close_matches(key, _PLACES, 1, _CLOSE)):
        return True
    return key.startswith(("assert", "expect")) or bool(get_close_matches(key, _CHECKS.split() + _BUDGETS, 1, _CLOSE))
