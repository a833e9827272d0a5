import os
import shutil
import sys
import threading
import time

import pytest

from probar_tui.files import watch
from probar_tui.files.scan import Scanner
from probar_tui.files.stamp import Stamp
from probar_tui.server import reload
from tests.helpers import until, write
from tests.modules import DECLARATIONS, MODULE, padded

FOR_EVER_MS = 600_000
both_ways = pytest.mark.parametrize("poll", [False, True], ids=["events", "polling"])


def gist(messages):
    return {(message["event"], message["path"], message["action"]) for message in messages}


def save(site, name, content):
    """As editors do, so that no half-written state can be seen."""
    site.write({".saving": content})
    (site.root / ".saving").replace(site.root / name)


async def noticed(site, name, size):
    await until(lambda: (entry := site.workspace.index.get(name)) and entry.size == size)


@pytest.mark.spec("C01", "C02", "C09")
@pytest.mark.parametrize(("name", "action"), [("index.html", "reload"), ("a.css", "css")])
async def test_html_and_css_reach_every_client_without_waiting(serve, name, action):
    site = await serve({name: "x" * 10}, debounce_ms=FOR_EVER_MS)
    sockets = [await site.listen() for _ in range(10)]
    save(site, name, "x" * 66)
    for socket in sockets:
        message = await socket.receive_json(timeout=20)
        assert abs(message.pop("timestamp") / 1000 - time.time()) < 60
        assert message == {
            "type": "file_change",
            "event": "modified",
            "path": name,
            "size_before": 10,
            "size_after": 66,
            "diff_summary": "+56 bytes",
            "action": action,
            "version": site.server.pages.version,
        }
    assert ([change.clients for change in site.workspace.changes], site.workspace.reload_count) == ([10], 1)
    assert all(page.last_reload for page in site.server.pages)


@pytest.mark.parametrize("settings", [{"css_inject": False}, {"full_reload_extensions": ("CSS",)}])
async def test_settings_can_make_css_reload(serve, settings):
    site = await serve({"a.css": "a"}, **settings)
    socket = await site.listen()
    site.write({"a.css": "bb"})
    assert (await socket.receive_json(timeout=20))["action"] == "reload"


@pytest.mark.spec("C03", "C04", "C05")
@both_ways
async def test_created_deleted_and_renamed_files(serve, poll):
    site = await serve({"doomed.js": "1", "old.js": "22"}, poll=poll)
    socket = await site.listen()
    for name in ("doomed.js", "old.js"):  # Only a file that has settled is cached.
        await until(lambda name=name: not Stamp.of((site.root / name).stat()).is_racy())
        await site.get(name)
    site.write({"deep/er/new.js": "333"})
    (site.root / "doomed.js").unlink()
    (site.root / "old.js").rename(site.root / "moved.js")
    statuses = [(await site.get(name)).status for name in ("deep/er/new.js", "doomed.js", "old.js", "moved.js")]
    assert statuses == [200, 404, 404, 200]
    assert {(one["event"], one["path"], one["diff_summary"]) for one in await site.heard(socket)} == {
        ("created", "deep/er/new.js", "3 B"),
        ("deleted", "doomed.js", "-"),
        ("renamed", "moved.js", "from old.js"),
    }


@pytest.mark.spec("C06")
async def test_a_burst_gives_a_file_one_message_at_its_start_at_most_and_one_at_its_end(serve):
    site = await serve({"a.css": "", "a.js": ""}, debounce_ms=1000)
    socket = await site.listen()
    for size in range(1, 101):
        site.write({"a.css": "x" * size, "a.js": "x" * size})
        if size % 10 == 1:
            await noticed(site, "a.js", size)
    messages = await site.heard(socket)
    assert [(one["size_before"], one["size_after"]) for one in messages if one["path"] == "a.js"] == [(0, 100)]
    assert [one["size_after"] for one in messages if one["path"] == "a.css"] == [1, 100]


@pytest.mark.spec("C07")
async def test_by_products_and_ignored_files_are_not_announced(serve):
    names = [".git/index", ".probar/x.js", "a.pem", "gen/a.js", "node_modules/a/b.js", "a.js~", "a.js.swp", "4913"]
    names += [
        "probar.yaml",
        "playbooks/a.yaml",
        "snapshots/a.png",
        "a.probar-recording",
        "report.html",
        "baseline.json",
    ]
    site = await serve(dict.fromkeys(names, "1") | {".gitignore": "pkg/"}, ignore=("gen/",))
    socket = await site.listen()
    site.write(dict.fromkeys(names, "22") | {"pkg/a.js": "1"})
    assert gist(await site.heard(socket)) == {("created", "pkg/a.js", "reload")}


