"""The app's own buttons and fields, and which of them a selector acts on."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from probar_tui.core.text import decode, shorten
from probar_tui.lint.tags import VOID

MOST_PAGES = 100
MAX_PAGE_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 1000
_TAG = re.compile(r"<(/?)([a-z][\w-]*+)[^<>]*+>", re.IGNORECASE)
_NEVER_NESTED = VOID | {
    "p",
    "li",
    "dd",
    "dt",
    "td",
    "th",
    "tr",
    "option",
    "path",
    "circle",
    "rect",
    "line",
    "use",
    "stop",
}
_PRESSED = ", ".join(f"input[type={kind} i]" for kind in ("button", "submit", "reset", "image"))
KINDS = {
    "button": f"button, [role=button], {_PRESSED}",
    "input": f"input:not([type=hidden i], {_PRESSED}), select, textarea",
    "toggle": "input[type=checkbox i], input[type=radio i], input[type=range i]",
}


class Controls:
    """Those in the pages' markup, and those that runs have seen the app's code make."""

    def __init__(self, pages: Sequence[Path], seen: Iterable[str]) -> None:
        self._pages = []
        for path in pages[:MOST_PAGES]:
            with suppress(OSError), path.open("rb") as file:
                self._pages.append(LexborHTMLParser(_shallow(decode(file.read(MAX_PAGE_BYTES)))))
        self._seen = LexborHTMLParser("".join(dict.fromkeys(seen)))

    def states(self) -> set[str]:
        found = (node.attributes["data-state"] for page in self._pages for node in page.css("body[data-state]"))
        return set(filter(None, found))

    def tested(self, kind: str, selectors: Iterable[str]) -> dict[str, bool]:
        """By each control's name. A selector acts on its first match alone."""
        found: dict[str, bool] = {}
        selectors = set(selectors)
        written = {mark for page in self._pages for node in page.css(KINDS[kind]) for mark in _marks(node)}
        for page in (*self._pages, self._seen):
            controls = {node.mem_id: node for node in page.css(KINDS[kind])}
            hit = {_control_at(_first(page, selector, controls.values()), controls) for selector in selectors}
            for number, (identity, node) in enumerate(controls.items(), 1):
                if page is not self._seen or written.isdisjoint(_marks(node)):
                    name = (page is self._seen and _kind_of(node)) or _name(node) or f"{node.tag} {number}"
                    found[name] = found.get(name, False) or identity in hit
        return found


def _shallow(markup: str) -> str:
    """Up to where it is nested too deeply: a parser's time grows with the square of the depth."""
    open_tags, depth = Counter[str](), 0
    for tag in _TAG.finditer(markup):
        name = tag[2].lower()
        if name in _NEVER_NESTED or (tag[1] and not open_tags[name]):
            continue
        open_tags[name] += -1 if tag[1] else 1
        depth += -1 if tag[1] else 1
        if depth > MAX_DEPTH:
            return markup[: tag.start()]
    return markup


def _first(page: LexborHTMLParser, selector: str, controls: Iterable[LexborNode]) -> LexborNode | None:
    if said := re.fullmatch(r"""text=(["']?)(.*)\1|.*:has-text\((["'])(.*)\3\)""", selector):
        words = (said[2] or said[4] or "").casefold()
        return next((node for node in controls if words in node.text().casefold()), None)
    with suppress(SelectolaxError):
        return page.css_first(selector.removeprefix("css="))
    return None


def _control_at(node: LexborNode | None, controls: dict[int, LexborNode]) -> int | None:
    while node is not None and node.mem_id not in controls:
        node = node.parent
    return None if node is None else node.mem_id


def _name(node: LexborNode) -> str:
    said = node.attributes
    if said.get("id"):
        return f"#{said['id']}"
    label = said.get("name") or said.get("aria-label") or " ".join(node.text().split()) or said.get("class")
    return f"{node.tag} '{shorten(label, 30)}'" if label else ""


def _kind_of(node: LexborNode) -> str:
    """The copies that code makes of one control, such as one for each row, count once."""
    classes = [] if node.attributes.get("id") else (node.attributes.get("class") or "").split()
    return f"{node.tag}.{classes[0]}" if classes else ""


def _marks(node: LexborNode) -> set[str]:
    """One that is shared makes a control that a run saw the same as one in the markup."""
    said = {key: value for key in ("id", "name", "aria-label", "data-testid") if (value := node.attributes.get(key))}
    looks = {" ".join(node.text().split())[:30], *(node.attributes.get("class") or "").split()[:1]} - {""}
    return {f"{key}={value}" for key, value in said.items()} or looks or {f"<{node.tag}>"}
