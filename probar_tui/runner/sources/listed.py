"""The steps that a playbook lists."""

from collections import deque
from collections.abc import Iterator, Set
from dataclasses import replace

from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Transition
from probar_tui.runner.sources.base import StepSource
from probar_tui.runner.step import Step, opening, taking


class ListedSteps(StepSource):
    """Opens the page, and then gives each listed step, with one `Step` for each of its transitions."""

    def __init__(self, playbook: CompiledPlaybook) -> None:
        self._failed: frozenset[str] = frozenset()
        self._steps = self._list(playbook)
        self._index = 0

    @classmethod
    def accepts(cls, playbook: CompiledPlaybook) -> bool:
        return bool(playbook.steps)

    def next(self) -> Step | None:
        return self._steps[self._index] if self._index < len(self._steps) else None

    def ahead(self) -> list[Step]:
        return self._steps[self._index :]

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        if step.transition and not taken:
            self._failed |= {step.id}
        # A hook may have retried it with other actions, so it is known by its place.
        if (due := self.next()) and (step.id, step.keys) == (due.id, due.keys):
            self._index += 1

    def rebase(self, playbook: CompiledPlaybook) -> None:
        steps = self._list(playbook)
        if (current := self.next()) is None:
            self._index = len(steps)
        else:
            earlier = sum(step.id == current.id for step in self._steps[: self._index])
            same = [index for index, step in enumerate(steps) if step.id == current.id]
            self._index = same[earlier] if earlier < len(same) else min(self._index, len(steps))
        self._steps = steps

    def why_left_out(self, transition: Transition, visited: Set[str], *, finished: bool) -> str:
        if transition.id in self._failed:
            return "its step did not pass"
        return super().why_left_out(transition, visited, finished=finished)

    def _list(self, playbook: CompiledPlaybook) -> list[Step]:
        return list(_script(playbook))


def _script(playbook: CompiledPlaybook) -> Iterator[Step]:
    yield opening(playbook)
    for index, written in enumerate(playbook.steps):
        name = written.name or f"step {index + 1}"
        parts = deque(taking(playbook, playbook.graph.transitions[transition]) for transition in written.transitions)
        if written.actions or not parts:
            keys = ("playbook", "steps", index)
            parts.appendleft(Step(name, "actions", keys, written.description, actions=written.actions))
        parts[0] = replace(parts[0], breakpoint=parts[0].breakpoint or written.breakpoint)
        parts[-1] = replace(parts[-1], capture=written.capture)
        for part in parts:
            description = part.description or written.description or (written.name if part.transition else "")
            timeout_ms = part.timeout_ms or written.timeout_ms or written.timeout
            yield replace(part, description=description, timeout_ms=timeout_ms)
