import asyncio

import pytest
from textual.events import Key

from probar_tui.core.errors import Problem
from probar_tui.core.frames import Stack
from probar_tui.server.events import Diagnosed, PageLogged, RequestServed
from probar_tui.tui.tabs.files import tree
from tests.helpers import until, write
from tests.tui.site import NOON, SITE, get, pinned_url


def served(path, status=200, kind="text/html", problem=None):
    return RequestServed("GET", f"/{path}", status, 1234, kind, 0.4, path, problem, at=NOON)


@pytest.mark.parametrize("size", [(80, 24), (160, 40)], ids=["small", "large"])
async def test_a_busy_site(dashboard, size):
    def prepare(workspace):
        pinned_url(workspace)
        traffic = workspace.server.traffic
        traffic._clock = lambda: 100
        traffic.record(served("index.html"))
        for _ in range(8):
            traffic.record(served("pkg/game_bg.wasm", kind="application/wasm"))
        traffic.record(served("model.bin", 404, "text/plain", Problem("There is no 'model.bin'.", "Check the URL.")))

    async with dashboard(SITE, size, prepare=prepare) as user:
        await user.sees("hero.png", "model.bin")
        await user.matches_snapshot()


async def test_an_empty_folder_says_what_to_do(dashboard):
    async with dashboard({}, prepare=pinned_url) as user:
        await user.sees("This folder is empty", "No requests yet")
        await user.matches_snapshot()


async def test_a_request_heats_its_file_and_it_cools(dashboard):
    now = [0]
    async with dashboard(
        SITE, prepare=lambda workspace: setattr(workspace.server.traffic, "_clock", lambda: now[0])
    ) as user:
        await user.sees("game_bg.wasm")
        assert "█" not in user.line_with("game_bg.wasm")
        await get(user, "pkg/game_bg.wasm")
        await until(lambda: "█" in user.line_with(" game_bg.wasm"))
        assert "█" in user.line_with("▾ pkg/")
        assert "█" not in user.line_with("game.js")
        now[0] = 60
        await until(lambda: "█" not in user.line_with(" game_bg.wasm"))


async def test_a_404_stands_out_until_the_file_comes(dashboard):
    async with dashboard(SITE) as user:
        await get(user, "model.bin")
        await user.sees("✗ model.bin", "✗404 /model.bin", "Files ✗ 1")
        write(user.root, {"model.bin": "here"})
        await until(lambda: user.workspace.index.get("model.bin"))
        await get(user, "model.bin")
        await user.no_longer_sees("✗ model.bin")
        await user.no_longer_sees("Files ✗")


async def test_a_module_that_is_not_one_stands_out(dashboard):
    async with dashboard({**SITE, "fake.wasm": "<!doctype html>"}) as user:
        await get(user, "style.css", "fake.wasm")
        await user.sees("✗ fake.wasm", "✗200 /fake.wasm", "/style.css")
        await user.press("p")
        await user.sees("Requests with a problem")
        await user.no_longer_sees("/style.css")


async def test_the_tree_follows_the_folder(dashboard):
    async with dashboard(SITE) as user:
        write(user.root, {"pkg/new.js": "x" * 2048})
        await user.sees("new.js")
        assert "2.0 KB" in user.line_with("new.js")
        (user.root / "style.css").unlink()
        await user.no_longer_sees("style.css")


async def test_folders_fold_by_key_and_by_mouse(dashboard):
    async with dashboard(SITE) as user:
        await user.sees("hero.png")
        await user.press("down", "left", "left")
        await user.no_longer_sees("hero.png")
        await user.pilot.click("#tree", offset=(5, 1))
        await user.sees("hero.png")


@pytest.mark.parametrize("pattern", ["BG.w", "*.wasm"])
async def test_the_filter_narrows_files_and_requests(dashboard, pattern):
    async with dashboard(SITE) as user:
        await get(user, "style.css", "pkg/game_bg.wasm")
        await user.press("slash", *pattern)
        await user.sees("1 of 5 match", "200 /pkg/game_bg.wasm")
        await user.no_longer_sees("style.css")
        await user.press("escape")
        await user.sees("/style.css", "hero.png")


