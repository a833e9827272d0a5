"""Writes a recording as a playbook, for `record` and `replay`."""

from pathlib import Path
from typing import NamedTuple

from probar_tui.config.project import Project
from probar_tui.jobs.environment import open_environment
from probar_tui.replay.export import export
from probar_tui.replay.recording import Recording


class Exported(NamedTuple):
    path: Path
    failure: str
    """Why the playbook does not pass yet; empty if it does."""


async def export_playbook(recording: Recording, path: Path, project: Project, url: str | None) -> Exported:
    async with open_environment(project, url) as environment:
        return Exported(path, await export(recording, path, environment))
