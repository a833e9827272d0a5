"""The debugger, through its plain prompt, in process."""

import asyncio
import io
from types import SimpleNamespace

import pytest
from rich.console import Console

from probar_tui.cli import prompt
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.debugger import controller
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Debugger, Paused, StepStarted
from probar_tui.playbook import monitor
from tests.helpers import until, write
from tests.playbook.harness import (
    as_yaml,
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

APP = page(
    "window.clicks = 0",
    start="clicks++; go('recording')",
    stop="go('done')",
    cancel="go('idle')",
    add="if (window.mended) say(++clicks)",
)
EDGES = (edge("start: idle > recording", event="start_clicked"), "stop: recording > done")
MARK = {"playbook": {"teardown": {"type": "shell", "command": "echo x >> torn"}}}


@pytest.fixture
def debug(site, monkeypatch):
    """Plays with `answers` for input, then its end. An answer that is a function is called, and gives the line."""

    async def play(playbook, *answers, mode="breakpoints", break_on=(), html=APP):
        bus, out, left, pauses = Bus(), io.StringIO(), list(answers), []
        debugger = Debugger(site.run(playbook, html), bus, mode, Breakpoints.parse(break_on))

        async def read_line():
            answer = left.pop(0) if left else None
            return await answer(debugger) if callable(answer) else answer

        def note(event):
            pauses.append((event.pause.reason, event.pause.step and event.pause.step.id, debugger.run.state))

        monkeypatch.setattr(prompt, "read_line", read_line)
        bus.subscribe(Paused, note)
        console = Console(file=out, markup=False, soft_wrap=True)
        attending = asyncio.create_task(prompt.Prompt(debugger, bus, console).attend())
        attending.add_done_callback(lambda _: debugger.stop())
        result = await debugger.play()
        assert attending.cancel(), attending.result()
        assert not left, out.getvalue()
        return SimpleNamespace(result=result, pauses=pauses, text=out.getvalue())

    return play


def saving(playbook, then):
    async def save(debugger):
        write(debugger.run.book.path.parent, {"new": as_yaml(playbook)})
        debugger.run.book.path.with_name("new").replace(debugger.run.book.path)
        return then

    return save


def attempts(result):
    return {step.id: step.attempts for step in result.steps if step.attempts > 1}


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


COUNTED = edge("add: idle > idle", assertions=[{"type": "text_equals", "selector": "#out", "expected": 1}])
KEEP = {"name": "keep", "capture": {"var": "before", "from": "#out"}}
USE = {"name": "use", "actions": {"type": "assert", "condition": "${before} === '0'"}}


@in_browser
@pytest.mark.parametrize(
    ("answers", "outcome", "status"),
    [
        (["r", "p window.mended = true", "retry"], "add:passed use:passed", "incomplete"),
        (["s"], "add:skipped use:passed", "incomplete"),
        (["c"], "add:failed use:passed", "failed"),
        (["q"], "add:failed use:skipped", "failed"),
        ([], "add:failed use:skipped", "failed"),
    ],
    ids=["retry", "skip", "continue", "stop", "no input"],
)
async def test_a_failure_pauses_and_variables_survive(debug, impatient, answers, outcome, status):
    seen = await debug(machine(COUNTED, steps=[KEEP, "add", USE]), *answers)
    assert (statuses(seen.result), seen.result.status) == (f"open:passed keep:passed {outcome}", status)
    assert seen.pauses[0] == ("the step failed", "add", "idle")
    assert "[r] to retry, [s] to skip, [c] to continue" in seen.text
    assert attempts(seen.result) == ({"add": 3} if "retry" in answers else {})


@in_browser
@pytest.mark.parametrize("observe", ["document.body.dataset.state", None])
async def test_a_retry_does_not_repeat_an_action_that_had_its_effect(debug, impatient, observe):
    start = edge(
        "start: idle > recording", assertions={"type": "script", "expression": "window.mended && clicks === 1"}
    )
    playbook = machine(start, states={"recording": ["clicks"]}, observe=observe)
    seen = await debug(playbook, "p window.mended = true", "r")
    assert (statuses(seen.result), seen.result.paths) == ("open:passed start:passed", (("idle", "recording"),))


@in_browser
async def test_a_retry_acts_again_once_the_app_is_back_where_the_step_starts(debug):
    playbook = machine(*EDGES, states={"recording": ["clicks === 2"]})
    seen = await debug(playbook, "p go('idle'), frame()", "r")
    assert statuses(seen.result) == "open:passed start:passed stop:passed"


@in_browser
async def test_a_retry_takes_a_state_that_came_after_the_timeout(debug):
    async def then_give_it_time(debugger):
        await until(lambda: debugger.run.walker.app_moved)
        return await saving(machine("load: idle ~ ready"), "r")(debugger)

    seen = await debug(machine(edge("load: idle ~ ready", timeout_ms=100)), "p go('ready')", then_give_it_time)
    assert (statuses(seen.result), attempts(seen.result)) == ("open:passed load:passed", {"load": 2})


@in_browser
async def test_a_retry_does_not_pass_while_the_violation_stands(debug):
    playbook = machine(*EDGES, invariant_violations=[{"state": "recording", "condition": "clicks"}])
    seen = await debug(playbook, "r", "q")
    assert [pause[:2] for pause in seen.pauses] == [("the step failed", "start")] * 2


@in_browser
async def test_skipping_leaves_out_the_steps_that_no_longer_join_up(debug):
    broken = edge("start: idle > recording", actions=script("no()"))
    seen = await debug(
        machine(
            broken,
            "stop: recording > done",
            "add: idle > idle",
            "cancel: done > idle",
            steps=["start", "stop", "cancel", "add"],
        ),
        "s",
    )
    assert statuses(seen.result) == "open:passed start:skipped stop:skipped cancel:skipped add:passed"


@in_browser
async def test_going_on_from_a_state_that_is_not_declared(debug):
    playbook = machine("start: idle > busy", "cancel: * > idle", steps=["start", "cancel"])
    seen = await debug(playbook, "c")
    assert (statuses(seen.result), seen.result.paths) == (
        "open:passed start:failed cancel:passed",
        (("idle", "recording", "idle"),),
    )


@in_browser
async def test_going_on_when_the_page_never_opened(debug):
    seen = await debug(
        machine("add: idle > idle", "cancel: * > idle", steps=["cancel"], top={"url": "/gone"}), "r", "s"
    )
    assert statuses(seen.result) == "open:skipped cancel:skipped"


@in_browser
async def test_the_opening_is_retried_in_a_fresh_page(debug, site):
    async def mend(_debugger):
        write(site.folder, {"late.html": APP})
        return "r"

    seen = await debug(machine(*EDGES, top={"url": "/late.html"}), mend)
    assert (statuses(seen.result), attempts(seen.result)) == ("open:passed start:passed stop:passed", {"open": 2})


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
async def test_edit_and_retry_in_the_same_page(debug):
    def playbook(condition):
        return machine(
            *EDGES,
            states={"recording": ["counted()"]},
            top={"functions": {"counted": condition}},
            steps=["start", "stop"],
        )

    seen = await debug(playbook("clicks === 2"), saving("machine: [", "r"), saving(playbook("clicks === 1"), "r"))
    assert (statuses(seen.result), attempts(seen.result)) == ("open:passed start:passed stop:passed", {"start": 2})
    assert seen.result.status == "incomplete"
    assert seen.text.index("not valid YAML") < seen.text.index("Still paused") < seen.text.index("Playbook reloaded")


@in_browser
async def test_an_edit_can_declare_where_the_app_really_went(debug):
    seen = await debug(machine("start: idle > busy"), saving(machine(*EDGES), "r"))
    assert statuses(seen.result) == "open:passed start:passed stop:passed"


@in_browser
@pytest.mark.parametrize("mended", [[{"name": "renamed", "actions": script("1")}], []], ids=["renamed", "removed"])
async def test_editing_the_failed_step_away_is_no_clean_pass(debug, mended):
    broken = {"name": "broken", "actions": script("no()")}
    seen = await debug({"playbook": {"steps": [KEEP, broken]}}, saving({"playbook": {"steps": [KEEP, *mended]}}, "r"))
    assert (seen.result.status, list(attempts(seen.result).values())) == ("incomplete", [2])


@in_browser
async def test_edits_that_cannot_apply_keep_the_pause(debug, monkeypatch):
    async def noticed(debugger):
        await until(lambda: debugger.edit_problems)
        return "e"

    opened = []
    monkeypatch.setattr(prompt, "edit", opened.append)
    playbook = machine(*EDGES, top={"assertions": {"path": {"ends_at": "idle"}}})
    lost_state, gained_steps = machine("stop: a > b"), machine(*EDGES, steps=["start"])
    mended = machine(*EDGES, top={"assertions": {"path": {"ends_at": "done"}}})
    seen = await debug(playbook, "e", saving(lost_state, "?"), noticed, saving(gained_steps, "r"), saving(mended, "r"))
    assert "which the playbook no longer declares" in seen.text
    assert "gained or lost its list of steps" in seen.text
    assert opened[0].line == as_yaml(playbook).splitlines().index("  path:") + 1
    assert opened[1].line == as_yaml(lost_state).splitlines().index("  states:") + 1
    assert attempts(seen.result) == {"path": 2}


@in_browser
async def test_an_interrupt_during_the_teardown_lets_it_finish(site):
    wait = {"type": "wait", "condition": "(window.waiting = true) && window.over"}
    top = {"playbook": {"teardown": [wait, MARK["playbook"]["teardown"]]}}
    debugger = Debugger(site.run(machine("start: idle > busy", top=top), APP), Bus())
    playing = asyncio.create_task(debugger.play())

    async def tearing_down():
        return len(debugger.run.results) == 2 and await debugger.evaluate("window.waiting") == "true"

    assert await debugger.evaluate("1") == "There is no page."
    await until(tearing_down)
    playing.cancel()
    await debugger.evaluate("void (window.over = true)")
    assert failure(await playing).startswith("start:")
    assert debugger.interrupted
    assert (site.folder / "torn").exists()


def test_a_breakpoint_that_cannot_be_hit_is_refused(tmp_path):
    for spec in ("state", "state=", "step=a"):
        with pytest.raises(InputError, match="is not a breakpoint"):
            Breakpoints.parse([spec])
    with pytest.raises(InputError, match="no playbook has the state 'recoding'") as raised:
        Breakpoints.parse(["state=recoding"]).check_names([book_in(tmp_path, machine(*EDGES))])
    assert raised.value.problem.hint == "Did you mean 'recording'?"
