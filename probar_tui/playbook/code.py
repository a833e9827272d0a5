"""Compiles a playbook's JavaScript for `page/conditions.js`.

The source is rewritten rather than the page: `.len()` and its kin become calls into the runtime, so no prototype is
touched; `${name}` becomes a look-up, so a value is never code; and each operand is yielded, so that it can be awaited
and shown when the condition fails.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from probar_tui.config.selectors import PLAIN
from probar_tui.core.text import shorten
from probar_tui.core.variables import REFERENCE

MAX_DEPTH = 100

_RUST = {"len", "is_empty", "contains", "starts_with", "ends_with", "is_some", "is_none"}
_FUNCTIONS = {"arrow_function", "function_expression", "function_declaration", "method_definition", "class"}
_FUNCTIONS |= {"generator_function", "generator_function_declaration", "class_declaration"}
_TAKE_SELECTORS = {"$", "$$", "text", "attribute", "text_changes_within", "has_element"}
_TAKE_SELECTORS |= {"element_visible", "element_enabled", "element_checked", "element_count"}
_LITERALS = {"string", "number", "true", "false", "null", "undefined", "regex"}
_LOGICAL = {"&&", "||", "??"}
_ORDERING = {"<", "<=", ">", ">="}
_COMPARING = {"==", "===", "!=", "!==", *_ORDERING}
_BINDING_FIELDS = {
    "arrow_function": "parameter",
    "assignment_pattern": "left",
    "catch_clause": "parameter",
    "class_declaration": "name",
    "for_in_statement": "left",
    "function_declaration": "name",
    "function_expression": "name",
    "pair_pattern": "value",
    "variable_declarator": "name",
}
_AWAIT_BEFORE_BRACKET, _AWAIT = re.compile(r"(?<![\w.$])(?<!for )await(?=\s*\()"), "void/*await*/"
"""The parser takes `await (x)` for a call, so it is given an operator of the same precedence in its place."""
_MARK = re.compile(r"__probar_(\w+?)__variable")


class BadCode(ValueError):
    """The text is not JavaScript of the kind that its place needs."""


@dataclass(frozen=True)
class Code:
    js: str
    names: frozenset[str]
    """The names that it reads and does not declare."""
    variables: frozenset[str]
    selectors: tuple[tuple[str, str], ...] = ()
    """Each helper that is called with a selector in quotes, and that selector."""
    needs_engine: bool = False
    """It may use a selector that is not plain."""


class Compiler:
    def __init__(self, functions: Mapping[str, str]) -> None:
        # `can_start` without its brackets would be a function, and so always true: it is called instead.
        self._values = frozenset(name for name, body in functions.items() if not _is_function(body))
        self._compiled: dict[tuple[str, bool], Code] = {}

    def expression(self, source: str, *, label_whole: bool = True) -> Code:
        if (source, label_whole) not in self._compiled:
            node = _parse_expression(source)
            writer = _Writer(node, self._values)
            body = writer.condition(node, label=label_whole)
            self._compiled[source, label_whole] = writer.code(f"return ({body}\n);")
        return self._compiled[source, label_whole]

    def statements(self, source: str) -> Code:
        """An action's script: an expression, or statements that may `await` and `return`."""
        try:
            return self.expression(source)
        except BadCode:
            return self.expression(f"(async () => {{{source}\n}})()", label_whole=False)


def is_assignment(source: str) -> bool:
    """Whether a condition's verdict is the value that it assigns, as when `=` is written for `===`."""

    def assigns(node: Node) -> bool:
        if node.type in ("parenthesized_expression", "unary_expression"):
            return assigns(_inside(node))
        if node.type == "binary_expression" and _text(node.child_by_field_name("operator")) in _LOGICAL:
            return assigns(_field(node, "right"))  # On the left, in brackets, it is done for its effect.
        if node.type != "assignment_expression":
            return False
        value = _field(node, "right")
        while value.type == "binary_expression":
            value = _field(value, "left")
        keeps_a_result = re.fullmatch(r"((window|self|globalThis)\.)?[\w$]+", _text(_field(node, "left")))
        return value.type in _LITERALS or not keeps_a_result

    return assigns(_parse_expression(source))


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))


