"""Style sheets. tinycss2 mends brackets and comments without a word, as a browser does, so those are scanned first."""

import re
from functools import lru_cache
from typing import Any

import tinycss2

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.core.text import decode, nearest, shorten
from probar_tui.lint.facts import Facts, Link, known
from probar_tui.lint.results import Spot
from probar_tui.lint.site import MOST_GUESSES, Site
from probar_tui.lint.source import PastLimit, Source
from probar_tui.lint.v8 import V8

MAX_DEPTH = 200
MINIFIED_LINE = 1000
_MARKS = re.compile(
    r"""\\.|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|url\((?!\s*["'])(?:[^)\\\n]|\\.)*+\)|[][(){}]""",
    re.DOTALL | re.IGNORECASE,
)
_PAIRS = {"{": "}", "(": ")", "[": "]"}
_GROUPING = re.compile(r"media|supports|layer|container|scope|starting-style|(-\w+-)?(keyframes|document)")
_AT_RULES = {"media", "supports", "keyframes", "container", "font-face", "import", "property", "layer"}
_PREFIX = re.compile(r"-?(webkit|moz|ms|o|khtml)-(.+)")
_LONG_STANDARD = re.compile(r"(transform|transition|animation|flex|border-radius|box-shadow|box-sizing)(-|$)")
_PREFIXED_ONLY = re.compile(
    r"line-clamp|box-|text-size-adjust|text-(fill|stroke)|user-drag|app-region|appearance|font-smooth"
)


def lint(file: str, content: bytes, site: Site, v8: V8) -> Facts:
    lint_styles(Source(file, decode(content)), facts := Facts())
    return facts


def lint_styles(source: Source, facts: Facts, *, is_attribute: bool = False) -> None:
    if _brackets_match(source, facts):
        text, sheet = source.text.replace("\f", " "), _Sheet(source, facts)
        parse = tinycss2.parse_blocks_contents if is_attribute else tinycss2.parse_stylesheet
        sheet.block(parse(text, skip_comments=True, skip_whitespace=True), "&" if is_attribute else "")


def _brackets_match(source: Source, facts: Facts) -> bool:
    def refuse(offset: int, message: str, suggestion: str) -> bool:
        facts.add(source.at(offset), "error", Code.CSS_SYNTAX, message, suggestion)
        return False

    stack: list[re.Match[str]] = []
    for mark in _MARKS.finditer(source.text):
        if (text := mark[0]) in _PAIRS:
            stack.append(mark)
            if len(stack) > MAX_DEPTH:
                raise PastLimit(f"its brackets are nested more than {MAX_DEPTH} deep", source.at(mark.start()))
        elif text in ")]}":
            if not stack:
                return refuse(mark.start(), f"'{text}' closes nothing", "Remove it, or add the bracket that it closes.")
            if _PAIRS[stack[-1][0]] != text:
                break
            stack.pop()
        elif text.startswith("/*") and not text[2:].endswith("*/"):
            return refuse(mark.start(), "Unclosed comment: it swallows the rest of the sheet", "Add */.")
        elif text[0] in "\"'" and not text[1:].endswith(text[0]):
            return refuse(mark.start(), "Unclosed string", f"Add {text[0]} before the end of the line.")
    return not stack or refuse(stack[-1].start(), f"Unclosed '{stack[-1][0]}'", f"Add '{_PAIRS[stack[-1][0]]}'.")


@lru_cache(maxsize=1000)
def _meant(name: str) -> str:
    return f"-{name}" if f"-{name}" in known("css") else "".join(nearest(name[:100], known("css")))


