import gc
import threading

import pytest
from textual.events import Key

from probar_tui.tui.app import Dashboard
from probar_tui.tui.keys import EVERYWHERE, KEYS, LISTS
from probar_tui.tui.widgets.rows import Rows
from tests.helpers import until
from tests.tui.site import SITE, pinned_url


async def test_the_header_says_what_is_served_and_where(dashboard):
    async with dashboard(SITE, isolation="off", watch=False) as user:
        await user.sees("my-game/", user.workspace.server.url, "not isolated", "0 pages", "no reload")


async def test_number_keys_and_the_mouse_switch_tabs(dashboard):
    async with dashboard(SITE) as user:
        await user.press("3")
        await user.sees("Hot reload is active")
        await user.press("2", "4", "6", "5")
        await user.sees("No playbook yet")
        await user.pilot.click("#--content-tab-Files")
        await user.sees("game_bg.wasm")
        await user.press("slash")
        await user.sees("Filter by text")


async def test_files_are_shown_while_other_tabs_load_and_keys_for_those_wait(dashboard, monkeypatch):
    loaded = threading.Event()
    monkeypatch.setattr("probar_tui.tui.app.import_module", lambda _: loaded.wait(30))
    async with dashboard(SITE, waits_for_tabs=False) as user:
        await user.sees("game_bg.wasm", "Score")
        assert "Score" not in user.app.tabs
        user.app.post_message(Key("6", "6"))
        await until(lambda: user.app._adding_tabs._waiters)
        user.app.post_message(Key("y", "y"))
        copied = []
        monkeypatch.setattr("probar_tui.tui.tabs.score.ScoreTab.copyable", lambda tab: copied.append(tab) or "")
        loaded.set()
        await until(lambda: copied)
        await user.sees("verified")


@pytest.mark.spec("A15")
async def test_the_dashboard_fills_a_resized_terminal(dashboard):
    async with dashboard(SITE) as user:
        await user.sees("game_bg.wasm")
        assert "application/wasm" not in user.screen
        for width, height in [(200, 60), (20, 6), (80, 24)]:
            await user.pilot.resize_terminal(width, height)
            await until(lambda size=(width, height): user.app.screen.size == size)
            if width >= 80:
                await until(lambda width=width: user.screen.splitlines()[3].rstrip()[width - 1 :] == "╮")
                assert "quit" in user.screen.splitlines()[height - 1]
                assert ("application/wasm" in user.screen) == (width == 200)


async def test_help_lists_every_key(dashboard):
    async with dashboard(SITE, size=(120, 130)) as user:
        await user.press("question_mark")
        await user.sees(*(binding.tooltip for scope in KEYS.values() for binding in scope))
        await user.press("escape")
        await user.no_longer_sees("Show all keys")


async def test_every_key_has_an_action(dashboard):
    async with dashboard(SITE) as user:
        owners = {EVERYWHERE: Dashboard, LISTS: Rows, **user.app.tabs}
        for scope, keys in KEYS.items():
            assert [
                key.action for key in keys if not hasattr(owners[scope], f"action_{key.action.split('(')[0]}")
            ] == []


async def test_the_palette_reaches_another_tabs_action(dashboard):
    async with dashboard(SITE) as user:
        await user.press("3", "ctrl+p", *"filter files")
        await until(lambda: "Filter files and requests" in user.screen and "Debugger:" not in user.screen)
        await user.press("enter")
        await user.sees("Filter by text, or by a glob")


async def test_the_theme_is_remembered(dashboard):
    async with dashboard(SITE) as user:
        await user.press("d")
        await until(lambda: (user.root.parent / "theme").exists())
    async with dashboard(SITE, prepare=pinned_url) as user:
        assert not user.app.current_theme.dark
        await user.sees("game_bg.wasm")
        await user.matches_snapshot()


async def test_a_config_warning_is_shown(dashboard):
    async with dashboard({**SITE, "probar.yaml": "debounce: 5"}, size=(160, 24)) as user:
        await user.sees("Unknown key", "'debounce_ms'?")


@pytest.mark.parametrize(("key", "code"), [("q", 0), ("ctrl+c", 130)])
async def test_quitting(dashboard, key, code):
    async with dashboard(SITE) as user:
        await user.press(key)
    assert user.app.return_code == code


async def test_a_digit_in_a_field_or_a_dialog_changes_no_tab(dashboard):
    async with dashboard(SITE) as user:
        await user.press("slash", "2", "4")
        await user.sees("No file matches")
        await user.press("escape", "question_mark", "3", "escape")
        await user.sees("index.html", "Requests")


async def test_cycles_are_collected_while_it_is_open(dashboard, monkeypatch):
    monkeypatch.setattr("probar_tui.tui.app.COLLECT_S", 0.2)
    async with dashboard(SITE) as user:
        before = gc.get_stats()[2]["collections"]
        await until(lambda: gc.get_stats()[2]["collections"] > before + 1)
        await user.sees("index.html")
