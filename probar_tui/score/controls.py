"""The app's own buttons and fields, and which of them a selector acts on."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from probar_tui.config.selectors import Part, parts_of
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
_ROLES = dict.fromkeys(("button", "submit", "reset", "image"), "button") | {"checkbox": "checkbox", "radio": "radio"}
_ROLES |= {"range": "slider", "number": "spinbutton", "search": "searchbox", "select": "combobox"}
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
    """Of a chain, only the last part that names an element is read."""
    engine, body, _ = next(
        (part for part in reversed(parts_of(selector)) if part.engine not in ("nth", "visible")), Part("", "", "")
    )
    if engine == "css" and not (has_text := re.fullmatch(r""".*:has-text\((.*)\)""", body)):
        with suppress(SelectolaxError):
            return page.css_first(body)
        return None
    if engine == "role":
        role, name = re.findall(r"""^\s*(\w*)(?:.*\[\s*name\s*=\s*(".*?"|'.*?'|[^\]]*))?""", body)[0]
        return next((node for node in controls if _role(node) == role and _is_called(node, name, page)), None)
    if engine in ("testid", "data-testid", "id"):
        key = "id" if engine == "id" else "data-testid"
        return next((node for node in page.css(f"[{key}]") if node.attributes[key] == body.strip("\"'")), None)
    words = has_text[1] if engine == "css" and has_text else body
    is_known = engine in ("css", "text", "label")
    return next((node for node in controls if is_known and _is_called(node, words, page)), None)


def _role(node: LexborNode) -> str:
    kind = (node.attributes.get("type") or "").lower() if node.tag == "input" else node.tag or ""
    return node.attributes.get("role") or _ROLES.get(kind, "textbox")


def _is_called(node: LexborNode, words: str, page: LexborHTMLParser) -> bool:
    said, labels = node.attributes, page.css("label")
    names = [node.text(), *(said.get(key) for key in ("aria-label", "value", "title", "placeholder"))]
    names += [label.text() for label in labels if said.get("id") and label.attributes.get("for") == said["id"]]
    if node.parent and node.parent.tag == "label":
        names.append(node.parent.text())
    return any(words.strip("\"' ").casefold() in " ".join((name or "").split()).casefold() for name in names)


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
