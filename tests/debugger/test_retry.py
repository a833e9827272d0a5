"""After a failure: retrying, skipping and editing."""

import pytest

from probar_tui.cli import prompt
from tests.debugger.harness import APP, COUNTED, EDGES, KEEP, USE, attempts, saving
from tests.helpers import until, write
from tests.playbook.harness import (
    as_yaml,
    edge,
    in_browser,
    machine,
    script,
    statuses,
)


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
        await until(lambda: debugger.run.tracker.app_moved)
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
async def test_a_retry_goes_on_from_the_action_that_failed(debug, impatient):
    def expecting(number):
        actions = [script("clicks++"), {"type": "assert", "condition": f"clicks === {number}"}]
        return machine(*EDGES, steps=[{"name": "count", "actions": actions}])

    played = await debug(expecting(5), saving(expecting(1), "r"))
    assert statuses(played.result) == "open:passed count:passed"
