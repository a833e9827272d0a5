"""One thing that a run does, and where the debugger can pause."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Verdict
from probar_tui.actions.page import Navigate
from probar_tui.config.yamlfile import Keys
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Capture, Transition

StepKind = Literal["open", "transition", "actions", "check", "teardown"]


@dataclass(frozen=True)
class Arrival:
    """What came of a step that did not fail."""

    transition: Transition | None = None
    verdicts: tuple[Verdict, ...] = ()
    verified: bool = True
    """False when nothing shows that the app is in the state."""


@dataclass(frozen=True)
class Step:
    """One unit of a run. It has one result and one time limit, and the debugger can pause before it."""

    id: str
    kind: StepKind
    keys: Keys
    """Its place in the file."""
    description: str = ""
    transition: Transition | None = None
    actions: tuple[Action, ...] = ()
    capture: tuple[Capture, ...] = ()
    timeout_ms: float | None = None
    breakpoint: bool = False
    planned: bool = False
    """probar chose it, so the run follows the app if it takes another declared transition."""
    is_final_look: bool = False
    """It ends a page's steps. No view lists it, and it leaves a result only when it fails."""
    work: Callable[[], Awaitable[Arrival | None]] | None = field(default=None, compare=False)
    """Does the step, where its source has its own way to. Without it, the runner performs the actions."""

    @property
    def drives_the_app(self) -> bool:
        """False for a closing check and for the teardown."""
        return self.kind in ("open", "transition", "actions")

    @property
    def event(self) -> str:
        return self.transition.event if self.transition else ""

    def action_list(self) -> list[tuple[str, dict[str, Any]]]:
        return [(action.type, action.parameters()) for action in self.actions]


FINAL_LOOK = Step("afterwards", "check", ("machine",), "What the app did after the last step", is_final_look=True)


def opening(playbook: CompiledPlaybook) -> Step:
    setup, url = playbook.setup, playbook.definition.url
    # A setup that navigates has a page of its own in mind, and there may be none at /.
    navigates = url is None and any(isinstance(action, Navigate) for action in setup)
    actions = setup if navigates else (Navigate(type="navigate", url=url or "/"), *setup)
    keys = ("machine", "states", playbook.graph.initial) if playbook.definition.machine else ("playbook",)
    return Step("open", "open", keys, "Open the page", actions=() if playbook.is_spec else actions)


def taking(playbook: CompiledPlaybook, transition: Transition, *, planned: bool = False) -> Step:
    return Step(
        transition.id,
        "transition",
        ("machine", "transitions", playbook.graph.position[transition.id]),
        transition.description,
        transition,
        playbook.graph.actions(transition),
        timeout_ms=transition.timeout_ms,
        breakpoint=transition.breakpoint,
        planned=planned,
    )


def tearing_down(playbook: CompiledPlaybook) -> Step:
    return Step("teardown", "teardown", ("playbook", "teardown"), actions=playbook.teardown)
