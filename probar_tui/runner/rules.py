"""Holds a change of state that the app has made to the graph, and says which transition it was."""

from collections.abc import Sequence

from probar_tui.actions.checks import CheckFailure, Verdict
from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.core.text import did_you_mean
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import Transition
from probar_tui.runner.step import Step


class BadTransition(PageFailure):
    """The app changed state in a way that the machine does not allow."""

    kind = FailureKind.TRANSITION


def declared(graph: Graph, source: str, target: str) -> list[Transition]:
    if rule := graph.forbidding(source, target):
        ending = f": {rule.reason}" if rule.reason else "."
        raise BadTransition(f"Forbidden change from '{source}' to '{target}'{ending}")
    if target not in graph.states:
        hint = did_you_mean(target, graph.states, "Declare it under machine.states.")
        raise BadTransition(f"The app went from '{source}' to '{target}', which is not a declared state.", hint)
    if not (ways := graph.between(source, target)):
        hint = "If the app is right, declare it under machine.transitions."
        raise BadTransition(f"The app went from '{source}' to '{target}', and no transition declares that.", hint)
    return ways


def rivals(graph: Graph, step: Step, state: str) -> list[Transition]:
    """Other transitions that a planned step may turn out to be, if their guards allow it."""
    wanted = step.transition
    if not (wanted and step.planned):
        return []
    others = [transition for transition in graph.exits(state) if transition is not wanted]
    if not step.actions:
        return [other for other in others if not graph.actions(other)]
    same_cause = [
        other for other in others if other.event == wanted.event != "" and graph.actions(other) in (step.actions, ())
    ]
    # An unguarded transition is the event's "otherwise": it does not compete with a guard that holds.
    return [transition for transition in same_cause if transition.guard or not wanted.guard]


def taken(
    graph: Graph, step: Step, ways: Sequence[Transition], *, hoped: Sequence[Transition], acted: bool, strays: set[str]
) -> Transition:
    """Which of `ways` the app took during `step`. `strays` has the steps whose actions have led elsewhere before."""
    if acted or not step.actions:
        for transition in hoped:
            if transition.id in (way.id for way in ways):
                return transition
    free = [way for way in ways if not graph.actions(way)]
    # Once may be a race with the app. The second time, the actions themselves lead there.
    if step.planned and free and not (acted and step.id in strays):
        if acted:
            strays.add(step.id)
        return free[0]
    target, wanted = ways[0].to, hoped[0]
    if not free and not (acted and step.actions):
        hint = "If the app may do that by itself, declare a transition with no actions for it."
        raise BadTransition(f"The app went to '{target}' before the actions of '{ways[0].id}' had run.", hint)
    instead = f"before '{wanted.id}' was taken" if target == wanted.to else f"not to '{wanted.to}'"
    raise BadTransition(f"The app went to '{target}' (by '{(free or ways)[0].id}'), {instead}.")


def require(graph: Graph, state: str, verdicts: tuple[Verdict, ...]) -> None:
    if failed := next((verdict.check for verdict in verdicts if verdict.fails), None):
        what = "an invariant" if failed in graph.states[state].checks() else "an assertion"
        raise CheckFailure(f"In '{state}', {what} does not hold: {failed.description or failed.condition}", verdicts)
