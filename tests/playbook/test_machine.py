"""An app held to its graph, with `observe` and without."""

import asyncio

import pytest

from probar_tui.runner import tracker
from tests.playbook.harness import (
    TRAPPING_WASM,
    assert_passed,
    click,
    edge,
    failure,
    in_browser,
    machine,
    page,
    script,
    statuses,
)

pytestmark = in_browser

CYCLE = ("start: idle > busy", "finish: busy ~ done", "reset: done > idle")
FLASH = "go('busy'); say('working'); await frame(); go('done'); say('ready')"


def shows(state):
    return [f"document.body.dataset.state === '{state}'"]


SHOWN = {state: shows(state) for state in ("idle", "busy", "done")}


@pytest.mark.spec("E08")
@pytest.mark.parametrize(
    "observe", ["document.body.dataset.state", "Promise.resolve(document.body.dataset.state)", None]
)
async def test_a_state_of_one_frame_is_seen_and_judged(site, observe):
    states = {**SHOWN, "busy": ["text('#out') === 'working'"]}
    result = await site.play(machine(*CYCLE, states=states, observe=observe), page(start=FLASH, reset="go('idle')"))
    assert_passed(result)
    assert result.paths == (("idle", "busy", "done", "idle"),)
    assert not result.coverage.uncovered


@pytest.mark.spec("E10")
async def test_an_invariant_that_is_broken_for_one_frame_fails(site):
    invariants = [
        "true",
        {"description": "It says so", "condition": "text('#out') === 'ready'", "severity": "Critical"},
    ]
    html = page(start=f"console.warn('odd'); await (await fetch('gone.json')).text(); {FLASH}")
    result = await site.play(machine(*CYCLE, states={"busy": invariants}, steps=["start", "finish"]), html)
    assert failure(result) == "start: In 'busy', an invariant does not hold: It says so\ntext('#out') → \"working\""
    assert statuses(result) == "open:passed start:failed finish:skipped"
    assert result.screenshot.read_bytes().startswith(b"\x89PNG")
    assert [request.status for request in result.failed_requests] == [404]
    assert "odd" in [line.text for line in result.console]


async def test_warnings_late_drawing_and_the_order_of_actions(site):
    def note(word):
        return [script(f"(window.order ??= []).push('{word}')")]

    states = {
        "idle": {"on_entry": note("enter idle"), "on_exit": note("exit idle")},
        "busy": {
            "on_entry": note("enter busy"),
            "invariants": ["text('#out') === ${word}", {"condition": "false", "severity": "warning"}],
        },
    }
    start = edge(
        "start: idle ~ busy", event="go", actions=[script("'drawn'", var="word"), *note("own"), click("start")]
    )
    step = {
        "actions": note("step"),
        "transitions": ["start", "stop"],
        "capture": {"var": "order", "expression": "order.join()"},
    }
    top = {
        "events": {"go": note("overridden"), "halt": [*note("event"), click("stop")]},
        "playbook": {"setup": note("setup")},
        "assertions": {
            "output": [{"var": "order", "equals": "setup,enter idle,step,exit idle,own,enter busy,event,enter idle"}]
        },
    }
    html = page(start="go('busy'); await frame(); say('drawn')", stop="go('idle')")
    result = await site.play(
        machine(start, edge("stop: busy ~ idle", event="halt"), states=states, steps=[step], top=top), html
    )
    assert_passed(result)
    assert result.steps[2].message == "Warning: false"


@pytest.mark.spec("E09")
@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("done", "Forbidden change from 'idle' to 'done': No work was done"),
        ("error", "from 'idle' to 'error', and no transition declares that"),
        ("bussy", "'bussy', which is not a declared state.\nDid you mean 'busy'?"),
        ("off", "The app went to 'off' (by 'quit'), not to 'busy'"),
    ],
)
async def test_a_wrong_change_fails(site, target, said):
    forbidden = [{"from": "idle", "to": "done", "reason": "No work was done"}]
    playbook = machine(*CYCLE, "fail: busy ~ error", "quit: idle > off", steps=["start"], forbidden=forbidden)
    assert said in failure(await site.play(playbook, page(start=f"go('{target}'); await frame(); go('busy')")))


