"""Which browsers, viewports and themes each playbook runs in.

For each of the three: a flag, else the playbook's own list, else `probar.yaml`, else `browsers.yaml`.
A playbook that names its browsers is left out of any other.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from probar_tui.config.browsers import BrowserConfig, browser_configs, read_browsers, read_viewports
from probar_tui.config.fields import Read, Shape
from probar_tui.config.project import Project
from probar_tui.config.validation import validate
from probar_tui.config.yamlfile import read_yaml
from probar_tui.core.errors import InputError, Problem
from probar_tui.playbook.load import CompiledPlaybook

_NOT_USED = ("versions", "flags", "preferences", "features", "tests")


class MatrixOverrides(NamedTuple):
    browsers: tuple[str, ...] | None = None
    viewports: tuple[str, ...] | None = None
    themes: tuple[str, ...] | None = None


def _size(value: Any) -> str:
    return read_viewports(f"{value.get('width')}x{value.get('height')}" if isinstance(value, dict) else value)[0]


def _switches(value: Any) -> dict[str, bool]:
    said = value if isinstance(value, dict) else dict.fromkeys(value if isinstance(value, list) else [value])
    return {
        name: (keys.get("enabled", True) if isinstance(keys, dict) else keys is not False)
        for key, keys in said.items()
        for name in read_browsers(key)
    }


@dataclass(frozen=True, kw_only=True)
class _Entry(Shape):
    __pydantic_config__ = Shape.__pydantic_config__ | {"extra": "ignore"}

    browser: Annotated[tuple[str, ...], Read(read_browsers)]
    viewport: Annotated[str, Read(_size)] = ""


@dataclass(frozen=True, kw_only=True)
class _File(Shape):
    __pydantic_config__ = Shape.__pydantic_config__ | {"extra": "ignore"}

    browsers: Annotated[dict[str, bool], Read(_switches)] = field(default_factory=dict)
    mobile: Annotated[dict[str, bool], Read(_switches)] = field(default_factory=dict)
    test_matrix: tuple[_Entry, ...] = ()


class Matrix:
    """The browsers, viewports and themes that were asked for, over each playbook's own."""

    def __init__(self, project: Project, overrides: MatrixOverrides = MatrixOverrides()) -> None:
        self.warnings: list[Problem] = []
        self._settings, self._overrides = project.settings, overrides
        self._pairs = [(name, "") for name in overrides.browsers or project.settings.browsers]
        places = (
            project.folder / folder / f"browsers.{ending}"
            for folder in ("", "config", "tests")
            for ending in ("yaml", "yml")
        )
        if not self._pairs and (path := next((place for place in places if place.is_file()), None)):
            self._pairs = self._read(path)

    def browser_configs(self, playbook: CompiledPlaybook) -> list[BrowserConfig]:
        definition, overrides, settings = playbook.definition, self._overrides, self._settings
        pairs = self._pairs or [("chrome", "")]
        if definition.browsers:
            pairs = [(name, "") for name in definition.browsers if name in (overrides.browsers or definition.browsers)]
        viewports = overrides.viewports or definition.viewports
        themes = overrides.themes or definition.themes or settings.themes
        found = (
            browser_configs([name], viewports or ([size] if size else settings.viewports), themes)
            for name, size in pairs
        )
        return list(dict.fromkeys(browser_config for some in found for browser_config in some))

    def names(self, playbook: CompiledPlaybook) -> set[str]:
        """The browsers that someone has chosen for it, as opposed to the default."""
        return (
            {browser_config.browser for browser_config in self.browser_configs(playbook)}
            if self._pairs or playbook.definition.browsers
            else set()
        )

    def _read(self, path: Path) -> list[tuple[str, str]]:
        document = read_yaml(path)
        file, _ = validate(_File, document.data, document.locate)
        switches = file.browsers | file.mobile
        listed = [(name, entry.viewport) for entry in file.test_matrix for name in entry.browser] or [
            (name, "") for name in switches
        ]
        if not (pairs := [pair for pair in listed if switches.get(pair[0], True)]):
            raise InputError("No browser is enabled here.", "List them under 'browsers'.", document.locate(()))
        if unused := [key for key in _NOT_USED if any(key in keys for keys in document.lines)]:
            hint = "The installed version of each browser runs every playbook, as it is set up."
            self.warnings.append(Problem(f"Not used: {', '.join(unused)}.", hint, document.locate(())))
        return pairs
