"""Keys that were meant as a check and are none, being misspelt or misplaced."""

import re
from collections.abc import Iterator
from dataclasses import fields
from difflib import get_close_matches

from probar_tui.config.validation import UnknownKey
from probar_tui.config.yamlfile import Document
from probar_tui.playbook.model import Performance

_BUDGETS = [field.name for field in fields(Performance)]
_CHECKS = (
    "invariants assertions performance performance_assertions forbidden guard expect check verify contains"
    " exit_code must_visit must_not_visit ends_at expected not_empty equals matches less_than greater_than"
    " snapshot accessible invariant_violations"
)
_CLOSE, _ONE_LETTER = 0.8, 0.92
_UNIT = re.compile(r"_(m?s|sec|seconds|[kmg]b|bytes)$")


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
    key = unknown.key.lower()
    return key.startswith(("assert", "expect")) or bool(get_close_matches(key, _CHECKS.split() + _BUDGETS, 1, _CLOSE))