@pytest.mark.parametrize(
    ("then", "more", "said"),
    [
        ("idle", {}, "afterwards: The app went from 'busy' to 'idle', and no transition"),
        ("done", {"states": {"done": ["false"]}}, "afterwards: In 'done', an invariant"),
        ("done", {"top": {"assertions": {"path": {"must_not_visit": "done"}}}}, "path: Expected a path that: never"),
    ],
)
async def test_what_follows_the_last_step_is_judged_too(site, then, more, said):
    steps = ["start", {"actions": script(f"go('{then}')")}]
    result = await site.play(machine(*CYCLE, steps=steps, **more), page(start="go('busy')"))
    assert failure(result).startswith(said)
    places = {step.id: step.where for step in result.steps}
    assert places.get("afterwards", places["step 2"]) == places["step 2"]


async def test_a_change_that_comes_before_its_cause_is_not_credited_to_it(site):
    steps = [{"actions": [script("go('busy')"), {"type": "assert", "condition": "true"}]}, "start"]
    result = await site.play(machine("start: idle > busy", steps=steps), page(start=""))
    assert "The app went to 'busy' before the actions of 'start' had run" in failure(result)


async def test_a_loop_does_not_pass_on_a_page_that_has_lost_its_state(site):
    loop = edge("poke: idle > idle", actions=script("document.body.remove()"), timeout_ms=700)
    assert failure(await site.play(machine(loop), page())).startswith("poke: Timed out")


@pytest.mark.spec("E18")
async def test_a_state_that_never_comes_times_out(site):
    assert site.environment.project.settings.timeout_ms == 30_000
    result = await site.play(machine(edge("load: idle ~ ready", event="wasm_ready", timeout_ms=200)), page())
    assert "Timed out after 200ms waiting for 'ready': the app is in 'idle'" in failure(result)
    assert "add 'wasm_ready' under 'events'" in failure(result)


@pytest.mark.spec("E18")
async def test_a_transition_with_no_limit_of_its_own_has_the_projects(site):
    run = site.run(machine("load: idle ~ ready"), page())
    step = await run.next_step()
    run.record(step, await run.attempt(step))
    site.set(timeout_ms=200)  # Only now, so that the page has had all the time it needs to open.
    run.environment = site.environment
    step = await run.next_step()
    run.record(step, await asyncio.wait_for(run.attempt(step), 20))
    assert "Timed out after 200ms waiting for 'ready'" in failure(await run.finish())


async def test_observe_may_throw_while_the_page_loads(site):
    html = page("setTimeout(() => window.app = {state: 'idle'}, 100)", start="app.state = 'busy'")
    assert_passed(await site.play(machine("start: idle > busy", observe="app.state"), html))


async def test_the_first_state_must_be_the_initial_one(site):
    assert "opened in 'busy', not in 'idle'" in failure(await site.play(machine(*CYCLE), page(state="busy")))


async def test_a_setup_may_lead_to_the_initial_state(site):
    setup = [{"type": "navigate", "url": "/app.html"}, click("enter")]
    playbook = machine("start: idle > busy", top={"playbook": {"setup": setup}})
    html = page(state="busy", enter="go('idle')", start="go('busy')")
    assert_passed(await site.play(playbook, None, {"app.html": html}))


@pytest.mark.parametrize("observe", ["document.body.dataset.state", None])
async def test_states_are_followed_across_documents(site, observe):
    states = {**SHOWN, "busy": [*shows("busy"), "text('#out') === ${word} && on_page('/b.html')"]}
    steps = [{"actions": script("'second'", var="word")}, "start", "reload", "back"]
    top = {"functions": {"on_page": "path => location.pathname === path"}}
    reload = edge("reload: busy > busy", actions={"type": "navigate", "url": "/b.html"})
    playbook = machine(
        "start: idle > busy", reload, "back: busy > done", states=states, steps=steps, observe=observe, top=top
    )
    second = page("say('second')", state="busy", back="go('done')")
    assert_passed(await site.play(playbook, page(start="location = 'b.html'"), {"b.html": second}))


