"""All that the rubric looks at: once as the files claim it, and once cut down to what passing runs back."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from probar_tui.actions.accessible import ASPECTS
from probar_tui.actions.base import Action
from probar_tui.bench.metrics import read_figures
from probar_tui.config.project import Project
from probar_tui.core.errors import InputError, Problem
from probar_tui.core.text import decode
from probar_tui.playbook.discover import suite_files
from probar_tui.playbook.load import CompiledPlaybook, NotAPlaybook, load
from probar_tui.playbook.matrix import Matrix
from probar_tui.score import proofs
from probar_tui.score.controls import Controls
from probar_tui.score.pictures import Picture, read_pictures
from probar_tui.score.proofs import Proof, named
from probar_tui.score.survey import survey
from probar_tui.score.tapes import App, Tape, read_tape
from probar_tui.wasm.filenames import lasting_name

MOST_SCENARIOS = 200
_Kept = TypeVar("_Kept", Picture, Tape)


@dataclass(frozen=True)
class Covered:
    """A playbook, and how much of it counts."""

    playbook: CompiledPlaybook
    states: set[str]
    transitions: set[str]
    browsers: set[str]

    def actions(self) -> Iterator[Action]:
        """Not those of an event that nothing causes, nor those that may fail."""
        graph, script = self.playbook.graph, self.playbook.definition.playbook
        lists: list[Sequence[Action]] = [script.setup, *(step.actions for step in script.steps)]
        for transition in map(graph.transitions.__getitem__, self.transitions):
            lists += [graph.actions(transition), transition.looks()]
        lists += [(*graph.states[name].on_entry, *graph.states[name].looks()) for name in self.states]
        return (action for actions in lists for action in actions if not action.ignore_errors)


@dataclass(frozen=True)
class Material:
    states: set[str]
    """All that the playbooks declare."""
    shown_states: set[str]
    """Those that the pages' markup names."""
    controls: Controls
    playbooks: list[Covered]
    pictures: list[Picture]
    tapes: list[Tape]
    scenarios: list[Path]
    """Those with a p95 or p99 assertion."""
    baselines: list[Path]
    readme: str
    is_proved: bool = False
    aspects: Collection[str] = ASPECTS


