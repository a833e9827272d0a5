import asyncio
import gzip
import json
import random
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer

from probar_tui.config.browsers import Viewport
from probar_tui.config.project import Project
from probar_tui.config.settings import Settings
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.replay.export import export
from probar_tui.replay.recording import read_recording
from probar_tui.replay.stops import stops_in
from probar_tui.runner.environment import RunEnvironment
from probar_tui.server.app import DevServer
from tests.helpers import write
from tests.playbook.harness import book_in, click, edge, failure, in_browser, machine, page, script
from tests.replay.game import FILES, GAME, player, recorded, replayed

pytestmark = in_browser


@asynccontextmanager
async def game_in(folder, browser, files=FILES):
    calls = []

    async def roll(request):
        calls.append(request.method)
        return web.json_response({"n": random.randrange(10**6)}, headers={"X-Session-Token": "hunter2"})

    app = web.Application()
    app.router.add_route("*", "/api/roll", roll)
    async with TestServer(app) as api:
        project = Project(
            folder, write(folder, files), Settings(port=0, watch=False, proxy={"/api": str(api.make_url(""))})
        )
        async with DevServer(project, Bus()) as server:
            yield SimpleNamespace(environment=RunEnvironment(browser, server.url, project, Viewport()), calls=calls)


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def played(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    async with game_in(folder, browser) as game:
        await recorded(game.environment, folder / "a.probar-recording", player)
    return folder / "a.probar-recording"


@pytest.fixture(autouse=True)
def the_password(clean_environment, monkeypatch):
    monkeypatch.setenv("PROBAR_SECRET_PIN", "open sesame")


@pytest.mark.spec("E03")
async def test_a_persons_play_is_identical_in_another_folder_on_another_port(played, browser, tmp_path):
    async with game_in(tmp_path, browser) as game:
        result = await replayed(game.environment, played)
    assert result.passed and result.checkpoints > 2 and "memory" in result.compared, result.divergence
    assert game.calls == [] and result.changed_files == [] and result.recording.uncontrolled == []
    assert [one.id for one in stops_in(result.recording)][1:3] == ["click #view", "press ArrowLeft"]


async def test_no_secret_is_in_the_file(played, monkeypatch):
    text = gzip.decompress(played.read_bytes()).decode()
    assert "hunter2" not in text and "sesame" not in text and "KeyM" not in text and "secret:PROBAR_SECRET_PIN" in text
    monkeypatch.delenv("PROBAR_SECRET_PIN")
    with pytest.raises(InputError, match="PROBAR_SECRET_PIN"):
        read_recording(played, with_secrets=True)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (GAME.replace("STEP", "2"), '#score is "2", and was "1"'),
        (GAME.replace("STEP", "1").replace("held.size * 5", "held.size * 6"), "WebAssembly memory 1 differs"),
    ],
)
async def test_a_changed_build_diverges_where_it_first_matters(played, browser, tmp_path, game, words):
    async with game_in(tmp_path, browser, {**FILES, "game.js": game}) as changed:
        result = await replayed(changed.environment, played)
    pressed_ms = next(at for _, at, data in result.recording.visits[0][0].deliveries("input") if data.get("key"))
    assert not result.identical and words in result.divergence.what and result.divergence.frame >= pressed_ms * 0.06 - 1
    assert result.changed_files == ["/game.js"]


async def test_it_becomes_a_playbook_that_passes(played, browser, tmp_path, impatient, monkeypatch):
    monkeypatch.setattr("probar_tui.runner.monitor.ASSERTION_WAIT_S", 0.5)
    async with game_in(tmp_path, browser) as game:
        assert await export(read_recording(played), tmp_path / "out.yaml", game.environment) == ""
    text = (tmp_path / "out.yaml").read_text()
    assert all(
        words in text
        for words in ("type: drag", "hold_ms", "text: Zoë", "${PROBAR_SECRET_PIN}", 'text("#score") === "1"')
    )
    assert "#answer" not in text and "sesame" not in text


