"""The selector language: its parts, what can be found wrong in one without a page, and how Playwright spells it.

A selector is a chain of parts, joined by `>>`. A part is CSS, or `engine=body`. Playwright's engine runs them all: for
actions through its locators, and for conditions in the page, where `page/query.js` adds `label` and `testid` to it.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from probar_tui.core.text import did_you_mean

_DOCUMENTED = ("css", "text", "role", "label", "testid", "xpath", "nth", "visible")
_ENGINES = {*_DOCUMENTED, "id", "data-testid", "data-test-id", "data-test", "find", "aria-ref"}
_ROLES = """alert alertdialog application article banner blockquote button caption cell checkbox code columnheader
    combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic
    grid gridcell group heading img insertion link list listbox listitem log main mark marquee math meter menu menubar
    menuitem menuitemcheckbox menuitemradio navigation none note option paragraph presentation progressbar radio
    radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong
    subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid
    treeitem"""
_ROLE_KEYS = "name description checked pressed selected expanded level disabled invalid include-hidden"
_PSEUDO_CLASSES = """active active-view-transition active-view-transition-type any-link autofill blank buffering checked
    closed current default defined dir disabled empty enabled first-child first-of-type focus focus-visible focus-within
    fullscreen future has has-slotted heading host host-context hover in-range indeterminate interest-source
    interest-target invalid is lang last-child last-of-type link local-link modal muted not nth-child nth-last-child
    nth-last-of-type nth-of-type only-child only-of-type open optional out-of-range past paused picture-in-picture
    placeholder-shown playing popover-open read-only read-write required root scope seeking stalled state target
    target-after target-before target-current user-invalid user-valid valid visited volume-locked where xr-overlay
    after before first-letter first-line
    above below has-text left-of light near nth-match right-of text text-is text-matches visible"""
_FROM_JQUERY = {
    "contains": "Use :has-text(...).",
    "eq": "Use >> nth=N.",
    "first": "Use >> nth=0.",
    "last": "Use >> nth=-1.",
}
_QUOTED = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_PATTERN = r"/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\[])+/[a-z]*"
_ROLE_KEY = re.compile(rf"""\s*\[\s*([\w-]+)\s*(?:[*^$|~]?=\s*({_QUOTED}\s*[isIS]?|{_PATTERN}|[^\]"']+)\s*)?\]""")
PLAIN = re.compile(r"[#.]?[A-Za-z_][\w-]*", re.ASCII)
"""One id, class or tag."""


class BadSelector(ValueError):
    """No page could match the selector as it is written."""

    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.hint = hint


class Part(NamedTuple):
    engine: str
    body: str
    source: str


def parts_of(selector: str) -> list[Part]:
    """Split as Playwright splits it."""
    return [_part(source.strip()) for source in _split(selector)]


def _split(selector: str) -> Iterator[str]:
    start, quote = 0, ""
    for token in re.finditer(r"""\\.|>>|["'`]""", selector, re.DOTALL):
        if quote:
            quote = "" if token[0] == quote else quote
        elif token[0] == ">>":
            yield selector[start : token.start()]
            start = token.end()
        elif token[0][0] != "\\" and not re.match(r"\s*(text|label|testid)\s*=.", selector[start : token.start()]):
            quote = token[0]
    yield selector[start:]


def _part(source: str) -> Part:
    if named := re.match(r"\*?([\w+:-]+)\s*=", source, re.ASCII):
        return Part(named[1], source[named.end() :], source)
    if len(source) > 1 and source[0] == source[-1] and source[0] in "\"'":
        return Part("text", source, source)
    return Part("xpath" if re.match(r"\(*//|\.\.", source) else "css", source, source)


def for_playwright(selector: str) -> str:
    """With `label=` and `testid=` in Playwright's own spelling, which its page-side engine takes too."""
    parts = parts_of(selector)
    if not any(part.engine in ("label", "testid") for part in parts):
        return selector
    return " >> ".join(map(_in_playwrights_words, parts))


def _in_playwrights_words(part: Part) -> str:
    if part.engine not in ("label", "testid"):
        return part.source
    body = part.body.strip()
    if re.fullmatch(_PATTERN, body):
        matcher = body
    elif re.fullmatch(_QUOTED, body):
        matcher = json.dumps(re.sub(r"\\(.)", r"\1", body[1:-1]), ensure_ascii=False) + "s"
    else:
        matcher = json.dumps(body, ensure_ascii=False) + ("i" if part.engine == "label" else "s")
    return f"internal:label={matcher}" if part.engine == "label" else f"internal:testid=[data-testid={matcher}]"


def with_values(selector: str, expand: Callable[[str, Callable[[str], str]], str]) -> str:
    """`expand(text, escape)` puts values into a text. Each part escapes them so that they stay values."""
    return " >> ".join(_part_with_values(part, expand) for part in parts_of(selector))


def _part_with_values(part: Part, expand: Callable[[str, Callable[[str], str]], str]) -> str:
    if part.engine == "css":
        return expand(part.source, css_escaped)
    if part.engine == "xpath":
        return expand(part.source, str)
    if re.search(rf"(^|=)\s*{_PATTERN}", part.body):
        return expand(part.source, _pattern_escaped)
    if part.engine == "role" or re.fullmatch(_QUOTED, part.body.strip()):
        return expand(part.source, lambda value: re.sub(r"""["'\\]""", r"\\\g<0>", value))
    text = expand(part.body, str)
    if text != part.body and re.search(r""">>|^\s*["'/]""", text):
        exact = f"/^{_pattern_escaped(text)}$/"
        return f"{part.engine}={exact if part.engine == 'testid' else f'/{_pattern_escaped(text)}/i'}"
    return part.source.removesuffix(part.body) + text


def css_escaped(text: str) -> str:
    return re.sub(r"^\d|[^\w-]", lambda match: f"\\{ord(match[0]):x} ", text)


def _pattern_escaped(text: str) -> str:
    return re.sub(r"[!-/:-@\[-^`{-~]", lambda match: f"\\x{ord(match[0]):02x}", text)


def check_selector(selector: str) -> None:
    """Raises `BadSelector`. It refuses only what is sure to be wrong, and leaves the rest to the browser."""
    if PLAIN.fullmatch(selector):
        return
    for part in parts_of(selector):
        engine = part.engine.removesuffix(":light")
        if not part.body.strip():
            raise BadSelector("a part of it is empty", "Put a selector on each side of >>, and a value after =.")
        if engine not in _ENGINES and not engine.startswith("internal:"):
            usual = f"Use CSS, or one of {', '.join(f'{name}=' for name in _DOCUMENTED[1:6])}."
            raise BadSelector(f"there is no kind of selector '{engine}='", did_you_mean(engine, _DOCUMENTED, usual))
        if engine == "css":
            _check_css(part.body)
        elif engine == "role":
            _check_role(part.body.strip())
        elif engine == "xpath":
            _check_brackets(re.sub(r""""[^"]*"|'[^']*\'""", "", part.body))
        elif engine == "nth" and not re.fullmatch(r"\s*-?\d+\s*", part.body):
            raise BadSelector("nth= takes a number", "The first is nth=0, and the last nth=-1.")


def _check_role(body: str) -> None:
    example = 'Write it as role=button[name="Save"].'
    role, bracket, rest = body.partition("[")
    if role.strip().lower() not in _ROLES.split():
        raise BadSelector(f"there is no role '{role.strip()}'", did_you_mean(role, _ROLES.split(), example))
    rest = bracket + rest
    while key := _ROLE_KEY.match(rest):
        if key[1] not in _ROLE_KEYS.split():
            raise BadSelector(f"a role has no '{key[1]}'", did_you_mean(key[1], _ROLE_KEYS.split(), example))
        rest = rest[key.end() :]
    if rest.strip():
        raise BadSelector(f"'{rest}' is not a closed [key=value]", example)


def _check_brackets(text: str) -> None:
    """`text` has had its strings taken out."""
    if re.search(r"""["']""", text):
        raise BadSelector("a quote is not closed")
    unclosed: list[str] = []
    for bracket in re.findall(r"[\[\]()]", text):
        if bracket in "[(":
            unclosed.append(bracket)
        elif not unclosed or unclosed.pop() + bracket not in ("[]", "()"):
            raise BadSelector(f"'{bracket}' closes nothing")
    if unclosed:
        raise BadSelector(f"'{unclosed[-1]}' is not closed")


def _check_css(css: str) -> None:
    import tinycss2  # Most selectors are too plain to need it.

    _check_brackets(re.sub(rf"{_QUOTED}|\\.", "", css))
    tokens = tinycss2.parse_component_value_list(css.strip(), skip_comments=True)
    _check_tokens(tokens)
    marks = "".join(token.value if token.type == "literal" else "x" for token in tokens if token.type != "whitespace")
    if re.search(r"[>+~,]$|^,|[>+~,],|[>+~][>+~]", marks):
        raise BadSelector("a combinator has nothing on one side")


def _check_tokens(tokens: Sequence[Any]) -> None:
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if token.type == "hash" and not token.is_identifier:
            raise BadSelector("in CSS, an id cannot start with a digit", f'Write it as [id="{token.value}"].')
        if token.type == "[] block":
            _check_attribute(token.content)
        elif token == ":" and ":" not in (before, after):
            _check_pseudo_class(after)
        elif token == "." and getattr(after, "type", "") != "ident":
            raise BadSelector("a class's name must follow '.'")
        elif token.type not in ("ident", "hash", "function", "whitespace") and token not in tuple(".:,>+~*|&"):
            raise BadSelector(
                f"'{token.serialize()}' has no meaning in CSS", "To find it by its words, put text= first."
            )


def _check_attribute(tokens: Sequence[Any]) -> None:
    shape = "".join(
        {"ident": "n", "string": "s", "whitespace": ""}.get(token.type, token.serialize()) for token in tokens
    )
    if not re.fullmatch(r"([n*]?\|)?n([*^$|~]?=[ns]n?)?", shape):
        raise BadSelector('an attribute is not written as [name] or [name="value"]', "Put quotes around its value.")


def _check_pseudo_class(token: Any) -> None:
    name = getattr(token, "lower_name", None) or getattr(token, "lower_value", "")
    if name not in _PSEUDO_CLASSES.split() and not name.startswith("-"):
        hint = _FROM_JQUERY.get(name) or did_you_mean(name, _PSEUDO_CLASSES.split())
        raise BadSelector(f"there is no pseudo-class ':{name}'", hint)
    if token.type == "function" and name in ("not", "has"):
        _check_tokens(token.arguments)
