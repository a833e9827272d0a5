"""Finds the project and settles its settings: flags, then `PROBAR_*` variables, then `probar.yaml`, then defaults."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.settings import Settings

CONFIG_NAME = "probar.yaml"
STATE_FOLDER = ".probar"
PLAYBOOK_FOLDER = "playbooks"


@dataclass(frozen=True)
class Project:
    folder: Path
    root: Path
    """The served folder. It may not exist for a while: builds delete it and make it again."""
    settings: Settings = field(default_factory=Settings)
    warnings: tuple[Problem, ...] = ()

    @property
    def state_folder(self) -> Path:
        """Where probar writes for itself. It is never served or watched."""
        return self.folder / STATE_FOLDER


def project_folder(path: Path) -> Path:
    """The nearest folder with a config, else the parent of the file's `playbooks/`, else the file's own folder."""
    own = path if path.is_dir() else path.parent
    upward = (own, *own.parents)
    configured = (folder for folder in upward if (folder / CONFIG_NAME).is_file())
    above_playbooks = (folder.parent for folder in upward if folder.name.lower() == PLAYBOOK_FOLDER and own != path)
    return next(configured, None) or next(above_playbooks, own)


def open_folder(path: Path | None, flags: Mapping[str, Any] | None = None) -> Project:
    """The project for `probar [PATH]`. PATH is what is served, unless it is the project's own folder."""
    start = (path or Path()).resolve()
    if not start.is_dir():
        message = "This is a file, not a folder." if start.exists() else "There is no such folder."
        raise InputError(message, "Name the folder that holds the app's page.", Location(path or start))
    project = open_project(start, flags)
    return project if path is None or start == project.folder else replace(project, root=start)


def open_project(inside: Path, flags: Mapping[str, Any] | None = None) -> Project:
    """The project that a file or folder belongs to. A flag that was not given is `None` or empty."""
    folder = project_folder(inside.resolve())
    settings, warnings = _stored_settings(folder / CONFIG_NAME)
    given = {name: value for name, value in (flags or {}).items() if value is not None and value != ()}
    settings = replace(settings, **given)
    return Project(folder, (folder / settings.root).resolve(), settings, tuple(warnings))


def _stored_settings(config: Path) -> tuple[Settings, list[Problem]]:
    variables = {one.name: text for one in fields(Settings) if (text := os.environ.get(_variable(one.name)))}
    if not variables and not config.is_file():
        return Settings(), []
    from probar_tui.core.validation import validate  # Slow to import; see `fields`.
    from probar_tui.core.yamlfile import read_yaml

    settings, warnings = Settings(), list[Problem]()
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
