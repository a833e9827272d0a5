"""What a script loads and exports, and what it gives to a WebAssembly module."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tree_sitter import Node

from probar_tui.lint.facts import Load, Role, Script
from probar_tui.lint.source import Source
from probar_tui.lint.syntax_tree import SyntaxTree, bound_by, parts
from probar_tui.lint.v8 import Goal

_CALLS = "[(call_expression) (new_expression)] @call"
_GUARDS = """
(try_statement body: (_) @guard handler: (_))
(if_statement consequence: (_) @guard)
(else_clause) @guard
(ternary_expression) @guard
(binary_expression operator: ["&&" "||" "??"] right: (_) @guard)
(switch_body) @guard
(call_expression function: (member_expression object: (_) @guard property: (_) @name (#eq? @name "catch")))
"""
_OBJECTS = "(object) @object"
_CALLEE = re.compile(
    r"import|importScripts|fetch|URL|(Shared)?Worker|.*[sS]erviceWorker\??\.register|.*Worklet\.addModule"
    r"|WebAssembly\.(instantiate(Streaming)?|Instance)"
)
_MODULE_NAME = re.compile(r"""["'`]((?:\.{0,2}/)?\w[\w./%-]{0,200}\.wasm)["'`]""")
_SENDS = re.compile(r"\s*,\s*\{[^{}]{0,200}method")
_LONGEST_CALLEE = 80


class Loads:
    """Collects one script's imports, exports and other loads from its syntax tree."""

    def __init__(self, source: Source, tree: SyntaxTree, script: Script) -> None:
        self._source, self._tree, self._script = source, tree, script
        self._guards: tuple[list[int], list[int]] | None = None

    def read(self) -> None:
        tree, script = self._tree, self._script
        exports: set[str] = set()
        for node in tree.root.named_children:
            if node.type in ("import_statement", "export_statement"):
                exports.update(self._statement(node))
        script.exports = None if tree.root.has_error else exports
        instantiations = []
        for call in sorted(tree.find(_CALLS).get("call", ()), key=lambda node: node.start_byte):
            callee = call.child_by_field_name("function" if call.type == "call_expression" else "constructor")
            name = tree.text(callee) if callee and callee.end_byte - callee.start_byte < _LONGEST_CALLEE else ""
            if _CALLEE.fullmatch(name := re.sub(r"^(window|self|globalThis)\.", "", name)):
                arguments = parts(call.child_by_field_name("arguments"))
                if name.startswith("WebAssembly"):
                    instantiations.append(arguments)
                elif arguments:
                    script.loads += self._call(name, arguments)
        taken = {load.url for load in script.loads}
        for found in _MODULE_NAME.finditer(self._source.text):
            literal, spot = tree.root.descendant_for_byte_range(*found.span()), self._source.at(found.start())
            if (
                found[1] not in taken
                and tree.string(literal) == found[1]
                and not _SENDS.match(self._source.text, found.end())
            ):
                taken.add(found[1])
                script.loads.append(Load("wasm", found[1], spot, goal=None, guarded=True, loose=True))
        if script.generated and instantiations:
            keyed = filter(None, map(self._members, tree.find(_OBJECTS).get("object", ())))
            script.minified_imports = [set(keys) for keys in keyed if all(len(key) <= 3 for key in keys)]
        elif len(instantiations) == 1 and len(instantiations[0]) <= 2:
            script.provides = self._import_object(instantiations[0][1]) if instantiations[0][1:] else {}

    def _statement(self, node: Node) -> Iterator[str]:
        """Notes what an import or an export loads, and gives the names that it exports."""
        tree, wanted = self._tree, list[Node | None]()
        children = [
            inner for child in parts(node) for inner in (parts(child) if child.type == "import_clause" else [child])
        ]
        default = None
        for child in children:
            if child.type == "identifier" and node.type == "import_statement":
                default = child
            elif child.type in ("named_imports", "export_clause"):
                for other in parts(child):
                    wanted.append(name := other.child_by_field_name("name") or other)
                    if child.type == "export_clause":
                        yield tree.name(other.child_by_field_name("alias") or name)
            elif child.type == "namespace_export":
                yield tree.name(child.children[-1])
        if node.type == "export_statement":
            if any(child.type == "default" for child in node.children):
                yield "default"
            elif declared := node.child_by_field_name("declaration"):
                for other in [declared] if declared.child_by_field_name("name") else parts(declared):
                    bound = set(map(tree.text, bound_by(other.child_by_field_name("name"))))
                    self._script.declared_exports |= bound
                    yield from bound
        if (origin := node.child_by_field_name("source")) and (url := tree.string(origin)) is not None:
            names = [
                (tree.name(identifier), self._source.at(identifier.start_byte)) for identifier in wanted if identifier
            ]
            if default:
                names.append(("default", self._source.at(default.start_byte)))
            typed = any(child.type == "import_attribute" for child in children)
            self._script.loads.append(
                Load("import", url, self._source.at(origin.start_byte), names=tuple(names), typed=typed)
            )
            if any(child.type == "*" for child in node.children):
                self._script.passes_on.append(url)

    def _call(self, name: str, arguments: list[Node]) -> Iterator[Load]:
        first, options = arguments[0], self._tree.text(arguments[1]) if arguments[1:] else ""
        if name == "importScripts":
            for node in arguments:
                self._script.opaque |= self._tree.string(node) is None
                yield from self._load("importScripts", node, "script", from_script=False)
        elif name == "import":
            yield from (load._replace(typed=bool(options)) for load in self._load("dynamic", first, "module"))
        elif name in ("fetch", "URL"):
            is_wasm = (self._tree.string(first) or "").partition("?")[0].lower().endswith(".wasm")
            if is_wasm and ((name == "fetch" and not _SENDS.match(f",{options}")) or options == "import.meta.url"):
                yield from self._load("wasm", first, None, from_script=name == "URL")
        else:
            is_worklet, is_plain = (
                name.endswith("addModule"),
                not options or (options[0] == "{" and "type" not in options),
            )
            goal: Goal | None = "module" if is_worklet or "module" in options else "script" if is_plain else None
            inner = parts(first.child_by_field_name("arguments")) if first.type == "new_expression" else []
            from_script = len(inner) == 2 and self._tree.text(inner[1]) == "import.meta.url"
            role: Role = "worklet" if is_worklet else "worker"
            yield from self._load(role, inner[0] if from_script else first, goal, from_script=from_script)

    def _load(self, role: Role, node: Node, goal: Goal | None, *, from_script: bool = True) -> Iterator[Load]:
        if url := self._tree.string(node):
            yield Load(role, url, self._source.at(node.start_byte), from_script, goal, self._is_guarded(node))

    def _is_guarded(self, node: Node) -> bool:
        if self._script.generated:
            return True
        if self._guards is None:
            spans = sorted(node.byte_range for node in self._tree.find(_GUARDS).get("guard", ()))
            self._guards = [start for start, _ in spans], list(accumulate((end for _, end in spans), max))
        starts, furthest = self._guards
        return bool(before := bisect_right(starts, node.start_byte)) and furthest[before - 1] > node.start_byte

    def _members(self, node: Node) -> dict[str, Node] | None:
        """None unless it is an object whose keys are all written out."""
        members = {}
        for member in parts(node):
            key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            if key.type not in ("property_identifier", "string", "shorthand_property_identifier"):
                return None
            members[self._tree.name(key)] = member.child_by_field_name("value") or member
        return members if node.type == "object" else None

    def _import_object(self, node: Node) -> dict[str, set[str]] | None:
        if (modules := self._members(self._value(node))) is None:
            return None
        names = {module: self._members(self._value(value)) for module, value in modules.items()}
        return None if None in names.values() else {module: set(found or ()) for module, found in names.items()}

    def _value(self, node: Node) -> Node:
        """What a name stands for, if it is used here and nowhere else, so that nothing adds to it."""
        name = self._tree.text(node)
        if node.type.endswith("identifier") and name.isascii():
            uses = list(re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$]|\s*:)", self._source.text))
            first = self._tree.root.descendant_for_byte_range(*uses[0].span()) if len(uses) == 2 else None
            if first and first.parent and first.parent.type == "variable_declarator":
                return first.parent.child_by_field_name("value") or node
        return node
