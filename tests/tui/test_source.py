"""A module's code in the dashboard."""

import pytest

from probar_tui.core.frames import Frame, Stack
from probar_tui.server.events import PageLogged
from tests.helpers import until
from tests.playbook.harness import as_yaml, click
from tests.symbols.apps import DIVISION, FILES, line_of

WAIT = {"type": "wait", "condition": "self.shop"}
STEPS = [{"name": "load", "actions": [WAIT]}, *({"name": name, "actions": [click(name)]} for name in ("sell", "crash"))]
SHOP = FILES | {"playbooks/shop.yaml": as_yaml({"playbook": {"steps": STEPS}})}


@pytest.fixture
def edited(monkeypatch):
    places = []
    monkeypatch.setattr("probar_tui.tui.tabs.base.edit", places.append)
    return places


async def test_a_breakpoint_is_set_on_a_line_and_stepped_from(dashboard, chrome, edited):
    async with dashboard(SHOP) as user:
        await user.press("5")
        await user.sees("steps through it")
        await user.press("enter")
        await user.sees("Next: load")
        await user.press("enter")
        await user.sees("Next: sell")
        await user.press("S")
        await user.sees("b sets a breakpoint")
        await user.press(*["down"] * 16, "b")
        await user.sees("Set a breakpoint at shop.c:17")
        await user.press("c")
        await user.sees("paused: breakpoint at shop.c:17", "●▶ 17", "sum: int = 24")
        await user.press("o")
        await user.sees("sum: int = 84")
        await user.press("o")
        await user.sees(f"▶ {line_of('total(&apple')}", "divisor: int = 2")
        await user.press("colon")
        await user.types("pear.price")
        await user.sees("pear.price: int = 30")
        await user.press("enter")
        await user.sees("Next: crash")
        await user.press("enter")
        await user.sees("paused: breakpoint")
        await user.press("b")
        await user.sees("Cleared the breakpoint")
        await user.press("c")
        await user.sees("paused: trap: divide by zero", "divisor: int = 0")
        await user.press("e")
        assert (await until(lambda: edited))[0].line == line_of(DIVISION)


async def test_e_opens_the_line_of_an_error(dashboard, edited):
    async with dashboard(SHOP) as user:
        frame = Frame(file="shop.c", line=7, own=True, path=user.root / "shop.c")
        user.workspace.bus.publish(PageLogged("error", "Uncaught trap", stack=Stack((frame,))))
        await user.sees("Uncaught trap")
        user.app.query_one("#console").focus()
        await user.sees("shop.c:7", "edit")
        await user.press("e")
        assert await until(lambda: edited) == [frame.location]


async def test_a_modules_size_opens_as_a_tree(dashboard):
    async with dashboard({name: FILES[name] for name in ("shop.wasm", "shop.c")}) as user:
        await user.sees("shop.wasm")
        await user.press("end")
        await user.sees("size")
        await user.press("s")
        await user.sees("(your code)", "Can be removed: debug information")
        await user.press("down", "enter", "down", "enter")
        await user.sees("▾ shop.c", "doubled")
        await user.matches_snapshot()