async def test_a_document_reloads_pages_only_once_one_has_asked_for_it(serve):
    names = ["tuesday.json", "snapshots/world.bin"]
    site = await serve()
    socket = await site.listen()
    site.write(dict.fromkeys(names, "1"))
    assert gist(await site.heard(socket)) == {("created", "tuesday.json", "none")}
    for name in names:
        await site.get(name)
    site.write(dict.fromkeys(names, "22"))
    assert gist(await site.heard(socket)) == {("modified", name, "reload") for name in names}


@pytest.mark.skipif(os.name == "nt", reason="makes symbolic links")
async def test_files_that_a_page_loaded_from_unwatched_places_reload_it(serve, tmp_path):
    files = ["node_modules/a/used.js", "node_modules/a/idle.js", "../elsewhere/b.js"]
    write(tmp_path / "site", dict.fromkeys(files, "1"))
    (tmp_path / "site/linked").symlink_to("../elsewhere")
    site = await serve(follow_symlinks=True)
    socket = await site.listen()
    loaded = {"node_modules/a/used.js", "linked/b.js"}
    for name in loaded:
        await site.get(name)
    site.write(dict.fromkeys(files, "22"))
    await until(lambda: loaded <= {change.path for change in site.workspace.changes})
    assert {message["path"] for message in await site.heard(socket)} == loaded


@pytest.mark.spec("C08")
async def test_without_watch_the_index_stays_live_and_nothing_reloads(serve):
    site = await serve({"index.html": "1"}, watch=False)
    socket = await site.listen("?version=older")
    site.write({"index.html": "22"})
    await noticed(site, "index.html", 2)
    site.server.pages.broadcast({"type": "sentinel"}, outdates_pages=False)
    assert (await socket.receive_json(timeout=20))["type"] == "sentinel"


@pytest.mark.spec("C10")
async def test_a_change_with_nobody_listening(serve):
    site = await serve()
    await (await site.listen()).close()
    await until(lambda: not site.server.pages)
    site.write({"a.js": "1"})
    assert next(iter(await until(lambda: site.workspace.changes))).clients == 0
    assert (await site.get("a.js")).status == 200


@pytest.mark.spec("C11")
@pytest.mark.parametrize("half", [padded(500)[:200], DECLARATIONS], ids=["inside a section", "between sections"])
async def test_nothing_reloads_onto_half_a_module_and_the_user_is_told(serve, monkeypatch, half):
    monkeypatch.setattr(reload, "PATIENCE_S", 0.5)
    site = await serve({"a.wasm": MODULE, "a.js": "1", "index.html": "1"})
    socket = await site.listen()
    site.write({"a.wasm": half, "a.js": "22", "index.html": "22"})
    await until(lambda: site.warnings)
    assert "'a.wasm' is incomplete" in site.warnings[0].message
    assert not site.workspace.changes
    assert {message["path"] for message in await site.heard(socket)} == {"a.js", "index.html"}
    save(site, "a.wasm", padded(500))
    message = (await site.heard(socket))[0]
    assert (message["path"], message["action"], message["size_before"]) == ("a.wasm", "reload", len(MODULE))


async def test_a_file_that_never_rests_is_named(serve, monkeypatch):
    monkeypatch.setattr(reload, "PATIENCE_S", 0.01)
    site = await serve(debounce_ms=400)
    await until(lambda: site.write({"live.db": os.urandom(4)}) or site.warnings)
    assert "'live.db' keeps changing" in site.warnings[0].message


@pytest.mark.spec("C13", "C14")
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
async def test_odd_names_and_contents(serve):
    site = await serve()
    socket = await site.listen()
    names = {"n" * 252 + ".js", "a.css", os.fsdecode(b"\xff.js"), os.fsdecode(b"\xfe/a.js")}
    site.write(dict.fromkeys(names, b"\xff\xfe\x80"))
    assert {message["path"] for message in await site.heard(socket)} == names
    assert [(await site.get(url)).status for url in ("%FF.js", "n" * 252 + ".js", "")] == [200, 200, 200]


@pytest.mark.spec("C15")
async def test_a_slow_write_on_a_mount_without_events_is_one_message(serve, monkeypatch):
    monkeypatch.setattr(watch, "POLL_S", 0.7)  # The mount is slower than the debounce.
    site = await serve({"a.js": ""}, poll=True, debounce_ms=400)
    socket = await site.listen()
    for size in (10, 20, 30):
        site.write({"a.js": "x" * size})
        await noticed(site, "a.js", size)
    assert (await socket.receive_json(timeout=20))["diff_summary"] == "+30 bytes"


