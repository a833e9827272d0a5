import asyncio
import io
import shutil
from dataclasses import replace

import psutil
import pytest
from PIL import Image

from probar_tui.browser.failure import PageFailure
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.playbook.load import load
from probar_tui.score.proofs import stored
from probar_tui.tui.tabs.debugger.launch import Launch
from tests.helpers import DEMO, PROBAR, is_alive, until, write
from tests.score.projects import picture
from tests.tui.site import pinned_url

PAGE = """<!doctype html><body data-state="off" style="background: #205">
<button id="on" onclick="set('on', '#fd0')">On</button> <button id="dim" onclick="set('dim', '#a70')">Dim</button>
<button id="off" onclick="set('off', '#205')">Off</button> <p id="watts">0</p>
<script>
function set(state, colour) {
  document.body.style.background = colour;
  watts.textContent = {on: 60, dim: 25, off: 0}[state];
  document.body.dataset.state = state;
  console.log("now " + state);
  fetch("meter.txt");
}
</script>"""
PLAYBOOK = """\
name: Lamp
description: Switches the lamp on, dims it and switches it off.
machine:
  initial: "off"
  observe: document.body.dataset.state
  states:
    "off":
      invariants: [{description: It draws nothing, condition: "text('#watts') === '0'"}]
    "on":
      invariants: [{description: It draws 60 watts, condition: "text('#watts') === '60'"}]
    dim:
      invariants: [{description: It draws less, condition: "text('#watts') === '25'"}]
  transitions:
    - {id: switch_on, from: "off", to: "on", event: on_clicked, actions: [{type: click, selector: "#on"}]}
    - {id: dim_it, from: "on", to: dim, event: dim_clicked, actions: [{type: click, selector: "#dim"}]}
    - {id: switch_off, from: "*", to: "off", event: off_clicked, actions: [{type: click, selector: "#off"}]}
playbook:
  steps:
    - {transitions: [switch_on], capture: [{var: watts, from: "#watts"}, {var: api_token, expression: "'hunter2'"}]}
    - {transitions: [dim_it, switch_off]}
"""
LAMP = {"index.html": PAGE, "meter.txt": "", "playbooks/lamp.yaml": PLAYBOOK}
WRONG = {**LAMP, "playbooks/lamp.yaml": PLAYBOOK.replace("'25'", "'30'")}
WIDE = (160, 40)

pytestmark = pytest.mark.usefixtures("chrome")


async def start(user, key="enter"):
    await user.press("5")
    await user.sees("steps through it")
    await user.press(key)
    return user.app.tabs["Debugger"]


def colour(picture):
    return Image.open(io.BytesIO(picture)).getpixel((600, 600))


@pytest.mark.spec("F08")
async def test_enter_takes_one_transition_at_a_time(dashboard):
    async with dashboard(LAMP) as user:
        tab = await start(user)
        await user.sees("State: off", "✓ It draws nothing", "Next: switch_on", 'click selector="#on"', "▄")
        assert [moment.result.id for moment in tab.session.history] == ["open"]
        await user.press("enter")
        await user.sees("State: on", "✓ It draws 60 watts", "Next: dim_it")
        await until(lambda: colour(tab.panes.page.picture)[0] > 240)
        assert len(tab.session.history) == 2
        await user.press("enter", "enter")
        await user.sees("PASSED", "3/3 states, 3/3 transitions", "Debugger ✓")


async def test_the_demo_walks_to_its_end_and_heats_its_files(dashboard):
    files = {str(path.relative_to(DEMO)): path.read_bytes() for path in DEMO.rglob("*") if path.is_file()}
    async with dashboard(files) as user:
        tab = await start(user)
        while not tab.session.result:
            await until(lambda: tab.session.result or (tab.session.debugger and tab.session.debugger.pause), 60)
            assert not (tab.session.debugger.pause and tab.session.debugger.pause.failure), user.screen
            await user.press("enter")
        await user.sees("Fractal tour", "PASSED")
        assert user.workspace.server.traffic.stats("fractal.wasm").hits in (1, 2)  # A slow run has a spare page.


