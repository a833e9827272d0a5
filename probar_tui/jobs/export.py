"""Writes a recording as a playbook, for `record` and `replay`."""

from pathlib import Path
from typing import NamedTuple

from probar_tui.config.project import Project
from probar_tui.jobs.environment import open_environment
from probar_tui.playbook.load import load
from probar_tui.playbook.parts import actions_in
from probar_tui.replay.drafting import omissions
from probar_tui.replay.export import export
from probar_tui.replay.recording import Recording


class Exported(NamedTuple):
    path: Path
    failure: str
    """Why the playbook does not pass yet; empty if it does."""
    assertions: int
    omitted: list[str]
    """What was done in the recording, and is not in the playbook."""


async def export_playbook(recording: Recording, path: Path, project: Project, url: str | None) -> Exported:
    async with open_environment(project, url) as environment:
        failure = await export(recording, path, environment)
    actions = (action for _, action in actions_in(load(path)[0].definition))
    return Exported(path, failure, sum(action.type == "assert" for action in actions), omissions(recording))
