"""The names that a script declares at its top, and those that it uses and declares nowhere."""

from dataclasses import dataclass, field
from typing import NamedTuple

from probar_tui.lint.syntax_tree import SyntaxTree, bound_by, parts

_QUERY = """
[(function_declaration) (generator_function_declaration) (function_expression) (generator_function) (arrow_function)
 (method_definition) (class_static_block)] @function
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body) (class)] @block
[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @use
(formal_parameters) @local
(arrow_function parameter: (_) @local)
(catch_clause parameter: (_) @local)
(function_expression name: (_) @local)
(generator_function name: (_) @local)
(class name: (_) @local)
(class_declaration name: (_) @local)
(lexical_declaration (variable_declarator name: (_) @local))
(using_declaration (variable_declarator name: (_) @local))
(for_in_statement kind: _ left: (_) @hoisted)
(variable_declaration (variable_declarator name: (_) @hoisted))
(function_declaration name: (_) @outer)
(generator_function_declaration name: (_) @outer)
(import_clause (identifier) @local)
(namespace_import (identifier) @local)
(import_specifier name: (_) @local !alias)
(import_specifier name: (_) @label alias: (_) @local)
(export_specifier alias: (_) @label)
(namespace_export (_) @label)
(export_statement (export_clause) @foreign source: (_))
(unary_expression "typeof" argument: (identifier) @tested)
(assignment_expression left: (identifier) @assigned)
"""
_ORDER = ("function", "block", "outer", "hoisted", "local", "use")


class Names(NamedTuple):
    top_level: set[str]
    free: dict[str, int]
    """With the offset of the first use. One that the script tests with `typeof` is left out."""
    assigned: set[str]


@dataclass
class _Scope:
    end: int
    function: "_Scope | None" = None
    """None in a function's own scope."""
    declared: set[str] = field(default_factory=set)
    used: dict[str, int] = field(default_factory=dict)


def read_names(tree: SyntaxTree) -> Names:
    found = tree.find(_QUERY)
    labels = {node.start_byte for node in found.get("label", ())}
    labels |= {part.start_byte for node in found.get("foreign", ()) for part in node.named_children}
    nodes = [(node.start_byte, rank, node) for rank, kind in enumerate(_ORDER) for node in found.get(kind, ())]
    stack = [top := _Scope(tree.root.end_byte + 1)]

    def leave(before: int) -> None:
        while stack[-1].end <= before:
            scope = stack.pop()
            for name in scope.used.keys() - scope.declared:
                stack[-1].used.setdefault(name, scope.used[name])

    for start, rank, node in sorted(nodes, key=lambda entry: (entry[0], -entry[2].end_byte, entry[1])):
        leave(start)
        kind, scope = _ORDER[rank], stack[-1]
        if kind == "use":
            if start not in labels:
                scope.used.setdefault(tree.text(node), start)
        elif kind in ("function", "block"):
            stack.append(_Scope(node.end_byte, scope.function or scope if kind == "block" else None))
        else:
            scope = stack[-2] if kind == "outer" and scope is not top else scope
            (scope if kind == "local" else scope.function or scope).declared.update(map(tree.text, bound_by(node)))
    leave(tree.root.end_byte)
    excused = top.declared | {"arguments", "await", *map(tree.text, found.get("tested", ()))}
    free = {name: offset for name, offset in top.used.items() if name not in excused}
    return Names(top.declared, free, set(map(tree.text, found.get("assigned", ()))) & free.keys())


def lexical_names(tree: SyntaxTree) -> dict[str, int]:
    """What a script declares at its top with let, const or class, and the offset of each name."""
    declarators = [
        declarator
        for node in tree.root.named_children
        if node.type in ("lexical_declaration", "class_declaration")
        for declarator in (parts(node) if node.type == "lexical_declaration" else [node])
    ]
    names = (name for declarator in declarators for name in bound_by(declarator.child_by_field_name("name")))
    return {tree.text(name): name.start_byte for name in names}
