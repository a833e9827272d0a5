"""The playbooks that the tab offers."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.core.errors import InputError
from probar_tui.playbook.discover import playbook_files, suite_files
from probar_tui.playbook.load import NotAPlaybook, load
from probar_tui.tui.tabs.debugger.words import ListedPlaybook


class PlaybookList:
    def __init__(self, project: Project, only: list[Path]) -> None:
        self.playbooks: list[ListedPlaybook] | None = None
        """`None` until the first reading."""
        self._project, self._only = project, only
        self._stamps: list[tuple[Path, int, int]] | None = None

    def read(self) -> None:
        """Reads the files again if any has changed. Those that `probar test` would run come first."""
        stamps = []
        for path in dict.fromkeys(self._only or self._found()):
            with suppress(OSError):
                status = path.stat()
                stamps.append((path, status.st_mtime_ns, status.st_size))
        if stamps != self._stamps:
            self._stamps, self.playbooks = stamps, [playbook for path, *_ in stamps for playbook in _open(path)]

    def _found(self) -> Iterator[Path]:
        with suppress(InputError, OSError):
            yield from suite_files(self._project)
        with suppress(OSError):  # A build may delete the folder under us.
            yield from playbook_files(self._project)


def _open(path: Path) -> list[ListedPlaybook]:
    try:
        return [ListedPlaybook(path, playbook) for playbook in load(path)]
    except NotAPlaybook:
        return []
    except InputError as error:
        return [ListedPlaybook(path, problems=error.problems)]
