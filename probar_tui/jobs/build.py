"""Runs the project's build before a job that needs its output."""

from probar_tui.config.project import Project
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.text import ending


class BuildFailed(ProbarError):
    """The build command ended with an error. Its output is the hint."""


async def build_project(project: Project, bus: Bus) -> None:
    """Runs the project's build command, if it has one."""
    from probar_tui.server.build import build_once

    if project.settings.build and (ended := await build_once(project, bus)).exit_code:
        raise BuildFailed(f"The build {ending(ended.exit_code)}: {project.settings.build}", ended.output)
