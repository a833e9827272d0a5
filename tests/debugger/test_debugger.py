"""Pausing, stepping and looking about."""

import asyncio

import pytest

from probar_tui.core.errors import InputError
from probar_tui.debugger import controller
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.jobs.assembly import assemble
from probar_tui.runner import monitor
from probar_tui.runner.events import StepStarted
from tests.debugger.harness import APP, EDGES, MARK
from tests.helpers import until, write
from tests.playbook.harness import (
    assert_passed,
    book_in,
    click,
    edge,
    failure,
    in_browser,
    machine,
    page,
    script,
    statuses,
)


@in_browser
@pytest.mark.spec("F08")
async def test_each_step_waits_for_enter_and_the_page_lives_on(debug):
    seen = await debug(machine(*EDGES), "p window.mark = 'kept'", "", "p [mark, clicks]", "", mode="step")
    assert_passed(seen.result)
    assert seen.pauses == [("stepping", "start", "idle"), ("stepping", "stop", "recording")]
    assert "Press [Enter] to trigger 'start_clicked' event" in seen.text
    assert '["kept",1]' in seen.text


@in_browser
@pytest.mark.spec("F09")
async def test_quitting_runs_the_teardown_and_is_no_pass(debug, site):
    seen = await debug(machine(*EDGES, steps=["start", "stop"], top=MARK), "", "q", mode="step")
    assert statuses(seen.result) == "open:passed start:passed stop:skipped teardown:passed"
    assert (seen.result.status, seen.result.stopped) == ("incomplete", True)
    assert (site.folder / "torn").exists()


@in_browser
async def test_only_marked_steps_pause_and_only_when_debugging(debug):
    edges = (*EDGES, edge("cancel: recording > idle", breakpoint=True))
    steps = [
        "start",
        "cancel",
        {"transitions": ["start", "stop"], "breakpoint": True},
        {"actions": script("1"), "breakpoint": False},
    ]
    playbook = machine(*edges, steps=steps, states={"done": {"breakpoint": True}})
    seen = await debug(playbook, "c", "c", "c")
    assert_passed(seen.result)
    assert [pause[:2] for pause in seen.pauses] == [
        ("breakpoint", "cancel"),
        ("breakpoint", "start"),
        ("breakpoint on state 'done'", "step 4"),
    ]
    assert (await debug(playbook, mode="off")).pauses == []


@in_browser
@pytest.mark.spec("F05", "F06")
async def test_breakpoints_on_states_and_events(debug):
    playbook = machine(edge("load: loading ~ idle", event="wasm_ready"), *EDGES)
    html = APP.replace('data-state="idle"', 'data-state="loading"') + "<script>setTimeout(go, 0, 'idle')</script>"
    seen = await debug(
        playbook, "c", "c", "", break_on=["event=wasm_ready", "state=recording", "State = done", "error"], html=html
    )
    assert_passed(seen.result)
    assert seen.pauses == [
        ("breakpoint on event 'wasm_ready'", "load", "loading"),
        ("breakpoint on state 'recording'", "stop", "recording"),
        ("breakpoint on state 'done'", None, "done"),
    ]


@in_browser
async def test_a_breakpoint_on_a_move_that_was_not_the_planned_one(debug):
    playbook = machine("load: idle ~ ready", edge("fail: idle ~ error", breakpoint=True))
    seen = await debug(playbook, "c", html=page("setTimeout(go, 0, 'error')"))
    assert seen.pauses == [("breakpoint", None, "error")]


@in_browser
async def test_breakpoints_are_toggled_at_the_prompt(debug):
    playbook = machine(
        *EDGES, edge("cancel: recording > idle", breakpoint=True), steps=["start", "cancel", "start", "stop"]
    )
    seen = await debug(playbook, "b cancel", "b stop", "b stpo", "c", "c", mode="step")
    assert [pause[1] for pause in seen.pauses] == ["start", "stop"]
    assert "No such step. Did you mean 'stop'?" in seen.text


@in_browser
@pytest.mark.spec("F07")
async def test_a_held_request_stops_every_clock_and_can_be_failed(debug, site, monkeypatch):
    monkeypatch.setattr(monitor, "ASSERTION_WAIT_S", 20)
    write(site.folder, {"api/a.txt": "a"})

    async def let_time_pass(debugger):
        deadline = debugger.run.deadline
        spent_s = deadline.spent_s
        monkeypatch.setattr(monitor.Monitor, "judge", counted)
        await until(lambda: len(looks) > 3)
        assert deadline.spent_s == spent_s
        return "c"

    def counted(*arguments):
        looks.append(1)
        return judge(*arguments)

    looks, judge = [], monitor.Monitor.judge
    fetching = [script("void fetch('api/a.txt').then(() => say('got'), () => say('lost'))")]
    steps = [
        {"name": word, "actions": [*fetching, {"type": "assert", "condition": f"text('#out') === '{word}'"}]}
        for word in ("got", "lost")
    ]
    seen = await debug({"playbook": {"steps": steps}}, "r", "t", let_time_pass, "f", break_on=["request=/api/*"])
    assert_passed(seen.result)
    assert [pause[:2] for pause in seen.pauses] == [("breakpoint on request", "got"), ("breakpoint on request", "lost")]
    assert "Request: GET http://localhost" in seen.text
    assert "There is nothing to retry here" in seen.text


