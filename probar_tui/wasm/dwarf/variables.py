"""The variables that a frame can see, and expressions on them: `p->next`, `*list`, `grid[row][2].name`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from elftools.dwarf.die import DIE

from probar_tui.core.text import did_you_mean
from probar_tui.wasm.demangle import demangle
from probar_tui.wasm.dwarf.entries import attribute, name_of, owner_of
from probar_tui.wasm.dwarf.info import Dwarf
from probar_tui.wasm.dwarf.locations import Locations, Machine, Unavailable
from probar_tui.wasm.dwarf.reader import Reader, Value
from probar_tui.wasm.dwarf.types import type_name, type_of
from probar_tui.wasm.dwarf.values import Values

MAX_TOKENS = 200
_DECLARED = ("DW_TAG_formal_parameter", "DW_TAG_variable")
_TOKEN = re.compile(r"->|0x[0-9a-fA-F]+|[\w$]+(?:::\w+)*|\S")
_BRIEF, _FULL = (2, 8), (4, 50)
"""How deep, and how many parts at each level."""
_SYNTAX = "Give a variable, with any of . -> * and []."


class Variable(NamedTuple):
    name: str
    type: str
    value: str


class Variables:
    """Of one frame, which may be an inlined one. `level` 0 is the innermost at the offset."""

    def __init__(self, dwarf: Dwarf, machine: Machine, calls: list[list[DIE]], offset: int, level: int) -> None:
        self._dwarf, self._scopes = dwarf, calls[level]
        self._locations = Locations(dwarf, machine, calls[-1][0], offset)
        self._reader = Reader(dwarf, machine)
        self._values = Values(self._reader)

    def listed(self, line: int | None) -> list[Variable]:
        """The parameters, and the locals that have been declared by this line."""
        found = []
        for name, entry in self._locals().items():
            if entry.tag == _DECLARED[0] or line is None or attribute(entry, "DW_AT_decl_line", 0) <= line:
                try:
                    value = self._value(entry)
                    shown = self._values.show(self._values.target(value) if name == "this" else value, *_BRIEF)
                except Unavailable as why:
                    shown = f"<{why}>"
                except (ArithmeticError, LookupError, TypeError, ValueError):
                    shown = "<probar cannot read its debug information>"
                found.append(Variable(name, type_name(self._dwarf, type_of(entry)), shown))
        return found

    def evaluate(self, expression: str) -> Variable:
        """Raises `Unavailable`."""
        tokens = _TOKEN.findall(expression)[::-1]
        if len(tokens) > MAX_TOKENS:
            raise Unavailable("the expression is too long")
        value = self._prefixed(tokens)
        if tokens:
            raise Unavailable(f"'{tokens[-1]}' is not understood. {_SYNTAX}")
        return Variable(expression, self._reader.type_name(value), self._values.show(value, *_FULL))

    def _prefixed(self, tokens: list[str]) -> Value:
        """`tokens` has the next one last."""
        if (token := _next(tokens)) == "*":
            return self._values.target(self._prefixed(tokens))
        if token == "(":
            value = self._prefixed(tokens)
            _next(tokens, ")")
        else:
            value = self._named(token)
        while tokens and tokens[-1] in (".", "->", "["):
            if tokens.pop() == "[":
                value = self._values.element(value, self._index(tokens))
                _next(tokens, "]")
            else:
                value = self._values.member(value, _next(tokens))
        return value

    def _index(self, tokens: list[str]) -> int:
        if tokens and tokens[-1] == "-":
            tokens.pop()
            return -self._index(tokens)
        if tokens and re.fullmatch(r"0x[0-9a-fA-F]{1,16}|[0-9]{1,20}", tokens[-1]):
            digits = tokens.pop()
            return int(digits, 16 if digits.startswith("0x") else 10)
        return self._reader.number(self._prefixed(tokens))

    def _named(self, name: str) -> Value:
        known = self._locals()
        if name in known:
            return self._value(known[name])
        with suppress(Unavailable):
            if "this" in known:
                return self._values.member(self._value(known["this"]), name)
        if entry := self._global(name):
            return self._value(entry)
        raise Unavailable(f"there is no variable '{name}' here. {did_you_mean(name, known, _SYNTAX)}")

    def _value(self, entry: DIE) -> Value:
        return Value(type_of(entry), self._locations.of(entry))

    def _locals(self) -> dict[str, DIE]:
        """An inner one hides an outer one. An inlined function has lost those that only its original lists."""
        function = self._scopes[0]
        original = owner_of(function, "DW_AT_inline") or function
        entries = (entry for scope in (original, *self._scopes) for entry in self._dwarf.children(scope, *_DECLARED))
        return {name: entry for entry in entries if (name := name_of(entry)) and not name.startswith("__vla_expr")}

    def _global(self, name: str) -> DIE | None:
        """As the language would find it: in the function's own namespace, and then outwards. Else the only such one."""
        if not self._dwarf.has_name(name.rpartition("::")[2]):
            return None
        function, own = self._scopes[0], self._scopes[0].cu
        around = demangle(name_of(function, "DW_AT_linkage_name")).split("::")[:-1]
        visible = ["::".join([*around[:depth], name]) for depth in range(len(around), -1, -1)]
        found: dict[str, DIE] = {}
        for units in ([own], [other for other in self._dwarf.units if other is not own]):
            for unit in units:
                for path, entry in self._top_level(unit.get_top_DIE(), ""):
                    if f"::{path}".endswith(f"::{name}") and _is_defined(entry):
                        found.setdefault(path, entry)
            if seen := next((found[path] for path in visible if path in found), None):
                return seen
        if len(found) > 1:
            raise Unavailable(f"'{name}' may be {' or '.join(sorted(found)[:5])}")
        return next(iter(found.values()), None)

    def _top_level(self, scope: DIE, prefix: str) -> Iterator[tuple[str, DIE]]:
        """Each with its namespaces."""
        for entry in self._dwarf.children(scope, "DW_TAG_variable", "DW_TAG_namespace"):
            if entry.tag != "DW_TAG_variable":
                yield from self._top_level(entry, f"{prefix}{name_of(entry)}::" if name_of(entry) else prefix)
            elif "DW_AT_specification" in entry.attributes:  # A class's static member.
                yield demangle(name_of(entry, "DW_AT_linkage_name")) or name_of(entry), entry
            else:
                yield prefix + name_of(entry), entry


def _is_defined(entry: DIE) -> bool:
    has_value = "DW_AT_location" in entry.attributes or "DW_AT_const_value" in entry.attributes
    return has_value or not attribute(entry, "DW_AT_declaration")


def _next(tokens: list[str], expected: str = "") -> str:
    if not tokens or expected not in ("", tokens[-1]):
        raise Unavailable(f"{expected or 'a name'} is missing. {_SYNTAX}")
    return tokens.pop()
