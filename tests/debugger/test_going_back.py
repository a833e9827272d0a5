"""Time stands still in a pause, and the run can go back."""

import asyncio

import pytest

from probar_tui.jobs.environment import with_new_server
from probar_tui.replay.spare_page import SparePage
from tests.debugger.harness import saving
from tests.helpers import write
from tests.playbook.harness import assert_passed, click, edge, in_browser, machine, page, statuses

pytestmark = in_browser

DICE = page(
    "window.rolls = []",
    roll="rolls.push(Math.random(), Date.now()); say(rolls.length); setTimeout(() => rolls.push(1), 5)",
)
ROLL = edge("roll: idle > idle", assertions=[{"type": "script", "expression": "rolls.length % 3 === 0"}])


def noting(seen, source, then):
    async def look(debugger):
        seen.append(await debugger.evaluate(source, acts=False))
        return then

    return look


@pytest.mark.parametrize("holds", [True, False])
async def test_a_loading_state_is_still_there_in_the_pause(debug, site, holds):
    html = page("onload = () => fetch('a.txt').then(() => setTimeout(go, 100, 'idle'))", state="loading")
    write(site.folder, {"a.txt": ""})
    site.set(hold_time=holds)
    seen = []

    async def linger(debugger):
        await debugger.evaluate("0")
        seen.append(await debugger.evaluate("Date.now()", acts=False))
        await asyncio.sleep(0.8)  # That nothing happens in this time is the point.
        return await noting(seen, "[Date.now(), document.body.dataset.state]", "c")(debugger)

    played = await debug(machine("load: loading ~ idle"), linger, mode="step", html=html)
    assert (seen[1] == f'[{seen[0]},"loading"]') == holds
    assert_passed(played.result)


async def test_going_back_gives_the_same_page_and_going_on_is_live(debug):
    seen = []
    answers = [
        "",
        noting(seen, "rolls", ""),
        noting(seen, "rolls", ""),
        "j 3",
        noting(seen, "rolls", ""),
        noting(seen, "rolls", "<"),
    ]
    played = await debug(
        machine(ROLL, steps=["roll"] * 4), *answers, "<", noting(seen, "rolls", "c"), mode="step", html=DICE
    )
    first, second, again, other, none = seen
    assert again == first and other != second and other.startswith(first[:-1]) and none == "[]"
    assert (
        played.text.count("The page is as it was") == 3
        and statuses(played.result) == "open:passed" + " roll:passed" * 4
    )
    assert_passed(played.result)


async def test_a_page_that_is_not_as_it_was_says_so(debug, site):
    async def rebuild(_debugger):
        write(site.folder, {"index.html": DICE.replace("say(rolls.length)", "say('other')")})
        return "<"

    played = await debug(machine(ROLL, steps=["roll"] * 3), "", "", rebuild, "c", mode="step", html=DICE)
    assert '#out is "other", and was "2"' in played.text, played.text
    assert played.result.status == "incomplete"


@pytest.mark.parametrize(("answer", "runs"), [("", 1), ("y", 2)])
async def test_a_shell_step_is_repeated_only_when_asked(debug, site, answer, runs):
    shell = {"type": "shell", "command": "echo x >> ran; wc -l < ran", "var": "lines"}
    book = machine(ROLL, steps=[{"name": "count", "actions": [shell, click("roll")]}, "roll", "roll"])
    played = await debug(book, "", "", "<", "<", "c", answer, mode="step", html=DICE)
    assert (site.folder / "ran").read_text() == "x\n" * runs and played.result.variables["lines"] == str(runs)


async def test_from_a_failure_back_to_before_it_with_the_playbook_mended(debug, impatient):
    def expecting(text):
        return machine(
            edge("roll: idle > idle", assertions=[{"type": "text_equals", "selector": "#out", "expected": text}])
        )

    played = await debug(expecting("9"), saving(expecting("2"), "<"), "c", html=DICE)
    assert statuses(played.result) == "open:passed roll:passed" and played.result.status == "incomplete"


CARRYING = page(
    """pick.onchange = async () => say(await pick.files[0].text());
    bin.ondragover = (event) => event.preventDefault();
    bin.ondrop = (event) => { event.preventDefault(); if (TRUST) bin.textContent = 'dropped' }""",
    body="<input type=file id=pick><p id=card draggable=true>card</p><p id=bin style='height: 80px'>bin</p>",
    wipe="say(''); bin.textContent = ''",
)
CARRY = {
    "upload": [
        {"type": "upload", "selector": "#pick", "path": "a.txt"},
        {"type": "wait", "condition": "text('#out') !== '0'"},
    ],
    "drag": [{"type": "drag", "selector": "#card", "to": "#bin"}],
    "wipe": [click("wipe")],
    "end": [click("wipe")],
}
CARRY_STEPS = {"playbook": {"steps": [{"name": name, "actions": actions} for name, actions in CARRY.items()]}}