@in_browser
async def test_no_step_starts_while_a_request_is_held(debug):
    async def let_the_step_end(debugger):
        debugger._bus.subscribe(StepStarted, started.append)
        await debugger.evaluate("window.over = true")
        await until(lambda: len(debugger.run.results) == 2)
        await debugger.evaluate("frame()")
        assert not started
        return "q"

    started = []
    steps = [
        {"actions": [script("void fetch('api').catch(() => {})"), {"type": "wait", "condition": "window.over"}]},
        "start",
    ]
    seen = await debug(machine(*EDGES, steps=steps), let_the_step_end, break_on=["request=api"])
    assert statuses(seen.result) == "open:passed step 1:passed start:skipped"


@in_browser
async def test_another_transition_can_be_chosen(debug):
    playbook = machine(*EDGES, "add: idle > idle", steps=["start", "stop"])
    seen = await debug(playbook, "t", "t ad", "t add", "t start", "c", mode="step")
    assert statuses(seen.result) == "open:passed add:passed start:passed stop:passed"
    assert "Did you mean 'add'?" in seen.text


@in_browser
async def test_another_transition_can_be_chosen_after_a_failure(debug):
    playbook = machine(*EDGES, "cancel: recording > idle", states={"recording": ["clicks > 1"]})
    seen = await debug(playbook, "t cancel")
    assert statuses(seen.result) == "open:passed start:failed cancel:passed"


@in_browser
async def test_evaluating_watching_and_slips(debug, monkeypatch):
    async def briefly(_debugger):
        monkeypatch.setattr(controller, "PATIENCE_S", 0.05)
        return "p new Promise(() => {})"

    playbook = machine(*EDGES, top={"functions": {"twice": "n => 2 * n"}})
    answers = ["p twice(21)", "p $('#out')", "p no()", "p (", "w clicks", "huh", "?", "", "w clicks", briefly, "c"]
    seen = await debug(playbook, *answers, mode="step")
    assert_passed(seen.result)
    for said in ("\n42\n", '<p id="out">', "no is not defined", "SyntaxError", "'huh' is not a command", "No answer"):
        assert said in seen.text
    assert [line.strip() for line in seen.text.splitlines() if "Watch:" in line] == [
        "Watch: clicks → 0",
        "Watch: clicks → 1",
    ]


@in_browser
async def test_a_pause_shows_the_step_and_the_variables_without_secrets(debug, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2-hunter2")
    monkeypatch.setenv("LONG", "x" * 80)
    keep = {"actions": [script("${API_TOKEN} + ${LONG}", var="both")]}
    http = {"type": "http", "url": "/", "headers": {"Authorization": "Basic c2VjcmV0"}}
    step = {"name": "send", "description": "Sends it", "actions": [click("add"), http], "breakpoint": True}
    seen = await debug({"playbook": {"steps": [keep, step]}}, "p ${API_TOKEN}", "w ${both}", "c")
    for said in ("Paused: breakpoint", "Next step: send", "Description: Sends it", 'Action: click selector="#add"'):
        assert said in seen.text
    assert "API_TOKEN = ••••••\n" in seen.text
    assert f"LONG = {'x' * 49}…\n" in seen.text
    assert "hunter2" not in seen.text
    assert "c2VjcmV0" not in seen.text


@in_browser
async def test_an_interrupt_during_the_teardown_lets_it_finish(site):
    wait = {"type": "wait", "condition": "(window.waiting = true) && window.over"}
    top = {"playbook": {"teardown": [wait, MARK["playbook"]["teardown"]]}}
    runner, debugger = assemble(site.run(machine("start: idle > busy", top=top), APP), "breakpoints")
    debugger.mode = "off"
    playing = asyncio.create_task(runner.play())

    async def tearing_down():
        return len(debugger.run.results) == 2 and await debugger.evaluate("window.waiting") == "true"

    assert await debugger.evaluate("1") == "There is no page."
    await until(tearing_down)
    playing.cancel()
    await debugger.evaluate("void (window.over = true)")
    assert failure(await playing).startswith("start:")
    assert runner.interrupted
    assert (site.folder / "torn").exists()


def test_a_breakpoint_that_cannot_be_hit_is_refused(tmp_path):
    for spec in ("state", "state=", "step=a"):
        with pytest.raises(InputError, match="is not a breakpoint"):
            Breakpoints.parse([spec])
    with pytest.raises(InputError, match="no playbook has the state 'recoding'") as raised:
        Breakpoints.parse(["state=recoding"]).check_names([book_in(tmp_path, machine(*EDGES))])
    assert raised.value.problem.hint == "Did you mean 'recording'?"


@in_browser
async def test_an_endless_loop_at_the_prompt_is_ended(debug):
    played = await debug(machine(*EDGES), "p while (true);", "p 6 * 7", "c", mode="step")
    assert "No answer" in played.text and "42" in played.text
    assert_passed(played.result)
