"""What can be found wrong in a playbook without a browser."""

import re
from collections import defaultdict
from collections.abc import Callable, Set

from probar_tui.actions.page import Script
from probar_tui.actions.reuse import Do
from probar_tui.config.selectors import BadSelector, check_selector
from probar_tui.config.validation import MAX_PROBLEMS
from probar_tui.config.yamlfile import Keys
from probar_tui.core.errors import Location, Problem
from probar_tui.core.text import did_you_mean
from probar_tui.core.variables import REFERENCE
from probar_tui.playbook.code import BadCode, Code, Compiler, is_assignment
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import ANY_STATE, Playbook
from probar_tui.playbook.parts import actions_in, expressions_in

_NAME = re.compile(r"(?!\d)[\w$]+")


class Review:
    """The errors and warnings of one playbook."""

    def __init__(
        self,
        playbook: Playbook,
        graph: Graph,
        compiler: Compiler,
        locate: Callable[[Keys], Location],
        included_events: Set[str] = frozenset(),
    ) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self._playbook, self._graph, self._locate = playbook, graph, locate
        self._used_events = {*included_events, *(transition.event for transition in graph.machine.transitions)}
        self._check_code(compiler)
        self._check_actions()
        self._check_names()
        if playbook.version.split(".")[0] != "1":
            self._error(("version",), f"Version {playbook.version} is not one that this probar reads.", 'Use "1.0".')
        if not playbook.machine and not playbook.playbook.steps:
            self._error(("playbook",), "There is nothing to run.", "Add a 'machine', or 'steps' under 'playbook'.")
        if playbook.machine and not self.errors:  # The rest would only repeat a wrong name in other words.
            self._check_transitions()
            self._check_reach()
            self._check_steps()

    def _error(self, keys: Keys, message: str, hint: str) -> None:
        if len(self.errors) < MAX_PROBLEMS:
            self.errors.append(Problem(message, hint, self._locate(keys)))

    def _warn(self, keys: Keys, message: str, hint: str) -> None:
        if len(self.warnings) < MAX_PROBLEMS:
            self.warnings.append(Problem(message, hint, self._locate(keys)))

    def _check_code(self, compiler: Compiler) -> None:
        for name in self._playbook.functions:
            if not _NAME.fullmatch(name):
                hint = 'Use letters, digits and _. Arguments go in the value: name: "(a, b) => ...".'
                self._error(("functions", name), f"'{name}' cannot be a function's name.", hint)
        for keys, source in expressions_in(self._playbook):
            try:
                self._check_selectors_in(keys, compiler.expression(source))
                if keys[0] not in ("functions", "metrics") and "capture" not in keys and is_assignment(source):
                    self._error(
                        keys, "This condition assigns a value, and compares nothing.", "Write === in place of =."
                    )
            except BadCode as error:
                self._error(keys, f"This is not a JavaScript expression: {error}.", f"It reads: {source.strip()}")
        for keys, action in actions_in(self._playbook):
            try:
                if isinstance(action, Script):
                    self._check_selectors_in((*keys, "code"), compiler.statements(action.code))
            except BadCode as error:
                self._error((*keys, "code"), f"This is not JavaScript: {error}.", "Correct the script.")

    def _check_selectors_in(self, keys: Keys, code: Code) -> None:
        for helper, selector in code.selectors:
            if helper not in self._playbook.functions:
                self._check_selector(keys, selector)

    def _check_selector(self, keys: Keys, selector: str) -> None:
        """One with a variable in it is checked with a name in the variable's place, and then with a number."""
        errors = []
        for stand_in in ("button", "1") if REFERENCE.search(selector) else ("",):
            try:
                check_selector(REFERENCE.sub(stand_in, selector))
                return
            except BadSelector as error:
                errors.append(error)
        self._error(keys, f"'{selector}' is not a selector: {errors[0]}.", errors[0].hint)

    def _check_actions(self) -> None:
        events = self._playbook.events
        for keys, action in actions_in(self._playbook):
            for key, selector in action.selectors():
                self._check_selector((*keys, key), selector)
            if isinstance(action, Do):
                self._used_events.add(action.event)
                if action.event not in events:
                    hint = did_you_mean(action.event, events, "Define it under 'events', here or in an included file.")
                    self._error((*keys, "event"), f"Unknown event '{action.event}'.", hint)
            elif not action.in_page and (action.frame or action.window != "main"):
                self._error(keys, f"'{action.type}' does not take place in a frame or a window.", "Remove that key.")

    def _state(self, keys: Keys, name: str | None, *, wildcard: bool = False) -> None:
        known = name is None or name in self._graph.states or (wildcard and name == ANY_STATE)
        if name is not None and not known and len(self.errors) < MAX_PROBLEMS:
            hint = did_you_mean(name, self._graph.states, "Declare it under machine.states.")
            self._error(keys, f"Unknown state '{name}'.", hint)

    def _check_names(self) -> None:
        machine = self._graph.machine
        if self._playbook.machine:
            self._state(("machine", "initial"), machine.initial)
        for name, state in machine.states.items():
            if state.id not in (None, name):
                message = f"The state '{name}' has the id '{state.id}'."
                self._warn(
                    ("machine", "states", name, "id"), message, "A state's name is its key. Make the id the same."
                )
        first: dict[str, Keys] = {}
        for index, transition in enumerate(machine.transitions):
            keys: Keys = ("machine", "transitions", index)
            self._state((*keys, "from"), transition.from_, wildcard=True)
            self._state((*keys, "to"), transition.to)
            if first.setdefault(transition.id, keys) != keys:
                line = self._locate(first[transition.id]).line
                self._error((*keys, "id"), f"The id '{transition.id}' is already used on line {line}.", "Rename one.")
        for index, rule in enumerate(machine.forbidden):
            self._state(("machine", "forbidden", index, "from"), rule.from_, wildcard=True)
            self._state(("machine", "forbidden", index, "to"), rule.to, wildcard=True)
        for index, violation in enumerate(machine.invariant_violations):
            self._state(("machine", "invariant_violations", index, "state"), violation.state, wildcard=True)
        if path := self._playbook.assertions.path:
            self._state(("assertions", "path", "ends_at"), path.ends_at)
            for key in ("expected", "must_visit", "must_not_visit"):
                for index, name in enumerate(getattr(path, key) or ()):
                    self._state(("assertions", "path", key, index), name)
        for index, step in enumerate(self._playbook.playbook.steps):
            if not (step.transitions or step.actions or step.capture):
                self._error(("playbook", "steps", index), "This step does nothing.", "Give it transitions or actions.")
            for place, name in enumerate(step.transitions):
                if name not in self._graph.transitions and len(self.errors) < MAX_PROBLEMS:
                    hint = did_you_mean(name, self._graph.transitions, "Use an id from machine.transitions.")
                    self._error(
                        ("playbook", "steps", index, "transitions", place), f"Unknown transition '{name}'.", hint
                    )

    def _check_transitions(self) -> None:
        unguarded: dict[tuple[str, str], str] = {}
        for index, way in enumerate(self._graph.machine.transitions):
            keys = ("machine", "transitions", index)
            rule = self._graph.forbidding(way.from_, way.to)
            if rule and (way.from_ != way.to or (rule.from_, rule.to) == (way.from_, way.to)):
                message = f"'{way.id}' goes from '{way.from_}' to '{way.to}', which is also forbidden."
                self._error(keys, message, "Remove the transition, or its entry under machine.forbidden.")
            if way.event and way.guard is None and unguarded.setdefault((way.from_, way.event), way.to) != way.to:
                other = unguarded[way.from_, way.event]
                message = f"From '{way.from_}', the event '{way.event}' leads to both '{other}' and '{way.to}'."
                self._warn(keys, message, "Give one of them a guard.")
        used = self._used_events
        for name in self._playbook.events:
            if name not in used and len(self.warnings) < MAX_PROBLEMS:
                hint = did_you_mean(name, used - set(self._playbook.events), "Use it or remove it.")
                self._warn(("events", name), f"No transition has the event '{name}'.", hint)

    def _check_reach(self) -> None:
        graph = self._graph
        reached = graph.reachable([graph.initial])
        finishing = self._finishing()
        for name, state in graph.states.items():
            keys = ("machine", "states", name)
            if name not in reached:
                message = f"The state '{name}' cannot be reached from '{graph.initial}'."
                self._error(keys, message, "Add a transition that leads to it, or remove it.")
            elif not state.final_state and all(transition.to == name for transition in graph.exits(name)):
                if len(graph.states) > 1:
                    hint = "Add a transition out of it, or mark it 'final_state: true'."
                    self._warn(keys, f"The state '{name}' is a dead end.", hint)
            elif finishing and name not in finishing and ANY_STATE not in finishing:
                self._warn(keys, f"No path leads from '{name}' to a final state.", "Add a transition towards one.")

    def _finishing(self) -> set[str]:
        """The states from which a final state can be reached."""
        sources = defaultdict(list)
        for transition in self._graph.machine.transitions:
            sources[transition.to].append(transition.from_)
        found = {name for name, state in self._graph.states.items() if state.final_state}
        waiting = list(found)
        while waiting:
            new = set(sources[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def _check_steps(self) -> None:
        state = self._graph.initial
        for index, step in enumerate(self._playbook.playbook.steps):
            for place, name in enumerate(step.transitions):
                transition = self._graph.transitions[name]
                if not transition.starts_from(state):
                    ways = ", ".join(transition.id for transition in self._graph.exits(state)[:8])
                    message = f"'{name}' starts from '{transition.from_}', but the steps before it end in '{state}'."
                    hint = f"From '{state}' there is: {ways}." if ways else f"No transition leaves '{state}'."
                    self._error(("playbook", "steps", index, "transitions", place), message, hint)
                state = transition.to
