"""A script's syntax tree, in which a byte is a character."""

import re
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

MAX_DEPTH = 500
_LANGUAGE = Language(tree_sitter_javascript.language())


@cache
def _query(text: str) -> Query:
    return Query(_LANGUAGE, text)


class SyntaxTree:
    def __init__(self, text: str) -> None:
        self._text = text
        plain = (
            text if text.isascii() else re.sub(r"[^\0-\x7f]", lambda match: " " if match[0].isspace() else "_", text)
        )
        plain = re.sub(r"(?m)^([ \t]*(?:export )?let)\n", r"\1 ", plain)  # The grammar ends the statement there.
        self.root = Parser(_LANGUAGE).parse(plain.encode()).root_node

    def find(self, query: str) -> dict[str, list[Node]]:
        cursor = QueryCursor(_query(query))
        cursor.set_max_start_depth(MAX_DEPTH)
        return cursor.captures(self.root)

    def text(self, node: Node | None) -> str:
        return self._text[node.start_byte : node.end_byte] if node else ""

    def name(self, node: Node | None) -> str:
        """An identifier, or a string in its place."""
        return self.text(node)[1:-1] if node and node.type == "string" else self.text(node)

    def string(self, node: Node | None) -> str | None:
        """The value of a literal with no escapes or substitutions."""
        is_literal = node is not None and node.type in ("string", "template_string")
        return self.text(node)[1:-1] if is_literal and not re.search(r"\\|\$\{", self.text(node)) else None


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def bound_by(pattern: Node | None) -> list[Node]:
    """The identifiers that a parameter list or a destructuring declares."""
    names, todo = [], [pattern]
    while todo:
        if (node := todo.pop()) is None:
            continue
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            names.append(node)
        elif node.type in ("assignment_pattern", "object_assignment_pattern", "pair_pattern"):
            todo.append(node.child_by_field_name("value" if node.type == "pair_pattern" else "left"))
        elif node.type in ("formal_parameters", "object_pattern", "array_pattern", "rest_pattern"):
            todo += node.named_children
    return names
