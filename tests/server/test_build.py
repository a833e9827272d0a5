import asyncio
from contextlib import AsyncExitStack

import psutil
import pytest

from probar_tui.config.project import open_folder
from probar_tui.core.events import Warned
from probar_tui.jobs.serve import Workspace
from probar_tui.server.build import STRIKES
from probar_tui.server.events import BuildEnded, BuildStarted
from tests.helpers import is_alive, until, write

# It waits while a file named `hold` exists, and fails on a source that says "bad".
COMPILER = r"""
source=$(cat src/main.rs)
rm -rf dist; mkdir dist; echo '<!doctype html><script src=app.js></script>' > dist/index.html
touch .started; while [ -e hold ]; do sleep 0.02; done
if [ "$source" = bad ]; then printf '\033[31merror\033[0m: <b>bad</b> token\n' >&2; exit 3; fi
echo "window.built = '$source'" > dist/app.js
"""


class Shop:
    def __init__(self, folder, workspace):
        self.folder, self.workspace = folder, workspace
        self.started, self.ended, self.warnings = [], [], []
        workspace.bus.subscribe(BuildStarted, lambda event: self.started.append(event.because))
        workspace.bus.subscribe(BuildEnded, self.ended.append)
        workspace.bus.subscribe(Warned, lambda event: self.warnings.append(event.problem.message))

    def save(self, text, name="src/main.rs"):
        write(self.folder, {name: text})

    async def at_rest(self, builds):
        """Pages are let go only once no further build is due."""
        await until(lambda: len(self.ended) >= builds and self.workspace._reloader._free.is_set())
        return self.started


@pytest.fixture
async def shop(tmp_path):
    async with AsyncExitStack() as stack:

        async def start(more="", config="root: dist", **flags):
            files = {"build.sh": COMPILER + more, "src/main.rs": "one", "probar.yaml": f"build: sh build.sh\n{config}"}
            made = Shop(tmp_path, Workspace(open_folder(write(tmp_path, files), {"port": 0, **flags})))
            await stack.enter_async_context(made.workspace)
            return made

        yield start


async def test_globs_that_match_no_source_are_pointed_out(shop):
    made = await shop(config="root: dist\nbuild_sources: ['*.zig']")
    await made.at_rest(1)
    assert "matches build_sources" in made.warnings[0]


async def visit(users_browser, shop):
    await until(lambda: any(change.path == "app.js" for change in shop.workspace.changes))
    page = await users_browser.new_page()
    await page.goto(shop.workspace.server.url)
    await until(lambda: len(shop.workspace.server.pages))
    page.loads = []
    page.on("load", lambda _: page.loads.append(1))
    return page


async def test_saves_during_a_build_queue_one_more_and_the_page_reloads_once(shop, users_browser):
    shop = await shop()
    await shop.at_rest(1)
    page = await visit(users_browser, shop)
    (shop.folder / ".started").unlink()
    shop.save("", "hold")
    shop.save("two")
    await until((shop.folder / ".started").exists)
    for text in ("three", "four", "five"):
        shop.save(text)
        await asyncio.sleep(0.15)  # Longer than the debounce, so that each is a save of its own.
    (shop.folder / "hold").unlink()
    await page.wait_for_function("window.built === 'five'")
    assert await shop.at_rest(3) == ["", "src/main.rs", "src/main.rs"]
    await until(lambda: len(shop.workspace.server.pages))
    assert len(page.loads) == 1


async def test_a_failed_build_covers_the_page_until_one_passes(shop, users_browser):
    shop = await shop()
    await shop.at_rest(1)
    page = await visit(users_browser, shop)
    shop.save("bad")
    await page.get_by_text("error: <b>bad</b> token").wait_for()
    await shop.at_rest(2)
    assert shop.workspace.builder.is_stale and shop.ended[-1].exit_code == 3
    assert await page.evaluate("window.built") == "one" and not page.loads

    latecomer = await users_browser.new_page()
    await latecomer.goto(shop.workspace.server.url)
    await latecomer.get_by_role("button", name="Dismiss").click()
    assert await latecomer.get_by_text("The build failed").count() == 0

    shop.save("mended")
    await page.wait_for_function("window.built === 'mended'")
    assert await page.get_by_text("The build failed").count() == 0 and not shop.workspace.builder.is_stale


@pytest.mark.parametrize(
    ("more", "builds", "warned"),
    [
        ("echo x > dist/out.rs; echo x > app.d.ts; mkdir -p target; date +%N > target/x.rs", 1, False),
        ("echo same > src/generated.rs", 2, False),
        ("echo more >> src/generated.rs", STRIKES, True),
    ],
    ids=["outputs", "generator", "ever-changing"],
)
async def test_outputs_never_cause_a_loop(shop, more, builds, warned):
    shop = await shop(more)
    assert len(await shop.at_rest(1)) == builds
    shop.save("two")
    assert len(await shop.at_rest(builds + 1)) == builds + 1
    assert any("taken for an output" in warning for warning in shop.warnings) == warned


async def test_only_the_configured_sources_count_and_they_are_not_announced(shop):
    shop = await shop(config="build_sources: ['*.tpl']\nignore: [hold]")
    await until(lambda: any(change.path == "dist/app.js" for change in shop.workspace.changes))
    shop.save("two")
    shop.save("x", "page.tpl")
    assert await shop.at_rest(2) == ["", "page.tpl"]
    await until(lambda: sum(change.path == "dist/app.js" for change in shop.workspace.changes) == 2)
    assert "page.tpl" not in [change.path for change in shop.workspace.changes]


async def test_a_build_can_be_asked_for_and_with_no_watch_nothing_else_starts_one(shop):
    shop = await shop(watch=False)
    await shop.at_rest(1)
    shop.save("two")
    shop.workspace.builder.ask()
    assert await shop.at_rest(2) == ["", ""]


async def test_quitting_ends_the_build_and_its_children(tmp_path):
    write(tmp_path, {"probar.yaml": "build: 'sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait'"})
    async with Workspace(open_folder(tmp_path, {"port": 0})):
        await until((tmp_path / "pid").exists)
        child = psutil.Process(int((tmp_path / "pid").read_text()))
    await until(lambda: not is_alive(child))


def test_a_flags_command_runs_where_it_was_typed_and_may_make_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_folder(tmp_path / "dist", {"build": "make"}).build_folder == tmp_path.resolve()