@pytest.mark.spec("F09")
async def test_quitting_at_a_pause_leaves_no_process(dashboard):
    before = set(psutil.Process().children(recursive=True))
    async with dashboard(LAMP) as user:
        await start(user)
        await user.sees("Next: switch_on")
        started = set(psutil.Process().children(recursive=True)) - before
        await user.press("q")
    assert len(started) > 2
    await until(lambda: not any(map(is_alive, started)))


@pytest.mark.parametrize("size", [(80, 24), WIDE], ids=["small", "large"])
async def test_a_failure(dashboard, size, monkeypatch):
    """The page's own picture would depend on the machine's fonts."""
    Image.linear_gradient("L").resize((1280, 720)).save(picture := io.BytesIO(), "PNG")
    monkeypatch.setattr("probar_tui.browser.tab.Tab.try_screenshot", lambda *_, **__: until(picture.getvalue))
    async with dashboard(WRONG, size) as user:
        tab = await start(user, "c")
        await user.sees("✗ It draws less", "text('#watts') → \"25\"", "Console 2", "Requests 3")
        session = tab.session
        await until(lambda: session.history[-1].picture)
        for moment in session.history:
            moment.result = replace(moment.result, duration_ms=40)
        session.touch()
        await user.matches_snapshot()


async def test_the_list_of_playbooks(dashboard):
    broken = {"playbooks/broken.yaml": "machine: {initial: a, states: {b: {}}}", "playbooks/other.yaml": "a: 1"}
    async with dashboard({**LAMP, **broken}, prepare=pinned_url) as user:
        await user.press("5")
        await user.sees("✗ broken.yaml", "Unknown state 'a'")
        await user.press("enter", "down")
        await user.sees("Switches the lamp on")
        await user.matches_snapshot()


async def test_a_playbook_saved_later_appears(dashboard):
    async with dashboard({"index.html": PAGE}) as user:
        await user.press("5")
        await user.sees("No playbook yet")
        write(user.root, LAMP)
        await user.sees("Switches the lamp on")


async def test_edit_and_retry_in_the_same_page(dashboard):
    async with dashboard(WRONG, WIDE) as user:
        tab = await start(user, "c")
        await user.sees("paused: the step failed", "r retry")
        page = tab.session.tab
        write(user.root, {"playbooks/lamp.yaml": "machine: ["})
        await user.sees("not valid YAML", "paused: the step failed")
        write(user.root, LAMP)
        await user.no_longer_sees("not valid YAML")
        await user.press("r")
        await user.sees("INCOMPLETE", "1 retried", "dim_it ×2")
        assert tab.session.tab is page
        await user.press("a")
        await user.sees("Next: switch_on")
        await user.press("c")
        await user.sees("PASSED")


async def test_skip_carries_on(dashboard):
    async with dashboard(WRONG) as user:
        await start(user, "c")
        await user.sees("s skip")
        await user.press("s")
        await user.sees("INCOMPLETE", "↷ dim_it", "✓ switch_off")
        await user.press("p")
        await user.sees("Playbooks")


async def test_a_toggled_breakpoint_then_looking_around(dashboard):
    async with dashboard(LAMP, WIDE) as user:
        tab = await start(user)
        await user.sees("Next: switch_on")
        await user.press("down", "down", "b")
        await user.sees("●  switch_off")
        await user.press("c")
        await user.sees("paused: breakpoint", "Next: switch_off", " dim  ◀ now", "✓ dim_it → dim", "now dim")

        await user.press("colon")
        await user.types("text('#watts') * 2")
        await user.sees("‹ 50")
        await user.press("v")
        await user.sees("200 GET /meter.txt")
        await user.press("w")
        await user.types("document.body.dataset.state")
        await user.sees("watts = 60", "api_token = •••", 'document.body.dataset.state → "dim"')
        assert "hunter2" not in user.screen

        await user.press("up", "up")
        await user.sees("Page after switch_on", "✓ It draws 60 watts")
        assert colour(tab.panes.page.picture)[0] > 240 > colour(tab.session.picture)[0]


