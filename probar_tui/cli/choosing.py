"""The playbooks that a command's arguments stand for, each with the app that it runs against."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from probar_tui.cli import running
from probar_tui.cli.building import build_with_progress
from probar_tui.core.errors import InputError, Location, Problem, short_path
from probar_tui.core.project import Project, open_project
from probar_tui.playbook.discover import books_in, review_all
from probar_tui.playbook.load import Book
from probar_tui.reports.console import warn
from probar_tui.starter import layout_of
from probar_tui.testing import fitted


@dataclass(frozen=True)
class Chosen:
    books: list[Book]
    projects: dict[Path, Project]
    url: str | None

    @property
    def first(self) -> Project:
        return self.projects[self.books[0].path]

    def groups(self) -> Iterator[tuple[Project, list[Book]]]:
        for project, group in groupby(self.books, lambda book: self.projects[book.path]):
            books = list(group)
            yield fitted(project, books), books

    def build(self) -> None:
        for project in {one.folder: one for one in self.projects.values() if not self.url}.values():
            if project.settings.build:
                running.run(build_with_progress(project))


def choose(files: Sequence[Path], root: Path | None, url: str | None, flags: Mapping[str, Any]) -> Chosen:
    """Prints the warnings."""
    reviews = review_all(files, root)
    books = books_in(reviews)
    projects = {book.path: app_of(book.path, root, url, flags) for book in books}
    pictured: dict[tuple[Path, str], Book] = {}
    for book in (one for one in books if one.has_snapshots):
        if (twin := pictured.setdefault((projects[book.path].folder, book.output_name), book)).path != book.path:
            message = f"Its snapshots would be those of {short_path(twin.path)} too."
            raise InputError(message, "Rename one of the two files.", Location(book.path))
    warnings = [one for source in (*projects.values(), *reviews) for one in source.warnings]  # type: ignore[attr-defined]
    warn(warnings)
    return Chosen(books, projects, url)


def app_of(file: Path, root: Path | None, url: str | None, flags: Mapping[str, Any]) -> Project:
    if root and url:
        raise InputError("--root and --url both say where the app is.", "Give one of them.")
    if root and not root.is_dir() and not open_project(root).settings.build:
        raise InputError("There is no such folder.", "Build the app, or correct --root.", Location(root))
    project = open_project(file, flags)
    if root:
        return replace(project, root=root.resolve())
    settings = project.settings
    if url or settings.build or settings.proxy or settings.root != "." or any(project.root.glob("*.htm*")):
        return project
    root = layout_of(project.folder).root
    found = f"Serving {short_path(root)}/." if root != project.root else "Name the app's folder with --root."
    problem = Problem(f"There is no page in {project.root.name}/.", f"{found} 'root' in probar.yaml settles it.")
    return replace(project, root=root, warnings=(*project.warnings, problem))
