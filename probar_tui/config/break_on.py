"""`--break-on`, which the server and the debugger both take."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from probar_tui.core.errors import InputError

_KINDS = "Use state=NAME, event=NAME, request=GLOB, source=FILE:LINE, function=NAME, trap or error."


class CodePlace(NamedTuple):
    """A line of a source file, or with no line a function."""

    name: str
    line: int = 0

    @classmethod
    def of_line(cls, text: str) -> Self | None:
        found = re.fullmatch(r"(.+?)\s*:\s*([1-9]\d{0,8})(?::\d+)?", text)
        return cls(found[1].replace("\\", "/").removeprefix("./"), int(found[2])) if found else None

    def __str__(self) -> str:
        return f"{self.name}:{self.line}" if self.line else self.name


@dataclass
class BreakOn:
    states: set[str] = field(default_factory=set)
    events: set[str] = field(default_factory=set)
    requests: list[str] = field(default_factory=list)
    code: set[CodePlace] = field(default_factory=set)
    names_traps: bool = False
    """A debugged run stops at a trap wherever it can. With this, it is an error if it cannot."""

    @classmethod
    def parse(cls, specs: Iterable[str]) -> Self:
        """`error` needs no entry: a debugged run pauses at every failure."""
        found = cls()
        for spec in specs:
            kind, _, name = (part.strip() for part in spec.partition("="))
            kind = kind.lower()
            adders = {"state": found.states.add, "event": found.events.add, "request": found.requests.append}
            if name and kind in adders:
                adders[kind](name)
            elif name and kind == "function":
                found.code.add(CodePlace(name))
            elif kind == "source" and (place := CodePlace.of_line(name)):
                found.code.add(place)
            elif kind == "trap" and not name:
                found.names_traps = True
            elif spec.strip().lower() != "error":
                raise InputError(f"'{spec}' is not a breakpoint.", _KINDS)
        return found
