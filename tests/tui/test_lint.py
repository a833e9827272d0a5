import psutil
import pytest

from probar_tui.tui.tabs import base
from tests.helpers import until, write
from tests.lint.cases import app
from tests.modules import MODULE
from tests.tui.site import pinned_url

SITE = app(
    "// Starts the game.\nimport { gret } from './game.js';\n\nconst name = '[b]';\ngret(nme);\n",
    "<title>Game</title>\n<link rel=stylesheet href=style.css>\n<img src=Hero.png>\n",
    game_js="export function greet() {}",
    style_css="h1 {\n  colr: red;\n}",
    hero_png="",
    game_wasm=MODULE,
)


@pytest.mark.parametrize("size", [(80, 24), (140, 36)], ids=["small", "large"])
async def test_findings_beside_their_source(dashboard, size):
    async with dashboard(SITE, size, prepare=pinned_url, lint=True) as user:
        await user.sees("Lint ✗ 2 ⚠ 3")
        await user.press("2")
        await user.sees("Did you mean 'greet'?", "▶ 2 import { gret }")
        await user.matches_snapshot()


async def test_from_the_tree_to_the_editor_and_back_clean(dashboard, monkeypatch):
    opened = []
    monkeypatch.setattr(base, "edit", opened.append)
    async with dashboard(SITE, lint=True) as user:
        await until(lambda: "style.css" in user.screen and "⚠ 1" in user.line_with("style.css"))
        await user.press("end", "L")
        await user.sees("Use color.")
        await user.press("e")
        await until(lambda: opened)
        assert (opened[0].file.name, opened[0].line) == ("style.css", 2)
        await user.press("s", "s")
        await user.no_longer_sees("colr")
        write(user.root, {"game.js": "export function gret() {}", "Hero.png": ""})
        await user.sees("Lint ⚠ 3", "Press s to see")


async def test_a_linter_that_is_killed_starts_again_and_misses_no_save(dashboard):
    async with dashboard({"a.css": ""}, lint=True) as user:
        await user.press("2")
        await user.sees("Nothing to mend in 1 file")
        next(one for one in psutil.Process().children() if "probar_tui.lint.worker" in one.cmdline()).kill()
        write(user.root, {"a.css": "a {"})
        await user.sees("Unclosed '{'")


async def test_the_cursor_goes_to_a_first_error_and_a_built_file_is_said_to_be_one(dashboard, monkeypatch):
    monkeypatch.setattr(base, "edit", lambda _: None)
    files = {"probar.yaml": "root: dist\nbuild: exit 0", "dist/a.css": "a { colr: red }", "dist/z.css": "a { b: 1 }"}
    async with dashboard(files, lint=True) as user:
        await user.press("2")
        await user.sees("Unknown property 'b'")
        await user.press("end")
        write(user.root, {"m.css": "m {"})
        await user.sees("Add '}'.")
        await user.press("e")
        await user.sees("That file is in the build's output")
