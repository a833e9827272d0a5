"""Where a run pauses."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from probar_tui.config.break_on import BreakOn
from probar_tui.core.errors import InputError
from probar_tui.core.text import did_you_mean
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.step import Step


@dataclass
class Breakpoints(BreakOn):
    """The breakpoints of one run: those from the flags, and those that the user toggles."""

    toggled: set[str] = field(default_factory=set)
    """Steps, by id, whose breakpoint is the opposite of what the playbook says."""

    def check_names(self, playbooks: Iterable[CompiledPlaybook]) -> None:
        """Raises `InputError` for a state or an event that no playbook has."""
        graphs = [playbook.graph for playbook in playbooks]
        states = {name for graph in graphs for name in graph.states}
        events = {transition.event for graph in graphs for transition in graph.transitions.values() if transition.event}
        for kind, wanted, known in (("state", self.states, states), ("event", self.events, events)):
            for name in sorted(wanted - known):
                hint = did_you_mean(name, known, f"There is: {', '.join(sorted(known)[:20]) or 'none'}.")
                raise InputError(f"--break-on: no playbook has the {kind} '{name}'.", hint)

    def toggle(self, step_id: str) -> None:
        self.toggled ^= {step_id}

    def before(self, step: Step) -> str | None:
        if step.breakpoint != (step.id in self.toggled):
            return "breakpoint"
        return f"breakpoint on event '{step.event}'" if step.event in self.events else None

    def on_entering(self, playbook: CompiledPlaybook, state: str | None) -> str | None:
        declared = playbook.graph.states.get(state or "")
        return f"breakpoint on state '{state}'" if state in self.states or (declared and declared.breakpoint) else None
