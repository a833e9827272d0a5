"""An app that works passes everything."""

import re
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from probar_tui.browser.find import bundled_node
from probar_tui.config.project import open_folder
from probar_tui.lint.engine import Engine
from probar_tui.lint.kinds import Scope
from probar_tui.lint.v8 import V8
from tests.helpers import write
from tests.real.conftest import ALL_APPS
from tests.real.published import PUBLISHED
from tests.real.toolchains import BUILT_HERE

pytestmark = pytest.mark.timeout(400)
JOURNEY = "playbooks/journey.yaml"
SMALL_BUILDS = ["sqljs", "sqlite-wasm", "pyodide"]


@pytest.mark.parametrize("name", ALL_APPS)
def test_its_playbook_passes(app, probar, name):
    done = probar(app(name), "test", JOURNEY)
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
    done = probar(folder, "record", "--playbook", JOURNEY, "--output", "a.probar-recording")
    assert done.code == 0, done.text
    done = probar(folder, "replay", "a.probar-recording")
    assert done.code == 0, done.text


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_app_has_no_lint_error(app, probar, name):
    done = probar(app(name), "lint")
    assert done.code == 0, done.text


@pytest.mark.parametrize("name", ALL_APPS)
def test_it_behaves_under_recording_and_profiling_as_under_a_plain_server(app, probar, name):
    """Each passes its playbook, and logs the same warnings and errors."""
    folder = app(name)
    watched = probar(folder, "test", JOURNEY, "--memory-profile", "--format", "json")
    assert watched.code == 0 and watched.json["runs"][0]["memory"]["peak_bytes"], watched.text
    with plain_server(folder, is_isolated=name != "jupyterlite") as url:
        write(folder, {"probar.yaml": "record: false"})
        plain = probar(folder, "test", JOURNEY, "--url", url, "--format", "json")
    assert plain.code == 0, plain.text
    assert complaints(watched) == complaints(plain)


def complaints(done):
    lines = (line for line in done.json["runs"][0]["console"] if line["level"] in ("warning", "error"))
    return {re.sub(r"https?://[^/]*|\d+| \(.*\)$", "", line["text"].partition("\n")[0]) for line in lines}


@contextmanager
def plain_server(folder, *, is_isolated):
    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            if is_isolated:
                self.send_header("Cross-Origin-Opener-Policy", "same-origin")
                self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            super().end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
