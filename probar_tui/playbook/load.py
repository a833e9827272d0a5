"""Finds playbooks and opens them. Opening one runs nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.validation import validate
from probar_tui.core.yamlfile import Document, Keys, read_yaml
from probar_tui.playbook.code import Compiler
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import Playbook
from probar_tui.playbook.static import Review


class NotAPlaybook(InputError):
    """The file reads well and is of another kind."""


@dataclass(frozen=True)
class Book:
    """A playbook that has been read, with all that is derived from its text."""

    path: Path
    name: str
    playbook: Playbook
    graph: Graph
    compiler: Compiler
    locate: Callable[[Keys], Location]
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    @property
    def output_name(self) -> str:
        return self.path.stem


def review(path: Path) -> list[Book]:
    """The runs that a file describes, each with its errors and warnings. Raises when it has not even their shape."""
    document = read_yaml(path)
    if not isinstance(document.data, dict) or not {"machine", "playbook"} & document.data.keys():
        hint = "A playbook has a 'machine' with states and transitions."
        raise NotAPlaybook("This is not a playbook.", hint, Location(path))
    return [_reviewed(document)]


def load(path: Path) -> list[Book]:
    """The runs that a file describes. Raises `InputError` with everything that would keep them from running."""
    books = review(path)
    if errors := [error for book in books for error in book.errors]:
        raise InputError.of(errors)
    return books


def _reviewed(document: Document) -> Book:
    playbook, unknown_keys = validate(Playbook, document.data, document.locate)
    graph, compiler = Graph(playbook), Compiler(playbook.functions)
    found = Review(playbook, graph, compiler, document.locate)
    name = playbook.name or document.path.stem
    warnings = (*unknown_keys, *found.warnings)
    return Book(document.path, name, playbook, graph, compiler, document.locate, tuple(found.errors), warnings)
