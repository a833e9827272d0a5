"""Which states and transitions a run covered, and why it left out the others."""

from collections.abc import Mapping, Set

from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import ANY_STATE, Transition
from probar_tui.playbook.results import Coverage


def coverage_of(
    graph: Graph, visited: Set[str], covered: Set[str], tried: Mapping[str, str], scripted: bool, finished: bool
) -> Coverage | None:
    def reason(transition: Transition) -> str:
        if transition.id in tried:
            return tried[transition.id]
        if not finished:
            return "the run ended before it"
        if scripted:
            return "no step takes it"
        if transition.from_ not in (ANY_STATE, *visited):
            return f"'{transition.from_}' was never reached"
        if not graph.actions(transition):
            return "it has no actions, and the app did not take it by itself"
        return f"the app did not stay in '{transition.from_}'"

    if not graph.states:
        return None
    return Coverage(
        {name: name in visited for name in graph.states},
        {name: None if name in covered else reason(one) for name, one in graph.transitions.items()},
    )
