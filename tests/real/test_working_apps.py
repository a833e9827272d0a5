"""An app that works passes everything."""

from contextlib import closing

import pytest

from probar_tui.browser.find import bundled_node
from probar_tui.config.project import open_folder
from probar_tui.lint.engine import Engine
from probar_tui.lint.kinds import Scope
from probar_tui.lint.v8 import V8
from tests.real.conftest import ALL_APPS
from tests.real.toolchains import BUILT_HERE

pytestmark = pytest.mark.timeout(400)
SMALL_BUILDS = ["sqljs", "sqlite-wasm", "pyodide"]


@pytest.mark.parametrize("name", ALL_APPS)
def test_its_playbook_passes(app, probar, name):
    done = probar(app(name), "test")
    assert done.code == 0, done.text


@pytest.mark.parametrize("name", [*BUILT_HERE, "perspective", "pglite", "vips"])
def test_it_starts(app, probar, name):
    done = probar(app(name), "check")
    assert done.code == 0, done.text


@pytest.mark.parametrize("name", SMALL_BUILDS)
def test_real_builds_work_under_the_profiler(app, probar, name):
    done = probar(app(name), "check", "--memory-profile", "--format", "json")
    assert done.code == 0 and done.json["memory"]["peak_bytes"] >= 2**22


@pytest.mark.parametrize("name", SMALL_BUILDS)
def test_real_builds_are_clean(app, name):
    with closing(V8(bundled_node())) as v8:
        result = Engine(open_folder(app(name)), Scope(), v8).run()
    assert len(result.files) > 2 and set(result.counts) == {"info"}


@pytest.mark.parametrize("name", BUILT_HERE)
def test_a_toolchains_output_has_no_lint_error(app, probar, name):
    done = probar(app(name), "lint")
    assert done.code == 0, done.text


@pytest.mark.parametrize("name", ["emscripten-optimised", "rust", "assemblyscript", "sqljs"])
def test_its_recording_replays(app, probar, name):
    folder = app(name)
    done = probar(folder, "record", "--playbook", "playbooks/journey.yaml", "--output", "a.probar-recording")
    assert done.code == 0, done.text
    done = probar(folder, "replay", "a.probar-recording")
    assert done.code == 0, done.text
