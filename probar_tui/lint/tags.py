"""Which elements are open, by HTML's rules for the end tags that may be left out."""

from collections import Counter
from typing import NamedTuple

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.lint.facts import Facts
from probar_tui.lint.results import Spot
from probar_tui.lint.source import PastLimit

MAX_DEPTH = 512


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


VOID = _set("area base br col embed hr img input link meta param source track wbr basefont bgsound frame keygen")
_CELLS, _ROWS = _set("td th"), _set("td th tr caption colgroup")
_GROUPS = _ROWS | _set("thead tbody tfoot")
_BLOCKS = _set(
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer form h1 h2 h3"
    " h4 h5 h6 header hgroup hr main menu nav ol p pre search section summary table ul li dd dt"
)
_CLOSES = {
    "li": _set("li"),
    **dict.fromkeys(("dd", "dt"), _set("dd dt")),
    **dict.fromkeys(("rb", "rt", "rp"), _set("rb rt rp")),
    "option": _set("option"),
    "optgroup": _set("option optgroup"),
    "body": _set("head"),
    **dict.fromkeys(_CELLS, _CELLS | _set("caption colgroup")),
    "tr": _ROWS,
    **dict.fromkeys(("thead", "tbody", "tfoot", "colgroup"), _GROUPS),
}
_OPTIONAL = frozenset().union(*_CLOSES.values(), _set("html body p"))
_IMPLIED = _set("html head body tbody colgroup tr")


class _Open(NamedTuple):
    name: str
    spot: Spot


class Tags:
    """The stack of open elements. It reports tags that are unclosed or out of order."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._stack: list[_Open] = []
        self._counts: Counter[str] = Counter()
        self._cut_off: dict[str, list[int]] = {}
        """The findings for elements that an outer end tag closed, whose own may yet come."""

    def inside(self, *names: str) -> bool:
        return any(self._counts[name] for name in names)

    def start(self, name: str, spot: Spot) -> None:
        closed = _CLOSES.get(name, frozenset())
        while self._stack and (
            (top := self._stack[-1].name) in closed or (top == "p" and (name in _BLOCKS or name in _GROUPS))
        ):
            self._pop()
        if name not in VOID:
            if len(self._stack) >= MAX_DEPTH:
                raise PastLimit(f"its elements are nested more than {MAX_DEPTH} deep", spot)
            self._stack.append(_Open(name, spot))
            self._counts[name] += 1

    def end(self, name: str, spot: Spot) -> None:
        if self._counts[name]:
            while (inner := self._pop()).name != name:
                self._unclosed(inner, f" before </{name}> on line {spot.line}")
        elif self._cut_off.get(name):
            place = self._cut_off[name].pop()
            early = self._facts.findings[place]
            message = early.message.replace("Unclosed tag", "Mismatched tags")
            suggestion = f"Move its </{name}> from line {spot.line}, so that the inner element closes first."
            self._facts.findings[place] = early._replace(
                code=Code.MISMATCHED_TAG, message=message, suggestion=suggestion
            )
        elif name not in _IMPLIED:
            severity: Severity = "warning" if name in VOID | _OPTIONAL else "error"
            suggestion = (
                "Remove it: a block inside <p> has already ended it." if name == "p" else "Remove or rename it."
            )
            self._facts.add(
                spot, severity, Code.MISMATCHED_TAG, f"Mismatched tag: </{name}> closes nothing", suggestion
            )

    def finish(self) -> None:
        while self._stack:
            self._unclosed(self._pop(), "")

    def _pop(self) -> _Open:
        self._counts[self._stack[-1].name] -= 1
        return self._stack.pop()

    def _unclosed(self, element: _Open, before: str) -> None:
        if (name := element.name) not in _OPTIONAL:
            self._cut_off.setdefault(name, []).append(len(self._facts.findings))
            message = f"Unclosed tag: <{name}> is not closed{before}"
            self._facts.add(element.spot, "error", Code.UNCLOSED_TAG, message, f"Add </{name}> where it should end.")
