"""The playbooks that the tab offers, each with its last result."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project
from probar_tui.core.errors import InputError
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.jobs.suite.history import FILE_NAME, RunKey, last_results
from probar_tui.playbook.discover import playbook_files, suite_files
from probar_tui.playbook.load import CompiledPlaybook, NotAPlaybook, load
from probar_tui.playbook.matrix import Matrix, MatrixOverrides
from probar_tui.score.proofs import named
from probar_tui.tui.tabs.debugger.launch import project_of
from probar_tui.tui.tabs.debugger.words import ListedPlaybook


class PlaybookList:
    def __init__(self, project: Project, only: list[Path], overrides: MatrixOverrides) -> None:
        self.playbooks: list[ListedPlaybook] | None = None
        """`None` until the first reading."""
        self._project, self._only, self._overrides = project, only, overrides
        self._opened: list[ListedPlaybook] = []
        self._stamps: dict[Path, Stamp | None] | None = None
        self._history_stamps: dict[Path, Stamp | None] = {}

    def read(self) -> None:
        """Reads the files again if any has changed. Those that `probar test` would run come first."""
        suite, others = self._found()
        files = dict.fromkeys((*suite, *others))
        stamps = _stamps((*files, *self._included()))
        has_changed = stamps != self._stamps
        if has_changed:
            self._opened = [replace(item, in_suite=path in suite) for path in files for item in _open(path)]
            self._stamps = _stamps(self._included()) | {path: stamps[path] for path in files}
        folders = {project_of(playbook, self._project).state_folder for playbook in self._compiled()}
        history_stamps = _stamps(folder / FILE_NAME for folder in folders)
        if has_changed or history_stamps != self._history_stamps:
            self._history_stamps, self.playbooks = history_stamps, self._with_results()

    def _compiled(self) -> list[CompiledPlaybook]:
        return [item.playbook for item in self._opened if item.playbook]

    def _included(self) -> list[Path]:
        """And the files that keep a playbook from opening."""
        faulty = [problem.where.file for item in self._opened for problem in item.problems if problem.where]
        return [*faulty, *(path for playbook in self._compiled() for path in playbook.included)]

    def _found(self) -> tuple[list[Path], list[Path]]:
        suite, others = self._only, []
        if not suite:
            with suppress(InputError, OSError):
                suite = suite_files(self._project)
            with suppress(OSError):  # A build may delete the folder under us.
                others = playbook_files(self._project)
        return suite, others

    def _with_results(self) -> list[ListedPlaybook]:
        """Of a playbook's results in several browsers, the worst."""
        results, listed = cache(last_results), []
        matrix: Matrix | None = None
        with suppress(InputError):
            matrix = Matrix(self._project, self._overrides)
        for item in self._opened:
            if playbook := item.playbook:
                project = project_of(playbook, self._project)
                known, file = results(project.state_folder), named(project, playbook.path)
                configs = matrix.browser_configs(playbook) if matrix else []
                found = [
                    (known.get(RunKey(file, playbook.name, config.label)), config)
                    for config in configs or [BrowserConfig()]
                ]
                ran = [(last, config) for last, config in found if last]
                if ran:
                    last, config = min(ran, key=lambda pair: (pair[0].passed, pair[0].status == "passed"))
                    item = replace(item, last=last, config=config)
            listed.append(item)
        return listed


def _stamps(paths: Iterable[Path]) -> dict[Path, Stamp | None]:
    return {path: stamp_of(str(path)) for path in paths}


def _open(path: Path) -> list[ListedPlaybook]:
    try:
        return [ListedPlaybook(path, playbook) for playbook in load(path)]
    except NotAPlaybook:
        return []
    except InputError as error:
        return [ListedPlaybook(path, problems=error.problems)]
