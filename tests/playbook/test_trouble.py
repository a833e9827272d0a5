"""Pages that hang, and teardowns that must run all the same."""

import pytest

from probar_tui.browser import tab
from probar_tui.core.errors import InputError
from tests.playbook.harness import assert_passed, click, edge, failure, in_browser, machine, page, script, statuses

pytestmark = in_browser

MARK = {"type": "shell", "command": "echo x >> torn"}
SPIN = "(() => { for (;;); })()"


def torn_down(site):
    return len((site.folder / "torn").read_text().split())


def with_teardown(*actions, **more):
    return {"playbook": {"teardown": list(actions), **more}}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"actions": script(SPIN)}, "the page has stopped responding"),
        ({"actions": {"type": "assert", "condition": SPIN}}, "the page has stopped responding"),
        ({"guard": SPIN}, "the guard of 'start' gave no answer"),
    ],
    ids=["app", "condition", "guard"],
)
async def test_an_endless_loop_ends_in_a_message_and_a_teardown(site, monkeypatch, more, said):
    monkeypatch.setattr(tab, "PATIENCE_S", 0.3)
    playbook = machine(edge("start: idle > busy", timeout_ms=800, **more), top=with_teardown(click("start"), MARK))
    assert f"start: Timed out after 800ms: {said}" in failure(await site.play(playbook, page(start="")))
    assert torn_down(site) == 1


async def test_a_promise_that_never_settles_times_out(site):
    steps = [{"actions": click("start")}, {"transitions": "start", "timeout_ms": 300}]
    playbook = machine("start: idle ~ busy", states={"busy": ["new Promise(() => {})"]}, steps=steps)
    assert "a promise that never settled" in failure(await site.play(playbook, page(start="go('busy')")))


async def test_syntax_that_only_the_browser_refuses_is_an_input_error(site):
    with pytest.raises(InputError, match=r"book\.yaml:\d+: SyntaxError"):
        await site.play(machine("start: idle > busy", states={"busy": ["/(/.test('')"]}), page())


async def test_a_page_that_keeps_throwing_does_not_cut_the_teardown_short(site):
    slow = {"type": "wait", "ms": 50}
    html = page(start="setInterval(() => null.x, 1)")
    result = await site.play(machine("start: idle > busy", top=with_teardown(slow, MARK)), html)
    assert statuses(result) == "open:passed start:failed teardown:passed"
    assert torn_down(site) == 1


async def test_a_failing_teardown_action_fails_the_run_and_the_rest_is_done(site):
    playbook = machine("start: idle > busy", top=with_teardown(script("no()"), MARK))
    assert failure(await site.play(playbook, page(start="go('busy')"))).startswith("teardown: ReferenceError")
    assert torn_down(site) == 1


async def test_a_teardown_action_that_times_out_leaves_the_next_its_own_time(site):
    run = site.run(machine("start: idle > busy", top=with_teardown(click("nope"), MARK)), page())
    step = await run.next_step()
    run.record(step, await run.attempt(step))
    site.set(timeout_ms=1000)
    run.environment = site.environment
    assert "teardown: Timed out after 1s: nothing matches '#nope'" in failure(await run.finish(stopped=True))
    assert torn_down(site) == 1


async def test_each_planned_page_has_its_teardown_whose_errors_can_be_ignored(site):
    playbook = machine("a: idle > x", "b: idle > y", top=with_teardown(script("no()"), MARK, ignore_errors=True))
    assert_passed(await site.play(playbook, page(a="go('x')", b="go('y')")))
    assert torn_down(site) == 2


async def test_a_reply_past_the_limit(site):
    playbook = {"playbook": {"steps": [{"actions": {"type": "http", "url": "/big.bin"}}]}}
    assert "more than 16.0 MB" in failure(await site.play(playbook, files={"big.bin": bytes(2**24 + 1)}))


async def test_an_app_that_runs_too_far_ahead(site, monkeypatch):
    monkeypatch.setattr("probar_tui.runner.monitor.MAX_LOG", 5)
    html = page("let n = 0; setInterval(() => go(++n % 2 ? 'busy' : 'idle'), 5)")
    playbook = machine("a: idle ~ busy", "b: busy ~ idle", steps=[{"actions": {"type": "wait", "selector": "#never"}}])
    assert "more than 5 times ahead" in failure(await site.play(playbook, html))


async def test_an_error_on_every_tick_does_not_hide_another(site):
    html = page("setInterval(() => null.x, 1); setTimeout(() => missing(), 400)")
    playbook = {"allow_errors": ["reading 'x'"], "playbook": {"steps": [{"actions": {"type": "wait", "ms": 1500}}]}}
    result = await site.play(playbook, html)
    assert "missing is not defined" in failure(result) and 0 < sum(result.allowed_errors.values()) < 100
