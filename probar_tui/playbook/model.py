"""The playbook format."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field

from probar_tui.actions.accessible import Accessible
from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check
from probar_tui.actions.page import Answer
from probar_tui.actions.registry import AnyAction
from probar_tui.actions.snapshot import Snapshot
from probar_tui.config.allowed import AllowedErrors, Troubles
from probar_tui.config.browsers import read_browsers, read_themes, read_viewports
from probar_tui.config.fields import (
    Milliseconds,
    Read,
    Shape,
    Text,
    Texts,
    compiled_regex,
    listed,
    lowered,
    short_for,
    words_in,
)
from probar_tui.core.text import nearest
from probar_tui.core.units import parse_bytes
from probar_tui.playbook import assertions
from probar_tui.playbook.mocks import Mock

ANY_STATE = "*"

AnyAssertion = (
    assertions.ElementExists
    | assertions.TextEquals
    | assertions.TextContains
    | assertions.AttributeEquals
    | assertions.UrlMatches
    | assertions.ScriptHolds
    | Snapshot
    | Accessible
)


def _typed_items(value: object) -> object:
    """A list of mappings whose `type` may be written in any letter case."""
    items = () if value is None else listed(value)
    return [
        {**item, "type": lowered(item["type"])} if isinstance(item, dict) and "type" in item else item for item in items
    ]


_Action = Annotated[AnyAction, Discriminator("type")]
_Assertion = Annotated[AnyAssertion, Discriminator("type")]
Actions = Annotated[tuple[_Action, ...], Read(_typed_items, also=_Action | None)]
Assertions = Annotated[tuple[_Assertion, ...], Read(_typed_items, also=_Assertion | None)]
_SWITCH = Read(lambda value: {} if value is True else None if value is False else value, also=bool)
Source = Annotated[Text, Field(alias="from")]


@dataclass(frozen=True, kw_only=True)
class Invariant(Shape):
    condition: Text
    description: Text = ""
    severity: Annotated[Literal["warning", "error", "critical"], Read(lowered)] = "error"

    def check(self) -> Check:
        return Check(self.condition, self.description, required=self.severity != "warning")


@dataclass(frozen=True, kw_only=True)
class State(Shape):
    id: Text | None = None
    description: Text = ""
    invariants: tuple[Annotated[Invariant, short_for("condition")], ...] = ()
    on_entry: Actions = ()
    on_exit: Actions = ()
    final_state: bool = False
    breakpoint: bool = False
    snapshot: Annotated[Snapshot | None, _SWITCH] = None
    """Taken the first time that a run enters the state."""
    accessible: Annotated[Accessible | None, _SWITCH] = None

    def looks(self) -> list[Action]:
        return [look for look in (self.snapshot, self.accessible) if look]

    def checks(self) -> list[Check]:
        return [invariant.check() for invariant in self.invariants]

    @property
    def checkable(self) -> bool:
        return any(invariant.severity != "warning" for invariant in self.invariants)


@dataclass(frozen=True, kw_only=True)
class Transition(Shape):
    id: Text
    from_: Source
    """A state, or "*" for any."""
    to: Text
    event: Text = ""
    description: Text = ""
    guard: Text | None = None
    actions: Actions = ()
    assertions: Assertions = ()
    timeout_ms: Milliseconds | None = None
    breakpoint: bool = False

    def starts_from(self, state: str | None) -> bool:
        return self.from_ in (state, ANY_STATE)

    def checks(self) -> list[Check]:
        return [assertion.check() for assertion in self.assertions if isinstance(assertion, assertions.Assertion)]

    def looks(self) -> list[Action]:
        """The assertions that are no condition in the page."""
        return [assertion for assertion in self.assertions if isinstance(assertion, Action)]


@dataclass(frozen=True, kw_only=True)
class Forbidden(Shape):
    from_: Source
    to: Text
    reason: Text = ""


@dataclass(frozen=True, kw_only=True)
class Violation(Shape):
    state: Text
    condition: Text
    """It must never become true in that state."""
    reason: Text = ""


@dataclass(frozen=True, kw_only=True)
class Machine(Shape):
    id: Text = ""
    initial: Text
    observe: Text | None = None
    """An expression that gives the state the app says it is in."""
    states: dict[str, Annotated[State, Read(lambda value: {} if value is None else value, State | None)]]
    transitions: tuple[Transition, ...] = ()
    forbidden: tuple[Forbidden, ...] = ()
    invariant_violations: tuple[Violation, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Capture(Shape):
    var: Text
    from_: Annotated[Text | None, Field(alias="from")] = None
    """A selector: its element's text, or a field's value, is kept."""
    expression: Text | None = None

    def __post_init__(self) -> None:
        if (self.from_ is None) == (self.expression is None):
            raise ValueError("a capture needs either 'from' (a selector) or 'expression'")

    @property
    def source(self) -> str:
        return self.expression or f"text({assertions.quoted(self.from_ or '')})"


@dataclass(frozen=True, kw_only=True)
class ScriptedStep(Shape):
    name: Text = ""
    description: Text = ""
    transitions: Texts = ()
    actions: Actions = ()
    capture: Annotated[tuple[Capture, ...], Read(listed, also=Capture)] = ()
    timeout_ms: Milliseconds | None = None
    timeout: Milliseconds | None = None
    breakpoint: bool = False


@dataclass(frozen=True, kw_only=True)
class Script(Shape):
    setup: Actions = ()
    steps: tuple[ScriptedStep, ...] = ()
    """Without steps, probar plans paths that cover the machine."""
    teardown: Actions = ()
    ignore_errors: bool = False
    """A failing teardown action does not fail the run."""


@dataclass(frozen=True, kw_only=True)
class PathAssertions(Shape):
    expected: Texts | None = None
    must_visit: Texts = ()
    must_not_visit: Texts = ()
    ends_at: Text | None = None


@dataclass(frozen=True, kw_only=True)
class OutputAssertion(Shape):
    var: Text
    not_empty: bool | None = None
    equals: Text | None = None
    matches: Text | None = None
    less_than: float | None = None
    greater_than: float | None = None

    def __post_init__(self) -> None:
        if all(test is None for test in (self.not_empty, self.equals, self.matches, self.less_than, self.greater_than)):
            raise ValueError("it checks nothing; add not_empty, equals, matches, less_than or greater_than")
        compiled_regex(self.matches or "")


@dataclass(frozen=True, kw_only=True)
class RunAssertions(Shape):
    path: PathAssertions | None = None
    output: Annotated[tuple[OutputAssertion, ...], Read(listed, also=OutputAssertion)] = ()


@dataclass(frozen=True, kw_only=True)
class Performance(Shape):
    """Other keys are the user's own."""

    __pydantic_config__ = Shape.__pydantic_config__ | {"extra": "ignore"}

    max_duration_ms: Milliseconds | None = None
    max_total_time_ms: Milliseconds | None = None
    max_transition_time_ms: Milliseconds | None = None
    max_memory_mb: float | None = None
    max_memory_bytes: int | None = None
    max_wasm_bytes: Annotated[int | None, Read(parse_bytes, int | str)] = None
    """Of all the modules that were loaded, before compression: 500000, or 2 MB."""
    rtf_target: float | None = None
    """The most that the playbook's function rtf() may give."""

    @property
    def memory_limits_bytes(self) -> dict[str, float]:
        """By the key that sets each."""
        limits = {"max_memory_mb": self.max_memory_mb and self.max_memory_mb * 2**20}
        limits["max_memory_bytes"] = self.max_memory_bytes
        return {key: limit for key, limit in limits.items() if limit is not None}


