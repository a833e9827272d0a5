"""Keeps going back and forward from running a shell or HTTP action twice without the user's word."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from probar_tui.actions.base import Action
from probar_tui.actions.variables import Variables
from probar_tui.runner.hook import Perform

_WITH_EFFECTS = ("shell", "http", "runShell", "httpRequest", "checkLink")


class _Done(NamedTuple):
    results: int
    action: Action
    variables: dict[str, Any]


class SideEffectGuard:
    """Remembers the shell and HTTP actions that have run, and asks before one runs again."""

    def __init__(self, may_repeat: Callable[[str], Awaitable[bool]]) -> None:
        self.results = 0
        """How many the run has at the moment."""
        self._may_repeat = may_repeat
        self._done: list[_Done] = []
        self._undone: list[_Done] = []

    def undo(self, results: int) -> None:
        self._undone[:0] = [done for done in self._done if done.results >= results]
        self._done = [done for done in self._done if done.results < results]

    async def perform(self, action: Action, perform: Perform, variables: Variables) -> None:
        """An action that is not repeated sets its variables as it did the first time."""
        if action.type not in _WITH_EFFECTS:
            return await perform()
        first = next((done for done in self._undone if done.action == action), None)
        before = dict(variables.values)
        try:
            said = " ".join(variables.show(key, value) for key, value in action.parameters().items())
            if first is None or await self._may_repeat(f"{action.type}: {said}"):
                await perform()
            else:
                for name, value in first.variables.items():
                    variables.set(name, value)
        finally:
            self._undone = [done for done in self._undone if done is not first]
            changed = {name: value for name, value in variables.values.items() if before.get(name) != value}
            self._done.append(_Done(self.results, action, changed))
        return None
