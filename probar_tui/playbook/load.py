"""Finds playbooks and opens them. Opening one runs nothing."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from probar_tui.actions.base import Action
from probar_tui.config.project import PLAYBOOK_FOLDER, project_folder
from probar_tui.config.validation import validate
from probar_tui.config.yamlfile import Document, Keys, read_yaml
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.text import shorten
from probar_tui.core.variables import REFERENCE, as_text
from probar_tui.playbook.code import Compiler
from probar_tui.playbook.expand import BadReuse, labelled_cases, with_events_inlined
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.include import is_only_for_including, merged
from probar_tui.playbook.misspelt_keys import is_meant_as_check, misspelt_budgets, with_own_keys
from probar_tui.playbook.model import Playbook, ScriptedStep, Storage
from probar_tui.playbook.parts import actions_in
from probar_tui.playbook.static import Review


class NotAPlaybook(InputError):
    """The file reads well and is of another kind."""


class OnlyForIncluding(NotAPlaybook):
    """The file has functions and events for playbooks to take in."""


_PATH_HINT = "Give a path relative to the project's folder or to the playbook's."
_KEYS_OF_AN_INCLUDE = {"version", "name", "description", "include", "functions", "events"}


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
    included: tuple[Path, ...] = ()
    case: str = ""
    """Which of the file's `cases` it is."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """That case's."""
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
                *([re.sub(r"\W+", "-", self.case)] if self.case else []),
            ]
        )


def review(path: Path) -> list[CompiledPlaybook]:
    """The runs that a file describes, each with its errors and warnings. Raises if the file cannot be parsed."""
    document = read_yaml(path)
    tests = document.data.get("tests") if isinstance(document.data, dict) else None
    if isinstance(tests, list) and any(isinstance(test, dict) and "steps" in test for test in tests):
        from probar_tui.playbook.detective import cases  # Slow to import, and most projects have none.

        return [_from_spec(document, *case) for case in cases(document)]
    if not isinstance(document.data, dict) or not {"machine", "playbook"} & document.data.keys():
        if is_only_for_including(document.data) and document.data.keys() <= _KEYS_OF_AN_INCLUDE:
            raise OnlyForIncluding("This file has nothing to run.", "Name a playbook that includes it.", Location(path))
        hint = "A playbook has 'steps' under the key 'playbook', or a 'machine' with states and transitions."
        raise NotAPlaybook("This is not a playbook.", hint, Location(path))
    playbook = _reviewed(document)
    return [_as_case(playbook, *case) for case in labelled_cases(playbook.definition.cases)] or [playbook]


def load(path: Path) -> list[CompiledPlaybook]:
    """The runs that a file describes. Raises `InputError` with everything that would keep them from running."""
    playbooks = review(path)
    if errors := dict.fromkeys(error for playbook in playbooks for error in playbook.errors):
        raise InputError.of(list(errors))
    return playbooks


def _reviewed(document: Document) -> CompiledPlaybook:
    whole = merged(document)
    written, unknown_keys = validate(Playbook, whole.data, whole.locate)
    included_events = {str(keys[1]) for keys in whole.origins if keys[0] == "events"}
    compiler = Compiler(written.functions)
    found = Review(written, Graph(written), compiler, whole.locate, included_events)
    try:
        definition = with_events_inlined(written, included_events)
    except BadReuse as error:
        raise InputError(str(error), "Remove a 'do'.", whole.locate(("events", error.event))) from error
    unknown_keys = [*map(with_own_keys, unknown_keys), *misspelt_budgets(document)]
    ignored = (*unknown_keys, *_cut_values(document))
    return CompiledPlaybook(
        path=document.path,
        name=definition.name or document.path.stem,
        definition=definition,
        graph=Graph(definition),
        compiler=compiler,
        locate=whole.locate,
        errors=(*found.errors, *_missing_files(document, definition)),
        warnings=(*ignored, *found.warnings),
        audio=_audio_file(document, definition.media.audio) if definition.media.audio else None,
        ignored=ignored,
        lost_checks=tuple(key for key in unknown_keys if is_meant_as_check(key)),
        included=tuple(whole.files),
    )


def _as_case(playbook: CompiledPlaybook, label: str, variables: Mapping[str, Any]) -> CompiledPlaybook:
    def named(name: str | None) -> str | None:
        return name and REFERENCE.sub(lambda found: as_text(variables.get(found[1], found[0])), name)

    storage = playbook.definition.storage
    definition = replace(playbook.definition, storage=Storage(load=named(storage.load), save=named(storage.save)))
    return replace(playbook, name=f"{playbook.name} [{label}]", definition=definition, case=label, variables=variables)


def _missing_files(document: Document, playbook: Playbook) -> Iterator[Problem]:
    for index, name in enumerate(mock.file for mock in playbook.mocks):
        if name and not REFERENCE.search(name) and not any(map(os.path.isfile, _paths_for(document, name))):
            yield Problem(f"There is no file '{name}'.", _PATH_HINT, document.locate(("mocks", index, "file")))


def _paths_for(document: Document, name: str) -> list[Path]:
    """Where a file that the playbook names may be."""
    return [project_folder(document.path.resolve()) / name, document.path.parent.absolute() / name]


def _cut_values(document: Document) -> Iterator[Problem]:
    for keys, rest in document.cut.items():
        if keys[-1] in ("selector", "from", "to", "text", "expected", "substring", "equals", "condition", "expression"):
            message = f"'{shorten(rest, 40)}' is a comment in YAML, so it is not part of '{keys[-1]}'."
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
    """Finds the WAV file and checks it. Chromium plays silence, with no error, for a file that it cannot read."""
    where = document.locate(("media", "audio"))
    for path in _paths_for(document, name):
        with suppress(OSError, ValueError), path.open("rb") as file:
            if not re.match(rb"RIFF....WAVE", file.read(12), re.DOTALL) or "%" in str(path):
                hint = "Convert it, as with `ffmpeg -i IN out.wav`, to a path with no % in it."
                raise InputError(f"Chromium cannot play '{name}' as a microphone: it takes WAV files.", hint, where)
            return path
    raise InputError(f"There is no file '{name}'.", _PATH_HINT, where)
