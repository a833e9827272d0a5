"""Source lines in `check`, in the user's own browser, and from a server that is not probar's."""

import json

from probar_tui.config.project import open_folder
from probar_tui.core.events import Bus
from probar_tui.jobs import check
from tests.diagnosis.test_listener import visit
from tests.helpers import until, write
from tests.server.conftest import serve  # noqa: F401 (a fixture)
from tests.symbols.apps import DIVISION, FILES, LOAD, WASM, line_of, linked

# ruff: noqa: F811

CRASHING = FILES | {"index.html": f"<script>{LOAD} ready.then(() => shop.run(0))</script>"}
PLACE = f"at run (shop.c:{line_of(DIVISION)}:14)"


def test_check_has_frames_in_json_and_junit(probar, chrome, tmp_path):
    write(tmp_path, CRASHING)
    done = probar("check", "--format", "json", "--report", "a.xml")
    (problem,) = json.loads(done.out)["problems"]
    assert PLACE in problem["message"] and problem["frames"][0]["line"] == line_of(DIVISION)
    assert DIVISION in (tmp_path / "a.xml").read_text()


async def test_another_servers_debug_file_is_fetched(serve, chrome, tmp_path):
    served = await serve(CRASHING | {"shop.wasm": linked("external_debug_info", "d.wasm"), "d.wasm": WASM})
    project = open_folder(write(tmp_path / "elsewhere", {"shop.c": FILES["shop.c"]}))
    (problem,) = (await check.run(check.Options(project=project, url=served.url), Bus())).boot.problems
    assert str(problem.stack.headline) == PLACE and problem.stack.excerpt


async def test_the_overlay_has_the_line_and_none_of_the_source(serve, users_browser):
    served = await serve(CRASHING)
    page = await visit(users_browser, served.url)
    text = await page.locator("probar-overlay [role=alert]").inner_text()
    assert PLACE in text and DIVISION not in text
    (diagnosis,) = await until(lambda: served.workspace.diagnoses)
    assert diagnosis.stack.location.line == line_of(DIVISION)