def _parse_expression(source: str) -> Node:
    marked = REFERENCE.sub(r"__probar_\1__variable", source.strip().removesuffix(";"))
    marked = _AWAIT_BEFORE_BRACKET.sub(_AWAIT, marked)
    program = _parser().parse(f"({marked}\n)".encode(errors="replace")).root_node
    nodes = list(_descend(program))
    if program.has_error:
        wrong = next((node for node in nodes if node.is_error or node.is_missing), program)
        text = _restored(_text(wrong)).strip("()\n ")
        raise BadCode(f"'{wrong.type}' is missing" if wrong.is_missing else f"look at '{shorten(text, 40)}'")
    whole = program.named_children[0].named_children[0]
    if program.named_child_count > 1 or whole.type != "parenthesized_expression":
        raise BadCode("its brackets do not match")
    return _inside(whole)


def _is_function(source: str) -> bool:
    try:
        return _parse_expression(source).type in _FUNCTIONS
    except BadCode:
        return False


def _descend(node: Node, depth: int = 0) -> Iterator[Node]:
    if depth > MAX_DEPTH:
        raise BadCode(f"it is nested more than {MAX_DEPTH} deep")
    yield node
    for child in node.children:
        yield from _descend(child, depth + 1)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _restored(text: str) -> str:
    return _MARK.sub(r"${\1}", text).replace(_AWAIT, "await")


def _label(node: Node) -> str:
    return shorten(" ".join(_restored(_text(node)).split()), 80)


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child is not None
    return child


def _inside(node: Node) -> Node:
    return next(child for child in node.named_children if child.type != "comment")


def _declares(node: Node) -> bool:
    if node.type == "shorthand_property_identifier_pattern":
        return True
    if node.type != "identifier" or node.parent is None:
        return False
    if node.parent.type in ("formal_parameters", "array_pattern", "rest_pattern"):
        return True
    return node.parent.type in _BINDING_FIELDS and node == node.parent.child_by_field_name(
        _BINDING_FIELDS[node.parent.type]
    )


