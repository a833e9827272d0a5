"""The playbooks that a command's arguments stand for, each with the app that it runs against."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from probar_tui.config.project import Project, open_project
from probar_tui.core.errors import InputError, Location, Problem, short_path
from probar_tui.core.events import Bus, Warned
from probar_tui.jobs.build import build_project
from probar_tui.jobs.environment import with_profiling_for
from probar_tui.jobs.scaffold import layout_of
from probar_tui.jobs.where import refuse_both
from probar_tui.playbook.discover import playbooks_in, review_all
from probar_tui.playbook.load import CompiledPlaybook


@dataclass(frozen=True)
class Selection:
    """Playbooks that have been read, and the project of each by its path."""

    playbooks: list[CompiledPlaybook]
    projects: dict[Path, Project]
    url: str | None = None
    warnings: tuple[Problem, ...] = ()

    @property
    def first(self) -> Project:
        return self.projects[self.playbooks[0].path]

    def groups(self) -> Iterator[tuple[Project, list[CompiledPlaybook]]]:
        for project, group in groupby(self.playbooks, lambda playbook: self.projects[playbook.path]):
            playbooks = list(group)
            yield with_profiling_for(project, playbooks), playbooks

    def warn(self, bus: Bus) -> None:
        for warning in self.warnings:
            bus.publish(Warned("playbook", warning))

    async def build(self, bus: Bus) -> None:
        """Builds each project once, unless the app is at an address."""
        if not self.url:
            for project in {project.folder: project for project in self.projects.values()}.values():
                await build_project(project, bus)


def select(files: Sequence[Path], root: Path | None, url: str | None, flags: Mapping[str, Any]) -> Selection:
    reviews = review_all(files, root)
    playbooks = playbooks_in(reviews)
    projects = {playbook.path: app_of(playbook.path, root, url, flags) for playbook in playbooks}
    pictured: dict[tuple[Path, str], CompiledPlaybook] = {}
    for playbook in (playbook for playbook in playbooks if playbook.has_snapshots):
        if (
            twin := pictured.setdefault((projects[playbook.path].folder, playbook.output_name), playbook)
        ).path != playbook.path:
            message = f"Its snapshots would be those of {short_path(twin.path)} too."
            raise InputError(message, "Rename one of the two files.", Location(playbook.path))
    warnings = [warning for project in projects.values() for warning in project.warnings]
    warnings += [warning for review in reviews for warning in review.warnings]
    return Selection(playbooks, projects, url, tuple(warnings))


def app_of(file: Path, root: Path | None, url: str | None, flags: Mapping[str, Any]) -> Project:
    refuse_both(root, url)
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
