"""How much of each criterion the material meets, and the evidence for that."""

import re
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from probar_tui.actions.accessible import Accessible, Aspect
from probar_tui.actions.base import Action
from probar_tui.actions.forms import Press
from probar_tui.config.browsers import ENGINES
from probar_tui.core.text import count
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import Playbook
from probar_tui.score.material import Material

LEAST_WORDS = 20
"""Different ones, in a README."""
LONGEST_BUDGET_MS, LARGEST_BUDGET_MB = 600_000, 16_384
"""Nothing goes over a budget beyond these."""
_MODIFIERS = {"Shift", "Control", "Alt", "Meta", "ControlOrMeta"}
_PATHS = ("happy", "error", "edge")
_NAME = re.compile(r"(?<![\w$])(?!(?:true|false|null|undefined|typeof|NaN|Boolean)\b)[A-Za-z_$]")
_CONSTANT = re.compile(r"""(["']).*?\1|\b(Math|Number)\.\w+""")
_ALWAYS = re.compile(r"\|\|\s*true\s*$|^\s*true\s*\|\||^\s*(.+?)\s*===?\s*\1\s*$")
_PERCENTILE = re.compile(r"p9[59]|percentile", re.IGNORECASE)
_WHY = re.compile(
    r"\b(because|so that|in order to|otherwise|why|rationale|reason|guards? against|ensures?)\b(\W+\w+){5}", re.I
)
_COMMAND = re.compile(
    r"\b(probar +(test|validate|playbook|score|serve +score)|(make|npm|pnpm|yarn|cargo|just|wasm-pack) +(run +)?test)"
)


class Met(NamedTuple):
    share: Fraction
    evidence: str
    applies: bool = True
    """False if the app has none of what is counted, so that there is nothing to recommend."""


Measure = Callable[[Material], Met]


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")


def _any(found: Collection[str], what: str) -> Met:
    return Met(Fraction(bool(found)), f"{what[0].upper()}{what[1:]}: {_some(found)}" if found else f"No {what}")


def _share(have: Collection[str], wanted: Collection[str], what: str, enough: Fraction = Fraction(1)) -> Met:
    if not wanted:
        return Met(Fraction(0), f"No {what.split()[0]} to count")
    missing = set(wanted).difference(have)
    met = len(wanted) - len(missing)
    evidence = f"{met}/{len(wanted)} {what}" + (f"; missing: {_some(missing)}" if missing else "")
    return Met(min(Fraction(1), Fraction(met, len(wanted)) / enough), evidence)


def _can_fail(condition: str) -> bool:
    return bool(_NAME.search(_CONSTANT.sub("", condition))) and not _ALWAYS.search(condition)


def _with(material: Material, has: Callable[[Playbook], object]) -> set[str]:
    return {playbook.playbook.path.name for playbook in material.playbooks if has(playbook.playbook.definition)}


def _actions(material: Material, *types: str) -> Iterator[Action]:
    return (action for playbook in material.playbooks for action in playbook.actions() if action.type in types)


def playbooks(material: Material) -> Met:
    return _any(_with(material, lambda _: True), "valid playbooks")


def _watchful(material: Material) -> list[Graph]:
    """Only a machine that observes the app can meet a state or a transition that it does not declare."""
    graphs = (playbook.playbook.graph for playbook in material.playbooks)
    return [graph for graph in graphs if _can_fail(graph.machine.observe or "") or not material.is_proved]


def states(material: Material) -> Met:
    declared = {state for graph in _watchful(material) for state in graph.states}
    return _share(declared, material.states and material.states | material.shown_states, "states declared")


def invariants(material: Material) -> Met:
    held = {
        name
        for playbook in material.playbooks
        for name in playbook.states
        if any(check.required and _can_fail(check.condition) for check in playbook.playbook.graph.states[name].checks())
    }
    return _share(held, material.states, "states have an invariant that can fail")


def forbidden(material: Material) -> Met:
    found = {
        f"{forbidden.from_} → {forbidden.to}" for graph in _watchful(material) for forbidden in graph.machine.forbidden
    }
    return _any(found, "forbidden transitions")


def _budgets(playbook: Playbook) -> list[str]:
    return [assertion.condition for assertion in playbook.performance_assertions if _can_fail(assertion.condition)]


def _binds(budget: float | None, most: float) -> bool:
    return budget is not None and 0 < budget <= most


def time_budgets(material: Material) -> Met:
    keys = ("max_duration_ms", "max_total_time_ms", "max_transition_time_ms", "rtf_target")
    found = _with(
        material,
        lambda playbook: (
            _budgets(playbook) or any(_binds(getattr(playbook.performance, key), LONGEST_BUDGET_MS) for key in keys)
        ),
    )
    return _any(found, "time budgets")


def snapshots(material: Material) -> Met:
    found = len(material.pictures)
    return Met(Fraction(bool(found)), count(found, "distinct snapshot") if found else "No snapshots")


def pictured_states(material: Material) -> Met:
    """A picture is of the longest state that its name holds, so `not_ready` is none of `ready`."""
    longest_first = sorted(material.states, key=len, reverse=True)
    pictured = {next(filter(picture.is_named, longest_first), "") for picture in material.pictures}
    return _share(pictured, material.states, "states have a snapshot", Fraction(4, 5))


def screens(material: Material) -> Met:
    return _share({picture.screen for picture in material.pictures}, ("mobile", "tablet", "desktop"), "screen sizes")


