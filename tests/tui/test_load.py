import json

import pytest

from probar_tui.core.events import Bus
from probar_tui.jobs.load import LoadTest, Options
from probar_tui.load.result import result_of
from probar_tui.load.scenario import read_scenario
from probar_tui.load.tally import Tally, Tick, bucket
from tests.helpers import DEMO, until
from tests.tui.site import SITE, pinned_url


@pytest.mark.parametrize("size", [(80, 24), (140, 36)], ids=["small", "large"])
async def test_a_run_that_failed(dashboard, size):
    plan, _ = read_scenario(DEMO.parent / "wasm-boot.yaml")
    test = LoadTest(Options(plan=plan), Bus())
    run = test.load
    for second in range(20):
        stage, part = plan.stage_at(second + 0.5)
        users = round(stage.users.at(part))
        quick, slow = bucket(users * 300_000), bucket(users * 2_400_000)
        tallies = {place: Tally({quick: 9 * min(users, 60), slow: min(users, 60)}, quick, slow) for place in range(5)}
        tallies[3].failures["HTTP 503"] += max(0, users - 100)
        run.totals.add([Tick(tallies, end_s=second + 1, users=users)], None)
    run.is_over, run.result = True, result_of(run.totals, generators=1, lost=(), stopped=False)
    async with dashboard(SITE, size, prepare=pinned_url) as user:
        await user.press("4")
        user.app.tabs["Load"]._switch(test)
        await user.sees("FAILED", "✗ page latency_p95")
        await user.matches_snapshot()


async def test_the_form_more_users_a_stop_and_an_export(dashboard):
    async with dashboard(SITE) as user:
        await user.press("4")
        await user.sees("A quick test")
        await user.press("enter", *"/style.css", "tab", "2", "tab", "0", "enter")
        await user.sees("more than 0")
        await user.press("backspace", "6", "0", "enter")
        await user.sees("2 users")
        await user.press("plus")
        await user.sees("│ 4 users")
        await user.press("x")
        await user.sees("partial results")
        await user.press("w")
        await user.types("out.lcov")
        await user.sees("End the name in one of")
        await user.press("w")
        await user.types("out.json")
        await until((user.root / "out.json").exists)
        result = json.loads((user.root / "out.json").read_text())
        assert result["endpoints"][0]["name"] == "/style.css" and result["successful_requests"]
        assert user.workspace.server.traffic.total == 0


async def test_a_scenario_from_a_real_page_load(dashboard, users_browser):
    async with dashboard({**SITE, "scenarios/bad.yaml": "stages: 1"}) as user:
        await user.press("4", "enter")
        await user.sees("bad.yaml:1")
        await (await users_browser.new_page()).goto(user.workspace.server.url)
        await user.press("escape", "end", "up")
        await user.sees("2 requests")
        await user.press("enter")
        plan, _ = read_scenario(user.root / "scenarios/page-load.yaml")
        assert [one.path for one in plan.requests] == ["/", "/style.css"]
        await user.press("enter")
        await user.sees("/style.css", "✓ error_rate")