async def test_choosing_another_transition(dashboard):
    async with dashboard(LAMP, WIDE) as user:
        tab = await start(user)
        await user.press("enter")
        await user.sees("Next: dim_it")
        await user.press("t")
        await user.sees("Leave 'on' by")
        await user.press("down", "enter")
        await user.sees("↷ dim_it", "State: off")
        assert tab.session.debugger.run.paths == (("off", "on", "off"),)
        await user.press("x")
        await user.sees("stopped early")


async def test_a_launch_starts_at_once_and_holds_a_request(dashboard, tmp_path):
    path = write(tmp_path / "my-game", LAMP) / "playbooks/lamp.yaml"
    launch = Launch(load(path), "breakpoints", Breakpoints(requests=["meter.txt"]))
    async with dashboard(LAMP, WIDE, launch) as user:
        await user.sees("Held: GET", "f fail it")
        await user.press("f", "v")
        await user.sees("net::ERR_FAILED")


async def test_a_missing_browser_is_the_tabs_error_alone(dashboard, monkeypatch):
    monkeypatch.setenv("PROBAR_CHROME", "no-such-browser")
    async with dashboard(LAMP, WIDE) as user:
        await start(user)
        await user.sees("PROBAR_CHROME names 'no-such-browser'", "a again")
        await user.press("1")
        await user.sees("meter.txt")


async def test_a_snapshot_that_differs_is_shown_and_accepted(dashboard):
    name = "snapshots/lamp/on.chromium.1280x720.light.png"
    playbook = PLAYBOOK.replace('    "on":\n', '    "on":\n      snapshot: true\n')
    async with dashboard({**LAMP, "playbooks/lamp.yaml": playbook, name: picture()}, WIDE) as user:
        await start(user, "c")
        await user.sees("does not match", "accept")
        await user.press("A")
        await until(lambda: colour((user.root / name).read_bytes()) == (255, 221, 0))


async def test_one_key_goes_back(dashboard):
    async with dashboard(LAMP) as user:
        await start(user)
        await user.sees("Next: switch_on")
        await user.press("enter")
        await user.sees("State: on", "Next: dim_it")
        await user.press("left")
        await user.sees("State: off", "Next: switch_on")


async def test_a_failure_is_copied_and_the_footer_takes_clicks(dashboard):
    async with dashboard(WRONG) as user:
        await start(user, "c")
        await user.sees("✗ It draws less", "r retry")
        await user.press("y")
        assert "It draws less" in user.app.clipboard and '"25"' in user.app.clipboard
        await user.pilot.click("Footer", offset=(user.line_with("r retry").index("skip"), 0))
        await user.no_longer_sees("r retry")


async def test_an_error_between_two_steps_is_shown(dashboard):
    async with dashboard(LAMP) as user:
        tab = await start(user)
        await user.sees("Next: switch_on")
        await until(lambda: tab.session.debugger.pause)
        tab.session.debugger.run.deadline.fail(PageFailure("Planted in the pause."))
        await user.press("enter")
        await user.sees("Planted in the pause.", "Failed: switch_on")


async def test_a_run_leaves_the_same_proof_as_on_the_command_line(dashboard):
    async with dashboard(LAMP) as user:
        await start(user)
        await user.sees("switch_on")
        await user.press("c")
        project = user.workspace.project
        await until(lambda: list(stored(project)))
        from_dashboard = list(stored(project))
    shutil.rmtree(project.state_folder)
    command = await asyncio.create_subprocess_exec(*PROBAR, "test", cwd=project.folder)
    assert await command.wait() == 0
    assert list(stored(project)) == from_dashboard and from_dashboard[0].passed
