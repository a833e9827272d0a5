import re
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from probar_tui.config.project import open_folder
from probar_tui.jobs.serve import Workspace
from probar_tui.tui import themes
from probar_tui.tui.app import Dashboard
from probar_tui.tui.keys import TABS
from tests.helpers import until, write


class Svg(SingleFileSnapshotExtension):
    file_extension = "svg"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        return str(Path(__file__).parents[2] / "snapshots" / test_location.basename)


class User:
    """Drives a dashboard, and reads it as its user would: from the screen."""

    def __init__(self, app, pilot, snapshot):
        self.app, self.pilot, self.workspace = app, pilot, app.workspace
        self.root = app.workspace.project.root
        self.press = pilot.press
        self._snapshot = snapshot

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts):
        try:
            await until(lambda: all(text in self.screen for text in texts), timeout_s=30)
        except AssertionError:
            pytest.fail(f"{texts} never appeared on:\n{self.screen}")

    async def no_longer_sees(self, text):
        await until(lambda: text not in self.screen)

    def line_with(self, text):
        return next(line for line in self.screen.splitlines() if text in line)

    async def types(self, text):
        await self.press(*text, "enter")

    async def matches_snapshot(self):
        """The port differs from run to run, and the picture is taken once two in a row agree."""
        self.workspace.server.url = "http://localhost:8080/"
        pictures = [None]

        async def settled():
            self.app.pull()
            await until(lambda: all(worker.is_finished for worker in self.app.workers))
            await self.pilot.pause(0.1)
            pictures.append(re.sub(r"terminal-\d+", "terminal", self.app.export_screenshot(simplify=True)))
            return pictures[-1] == pictures[-2]

        await until(settled)
        assert pictures[-1] == self._snapshot


@pytest.fixture(autouse=True)
def same_everywhere(monkeypatch, tmp_path):
    monkeypatch.setattr(themes, "_stored", lambda: tmp_path / "theme")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def dashboard(tmp_path, snapshot):
    @asynccontextmanager
    async def open_on(files, size=(80, 24), launch=None, prepare=None, waits_for_tabs=True, **flags):
        root = write(tmp_path / "my-game", files)
        root.mkdir(exist_ok=True)
        workspace = Workspace(open_folder(root, {"port": 0, **flags}))
        app = Dashboard(workspace, launch)
        async with workspace:
            await until(lambda: workspace.watching)
            if prepare:
                prepare(workspace)
            try:
                async with app.run_test(size=size, notifications=True) as pilot:
                    if waits_for_tabs:
                        await until(lambda: app.tabs.keys() == TABS.keys())
                    yield User(app, pilot, snapshot.use_extension(Svg))
            finally:
                for tab in app.tabs.values():
                    await tab.close()

    return open_on