def dark_mode(material: Material) -> Met:
    lightest = max((picture.lightness for picture in material.pictures if not picture.is_named("dark")), default=0)
    dark = {
        picture.path.name for picture in material.pictures if picture.is_named("dark") and picture.lightness < lightest
    }
    return _any(dark, "dark snapshots beside light ones")


def _selectors(actions: Iterator[Action]) -> Iterator[str]:
    return filter(None, (getattr(action, "selector", None) for action in actions))


def buttons(material: Material) -> Met:
    actions = _actions(material, "click", "tap", "press")
    pressing = (action for action in actions if not isinstance(action, Press) or action.key in ("Enter", "Space", " "))
    tested = material.controls.tested("button", _selectors(pressing))
    return _share([name for name in tested if tested[name]], tested, "buttons clicked")._replace(applies=bool(tested))


def inputs(material: Material) -> Met:
    """A click changes a check box, and does nothing to a text field."""
    tested = material.controls.tested(
        "input", _selectors(_actions(material, "type", "select", "upload", "check", "uncheck"))
    )
    toggled = material.controls.tested(
        "toggle", _selectors(_actions(material, "click", "tap", "drag", "press", "check", "uncheck"))
    )
    filled = [name for name in tested if tested[name] or toggled.get(name)]
    return _share(filled, tested, "inputs filled")._replace(applies=bool(tested))


def _checks_of(material: Material, aspect: Aspect) -> list[Accessible]:
    checks = (action for action in _actions(material, "accessible") if isinstance(action, Accessible))
    return [check for check in checks if aspect in check.aspects and aspect in material.aspects]


def keyboard(material: Material) -> Met:
    keys = {action.key for action in _actions(material, "press") if isinstance(action, Press)}
    found = {"tab order" if key.endswith("Tab") else "shortcuts" for key in keys - _MODIFIERS}
    if _checks_of(material, "tab_order"):
        found.add("tab order")
    return _share(found, ("tab order", "shortcuts"), "keyboard tests")


def touch(material: Material) -> Met:
    found = {action.type for action in _actions(material, "tap", "swipe")}
    return Met(Fraction(1, 3), "Taps, and no swipe") if found == {"tap"} else _any(found, "touch gestures")


def real_time_factor(material: Material) -> Met:
    return _any(_with(material, lambda playbook: playbook.performance.rtf_target), "real-time factor targets")


def memory(material: Material) -> Met:
    def has_budget(playbook: Playbook) -> bool:
        return any(
            _binds(byte / 2**20, LARGEST_BUDGET_MB) for byte in playbook.performance.memory_limits_bytes.values()
        )

    return _any(_with(material, has_budget), "memory budget")


def latency(material: Material) -> Met:
    found = _with(material, lambda playbook: any(map(_PERCENTILE.search, _budgets(playbook))))
    return _any(found | {path.name for path in material.scenarios}, "assertions on p95 or p99")


def baseline(material: Material) -> Met:
    return _any({path.name for path in material.baselines}, "baseline with figures")


def recorded(kind: str) -> Measure:
    def measure(material: Material) -> Met:
        """A recording counts for one kind of path, whichever leaves the most kinds covered."""
        tapes = {
            other.path: other
            for path in _PATHS
            for other in [tape for tape in material.tapes if path in tape.kinds][:3]
        }
        deals = (
            {path: tape for path, tape in zip(_PATHS, order, strict=True) if tape and path in tape.kinds}
            for order in permutations([*tapes.values(), None, None, None], 3)
        )
        tape = max(deals, key=lambda deal: (len(deal), [path in deal for path in _PATHS])).get(kind)
        return Met(Fraction(bool(tape)), f"{tape.path.name}: {tape.kinds[kind]}" if tape else f"No {kind} recording")

    return measure


def browser(engine: str, title: str) -> Measure:
    def measure(material: Material) -> Met:
        names = {name for playbook in material.playbooks for name in playbook.browsers}
        wanted = ("android", "ios") if engine == "mobile" else [name for name in ENGINES if ENGINES[name] == engine]
        return _any(names.intersection(wanted), f"{title} in the matrix or in a passing run")

    return measure


def accessible(aspect: Aspect) -> Measure:
    def measure(material: Material) -> Met:
        parts, words = (
            {accessible.selector or "body" for accessible in _checks_of(material, aspect)},
            aspect.replace("_", " "),
        )
        if parts & {"body", "html", "main"}:
            return Met(Fraction(1), f"A playbook checks {words}")
        return Met(Fraction(bool(parts), 2), f"Checked only in {_some(parts)}" if parts else f"No check of {words}")

    return measure


def readme(material: Material) -> Met:
    words = len(set(re.findall(r"\w+", material.readme.casefold())))
    if words >= LEAST_WORDS:
        return Met(Fraction(1), "tests/README.md is there")
    return Met(Fraction(0), f"tests/README.md has only {count(words, 'word')}" if words else "No tests/README.md")


def _in_readme(pattern: re.Pattern[str], what: str) -> Measure:
    def measure(material: Material) -> Met:
        found = readme(material).share and pattern.search(material.readme)
        return Met(Fraction(1), f"It says '{' '.join(found[1].split())}'") if found else Met(Fraction(0), f"No {what}")

    return measure


rationale = _in_readme(_WHY, "rationale")
instructions = _in_readme(_COMMAND, "command that runs the tests")