@pytest.mark.parametrize("observe", ["document.body.dataset.state", None])
async def test_a_violation_counts_only_in_its_state(site, observe):
    violations = [
        {"state": state, "condition": "text('#out') === 'bad'", "reason": f"Bad in {state}"}
        for state in ("idle", "done")
    ]
    flicker = script("say('bad'); await frame(); say('')")
    steps = [
        "start",
        "stop",
        {"actions": {"type": "navigate", "url": "/b.html"}},
        {"name": "flicker", "actions": flicker},
    ]
    playbook = machine(
        "start: idle > busy",
        "stop: busy > done",
        states=SHOWN,
        steps=steps,
        observe=observe,
        invariant_violations=violations,
    )
    html = page(start="go('busy'); say('bad')", stop="go('done'); say('')")
    result = await site.play(playbook, html, {"b.html": page(state="done")})
    assert failure(result) == "flicker: In 'done', a violation came true: Bad in done"


async def test_a_violation_that_throws_is_not_taken_for_false(site):
    playbook = machine("start: idle > busy", invariant_violations=[{"state": "*", "condition": "dropped() > 0"}])
    assert "a violation cannot be checked" in failure(await site.play(playbook, page(start="go('busy')")))


async def test_without_observe_what_cannot_be_checked_is_said(site):
    exists = [{"type": "element_exists", "selector": "#out"}]
    edges = ("start: idle > busy", edge("stop: busy > done", assertions=exists))
    result = await site.play(
        machine(*edges, observe=None, forbidden=[{"from": "idle", "to": "done"}]), page(start="", stop="")
    )
    assert (result.status, statuses(result)) == ("incomplete", "open:passed start:unverified stop:passed")
    assert result.notes == ("'forbidden' was not checked: the machine has no 'observe'.",)


async def test_without_observe_a_dead_button_times_out(site):
    steps = [{"actions": click("start")}, {"transitions": "start", "timeout_ms": 500}]
    playbook = machine("start: idle ~ busy", states={"busy": shows("busy")}, observe=None, steps=steps)
    assert failure(await site.play(playbook, page(start=""))).startswith("start: Timed out after 500ms")


TRAP = "(await WebAssembly.instantiateStreaming(fetch('a.wasm'))).instance.exports.boom()"


async def test_uncaught_errors_and_traps_fail_the_step_at_once(site):
    causes = {
        "thrown": ("setTimeout(function planted() { null.x })", "Uncaught TypeError", "at planted"),
        "rejected": ("Promise.reject(new RangeError('no'))", "Uncaught RangeError: no", ""),
        "bare": ("setTimeout(() => { throw 'text' })", "Uncaught text", ""),
        "trap": (TRAP, "Uncaught RuntimeError: unreachable", "wasm-function[0]"),
        "worker": ("new Worker('w.js', {type: 'module'})", "RuntimeError: unreachable", "wasm-function[0]"),
    }
    forever = {"type": "wait", "condition": "false"}
    steps = [{"name": name, "actions": [click(name), forever]} for name in causes]
    html = page(**{name: code for name, (code, *_) in causes.items()})
    outcomes = await site.survey({"playbook": {"steps": steps}}, html, {"a.wasm": TRAPPING_WASM, "w.js": TRAP})
    for name, (_, message, frame) in causes.items():
        assert message in outcomes[name]
        assert frame in outcomes[name]


async def test_an_error_while_loading_fails_the_opening(site):
    assert failure(await site.play(machine(*CYCLE), page("missing()"))).startswith("open: Uncaught ReferenceError")


async def test_a_listed_step_fails_on_its_guard(site, impatient):
    playbook = machine(edge("start: idle > busy", guard="text('#out') > 0"), steps=["start"])
    assert "The guard of 'start' does not hold in 'idle'" in failure(
        await site.play(playbook, page(start="go('busy')"))
    )


