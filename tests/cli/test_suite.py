"""`probar test` on a suite: choosing runs, workers, retries, shards and shared storage."""

import json
import os
import re
import shlex
import sys
from xml.etree import ElementTree

import psutil
import pytest

from tests.cli.suites import FAILS, FLAKY, PASSES, by_name, suite
from tests.helpers import write
from tests.playbook.harness import holds, script, steps


def listed(probar, *flags):
    done = probar("test", "--list", "--format", "json", *flags)
    assert done.code == 0, done.err
    return [run["name"] for run in json.loads(done.out)["runs"]]


@pytest.fixture
def tagged(tmp_path):
    return suite(
        tmp_path,
        cart=PASSES | {"tags": ["@Smoke", "slow"], "storage": "user"},
        search=PASSES | {"tags": "smoke", "name": "Find things", "cases": [{"q": "a"}, {"q": "b"}]},
        sign_in=PASSES | {"storage": {"save": "user"}},
    )


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("", ["sign_in", "cart", "Find things [a]", "Find things [b]"]),
        ("--tag smoke --exclude-tag SLOW", ["Find things [a]", "Find things [b]"]),
        ("--tag slow", ["sign_in", "cart"]),
        ("playbooks/cart.yaml", ["sign_in", "cart"]),
        ("--grep [B]", ["Find things [b]"]),
        ("--grep /search|^sign/", ["Find things [a]", "Find things [b]", "sign_in"]),
        ("--grep sign --repeat 2", ["sign_in", "sign_in"]),
        ("--shard 1/2", ["sign_in", "cart", "Find things [b]"]),
        ("--shard 2/2", ["Find things [a]", "sign_in"]),
        ("--shard 9/9", []),
    ],
)
def test_flags_choose_the_runs_and_a_saver_comes_first(probar, tagged, flags, names):
    assert listed(probar, *flags.split()) == names


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--grep nothing", "No playbook is left after --grep"),
        ("--grep /(/", "not a regular expression"),
        ("--tag smok", "Did you mean 'smoke'"),
        ("--last-failed", "has run here yet"),
        ("--shard 3/2", "second of four as 2/4"),
        ("--workers 0", "give 1 to 64, or auto"),
        ("--workers 2 --step", "one run at a time"),
        ("--repeat 99999", "more than 100,000 runs"),
        ("--list --report r.xml", "as text or JSON"),
    ],
)
def test_flags_that_come_to_nothing_are_bad_input(probar, tagged, flags, said):
    done = probar("test", *flags.split())
    assert done.code == 2 and said in done.err


@pytest.mark.parametrize(
    ("storages", "said"),
    [
        (["usr", {"save": "user"}], "Did you mean 'user'"),
        ([{"save": "user"}, {"save": "user"}], "is saved by 'p0'"),
        ([{"load": "a", "save": "b"}, {"load": "b", "save": "a"}], "load each other's storage: p0 → p1 → p0"),
    ],
)
def test_storage_that_cannot_be_had_is_bad_input(probar, tmp_path, storages, said):
    suite(tmp_path, **{f"p{n}": PASSES | {"storage": storage} for n, storage in enumerate(storages)})
    done = probar("test")
    assert done.code == 2 and said in done.err


def meeting(own, other):
    """Passes only if the other is running at the same time."""
    return steps(
        {"type": "shell", "command": f"touch {own}; until test -e {other}; do sleep 0.05; done"}, then=holds("true")
    )


def test_workers_retries_and_the_last_lines(probar, chrome, tmp_path):
    suite(tmp_path, a=meeting("a", "b"), b=meeting("b", "a"), bad=FAILS | {"cases": [{"n": 1}]}, unsteady=FLAKY)
    done = probar("test", "--workers", "2", "--retries", "1", "--report", "r.json", "--report", "r.xml")
    result = json.loads((tmp_path / "r.json").read_text())
    assert done.code == 1 and by_name(result) == {
        "a": "passed",
        "b": "passed",
        "bad [1]": "failed",
        "unsteady": "flaky",
    }
    assert [len(run.get("earlier", ())) for run in result["runs"]] == [0, 0, 1, 1]
    for name in "ab":
        assert re.search(
            rf"^{name}  playbooks/{name}.yaml\n  ✓ open.*\n  ✓ act.*\n  ✓ then.*\n\n  ✓ PASSED", done.out, re.M
        )
    *_, name, reason, command, _, total, _next = done.out.splitlines()
    assert name.endswith("bad [1]  playbooks/bad.yaml:3") and "boom" in reason
    assert (
        total.startswith("4 runs: 2 passed, 1 failed, 1 flaky")
        and "Flaky (passed on a retry):\n  ~ unsteady" in done.out
    )
    assert len(ElementTree.parse(tmp_path / "r.xml").findall(".//flakyFailure")) == 1
    assert (tmp_path / result["runs"][3]["earlier"][0]["screenshot"]).is_file()
    assert listed(probar, *shlex.split(command)[2:]) == listed(probar, "--last-failed") == ["bad [1]"]


