"""Finds playbooks and opens them. Opening one runs nothing."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from probar_tui.actions.base import Action
from probar_tui.config.project import PLAYBOOK_FOLDER, project_folder
from probar_tui.config.validation import validate
from probar_tui.config.yamlfile import Document, Keys, read_yaml
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.text import shorten
from probar_tui.playbook.code import Compiler
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.misspelt_keys import is_meant_as_check, misspelt_budgets
from probar_tui.playbook.model import Playbook, ScriptedStep
from probar_tui.playbook.parts import actions_in
from probar_tui.playbook.static import Review


class NotAPlaybook(InputError):
    """The file reads well and is of another kind."""


@dataclass(frozen=True, kw_only=True)
class CompiledPlaybook:
    """A playbook that has been read, with all that is derived from its text."""

    path: Path
    name: str
    definition: Playbook
    graph: Graph
    compiler: Compiler
    locate: Callable[[Keys], Location]
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    audio: Path | None = None
    ignored: tuple[Problem, ...] = ()
    """The warnings about text that has no effect."""
    lost_checks: tuple[Problem, ...] = ()
    """Those of them that look meant as a check. A run cannot pass with one."""
    is_spec: bool = False
    """One test of a Doc Detective spec. It starts on a blank page."""
    is_replay: bool = False
    """It stands for a recording, which is its `path`."""

    @property
    def steps(self) -> tuple[ScriptedStep, ...]:
        return self.definition.playbook.steps

    @property
    def setup(self) -> tuple[Action, ...]:
        return self.definition.playbook.setup

    @property
    def teardown(self) -> tuple[Action, ...]:
        return self.definition.playbook.teardown

    @cached_property
    def has_snapshots(self) -> bool:
        return not self.is_replay and any(action.type == "snapshot" for _, action in actions_in(self.definition))

    @property
    def needs_memory(self) -> bool:
        return bool(self.definition.performance.memory_limits_bytes) or "leak" in self.definition.fail_on

    @cached_property
    def output_name(self) -> str:
        """With the folders that lie between the project's playbooks/ and the file."""
        file = self.path.resolve()
        top, *between = file.relative_to(project_folder(file)).parts[:-1] or [""]
        return "-".join(
            [
                *(between if top.lower() == PLAYBOOK_FOLDER else []),
                self.path.stem,
                *([self.name] if self.is_spec else []),
            ]
        )


def review(path: Path) -> list[CompiledPlaybook]:
    """The runs that a file describes, each with its errors and warnings. Raises when it has not even their shape."""
    document = read_yaml(path)
    tests = document.data.get("tests") if isinstance(document.data, dict) else None
    if isinstance(tests, list) and any(isinstance(test, dict) and "steps" in test for test in tests):
        from probar_tui.playbook.detective import cases  # Slow to import, and most projects have none.

        return [_from_spec(document, *case) for case in cases(document)]
    if not isinstance(document.data, dict) or not {"machine", "playbook"} & document.data.keys():
        hint = "A playbook has a 'machine' with states and transitions."
        raise NotAPlaybook("This is not a playbook.", hint, Location(path))
    return [_reviewed(document)]


def load(path: Path) -> list[CompiledPlaybook]:
    """The runs that a file describes. Raises `InputError` with everything that would keep them from running."""
    playbooks = review(path)
    if errors := [error for playbook in playbooks for error in playbook.errors]:
        raise InputError.of(errors)
    return playbooks


def _reviewed(document: Document) -> CompiledPlaybook:
    definition, unknown_keys = validate(Playbook, document.data, document.locate)
    graph, compiler = Graph(definition), Compiler(definition.functions)
    found = Review(definition, graph, compiler, document.locate)
    unknown_keys += misspelt_budgets(document)
    ignored = (*unknown_keys, *_cut_values(document))
    return CompiledPlaybook(
        path=document.path,
        name=definition.name or document.path.stem,
        definition=definition,
        graph=graph,
        compiler=compiler,
        locate=document.locate,
        errors=tuple(found.errors),
        warnings=(*ignored, *found.warnings),
        audio=_audio_file(document, definition.media.audio) if definition.media.audio else None,
        ignored=ignored,
        lost_checks=tuple(key for key in unknown_keys if is_meant_as_check(key)),
    )


def _cut_values(document: Document) -> Iterator[Problem]:
    for keys, rest in document.cut.items():
        if keys[-1] in ("selector", "from", "to", "text", "expected", "substring", "equals", "condition", "expression"):
            message = f"'{shorten(rest, 40)}' is a comment to YAML, and no part of '{keys[-1]}'."
            yield Problem(message, "Put quotes around the value, or a space after the #.", document.locate(keys))


def _from_spec(document: Document, name: str, playbook: Playbook, top: Keys) -> CompiledPlaybook:
    def locate(keys: Keys) -> Location:
        return document.locate((*top, *keys[1:]))

    return CompiledPlaybook(
        path=document.path,
        name=name,
        definition=playbook,
        graph=Graph(playbook),
        compiler=Compiler({}),
        locate=locate,
        is_spec=True,
    )


def _audio_file(document: Document, name: str) -> Path:
    """Chromium gives silence for a file that it cannot read, and says nothing."""
    where, folders = document.locate(("media", "audio")), (project_folder(document.path), document.path.parent)
    for path in (folder.absolute() / name for folder in folders):
        with suppress(OSError, ValueError), path.open("rb") as file:
            if not re.match(rb"RIFF....WAVE", file.read(12), re.DOTALL) or "%" in str(path):
                hint = "Convert it, as with `ffmpeg -i IN out.wav`, to a path with no % in it."
                raise InputError(f"Chromium cannot play '{name}' as a microphone: it takes WAV files.", hint, where)
            return path
    raise InputError(f"There is no file '{name}'.", "Names count from the project's or the playbook's folder.", where)