@pytest.mark.spec("E01", "E02")
async def test_an_empty_session_and_a_long_one(site, tmp_path):
    async def restless(page):
        await page.mouse.move(500, 500, steps=60)
        await page.keyboard.type("a" * 330)

    async def idle(_page):
        pass

    write(site.folder, {"index.html": page("new AudioContext(); document.createElement('canvas').getContext('webgl')")})
    for person, least in ((idle, 0), (restless, 1000)):
        recording = await recorded(site.environment, tmp_path / "a.probar-recording", person)
        assert len(recording.documents()[0].deliveries("input")) >= least and not recording.uncontrolled
        assert (tmp_path / "a.probar-recording").stat().st_size < 100_000
        assert (await replayed(site.environment, tmp_path / "a.probar-recording")).passed


async def test_a_failed_test_leaves_a_recording_that_is_held_to_a_playbook(site, impatient, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t-value")
    html = page(start="go('busy'); setTimeout(() => go('done'), 30)", reset="say(window.token.length); go('idle')")
    edges = [
        "start: idle > busy",
        "finish: busy ~ done",
        edge("reset: done > idle", actions=[script("window.token = ${API_TOKEN}"), click("reset")]),
    ]
    book = machine(*edges, steps=["start", "finish", "reset"], states={"idle": ["text('#out') === '0'"]})
    result = await site.play(book, html)
    assert b"s3cr3t" not in gzip.decompress(result.recording.read_bytes())
    assert (await replayed(site.environment, result.recording)).passed
    held = await replayed(site.environment, result.recording, book_in(site.folder, book))
    assert held.identical and "text('#out') → \"12\"" in failure(held.run)
    narrower = machine("start: idle > busy", "stop: busy > idle")
    assert "not a declared state" in failure(
        (await replayed(site.environment, result.recording, book_in(site.folder, narrower))).run
    )
    site.set(record=False)
    assert (await site.play(book)).recording is None


@pytest.mark.spec("E04")
async def test_a_damaged_file_is_refused(played, tmp_path):
    whole = played.read_bytes()
    data = json.loads(gzip.decompress(whole))
    for content, words in (
        (whole[:-20], "cut off"),
        (whole[:200] + bytes(9) + whole[209:], "damaged"),
        (b"events: 3", "not a probar recording"),
        (b"", "damaged|not a probar"),
        (gzip.compress(json.dumps(data | {"version": 3}).encode()), "newer"),
        (
            gzip.compress(json.dumps(data | {"visits": [[{"url": "file:///x", "seed": 1, "epoch": 1}]]}).encode()),
            "damaged",
        ),
    ):
        with pytest.raises(InputError, match=words):
            read_recording(write(tmp_path, {"bad": content}) / "bad")


async def test_a_recording_of_the_first_format_still_replays(browser, tmp_path):
    async with game_in(tmp_path, browser) as game:
        result = await replayed(game.environment, path := Path(__file__).parents[1] / "stored/game-v1.probar-recording")
        write(tmp_path, {"game.js": FILES["game.js"] + "throw new WebAssembly.RuntimeError('unreachable')"})
        assert "unreachable" in (await replayed(game.environment, path)).divergence.what
    assert result.identical and "memory" in result.compared, result.divergence or [
        one.message for one in result.run.steps
    ]


async def test_a_checkpoint_never_falls_between_an_edit_and_its_event(browser, tmp_path):
    async def person(page):
        await page.wait_for_selector("[data-state=playing]")
        for text in "abcdefgh":
            await asyncio.sleep(0.05)  # A checkpoint falls due.
            await page.keyboard.insert_text(text)

    still = "<!doctype html><body data-state=playing><input autofocus>"
    async with game_in(tmp_path, browser) as game:
        (game.environment.project.root / "index.html").write_text(still)
        await recorded(game.environment, path := tmp_path / "a.probar-recording", person)
        result = await replayed(game.environment, path)
    assert result.identical, result.divergence
