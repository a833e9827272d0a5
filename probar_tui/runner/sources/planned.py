"""The steps that the planner chooses, for a playbook that lists none."""

from collections.abc import Set
from copy import deepcopy
from itertools import islice
from typing import Self

from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import ANY_STATE, Transition
from probar_tui.runner.sources.base import StepSource
from probar_tui.runner.sources.planner import Planner
from probar_tui.runner.step import Step, opening, taking

FORECAST_STEPS = 200


class PlannedSteps(StepSource):
    """Covers the machine's transitions, in as many fresh pages as that takes."""

    is_forecast = True

    def __init__(self, playbook: CompiledPlaybook) -> None:
        self._planner = Planner(playbook.graph)
        self._playbook = playbook
        self._needs_page = True

    @classmethod
    def accepts(cls, playbook: CompiledPlaybook) -> bool:
        return not playbook.steps

    def next(self) -> Step | None:
        if not self._needs_page:
            if transition := self._planner.next():
                return self._step(transition)
            self._needs_page = self._planner.restart()
        return self._step(None) if self._needs_page else None

    def ahead(self) -> list[Step]:
        moves = [*([None] if self._needs_page else []), *islice(self._planner.forecast(), FORECAST_STEPS)]
        return [self._step(move) for move in moves]

    def done(self, step: Step, taken: Transition | None, state: str | None) -> None:
        if step.kind == "open":
            self._needs_page = False
        elif taken:
            self._needs_page = False
            self._planner.took(taken)
        elif step.transition:
            self._planner.give_up(step.transition, "its step did not pass")
        if state is not None and state != self._planner.place.state and state in self._playbook.graph.states:
            self._planner.moved(state)

    def stayed(self, step: Step) -> None:
        self._planner.stayed()

    def blocked(self, step: Step) -> None:
        assert step.transition is not None
        self._planner.blocked(step.transition)

    def why_left_out(self, transition: Transition, visited: Set[str], *, finished: bool) -> str:
        if transition.id in self._planner.reasons:
            return self._planner.reasons[transition.id]
        if not finished:
            return "the run ended before it"
        if transition.from_ not in (ANY_STATE, *visited):
            return f"'{transition.from_}' was never reached"
        if not self._playbook.graph.actions(transition):
            return "it has no actions, and the app did not take it by itself"
        return f"the app did not stay in '{transition.from_}'"

    def copy(self) -> Self:
        graph = self._playbook.graph
        shared = (self._playbook, graph, *graph.transitions.values())
        return deepcopy(self, {id(part): part for part in shared})

    def rebase(self, playbook: CompiledPlaybook) -> None:
        self._playbook = playbook
        self._planner.rebase(playbook.graph)

    def _step(self, move: Transition | None) -> Step:
        return taking(self._playbook, move, planned=True) if move else opening(self._playbook)