async def test_names_stay_text(dashboard):
    async with dashboard({"[bold]a\x1b[31m.js": "x"}) as user:
        await get(user, "[red]b")
        await user.sees("[bold]a\ufffd[31m.js", "[red]b")


async def test_the_log_holds_still_while_it_is_read(dashboard):
    async with dashboard(SITE) as user:
        await get(user, "style.css", "index.html")
        await user.sees("/index.html")
        await user.press("tab", "up")
        await get(user, "pkg/game.js")
        await user.sees("1 newer")
        assert "/pkg/game.js" not in user.screen
        await user.press("end")
        await user.sees("/pkg/game.js")


async def test_only_the_rows_in_view_are_drawn(dashboard, monkeypatch):
    drawn, draw = set(), tree.file_row
    monkeypatch.setattr(tree, "file_row", lambda row, *rest: drawn.add(row.entry.path) or draw(row, *rest))
    async with dashboard({f"f{number:04}.txt": "" for number in range(3000)}) as user:
        for number in range(20_000):
            user.workspace.server.traffic.record(served(f"f{number % 3000:04}.txt"))
        await user.sees("3,000 files", "20,000 in all")
        await user.press("end")
        await user.sees("f2999.txt")
        assert len(drawn) < 100


async def test_a_file_opens_in_the_editor(dashboard, monkeypatch):
    monkeypatch.setenv("VISUAL", """sh -c 'echo "$0" > "$1"'""")
    async with dashboard({"a b.css": "old"}) as user:
        await user.sees("a b.css", "edit")
        await user.press("e")
        await until(lambda: (user.root / "a b.css").read_text() == "+1\n")


async def test_enter_on_a_request_or_its_file_opens_the_trace(dashboard):
    async with dashboard(SITE) as user:
        await get(user, "pkg/game.wasm")
        await user.sees("✗ pkg/game.wasm")
        for keys in (["enter"], ["tab", "enter"]):
            await user.press(*keys)
            await user.sees("Similar files: /pkg/game_bg.wasm", "Rule: Not found", "Status: 404")
            await user.press("escape")
            await user.no_longer_sees("Similar files")


@pytest.mark.spec("F07")
async def test_a_held_request_is_released_or_failed_by_a_key(dashboard):
    async with dashboard(SITE, break_on=("request=*.css",)) as user:
        for key, status in (("F", 503), ("R", 200), ("C", 200)):
            asking = asyncio.ensure_future(get(user, "style.css"))
            await user.sees("Held: GET /style.css")
            await user.press(key)
            assert (await asking)[0].status_code == status
            await user.no_longer_sees("Held:")
        assert (await get(user, "style.css"))[0].status_code == 200


async def test_the_console_and_the_cause_of_a_blank_page(dashboard):
    async with dashboard(SITE, prepare=pinned_url) as user:
        user.workspace.bus.publish(PageLogged("log", "[bold]starting", at=NOON))
        stack = Stack.of_texts(("at divide (game_bg.wasm)", "at main (game.js:3)"))
        user.workspace.bus.publish(PageLogged("error", "RuntimeError: unreachable", "worker.js", stack, at=NOON))
        user.workspace.diagnoses.append(
            Diagnosed("trap", Problem("The module trapped in divide.", "Check the divisor."))
        )
        await user.sees("[bold]starting", "✗ [worker.js] RuntimeError", "The module trapped in divide. Check")
        await user.matches_snapshot()
        await user.press("tab", "tab", "enter")
        await user.sees("error from worker.js", "at main (game.js:3)")


async def test_keys_that_arrive_with_the_slash_go_to_the_filter(dashboard):
    async with dashboard({"sql.js": "", "other.js": ""}) as user:
        await user.sees("other.js")
        for name, character in (("slash", "/"), *zip("sql", "sql", strict=True)):
            user.app.post_message(Key(name, character))
        await user.sees("1 of 2 match")