class Evidence:
    """Reads a project for the score: what its files claim, and what its runs have proved."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.refused: list[tuple[str, str, str]] = []
        """Each file that earns nothing: its kind, its name and why."""
        self.unproved: list[str] = []
        """Why playbooks and recordings are not verified."""
        self._proofs: list[Proof]
        self._proofs, self._stale = proofs.current_and_stale(project)
        self.claimed = self._claimed()
        self.proved = self._proved(self.claimed)

    def _claimed(self) -> Material:
        project, found, playbooks = self._project, survey(self._project.folder), list(self._playbooks())
        pages = [path for path in found.pages if path.is_relative_to(project.root)] or sorted(
            project.root.glob("*.html")
        )
        seen = [markup for run in self._proofs for markup in run.controls]
        controls = Controls(pages or found.pages, seen)
        pictures = read_pictures(found.pictures, project.state_folder / "pictures.json")
        modules = found.modules if project.root.is_relative_to(project.folder) else survey(project.root).modules
        app = App(project.root, bool(pages), set(map(lasting_name, modules)))
        return Material(
            states={state for playbook in playbooks for state in playbook.playbook.graph.states},
            shown_states=controls.states(),
            controls=controls,
            playbooks=playbooks,
            pictures=self._distinct("snapshot", pictures),
            tapes=self._distinct("recording", [read_tape(path, app) for path in found.recordings]),
            scenarios=list(filter(_asserts_latency, found.yaml[:MOST_SCENARIOS])),
            baselines=list(filter(self._has_figures, found.baselines)),
            readme="".join(map(_start_of, found.readmes)),
        )

    def _playbooks(self) -> Iterator[Covered]:
        matrix = Matrix(self._project)
        for path in suite_files(self._project):
            try:
                playbooks = load(path)
            except NotAPlaybook:
                continue
            except InputError as error:
                self._refuse("playbook", path, error.problem)
                continue
            for playbook in playbooks:
                steps, graph = playbook.steps, playbook.graph
                taken = {name for step in steps for name in step.transitions} if steps else set(graph.transitions)
                ran_in = {proof.lane.split()[0] for proof in self._passes(path, playbook.name)}
                yield Covered(playbook, set(graph.states), taken, matrix.names(playbook) | ran_in)

    def _distinct(self, kind: str, items: list[_Kept]) -> list[_Kept]:
        """Of copies, one that a run has used comes first."""
        used = {proof.subject for proof in self._proofs}.union(*(proof.baselines for proof in self._proofs))
        first: dict[str, _Kept] = {}
        for item in sorted(items, key=lambda item: self._name(item.path) not in used) if used else items:
            if item.fault or first.setdefault(item.digest, item) is not item:
                why = item.fault or f"it is a copy of {first[item.digest].path.name}"
                self.refused.append((kind, self._name(item.path), why))
        return list(first.values())

    def _has_figures(self, path: Path) -> bool:
        try:
            read_figures(path)
        except InputError as error:
            self._refuse("baseline", path, error.problem)
            return False
        return True

    def _proved(self, claimed: Material) -> Material:
        playbooks = []
        for covered in claimed.playbooks:
            if passes := self._passes(covered.playbook.path, covered.playbook.name):
                states = covered.states & {state for proof in passes for state in proof.states}
                taken = covered.transitions & {name for proof in passes for name in proof.transitions}
                playbooks.append(Covered(covered.playbook, states, taken, {proof.lane.split()[0] for proof in passes}))
        failing = {proof.subject: proof.lane for proof in self._proofs if not proof.passed}
        suite = [playbook.playbook.path for playbook in claimed.playbooks]
        for name in map(self._name, dict.fromkeys([*suite, *(tape.path for tape in claimed.tapes)])):
            if name in failing:
                self.unproved.append(f"{name}: its last run failed" + (f" in {failing[name]}" if failing[name] else ""))
            elif not any(proof.subject == name for proof in self._proofs):
                since = f"{self._stale[name]} has changed since it ran" if name in self._stale else "no run has passed"
                self.unproved.append(f"{name}: {since}")
        has_failure = any(self._name(path) in failing for path in suite)
        is_broken = has_failure or any(kind == "playbook" for kind, _, _ in self.refused)
        matched = {name for proof in self._proofs if proof.passed for name in proof.baselines}
        return replace(
            claimed,
            playbooks=playbooks,
            pictures=[picture for picture in claimed.pictures if matched and self._name(picture.path) in matched],
            tapes=[tape for tape in claimed.tapes if self._passes(tape.path)],
            scenarios=list(filter(self._passes, claimed.scenarios)),
            baselines=list(filter(self._passes, claimed.baselines)),
            readme=claimed.readme if 0 < len(playbooks) == len(suite) and not is_broken else "",
            is_proved=True,
            aspects={aspect for proof in self._proofs if proof.passed for aspect in proof.aspects},
        )

    def _passes(self, path: Path, name: str = "") -> list[Proof]:
        subject = self._name(path)
        return [proof for proof in self._proofs if proof.passed and (proof.subject, proof.name) == (subject, name)]

    def _name(self, path: Path) -> str:
        return named(self._project, path)

    def _refuse(self, kind: str, path: Path, problem: Problem) -> None:
        line = f"line {problem.where.line}: " if problem.where and problem.where.line else ""
        self.refused.append((kind, self._name(path), f"{line}{problem.message.rstrip('.')}"))


def _start_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return decode(file.read(256 * 1024))
    return ""


def _asserts_latency(path: Path) -> bool:
    if not (re.search(r"p9[59]", text := _start_of(path)) and "stages" in text):
        return False
    from probar_tui.load.scenario import read_scenario  # Slow to import.

    with suppress(InputError):
        return any(
            assertion.percentile >= 95 and "<" in assertion.operator for assertion in read_scenario(path)[0].assertions
        )
    return False