class _Writer:
    """Writes the compiled form of one expression or script."""

    def __init__(self, root: Node, values: frozenset[str]) -> None:
        self._declared = {_text(node) for node in _descend(root) if _declares(node)}
        self._values = values - self._declared
        self._names: set[str] = set()
        self._variables: set[str] = set()
        self._selectors: list[tuple[str, str]] = []
        self._helper_uses = 0

    def code(self, body: str) -> Code:
        js = f"function* (__p) {{ with (__p.scope) {{ {body} }} }}".replace(_AWAIT, "await")
        plain = sum(bool(PLAIN.fullmatch(selector)) for _, selector in self._selectors)
        needs_engine = self._helper_uses > plain or "eval" in self._names
        return Code(js, frozenset(self._names), frozenset(self._variables), tuple(self._selectors), needs_engine)

    def condition(self, node: Node, *, label: bool = True) -> str:
        """Logic and comparisons stay as they are, and what they work on is yielded."""
        operator = _text(node.child_by_field_name("operator"))
        if node.type == "parenthesized_expression":
            return f"({self.condition(_inside(node), label=label)})"
        if node.type == "unary_expression" and operator == "!":
            return f"!{self.condition(_field(node, 'argument'))}"
        if node.type == "ternary_expression":
            test, yes, no = (self.condition(_field(node, name)) for name in ("condition", "consequence", "alternative"))
            return f"{test} ? {yes} : {no}"
        if node.type == "binary_expression" and operator in _LOGICAL | _COMPARING:
            left, right = (self.condition(_field(node, side)) for side in ("left", "right"))
            return (
                f"__p.ordered({left}, '{operator}', {right})" if operator in _ORDERING else f"{left} {operator} {right}"
            )
        js = self._write(node, top=True)
        if node.type in _LITERALS and not _MARK.search(_text(node)):
            return js
        return f"(yield [{json.dumps(_label(node) if label else None)}, ({js})])"

    def _write(self, node: Node, *, top: bool) -> str:
        """`top` is true outside nested functions, where the generator can yield."""
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._name(node, top=top)
        if node.type == "string_fragment":
            return self._fragment(node)
        if not node.child_count:
            if node.type != "comment" and (stray := _MARK.search(_text(node))):
                raise BadCode(f"${{{stray[1]}}} can only stand for a value or inside a string")
            return _text(node)
        is_await = node.type == "await_expression" or (
            node.type == "unary_expression" and _text(node).startswith(_AWAIT)
        )
        if is_await and top:
            return f"(yield [null, {self._write(_inside(node), top=top)}])"
        if node.type == "call_expression":
            return self._call(node, top=top)
        js = self._children(node, top=top and node.type not in _FUNCTIONS)
        return f"({js})" if node.type == "string" and _MARK.search(_text(node)) else js

    def _children(self, node: Node, *, top: bool) -> str:
        source, position, parts = node.text or b"", 0, []
        for child in node.children:
            parts += [source[position : child.start_byte - node.start_byte].decode(), self._write(child, top=top)]
            position = child.end_byte - node.start_byte
        return "".join(parts) + source[position:].decode()

    def _call(self, node: Node, *, top: bool) -> str:
        callee, arguments = _field(node, "function"), _field(node, "arguments")
        method = _text(callee.child_by_field_name("property"))
        if method in _RUST and arguments.type == "arguments":
            subject = self._write(_field(callee, "object"), top=top)
            optional = json.dumps(callee.child_by_field_name("optional_chain") is not None)
            subject = f"(yield [null, {subject}])" if top else subject
            return f"__p.rust({subject}, '{method}', {optional}, {self._write(arguments, top=top)[1:]}"
        self._note_selector(_text(callee), arguments)
        js = self._children(node, top=top)
        return self._awaited(node, js) if top and callee.type == "identifier" else js

    def _note_selector(self, name: str, arguments: Node) -> None:
        """One with an escape in it is left to the page."""
        first = next(iter(arguments.named_children), None)
        is_literal = (
            first is not None
            and first.type in ("string", "template_string")
            and not re.search(r"\\|\$\{", _text(first))
        )
        if name in _TAKE_SELECTORS - self._declared and is_literal:
            self._selectors.append((name, _restored(_text(first)[1:-1])))

    def _awaited(self, node: Node, js: str) -> str:
        """A call whose result is read or computed with is awaited; one that is passed on keeps its promise."""
        parent = node.parent
        if parent is None or parent.type not in ("member_expression", "subscript_expression", "binary_expression"):
            return js
        chained = _text(parent.child_by_field_name("property")) in ("then", "catch", "finally")
        # What a method is called on explains its result, as the text does in text(s).includes(x).
        is_subject = parent.parent is not None and parent == parent.parent.child_by_field_name("function")
        label = _label(node) if is_subject and node.type == "call_expression" else None
        return js if chained else f"(yield [{json.dumps(label)}, {js}])"

    def _name(self, node: Node, *, top: bool) -> str:
        name, parent = _text(node), node.parent
        if variable := _MARK.fullmatch(name):
            return self._variable(variable[1])
        if _MARK.search(name):
            raise BadCode(f"{_restored(name)} joins a variable to a name")
        assert parent is not None
        self._helper_uses += name in _TAKE_SELECTORS
        if name not in self._declared and _text(parent.child_by_field_name("operator")) != "typeof":
            self._names.add(name)
        if name not in self._values or node == parent.child_by_field_name("function"):
            return name
        if node.type == "shorthand_property_identifier":
            return f"{name}: {name}()"
        return self._awaited(node, f"{name}()") if top else f"{name}()"

    def _fragment(self, node: Node) -> str:
        quote = _text(node.parent)[0]

        def insert(match: re.Match[str]) -> str:
            if quote != "`":
                return f"{quote} + {self._variable(match[1])} + {quote}"
            return f"${{{match[1] if match[1] in self._declared else self._variable(match[1])}}}"

        return _MARK.sub(insert, _text(node))

    def _variable(self, name: str) -> str:
        self._variables.add(name)
        return f"__p.variable('{name}')"