async def test_a_save_through_a_backup_is_one_modification(serve):
    site = await serve({"a.js": "1"}, debounce_ms=300)
    socket = await site.listen()
    (site.root / "a.js").rename(site.root / "a.js~")
    site.write({"a.js": "22", "passing.js": "1"})
    for name in ("a.js~", "passing.js"):
        (site.root / name).unlink()
    assert [(one["event"], one["path"]) for one in await site.heard(socket)] == [("modified", "a.js")]


@pytest.mark.parametrize("folder", ["", "pkg"], ids=["the root", "a subfolder"])
@pytest.mark.parametrize("way", ["at once", "after a while", "swapped"])
async def test_a_folder_that_is_made_again_is_still_watched(serve, tmp_path, folder, way):
    site = await serve({"pkg/sub/a.js": "1"}, debounce_ms=10)
    socket = await site.listen()
    if way == "swapped":
        (site.root / folder).rename(tmp_path / "old")
    else:
        shutil.rmtree(site.root / folder)
    if way == "after a while":
        assert (await socket.receive_json(timeout=20))["event"] == "deleted"
        assert (await site.get("pkg/sub/a.js")).status == 404
    for size in (2, 3):
        site.write({"pkg/sub/a.js": "x" * size})
        assert (await site.heard(socket))[-1]["size_after"] == size


async def test_a_page_that_missed_a_change_is_told_on_connecting(serve):
    site = await serve()
    version = site.server.pages.version
    site.write({"a.js": "1"})
    await until(lambda: site.workspace.changes)
    assert (await (await site.listen(f"?version={version}")).receive_json(timeout=20))["type"] == "outdated"


async def test_when_the_systems_limit_is_reached_it_warns_and_polls(serve, monkeypatch):
    def refuse(*_):
        raise OSError("OS file watch limit reached.")

    monkeypatch.setattr(watch, "Notifier", refuse)
    site = await serve()
    assert (await until(lambda: site.workspace.watching)).polling
    assert "limit reached" in site.warnings[0].message
    site.write({"a.js": "1"})
    await until(lambda: site.workspace.changes)


async def test_a_watcher_that_fails_leaves_the_server_running(serve, monkeypatch):
    monkeypatch.setattr(Scanner, "walk", lambda *_: 1 / 0)
    site = await serve({"a.js": "1"})
    assert "watcher failed" in site.warnings[0].message
    assert (await site.get("a.js")).status == 200


async def test_serving_does_not_wait_for_the_scan_and_a_save_during_it_is_not_lost(serve, monkeypatch):
    site = await serve({"a.js": "1"})
    await site.workspace.__aexit__()
    may_scan, walk = threading.Event(), Scanner.walk
    monkeypatch.setattr(Scanner, "walk", lambda *args, **options: may_scan.wait(20) and walk(*args, **options))
    async with type(site.workspace)(site.workspace.project) as workspace:
        entered_ns = time.time_ns()
        assert not workspace.index.ready
        await until(lambda: site.write({"a.js": "22"}) or (site.root / "a.js").stat().st_mtime_ns > entered_ns)
        may_scan.set()
        assert [change.path for change in await until(lambda: workspace.changes)] == ["a.js"]


async def test_pages_stay_through_a_clean_build_and_for_what_no_page_uses(serve):
    site = await serve({"pkg/app.wasm": MODULE, "pkg/app.js": "1"})
    await site.get("pkg/app.wasm")
    socket = await site.listen()

    async def actions():
        return {message["path"]: message["action"] for message in await site.heard(socket)}

    site.write({"a.css.map": "{}", "a.scss": "p {}", "shots/a.png": "x"})
    assert set((await actions()).values()) == {"none"}
    shutil.rmtree(site.root / "pkg")
    assert await actions() == {"pkg/app.wasm": "none", "pkg/app.js": "none"}
    site.write({"pkg/app.js": "2"})
    assert await actions() == {"pkg/app.js": "none"}
    site.write({"pkg/app-2.wasm": MODULE})
    assert await actions() == {"pkg/app-2.wasm": "reload"}


async def test_a_changed_config_asks_for_a_restart(serve):
    site = await serve()
    site.write({"probar.yaml": "spa: true"})
    assert "Restart" in (await until(lambda: site.warnings))[0].hint
