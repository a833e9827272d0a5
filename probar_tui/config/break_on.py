"""`--break-on`, which the server and the debugger both take."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from probar_tui.core.errors import InputError


@dataclass
class BreakOn:
    states: set[str] = field(default_factory=set)
    events: set[str] = field(default_factory=set)
    requests: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, specs: Iterable[str]) -> Self:
        """`error` needs no entry: a debugged run pauses at every failure."""
        found = cls()
        for spec in specs:
            kind, _, name = (part.strip() for part in spec.partition("="))
            adders = {"state": found.states.add, "event": found.events.add, "request": found.requests.append}
            if name and kind.lower() in adders:
                adders[kind.lower()](name)
            elif spec.strip().lower() != "error":
                raise InputError(f"'{spec}' is not a breakpoint.", "Use state=NAME, event=NAME, request=GLOB or error.")
        return found