async def test_planning_covers_what_it_can_and_gives_reasons_for_the_rest(site):
    edges = (
        "load: loading ~ idle",
        "broken: loading ~ error",
        "retry: error > idle",
        edge("spend: idle > spent", guard="text('#out') > 0"),
        "earn: idle > idle",
        edge("cheat: idle > spent", guard="false"),
        "quit: idle > off",
    )
    visit = "if (localStorage.seen) stale(); localStorage.seen = 1; setTimeout(go, 0, 'idle')"
    html = page(visit, state="loading", spend="go('spent')", earn="say(1)", quit="go('off')")
    result = await site.play(machine(*edges), html)
    assert_passed(result)
    assert {path[-1] for path in result.paths} >= {"spent", "off"}
    assert result.coverage.uncovered == {
        "broken": "it has no actions, and the app did not take it by itself",
        "retry": "'error' was never reached",
        "cheat": "its guard did not hold: false",
    }


async def test_planning_ends_on_an_app_that_cycles_by_itself(site):
    html = page("setInterval(() => go(document.body.dataset.state === 'a' ? 'b' : 'a'), 20)", state="a")
    result = await site.play(machine("ab: a ~ b", "ba: b ~ a"), html)
    assert_passed(result)
    assert not result.coverage.uncovered


async def test_planning_waits_only_briefly_for_a_move_that_may_not_come(site, monkeypatch):
    monkeypatch.setattr(tracker, "LINGER_S", 0.1)
    result = await site.play(machine("poke: idle > idle", "expire: idle ~ off", "wake: off > idle"), page(poke=""))
    assert_passed(result)
    assert set(result.coverage.uncovered) == {"expire", "wake"}


SUBMIT = {"event": "submit", "actions": [click("submit")]}


@pytest.mark.parametrize(
    "edges",
    [
        [edge("good: idle > ok", **SUBMIT, guard="true"), edge("bad: idle > error", **SUBMIT, guard="false")],
        [edge("good: idle > ok", **SUBMIT, guard="true"), edge("bad: idle > error", **SUBMIT)],
        [
            edge("good: idle > ok", **SUBMIT),
            edge("bad: idle > error", event="submit", actions=[script("1"), click("submit")]),
        ],
        [edge("good: idle > ok", **SUBMIT), "crash: idle ~ error", "dismiss: error > idle"],
    ],
    ids=["guard is false", "otherwise", "other actions", "the app's own move"],
)
async def test_planning_does_not_excuse_a_wrong_target_as_another_transition(site, monkeypatch, edges):
    monkeypatch.setattr(tracker, "LAST_ACTION_S", 20)
    result = await site.play(machine(*edges), page(submit="go('error')", dismiss="go('idle')"))
    assert failure(result).startswith("good: The app went to 'error'")


async def test_planning_follows_a_rival_whose_guard_holds(site, monkeypatch):
    monkeypatch.setattr(tracker, "LAST_ACTION_S", 20)
    edges = (
        edge("good: idle > ok", **SUBMIT),
        edge("empty: idle ~ error", event="submit", guard="!window.filled"),
        "fill: error > idle",
    )
    result = await site.play(
        machine(*edges), page(submit="go(window.filled ? 'ok' : 'error')", fill="filled = 1; go('idle')")
    )
    assert_passed(result)
    assert statuses(result) == "open:passed empty:passed fill:passed good:passed"


@pytest.mark.parametrize(
    ("code", "failing"), [("say(-1)", "spoil"), ("setTimeout(() => { throw Error('late') }, 30)", "")]
)
async def test_what_goes_wrong_with_no_change_of_state_is_seen(site, impatient, code, failing):
    steps = [{"name": "spoil", "actions": [script(code)]}]
    result = await site.play(machine(*CYCLE, states={"idle": ["text('#out') >= 0"]}, steps=steps), page())
    assert failure(result).startswith(failing)
