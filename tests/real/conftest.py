import json
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tests.helpers import PROBAR
from tests.real.published import PUBLISHED
from tests.real.toolchains import BUILT_HERE

ALL_APPS = BUILT_HERE | PUBLISHED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that is skipped here has checked nothing, so it fails."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    folders = {}

    def build(name):
        if name not in folders:
            ALL_APPS[name](folder := tmp_path_factory.mktemp(name))
            folders[name] = folder
        return folders[name]

    return build


@pytest.fixture
def app(builds, tmp_path):
    """Gives a test its own copy of the named app."""
    return lambda name: shutil.copytree(builds(name), tmp_path / name)


@pytest.fixture
def probar(chrome, monkeypatch):
    """Runs a command in a folder, as a user would. `json` is its result, if it was asked for in that format."""
    monkeypatch.setenv("PROBAR_TIMEOUT_MS", "100s")

    def run(folder, *arguments):
        done = subprocess.run([*PROBAR, *arguments], cwd=folder, capture_output=True, text=True, check=False)
        result = json.loads(done.stdout) if "json" in arguments and done.stdout else None
        return SimpleNamespace(code=done.returncode, text=done.stdout + done.stderr, json=result)

    return run