@dataclass(frozen=True, kw_only=True)
class PerformanceAssertion(Shape):
    name: Text
    condition: Text
    critical: Text | None = None
    """While this holds, a failing `condition` is only a warning."""
    failure_reason: Text = ""


@dataclass(frozen=True, kw_only=True)
class OwnMetric(Shape):
    expression: Text
    """Read at the end of each path."""
    unit: Text = ""
    higher_is_better: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Media(Shape):
    """The page gets made-up devices, never the machine's own."""

    microphone: Answer | None = None
    """Without it: granted where there is `audio`, else denied."""
    camera: Answer = "denied"
    audio: Text | None = None
    """A WAV file for the microphone to hear. Without it, a beep."""
    loop: bool = False
    """Play the file again and again."""

    def granted(self) -> set[str]:
        answers = {"microphone": self.microphone or ("granted" if self.audio else "denied"), "camera": self.camera}
        return {device for device, answer in answers.items() if answer == "granted"}


@dataclass(frozen=True, kw_only=True)
class Storage(Shape):
    """Cookies, local storage and IndexedDB, which one playbook saves under a name and others start with."""

    load: Text | None = None
    save: Text | None = None
    """They are saved after the last step, if the run has passed."""


def _locale(value: object) -> object:
    tag = str(value).strip().replace("_", "-")
    if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{1,8})*", tag):
        raise ValueError(f"'{value}' is not a locale; write it as de-DE")
    language, *rest = tag.split("-")
    return "-".join([language.lower(), *(part.upper() if len(part) == 2 else part for part in rest)])


