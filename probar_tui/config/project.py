"""Finds the project and settles its settings: flags, then `PROBAR_*` variables, then `probar.yaml`, then defaults."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from probar_tui.config.settings import Settings
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.storage import STATE_FOLDER

CONFIG_NAME = "probar.yaml"
PLAYBOOK_FOLDER = "playbooks"


@dataclass(frozen=True)
class Project:
    folder: Path
    root: Path
    """The served folder. It may not exist for a while: builds delete it and make it again."""
    settings: Settings = field(default_factory=Settings)
    warnings: tuple[Problem, ...] = ()
    _started_in: Path = field(default_factory=Path.cwd, compare=False, repr=False)

    def having(self, **settings: Any) -> "Project":
        return replace(self, settings=replace(self.settings, **settings))

    @property
    def state_folder(self) -> Path:
        """Where probar writes for itself. It is never served or watched."""
        return self.folder / STATE_FOLDER

    @property
    def root_name(self) -> str:
        """The served folder, from the project's or else from where probar was started. Empty if it is in neither."""
        around = (folder for folder in (self.folder, self.build_folder) if folder in self.root.parents)
        return next((self.root.relative_to(folder).as_posix() for folder in around), "")

    @property
    def build_folder(self) -> Path:
        """A build command runs where it was written: beside the config, or where probar was started."""
        return self.folder if (self.folder / CONFIG_NAME).is_file() else self._started_in


def project_folder(path: Path) -> Path:
    """The nearest folder with a config, else the parent of the file's `playbooks/`, else the file's own folder."""
    own = path if path.is_dir() else path.parent
    upward = (own, *own.parents)
    configured = (folder for folder in upward if (folder / CONFIG_NAME).is_file())
    above_playbooks = (folder.parent for folder in upward if folder.name.lower() == PLAYBOOK_FOLDER and own != path)
    return next(configured, None) or next(above_playbooks, own)


def open_folder(path: Path | None, flags: Mapping[str, Any] | None = None, *, must_exist: bool = False) -> Project:
    """The project for `probar [PATH]`. PATH is what is served, unless it is the project's own folder."""
    start = (path or Path()).resolve()
    project = open_project(start, flags)
    if not start.is_dir() and (start.exists() or must_exist or not project.settings.build):
        message = "This is a file, not a folder." if start.exists() else "There is no such folder."
        raise InputError(message, "Name the folder that holds the app's page.", Location(path or start))
    return project if path is None or start == project.folder else replace(project, root=site_in(start))


def open_project(inside: Path, flags: Mapping[str, Any] | None = None) -> Project:
    """The project that a file or folder belongs to. A flag that was not given is `None` or empty."""
    folder = project_folder(inside.resolve())
    settings, warnings = _stored_settings(folder / CONFIG_NAME)
    given = {name: value for name, value in (flags or {}).items() if value is not None and value != ()}
    # A header or a proxy on the command line joins those in the file.
    given |= {name: getattr(settings, name) | value for name, value in given.items() if isinstance(value, dict)}
    settings = replace(settings, **given)
    mounts = {path: str((folder / name).resolve()) for path, name in settings.mounts.items()}
    settings = replace(settings, mounts=mounts, log_file=settings.log_file and str(folder / settings.log_file))
    return Project(folder, site_in((folder / settings.root).resolve()), settings, tuple(warnings))


def site_in(folder: Path) -> Path:
    """The folder to serve: `folder` itself, or its wwwroot if Blazor has published a site there."""
    published = folder / "wwwroot"
    return published if (published / "index.html").is_file() and not any(folder.glob("*.html")) else folder


def _stored_settings(config: Path) -> tuple[Settings, Sequence[Problem]]:
    variables = {field.name: text for field in fields(Settings) if (text := os.environ.get(_variable(field.name)))}
    if not variables and not config.is_file():
        return Settings(), []
    from probar_tui.config.validation import validate  # Slow to import; see `fields`.
    from probar_tui.config.yamlfile import read_yaml

    settings = Settings()
    warnings: Sequence[Problem] = ()
    if config.is_file():
        document = read_yaml(config)
        settings, warnings = validate(Settings, {} if document.data is None else document.data, document.locate)
    for name, text in variables.items():
        is_list = isinstance(getattr(settings, name), tuple)
        value = [part.strip() for part in text.split(",")] if is_list else text.strip()
        try:
            from_variable, _ = validate(Settings, {name: value}, lambda _keys: None)
        except InputError as error:
            raise InputError(f"{_variable(name)}: {error.problem.message}", error.problem.hint) from error
        settings = replace(settings, **{name: getattr(from_variable, name)})
    return settings, warnings


def _variable(name: str) -> str:
    return f"PROBAR_{name.upper()}"


def private(project: Project, port: int = 0) -> Project:
    """The project with settings for a run's own server: plain HTTP on localhost, with no watching or building."""
    if not project.root.is_dir():
        raise InputError(
            "The folder to serve does not exist.", "Build the app, or name its folder.", Location(project.root)
        )
    own = replace(
        project.settings,
        host="localhost",
        port=port,
        https=False,
        watch=False,
        open=False,
        lint=False,
        build="",
        break_on=(),
    )
    return replace(project, settings=own)
