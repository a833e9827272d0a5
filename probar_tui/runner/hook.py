"""The one way to extend a run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto

from probar_tui.actions.base import Action
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.playbook.model import Transition
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.step import Step

Perform = Callable[[], Awaitable[None]]


class Decision(Enum):
    RETRY = auto()
    SKIP = auto()
    CARRY_ON = auto()
    """The failure stands, and the run goes on."""
    REWOUND = auto()
    """The hook has taken the run back to an earlier step."""


@dataclass(frozen=True)
class Recovery:
    """How a run goes on after a step has failed."""

    decision: Decision
    step: Step
    """The failed step, as it is to be retried or recorded."""
    detour: Transition | None = None
    """A transition to take next, in place of the source's choice."""


class RunHook:
    """Takes part in a run. Override the methods that you need; they are listed in the order that they are called."""

    async def choose_step(self, step: Step | None) -> Step | None:
        """Returns the step to take next, which is usually the one given. `None` ends the run."""
        return step

    async def before_step(self, step: Step) -> None:
        """Before each attempt at a step."""

    async def prepare_page(self, tab: Tab) -> None:
        """A fresh tab has been made, and has not loaded the app yet. It may be a spare that the run never uses."""

    async def page_opened(self, tab: Tab) -> None:
        """That tab is now the run's page. Only a spare, which the debugger keeps, has loaded the app by now."""

    async def around_action(self, action: Action, perform: Perform) -> None:
        """Must await `perform()` for the action to take place."""
        await perform()

    async def before_verdict(self, step: Step) -> None:
        """The step's work is done, and its time still runs. Raise `PageFailure` to fail it."""

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        """Returns the failure as it is to be reported, with anything that the hook knows of its cause."""
        return failure

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        """After each attempt at a step. A step with nothing to report has no result."""

    async def on_failure(self, step: Step, result: StepResult) -> Recovery | None:
        """The first hook to return a `Recovery` decides. If none does, the run ends."""
        return None

    async def step_closed(self, step: Step) -> None:
        """The step will not be tried again, and the run goes on."""

    async def before_page_closes(self, tab: Tab) -> None:
        """Once for each page: after its last step, and before the closing checks and the teardown.

        When a run ends early, this follows `before_finish`, and the page may be hung or gone.
        """

    async def before_finish(self) -> None:
        """No more steps will be taken, but for the teardown if it is still owed."""

    async def after_finish(self, result: RunResult) -> RunResult:
        """The page is closed. Returns the result, with anything that the hook adds."""
        return result
