"""Which changes matter to a page.

A report can have any name, so its name alone does not tell it from the app's data. The difference is that no page
requests a report.
"""

import re
from enum import Enum, auto

from probar_tui.config.project import CONFIG_NAME, PLAYBOOK_FOLDER, Project
from probar_tui.files.access import matcher
from probar_tui.files.mime import extension, mime_type
from probar_tui.files.resolve import INDEX_NAME

_SCRATCH = (
    r".*~|#.*#|4913|sed\w{6}|.*___jb_\w+___|.*\.(sw[a-p]|swx|bak|orig|part|crswap|crdownload)|.*\.te?mp([.\d].*)?"
)
_LITTER = r"thumbs\.db|desktop\.ini|nohup\.out|.*\.(log|probar-recording)"
_REPORT = r"(.*[-_.])?(reports?|results?|baselines?|junit)([-_.].*)?\.(json|xml|html|txt)"
_BY_PRODUCT = re.compile(f"{_SCRATCH}|{_LITTER}|{_REPORT}", re.IGNORECASE | re.DOTALL)
_OWN_FOLDERS = frozenset({PLAYBOOK_FOLDER, "snapshots", "recordings", "baselines", "reports"})
_INERT = "json jsonl ndjson xml html out md csv yaml yml toml dot scss sass less styl"
_INERT_EXTENSIONS = frozenset({"", *(f".{suffix}" for suffix in _INERT.split())})


def is_scratch(name: str) -> bool:
    """An editor's swap or backup file."""
    return re.fullmatch(_SCRATCH, name, re.IGNORECASE | re.DOTALL) is not None


class Relevance(Enum):
    IGNORED = auto()
    """Nobody is told."""
    UNUSED = auto()
    """Clients are told, and pages stay as they are."""
    USED = auto()


class IgnoreRules:
    def __init__(self, project: Project) -> None:
        self._is_ignored = matcher(project.settings.ignore, "ignore")
        self._serves_project = project.root == project.folder

    def judge(self, path: str, *, requested: bool) -> Relevance:
        """`requested` is whether anything has asked the server for this file, found or not."""
        *folders, name = path.split("/")
        if self._is_ignored(path) or name == CONFIG_NAME:
            return Relevance.IGNORED
        if extension(name) == ".map" and extension(name[:-4]) in (".css", ".js", ".mjs", ".wasm"):
            return Relevance.UNUSED  # Only the browser's developer tools ask for it.
        if requested:
            return Relevance.USED
        if _BY_PRODUCT.fullmatch(name) or (self._serves_project and not _OWN_FOLDERS.isdisjoint(folders)):
            return Relevance.IGNORED
        is_inert = extension(name) in _INERT_EXTENSIONS or mime_type(name).startswith(("image/", "text/plain"))
        return Relevance.UNUSED if is_inert and path != INDEX_NAME else Relevance.USED