def test_a_flaky_run_passes_unless_that_is_turned_off(probar, chrome, tmp_path):
    write(suite(tmp_path, unsteady=FLAKY), {"probar.yaml": "retries: 1\nbuild: exit 1"})
    assert probar("test", "--no-build").code == 0
    (tmp_path / "tried").unlink()
    done = probar("test", "--no-build", "--fail-on-flaky", "--format", "junit")
    assert done.code == 1 and ElementTree.fromstring(done.out).get("failures") == "1"


def test_fail_fast_starts_no_more_and_github_gets_annotations(probar, chrome, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    shouts = steps(script("console.log('a\\n::error::forged'); throw Error('100%\\nboom')"))
    suite(tmp_path, a=shouts | {"name": "a: b, c"}, b=PASSES)
    done = probar("test", "--fail-fast", "--format", "github")
    assert done.code == 1 and "2 runs: 1 failed, 1 not run" in done.err and not re.search(r"(?m)^\s*::", done.err)
    start = (
        f"::error file={tmp_path.name}/playbooks/a.yaml,line=3,title=a%3A b%2C c%3A failed::act: Error: 100%25%0Aboom"
    )
    assert done.out.startswith(start) and len(done.out.splitlines()) == 1


def test_a_worker_whose_browser_and_driver_are_killed_loses_no_other_result(probar, chrome, tmp_path):
    kill = """import contextlib, os, psutil
own = psutil.Process(int(os.environ['TEST_PID']))
started = [child for child in own.children() if child.create_time() > float(os.environ['SINCE'])]
driver = next(child for child in started if 'run-driver' in child.cmdline())
for process in (*driver.children(recursive=True), driver):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()
"""
    killing = steps({"type": "shell", "command": f"{shlex.quote(sys.executable)} kill.py"}, holds("true"))
    write(suite(tmp_path, a=PASSES, b=killing, c=PASSES), {"kill.py": kill})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_PID", str(os.getpid()))
        patch.setenv("SINCE", str(max((child.create_time() for child in psutil.Process().children()), default=0)))
        done = probar("test", "--format", "json")
    assert done.code == 3 and by_name(json.loads(done.out)) == {"a": "passed", "b": "failed", "c": "passed"}


KEEP = """document.cookie = 'who=ada'; localStorage.who = 'ada'; sessionStorage.who = 'ada';
await (await caches.open('c')).put('/kept', new Response('ada')); await navigator.serviceWorker.register('sw.js');
await (await navigator.storage.getDirectory()).getFileHandle('f', {create: true}); history.pushState(0, '', '#more');
await database((store) => store.put({a: new Uint8Array([1, 7]).subarray(1), b: new Map([[1n, [new Date(5)]]]),
  c: new File(['hi'], 'c.txt')}, 'key'))"""
DATABASE = """<script>const database = (use) => new Promise((resolve) => {
  const opening = indexedDB.open('db');
  opening.onupgradeneeded = () => opening.result.createObjectStore('store');
  opening.onsuccess = () => {
    const transaction = opening.result.transaction('store', 'readwrite');
    const request = use(transaction.objectStore('store'));
    transaction.oncomplete = () => resolve(request.result);
  };
})</script>"""
HAS = """document.cookie === 'who=ada' && localStorage.who === 'ada'
&& await database((store) => store.get('key')).then(async ({a, b, c}) =>
  [a[0], b.get(1n)[0].getTime(), c.name, await c.text()].join() === '7,5,c.txt,hi')"""
HAS_NOTHING = """!document.cookie && !localStorage.length && !sessionStorage.length
&& !(await indexedDB.databases()).length && !(await caches.keys()).length && history.length <= 2
&& !(await navigator.serviceWorker.getRegistrations()).length
&& (await (await navigator.storage.getDirectory()).keys().next()).done
&& (await navigator.permissions.query({name: 'camera'})).state !== 'granted'"""


def test_storage_reaches_the_playbooks_that_load_it_and_no_other(probar, chrome, tmp_path):
    suite(
        tmp_path,
        DATABASE,
        a_loads=steps(holds(HAS)) | {"storage": "ada"},
        b_saves=steps(script(KEEP)) | {"storage": {"save": "ada"}, "media": {"camera": "granted"}},
        c_fresh=steps(holds(HAS_NOTHING)),
        d_fails=FAILS | {"storage": {"save": "bob"}},
        e_waits=PASSES | {"storage": "bob"},
    )
    write(
        tmp_path,
        {"sw.js": "", ".probar/storage/bob.json": '{"app": "", "cookies": [], "origins": [], "indexed_db": []}'},
    )
    statuses = by_name(json.loads(probar("test", "--format", "json").out))
    assert statuses == dict.fromkeys(("a_loads", "b_saves", "c_fresh"), "passed") | {
        "d_fails": "failed",
        "e_waits": "incomplete",
    }
    assert (tmp_path / ".probar/storage/ada.json").stat().st_mode & 0o077 == 0
    assert probar("test", "playbooks/a_loads.yaml", "--workers", "2").code == 0