class _Sheet:
    """Walks one style sheet, and collects its findings and addresses."""

    def __init__(self, source: Source, facts: Facts) -> None:
        self._source, self._facts = source, facts
        # What a tool wrote or shrank is held only to what breaks.
        self._is_minified = any(len(line) > MINIFIED_LINE and line.count("{") > 9 for line in source.text.split("\n"))
        self._has_rules = False
        self._conditional: dict[tuple[str, str], Any] = {}

    def block(self, nodes: list[Any], selector: str, at_rules: tuple[str, ...] = ()) -> None:
        """`selector` is empty outside a style rule, where what looks like a property is an at-rule's descriptor."""
        names = {node.lower_name for node in nodes if node.type == "declaration"}
        for node in nodes:
            if node.type == "error":
                self._malformed(node)
            elif node.type == "declaration":
                self._declaration(node, names, selector, at_rules)
            elif node.type == "at-rule":
                self._at_rule(node, selector, at_rules)
            else:
                self._has_rules = True
                self._selector(node)
                inner = tinycss2.parse_blocks_contents(node.content, skip_comments=True, skip_whitespace=True)
                self.block(inner, f"{selector} {tinycss2.serialize(node.prelude).strip()}", at_rules)

    def _spot(self, node: Any) -> Spot:
        return self._source.at(self._source.offset(node.source_line, node.source_column))

    def _say(self, node: Any, severity: Severity, code: Code, message: str, suggestion: str) -> None:
        if severity == "error" or not self._is_minified:
            self._facts.add(self._spot(node), severity, code, message, suggestion)

    def _malformed(self, node: Any) -> None:
        offset = self._source.offset(node.source_line, node.source_column)
        before = self._source.text[max(0, offset - 200) : offset + 1].removesuffix(";")
        text = re.split(r"[;{}]|\*/", before)[-1].strip()
        is_hack = re.match(r"\*[a-z-]+\s*:", text)  # Meant for an old browser, and for others to skip.
        message = f"'{shorten(' '.join(text.split()), 60)}' is neither a declaration nor a rule"
        suggestion = "Write 'property: value;' or 'selector { ... }'. Comments are /* ... */."
        self._say(node, "warning" if is_hack else "error", Code.CSS_SYNTAX, message, suggestion)

    def _at_rule(self, node: Any, selector: str, at_rules: tuple[str, ...]) -> None:
        if (name := node.lower_at_keyword) == "import":
            if self._has_rules:
                message = "@import comes after other rules, so it is ignored"
                self._say(node, "warning", Code.LATE_IMPORT, message, "Move it to the top of the sheet.")
            first = [token for token in node.prelude if token.type != "whitespace"][:1]
            self._facts.links += self._urls(first, strings=True)
        elif node.content is not None:
            if meant := next((rule for rule in _AT_RULES if rule != name and sorted(rule) == sorted(name)), None):
                self._say(node, "warning", Code.UNKNOWN_PROPERTY, f"Unknown rule '@{name}'", f"Use @{meant}.")
            self._has_rules = True
            inner = tinycss2.parse_blocks_contents(node.content, skip_comments=True, skip_whitespace=True)
            self.block(inner, selector if _GROUPING.fullmatch(name) else "", (*at_rules, name))

    def _selector(self, rule: Any) -> None:
        ids = 0
        for token in rule.prelude:
            if token.type == "error" or token in (";", "/"):
                message = f"'{tinycss2.serialize([token])}' cannot be in a selector, so the rule is dropped"
                self._say(token, "error", Code.CSS_SYNTAX, message, "Remove it. Comments are /* ... */.")
                return
            ids = 0 if token == "," else ids + (token.type == "hash")
            if token.type == "hash" and ids == 2:
                message = "High specificity: no number of classes overrides a selector with two ids"
                self._say(token, "warning", Code.SPECIFICITY, message, f"An id is unique: start at #{token.value}.")

    def _declaration(self, node: Any, names: set[str], selector: str, at_rules: tuple[str, ...]) -> None:
        if (name := node.lower_name).startswith("--"):
            return
        words = [token for token in node.value if token.type != "whitespace"]
        colon = next((place for place, token in enumerate(words) if token == ":"), None)
        if colon and not name.endswith("filter"):
            message = f"Missing ';' after the value of '{name}', so two declarations are dropped"
            self._say(words[max(0, colon - 2)], "error", Code.CSS_SYNTAX, message, "Add ';' after it.")
        elif not words or colon == 0 or any(token.type == "error" for token in words):
            suggestion = "Give it a value, with quotes around a URL that has spaces."
            self._say(node, "error", Code.CSS_SYNTAX, f"'{name}' has no valid value", suggestion)
        links = self._urls(words)
        has_fallback = name == "src" and (len(links) > 1 or any(".eot" in link.url for link in links))
        self._facts.links += (link._replace(needed=not has_fallback) for link in links)
        if selector:
            self._property(node, name, names)
            self._order(node, (selector, name), at_rules)

    def _property(self, node: Any, name: str, beside: set[str]) -> None:
        if name.startswith("-"):
            standard = prefixed[2] if (prefixed := _PREFIX.fullmatch(name)) else ""
            if standard in beside and _LONG_STANDARD.match(standard):
                self._say(
                    node, "warning", Code.VENDOR_PREFIX, f"Vendor prefix no longer needed: '{name}'", "Remove it."
                )
            elif (
                standard not in beside
                and standard in known("css")
                and (_LONG_STANDARD.match(standard) or not _PREFIXED_ONLY.match(standard))
            ):
                message = f"Vendor prefix: '{name}' is given without the standard '{standard}'"
                self._say(node, "warning", Code.VENDOR_PREFIX, message, f"Add '{standard}' after it.")
        elif name not in known("css") and not self._is_minified:
            meant = _meant(name) if len(self._facts.findings) < MOST_GUESSES else ""
            suggestion = f"Use {meant}." if meant else "Remove it, or start it with --."
            self._say(node, "warning", Code.UNKNOWN_PROPERTY, f"Unknown property '{name}'", suggestion)

    def _order(self, node: Any, key: tuple[str, str], at_rules: tuple[str, ...]) -> None:
        if at_rules in (("media",), ("container",)) and not node.important:
            self._conditional[key] = node
        elif not at_rules and (earlier := self._conditional.pop(key, None)):
            message = f"'{key[1]}' never applies: line {self._spot(node).line} sets it later with the same specificity"
            self._say(earlier, "warning", Code.SPECIFICITY, message, "Move the conditional rule below the plain one.")

    def _urls(self, tokens: list[Any], *, strings: bool = False) -> list[Link]:
        links = []
        for token in tokens:
            if token.type == "function":
                links += self._urls(token.arguments, strings=token.lower_name.endswith(("url", "image-set")))
            elif (token.type == "url" or (strings and token.type == "string")) and token.value[:1] not in ("", "#"):
                links.append(Link(token.value, self._spot(token)))
        return links