@pytest.mark.parametrize("trust", ["true", "event.isTrusted"])
async def test_going_back_restores_an_upload_and_a_drag(debug, site, trust):
    write(site.folder, {"a.txt": "uploaded"})
    seen = []
    look = noting(seen, "[text('#out'), text('#bin')]", "c")
    played = await debug(CARRY_STEPS, "", "", "", "<", look, mode="step", html=CARRYING.replace("TRUST", trust))
    assert seen == ['["uploaded","dropped"]'] and ("by performing" in played.text) == (trust != "true"), played.text
    assert_passed(played.result)


async def test_a_step_whose_effect_is_not_restored_loses_its_tick(debug, site, monkeypatch):
    monkeypatch.setattr("probar_tui.debugger.timeline.SETTLE_S", 0.3)

    async def rebuild(_debugger):
        write(site.folder, {"index.html": CARRYING.replace("TRUST", "false")})
        return "<"

    write(site.folder, {"a.txt": "uploaded"})
    played = await debug(CARRY_STEPS, "", "", "", rebuild, "c", mode="step", html=CARRYING.replace("TRUST", "true"))
    status = {step.id: step.status for step in played.result.steps}
    assert (status["upload"], status["drag"], played.result.status) == ("passed", "unverified", "incomplete")


@pytest.fixture
def spares(monkeypatch):
    """Every run is long enough for a spare page. The list says, of each that was wanted, whether it was taken."""
    taken, arrive_at = [], SparePage.arrive_at

    async def noted(spare, place):
        page = await arrive_at(spare, place)
        taken.append(page is not None)
        return page

    monkeypatch.setattr("probar_tui.replay.spare_page.WORTHWHILE_MS", 0)
    monkeypatch.setattr(SparePage, "arrive_at", noted)
    return taken


async def test_a_spare_page_takes_the_place_of_the_run_s_own(debug, site, spares):
    """It follows through a reload and a mock, and is then heard, recorded and mocked as the first page was."""
    html = page(
        "window.rolls = []",
        roll="rolls.push(Math.random()); fetch('api').then(async (reply) => say(await reply.text() + rolls.length))",
        crash="missing()",
    )
    rolls = [
        {
            "name": f"roll {n}",
            "actions": [click("roll"), {"type": "wait", "condition": f"text('#out') === 'hi{n % 3}'"}],
        }
        for n in (1, 2, 4, 5)
    ]
    steps = [*rolls[:2], {"name": "reload", "actions": {"type": "reload"}}, *rolls[2:]]
    book = {"mocks": [{"url": "/api", "body": "hi"}], "playbook": {"steps": [*steps, {"actions": [click("crash")]}]}}
    seen = []
    answers = [*[""] * 4, noting(seen, "rolls", ""), "<", noting(seen, "rolls", ""), "<", noting(seen, "rolls", "c")]
    played = await debug(book, *answers, mode="step", html=html)
    assert spares == [True, True] and seen[0] == seen[1] == seen[2] != "[]", played.text
    assert played.text.count("The page is as it was") == 2
    assert "missing is not defined" in played.result.steps[-1].message


async def test_a_spare_page_is_dropped_when_the_app_is_rebuilt(debug, site, spares):
    async def rebuild(_debugger):
        write(site.folder, {"index.html": DICE.replace("say(rolls.length)", "say('other')")})
        return "<"

    async with with_new_server(site.environment, site.environment.project) as site.environment:
        played = await debug(machine(ROLL, steps=["roll"] * 3), "", "", rebuild, "c", mode="step", html=DICE)
    assert not spares and '#out is "other"' in played.text


async def test_an_app_that_writes_to_a_server_gets_no_spare_page(debug, site, spares):
    write(site.folder, {"worker.js": "fetch('orders', {method: 'POST'}).then(() => postMessage(0))"})
    html = page("", roll="new Worker('worker.js').onmessage = () => say('sent')")
    sent = edge("roll: idle > idle", assertions=[{"type": "text_equals", "selector": "#out", "expected": "sent"}])
    played = await debug(machine(sent, steps=["roll"] * 3), "", "", "<", "c", mode="step", html=html)
    assert not spares and "The page is as it was" in played.text
