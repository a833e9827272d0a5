"""The JavaScript that a `Monitor` gives a page: its runtime, and a playbook's machine and functions."""

import json
from collections import defaultdict
from collections.abc import Iterable

from probar_tui.browser.selector_engine import plain_installation
from probar_tui.page import module_hook, script
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import ANY_STATE
from probar_tui.playbook.parts import expressions_in

RUN = "window.__probarRun"


def boot_script() -> str:
    monitor = f"({script('monitor')})(({script('conditions')})({script('helpers')}))"
    return f"{module_hook()} {plain_installation()} {RUN} ??= {monitor};"


def compiled_functions(playbook: CompiledPlaybook) -> str:
    compiled = (
        f"[{json.dumps(name)}, {playbook.compiler.expression(body, label_whole=False).js}]"
        for name, body in playbook.definition.functions.items()
    )
    return f"[{','.join(compiled)}]"


def checkable(playbook: CompiledPlaybook, states: Iterable[str]) -> list[str]:
    return sorted(name for name in states if playbook.graph.states[name].checkable)


def machine_definition(playbook: CompiledPlaybook) -> str:
    """The machine as `define` in monitor.js takes it. Conditions go by their text."""
    graph, compiler = playbook.graph, playbook.compiler
    arrivals = defaultdict(list)
    for transition in graph.machine.transitions:
        if transition.assertions:
            arrivals[transition.to].append([transition.from_, [check.condition for check in transition.checks()]])
    rules = graph.machine.invariant_violations
    states = {
        name: {
            "invariants": [check.condition for check in state.checks()],
            "required": [check.condition for check in state.checks() if check.required],
            "arrivals": arrivals[name],
            "violations": [rule.condition for rule in rules if rule.state in (name, ANY_STATE)],
        }
        for name, state in graph.states.items()
    }
    conditions = {source for keys, source in expressions_in(playbook.definition) if keys[0] == "machine"}
    code = ",".join(f"[{json.dumps(source)}]: {compiler.expression(source).js}" for source in sorted(conditions))
    observe = "null" if graph.machine.observe is None else compiler.expression(graph.machine.observe).js
    watch = [] if graph.observed or not graph.states else checkable(playbook, graph.unaided(graph.initial))
    return (
        f"{{observe: {observe}, functions: {compiled_functions(playbook)}, code: {{{code}}}, "
        f"states: new Map({json.dumps(list(states.items()))}), watch: {json.dumps(watch)}}}"
    )
