"""Where a run's steps come from."""

from collections import deque
from collections.abc import Set
from copy import copy
from typing import Protocol, Self

from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner.step import FINAL_LOOK, Step


class StepSource(Protocol):
    """Gives a run its steps, and hears what came of each. Subclass it to get the methods that have a default."""

    is_forecast: bool = False
    """True if `ahead` is only a guess. Its steps are then not reported as skipped when the run ends early."""

    def __init__(self, playbook: CompiledPlaybook) -> None: ...

    @classmethod
    def accepts(cls, playbook: CompiledPlaybook) -> bool:
        """Whether this kind of source is the one for the playbook."""

    def next(self) -> Step | None:
        """The same step until `done` is called; `None` at the end. A step of the kind `open` starts a fresh page."""

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        """The step is over, and the app is in `state`. It may be one that the user chose in place of `next()`."""

    def ahead(self) -> list[Step]:
        """The steps to come, for the debugger to list, and to be reported as skipped after a failure."""
        step = self.next()
        return [step] if step else []

    def stayed(self, step: Step) -> None:
        """In place of `done`, for a `planned` step with no actions: the app did not take it by itself."""
        self.done(step, None, None)

    def blocked(self, step: Step) -> None:
        """In place of `done`, for a `planned` step whose guard does not hold."""
        self.done(step, None, None)

    def final_look(self) -> Step:
        """The step that ends each page."""
        return FINAL_LOOK

    def why_left_out(self, transition: Transition, visited: Set[str], *, finished: bool) -> str:
        """Why a transition was not taken, for the coverage report."""
        return "no step takes it" if finished else "the run ended before it"

    def copy(self) -> Self:
        """Returns a copy that advances independently. The debugger keeps one for each step that it can go back to."""
        twin = copy(self)
        containers = {name: value for name, value in vars(self).items() if isinstance(value, list | dict | set | deque)}
        vars(twin).update({name: copy(value) for name, value in containers.items()})
        return twin

    def rebase(self, playbook: CompiledPlaybook) -> None:
        """Carries on from the same place in the playbook's new text."""
        return
