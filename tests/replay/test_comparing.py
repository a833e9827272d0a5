"""What a replay holds a new build to, what it leaves out, and how it goes on without its tape."""

import pytest

from probar_tui.jobs.replay import open_replay
from probar_tui.replay.export import export
from probar_tui.replay.learning import learn
from probar_tui.replay.recording import Document, Recording, read_recording, write_recording
from probar_tui.reports.replay import replay_json, replay_lines
from tests.helpers import write
from tests.modules import growing, section
from tests.playbook.harness import click, edge, in_browser, machine, page
from tests.replay.game import recorded, replayed

pytestmark = in_browser

BODY = "<div id=host></div><iframe id=inner srcdoc='<p id=there>0'></iframe><canvas id=view width=9 height=9></canvas>"
START = """const shadow = host.attachShadow({mode: 'open'}); let wasm;
WebAssembly.instantiateStreaming(fetch('a.wasm')).then((made) => { wasm = made.instance.exports; go('ready') })"""
ADD = """shadow.innerHTML = '<b>total 1</b>'; inner.contentDocument.getElementById('there').textContent = 'framed';
view.getContext('2d').fillRect(0, 0, 4, 4); wasm.put(5); say('added'); /* more */"""


def app(add=ADD):
    return {"index.html": page(START, body=BODY, add=add), "a.wasm": growing()}


async def person(tab):
    await tab.wait_for_selector("[data-state=ready]")
    await tab.click("#add")
    await tab.wait_for_selector("#out:has-text('added')")


@pytest.fixture
def record(site, tmp_path):
    async def record_app(files):
        write(site.folder, files)
        await recorded(site.environment, path := tmp_path / "a.probar-recording", person)
        return path

    return record_app


def said(result):
    return "\n".join(map(str, replay_lines(result)))


@pytest.mark.parametrize("follow", ["tape", "inputs"])
async def test_each_kind_of_change_is_caught(site, record, follow, monkeypatch):
    monkeypatch.setattr("probar_tui.replay.following.LEAST_PATIENCE_S", 0.5)
    monkeypatch.setattr("probar_tui.replay.following.SLOWER", 1)
    path = await record(app())
    result = await replayed(site.environment, path, follow=follow)
    assert result.passed and replay_json([result])["followed"] == follow, result.divergence
    for old, new, words in (
        ("total 1", "total NaN", 'is "total NaN", and was "total 1"'),
        ("'framed'", "'other'", 'is "other", and was "framed"'),
        ("4, 4", "4, 5", "the pixels of #view differ"),
        ("/* more */", "throw new WebAssembly.RuntimeError('unreachable')", "unreachable"),
    ):
        write(site.folder, app(ADD.replace(old, new)))
        result = await replayed(site.environment, path, follow=follow)
        assert not result.passed and words in result.divergence.what


async def test_memory_gives_its_address_and_is_left_out_for_a_new_module(site, record):
    path = await record(app())
    write(site.folder, app(ADD.replace("put(5)", "put(6)")))
    assert "at 0x0, which is 6 and was 5" in (await replayed(site.environment, path)).divergence.what
    assert (await replayed(site.environment, path, compare=["page", "canvas"])).passed
    write(site.folder, {"a.wasm": growing() + section(0, b"\1x")})
    result = await replayed(site.environment, path)
    assert result.passed and "Left out: WebAssembly memory (/a.wasm is a new build)" in said(result)
    assert not (await replayed(site.environment, path, compare=["memory"])).passed


async def test_an_error_that_came_again_is_said_first_and_one_that_is_gone_diverges(site, record, monkeypatch):
    monkeypatch.setattr("probar_tui.replay.playback.LATE_ERROR_S", 0.2)
    path = await record(app(f"{ADD} throw new Error('no ink')"))
    first = said(await replayed(site.environment, path)).splitlines()[0]
    assert first.startswith("The same failure came again") and "no ink" in first
    write(site.folder, app())
    result = await replayed(site.environment, path)
    assert not result.identical and said(result).startswith("The recorded failure did not come again")


async def test_a_failed_check_travels(site, impatient):
    check = {"type": "text_equals", "selector": "#out", "expected": "2"}
    failed = await site.play(machine(edge("add: idle > idle", assertions=[check])), page(add="say(1)"))
    assert (await replayed(site.environment, failed.recording)).failure.came_again
    write(site.folder, {"index.html": page(add="say(2)")})
    assert not (await replayed(site.environment, failed.recording)).failure.came_again