def _timezone(value: object) -> object:
    from zoneinfo import available_timezones

    known = {name.lower(): name for name in available_timezones()}
    name = str(value).strip().replace(" ", "_")
    if name.lower() not in known:
        raise ValueError(
            f"'{value}' is not a time zone; write it as {[*nearest(name, known.values()), 'Europe/Berlin'][0]}"
        )
    return known[name.lower()]


def _not_empty(value: object) -> object:
    if value == []:
        raise ValueError("it is empty; add a case, or remove the key")
    return () if value is None else value


def read_tags(value: object) -> tuple[str, ...]:
    """In lower case, and without the @ that Playwright Test puts first."""
    return tuple(filter(None, (word.lstrip("@") for word in words_in(value))))


@dataclass(frozen=True, kw_only=True)
class Playbook(Shape):
    version: Text = "1.0"
    name: Text = ""
    description: Text = ""
    url: Text | None = None
    """The page to open. Without it, /."""
    tags: Annotated[tuple[str, ...], Read(read_tags, str | list[str])] = ()
    """For `probar test --tag`."""
    include: Texts = ()
    """Files whose `functions` and `events` it takes in, from its own folder or the project's."""
    cases: Annotated[tuple[dict[str, Any], ...], Read(_not_empty)] = ()
    """Sets of variables. It runs once with each."""
    storage: Annotated[Storage, short_for("load")] = Storage()
    mocks: Annotated[tuple[Mock, ...], Read(listed, also=Mock)] = ()
    locale: Annotated[str, Read(_locale)] = ""
    timezone: Annotated[str, Read(_timezone)] = ""
    browsers: Annotated[tuple[str, ...], Read(read_browsers, str | list[str])] = ()
    """The only ones that it runs in."""
    viewports: Annotated[tuple[str, ...], Read(read_viewports, str | list[str])] = ()
    themes: Annotated[tuple[str, ...], Read(read_themes, str | list[str])] = ()
    allow_errors: AllowedErrors = ()
    """Texts, or /patterns/, of errors that do not fail the run, besides those in the config."""
    fail_on: Troubles = ()
    """What else fails the run, besides what the config names."""
    media: Media = Media()
    functions: dict[str, Text] = field(default_factory=dict)
    """The app's own vocabulary, as JavaScript expressions."""
    events: dict[str, Actions] = field(default_factory=dict)
    """How to cause each event."""
    machine: Machine | None = None
    playbook: Script = Script()
    assertions: RunAssertions = RunAssertions()
    metrics: dict[str, Annotated[OwnMetric, short_for("expression")]] = field(default_factory=dict)
    """The app's own figures, for `probar bench`."""
    performance: Performance = Performance()
    performance_assertions: tuple[PerformanceAssertion, ...] = ()
