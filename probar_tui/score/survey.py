"""One walk through the project, for the files that the score may read."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from probar_tui.actions.snapshot import SNAPSHOT_FOLDER
from probar_tui.files.scan import BULKY_FOLDERS
from probar_tui.replay.recording import SUFFIX


@dataclass
class Survey:
    pages: list[Path] = field(default_factory=list)
    modules: list[Path] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    recordings: list[Path] = field(default_factory=list)
    yaml: list[Path] = field(default_factory=list)
    baselines: list[Path] = field(default_factory=list)
    readmes: list[Path] = field(default_factory=list)

    def all(self) -> list[Path]:
        return [path for paths in vars(self).values() for path in paths]


def survey(folder: Path) -> Survey:
    """Each list has the shallowest first."""
    found = Survey()
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in BULKY_FOLDERS and not name.startswith(".")]
        inside = top[len(str(folder)) :].lower().strip(os.sep).split(os.sep)
        for name in names:
            if (kind := _kind(found, name.lower(), inside)) is not None and os.path.isfile(os.path.join(top, name)):
                kind.append(Path(top, name))
    for paths in vars(found).values():
        paths.sort(key=lambda path: (str(path).count(os.sep), str(path)))
    return found


def _kind(found: Survey, name: str, inside: list[str]) -> list[Path] | None:
    if name.startswith("."):
        return None
    if name.endswith(SUFFIX) or (inside[-1] == "recordings" and name.endswith((".json", ".txt"))):
        return found.recordings
    if name.endswith(".png") and SNAPSHOT_FOLDER in inside:
        return found.pictures
    if name.endswith((".html", ".htm")):
        return found.pages
    if ".wasm" in name:
        return found.modules
    if name.endswith((".yaml", ".yml")):
        return found.yaml
    if name == "baseline.json":
        return found.baselines
    return found.readmes if name == "readme.md" and inside in (["tests"], ["test"]) else None