async def test_a_build_that_leaves_the_tape_is_followed_by_its_inputs(site, record):
    path = await record(app(f"setTimeout(() => {{ {ADD} }}, 10)"))
    write(site.folder, app(f"await frame(); {ADD}"))
    result = await replayed(site.environment, path)
    assert result.passed and result.followed == "inputs" and "timer 10" in said(result), said(result)


async def test_what_is_unstable_is_learned_and_nothing_left_is_no_pass(site, record):
    chance = "new Worker('chance.js').onmessage = ({data}) => { note.textContent = data; say('added') }"
    files = {
        "index.html": page("go('ready')", body="<p id=note>", add=chance),
        "chance.js": "postMessage(Math.random())",
    }
    path = await record(files)
    learned, trial = await learn(path, read_recording(path), site.environment)
    write_recording(path, learned)
    result = await replayed(site.environment, path)
    assert trial.identical and result.passed and "Left out: #note (it differed in a replay" in said(result)
    result = await replayed(site.environment, path, compare=["canvas"])
    assert not result.passed and "Nothing is left to compare" in said(result)


async def test_a_run_in_a_frame_is_replayed_by_its_actions(site):
    button = '<button id=go onclick="parent.out.textContent = 7">go</button>'
    html = page(body=f"<iframe id=inner srcdoc='{button}'></iframe>")
    step = {
        "name": "in the frame",
        "actions": [click("go") | {"frame": "#inner"}, {"type": "script", "code": "boom()"}],
    }
    failed = await site.play({"playbook": {"steps": [step]}}, html)
    result = await replayed(site.environment, failed.recording)
    assert result.followed == "inputs" and result.identical, said(result)


async def test_a_click_that_a_new_build_has_covered_is_no_pass(site, record, monkeypatch):
    monkeypatch.setattr("probar_tui.replay.following.LEAST_PATIENCE_S", 0.5)
    files = app() | {"look.css": "p {}"}
    path = await record(files | {"index.html": files["index.html"] + "<link rel=stylesheet href=look.css>"})
    write(site.folder, {"look.css": "body::after {content: ''; position: fixed; inset: 0}"})
    result = await replayed(site.environment, path)
    assert not result.passed and "#add is covered, hidden or disabled" in said(result)


async def test_a_test_of_support_for_audio_costs_nothing(site, record):
    assert read_recording(await record(app(f"new Audio().canPlayType('audio/ogg'); {ADD}"))).uncontrolled == []
    assert read_recording(await record(app(f"new Audio('a.ogg'); {ADD}"))).uncontrolled == ["audio and video elements"]


async def test_a_level_that_is_named_and_cannot_be_compared_is_no_pass(site, record):
    result = await replayed(site.environment, await record(app()), follow="inputs", compare=["page", "memory"])
    assert not result.passed and "--compare names WebAssembly memory" in said(result)


async def test_a_failure_that_only_markup_would_show_is_not_said_to_come_again(site):
    html = page("new Worker('idle.js'); add.disabled = true", add="")
    book = {"playbook": {"steps": [{"actions": [click("add")], "timeout_ms": 300}]}}
    failed = await site.play(book, html, {"idle.js": ""})
    assert (await replayed(site.environment, failed.recording)).failure.came_again
    write(site.folder, {"index.html": html.replace("true", "false")})
    assert said(await replayed(site.environment, failed.recording)).startswith("It is not known whether")


async def test_an_export_drops_a_wrong_guess_beside_a_wait(site, tmp_path, impatient):
    async def uploads(tab):
        await tab.wait_for_selector("#out:has-text('ready')")
        await tab.set_input_files("#file", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"a"})
        await tab.click("#add")

    script = "fetch('index.html').then(() => say('ready')); file.onchange = () => note.textContent = 'uploaded'"
    write(site.folder, {"index.html": page(script, body="<input type=file id=file><p id=note>", add="say('added')")})
    recording = await recorded(site.environment, tmp_path / "a.probar-recording", uploads)
    assert await export(recording, exported := site.folder / "a.yaml", site.environment) == ""
    assert "added" in exported.read_text() and "uploaded" not in exported.read_text()


@pytest.mark.parametrize(("root", "served"), [("dist", "dist"), ("../other", "build"), (".hidden", "build")])
async def test_a_replay_serves_the_folder_that_was_recorded(tmp_path, monkeypatch, root, served):
    folders = ("app/dist", "app/build", "app/.hidden", "other")
    write(tmp_path, {f"{folder}/index.html": "<p>" for folder in folders} | {"app/build/a.wasm": growing()})
    monkeypatch.chdir(tmp_path / "app")
    visits = [[Document(url="/", seed=1, epoch=1)]]
    write_recording(path := tmp_path / "app/a.probar-recording", Recording(root=root, visits=visits))
    assert open_replay(path).project.root.name == served
