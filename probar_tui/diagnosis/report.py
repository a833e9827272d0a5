"""What `page/telemetry.js` sends. It comes from a page, so it is checked, cut to size, and only ever read as text."""

from dataclasses import dataclass, field
from typing import Any

MAX_CHARS = 4000
MAX_STACK_CHARS = 50_000
MAX_NAMES = 5000
LEVELS = ("debug", "log", "info", "warn", "error")
_KINDS = {"hello", "log", "uncaught", "unloaded", "csp", "coep", "worker", "worker_failed", "registers"}
_KINDS |= {"compiling", "compiled", "instantiated", "refused", "unparsed", "memory", "terminated"}
_KINDS |= {"exit", "shown", "asked_secure", "popup_cut_off", "worklet", "instrument"}
_TEXTS = ("id", "source", "level", "text", "stack", "url", "type", "head", "constants")
_NUMBERS = ("status", "size", "age_ms", "at", "number", "used")
_FLAGS = ("handled", "isolated", "secure", "top")


@dataclass(frozen=True, slots=True)
class Report:
    """One message from a page. Its `kind` says which of the other fields it fills."""

    kind: str
    id: str = ""
    source: str = ""
    """A worker's address; empty for a page."""
    level: str = "log"
    text: str = ""
    stack: str = ""
    url: str = ""
    type: str = ""
    head: str = ""
    """The first bytes of a buffer that was given as a module, one a character."""
    constants: str | None = None
    """The namespace from which the engine itself gives a module its string constants."""
    status: float | None = None
    size: float | None = None
    age_ms: float | None = None
    at: float | None = None
    """Milliseconds since the epoch."""
    number: float | None = None
    used: float | None = None
    handled: bool = False
    isolated: bool = False
    secure: bool = False
    top: bool = False
    provided: dict[str, frozenset[str]] | None = field(default=None, compare=False)
    """The names in the import object."""


def read_report(data: Any) -> Report | None:
    """`None` for anything that is not of the schema."""
    if not isinstance(data, dict) or not isinstance(data.get("kind"), str) or data["kind"] not in _KINDS:
        return None
    given = {name: value for name, value in data.items() if value is not None}
    texts = {name: given[name] for name in _TEXTS if name in given}
    numbers = {name: given[name] for name in _NUMBERS if name in given}
    flags = {name: given[name] for name in _FLAGS if name in given}
    sound = (
        all(isinstance(text, str) for text in texts.values())
        and all(isinstance(number, int | float) and 0 <= number < 2**53 for number in numbers.values())
        and all(isinstance(flag, bool) for flag in flags.values())
        and texts.get("level", "log") in LEVELS
    )
    if not sound:
        return None
    texts = {name: text[: MAX_STACK_CHARS if name == "stack" else MAX_CHARS] for name, text in texts.items()}
    return Report(data["kind"], **texts, **numbers, **flags, provided=_provided(given.get("provided")))


def _provided(modules: Any) -> dict[str, frozenset[str]] | None:
    if not isinstance(modules, dict) or not all(isinstance(names, list) for names in modules.values()):
        return None
    names = [name for module in modules.values() for name in module]
    sound = len(names) + len(modules) <= MAX_NAMES and all(isinstance(name, str) for name in names)
    return {module: frozenset(names) for module, names in modules.items()} if sound else None
