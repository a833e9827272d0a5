import json
import shutil
from xml.etree import ElementTree

import pytest

from probar_tui.config.project import open_folder
from probar_tui.playbook.matrix import Matrix
from tests.diagnosis.plants import GO_PANIC
from tests.helpers import DEMO, write
from tests.playbook.harness import as_yaml, book_in, click, machine, page


def steps(**actions):
    return as_yaml({"playbook": {"steps": [{"name": name, "actions": one} for name, one in actions.items()]}})


def ran(probar, *flags):
    done = probar("test", "--format", "json", *flags)
    return done, json.loads(done.out)["runs"]


@pytest.mark.spec("E11", "E19")
def test_every_viewport_and_theme_in_chrome(chrome, probar, tmp_path):
    seen = "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches].join()"
    playbook = steps(look={"type": "assert", "condition": f"{seen} !== '390,true'"})
    write(tmp_path, {"index.html": page(), "playbooks/a.yaml": playbook})
    done, runs = ran(probar, "--browsers", "chrome", "--viewports", "mobile,900x500", "--themes", "light,dark")
    assert [one["viewport"] for one in runs] == ["390x844", "390x844", "900x500", "900x500"]
    assert {one["browser"].split()[0] for one in runs} == {"chromium"} and done.code == 1
    rows = [line for line in done.err.splitlines() if line.startswith("│ a ")]
    assert ["failed" in row for row in rows] == [False, True, False, False] and "390x844 dark" in rows[1]


@pytest.mark.spec("E12")
def test_a_missing_browser(chrome, probar, tmp_path, monkeypatch):
    write(tmp_path, {"index.html": page(a=""), "playbooks/a.yaml": steps(a=click("a"))})
    monkeypatch.setenv("PROBAR_FIREFOX", str(tmp_path / "absent"))
    done = probar("test", "--browsers", "chrome,firefox")
    assert done.code == 3 and "playwright install firefox" in done.err and "PASSED" not in done.out
    write(tmp_path, {"probar.yaml": "browsers: firefox, chrome"})
    done = probar("test")
    assert done.code == 3 and "playwright install firefox" in done.err and "PASSED" in done.out


@pytest.mark.timeout(300)
def test_the_demos_tour_in_three_engines(chrome, firefox, safari, probar, tmp_path):
    shutil.copytree(DEMO, tmp_path, dirs_exist_ok=True)
    done, runs = ran(probar, "playbooks/fractal-tour.yaml", "--browsers", "chrome,firefox,safari", "--parallel")
    assert done.code == 0, done.err
    assert [one["browser"].split()[0].removesuffix("gtk") for one in runs] == ["chromium", "firefox", "webkit"]


@pytest.mark.parametrize("name", ["firefox", "safari"])
def test_another_engine_fails_what_is_wrong_and_passes_nothing_that_it_cannot_do(name, request, probar, tmp_path):
    request.getfixturevalue(name)
    is_dark = {"type": "assert", "condition": "matchMedia('(prefers-color-scheme: dark)').matches"}
    files = {
        "index.html": page(
            boom="setTimeout(() => { throw new Error('planted') })", body="<input id=bare style=outline:0>"
        ),
        "playbooks/a.yaml": steps(boom=[click("boom"), {"type": "wait", "selector": "#never"}]),
        "playbooks/b.yaml": steps(dark=is_dark, swipe={"type": "swipe", "selector": "#out", "direction": "left"}),
        "playbooks/c.yaml": steps(picture={"type": "snapshot"}, names={"type": "accessible", "checks": "labels"}),
        "playbooks/d.yaml": steps(
            seen={"type": "accessible", "checks": "focus", "selector": "#boom"},
            unseen={"type": "accessible", "checks": "focus"},
        ),
    }
    write(tmp_path, files)
    done, runs = ran(probar, "--browsers", name, "--themes", "dark", "--update-snapshots")
    found = [[step["status"] for step in one["steps"][1:]] for one in runs]
    assert found == [["failed"], ["passed", "unsupported"], ["passed", "failed"], ["passed", "failed"]], done.err
    assert done.code == 1 and "planted" in done.err and "#bare" in done.err


def test_typing_replaces_a_number_in_firefox(firefox, probar, tmp_path):
    typing = [{"type": "type", "selector": "#n", "text": 5}, {"type": "assert", "condition": "text('#n') === '5'"}]
    write(tmp_path, {"index.html": page(body="<input id=n type=number value=1>"), "a.yaml": steps(a=typing)})
    assert probar("test", "a.yaml", "--browsers", "firefox").code == 0


def test_a_browsers_file(tmp_path):
    text = """browsers: {chrome: {enabled: true, versions: [beta]}, Firefox: , edge: {enabled: false}}
test_matrix: [{browser: chrome, viewport: {width: 800, height: 600}}, {browser: firefox}, {browser: edge}]"""
    matrix = Matrix(open_folder(write(tmp_path, {"browsers.yaml": text})))
    lanes = matrix.browser_configs(book_in(tmp_path, machine("a: x > y")))
    assert [lane.label for lane in lanes] == ["chrome 800x600", "firefox 1280x720"]
    assert "versions" in matrix.warnings[0].message


def test_an_html_drag_in_firefox_drops_or_is_unsupported(firefox, probar, tmp_path):
    body = """<p id=a draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'x')">a</p>
        <p id=b ondragover="event.preventDefault()" ondrop="event.preventDefault(); say('dropped')">b</p>"""
    dropped = {"type": "assert", "condition": "text('#out') === 'dropped'"}
    playbook = steps(drag={"type": "drag", "selector": "#a", "to": "#b"}, dropped=dropped)
    write(tmp_path, {"index.html": page(body=body), "playbooks/a.yaml": playbook})
    _, (run,) = ran(probar, "--browsers", "firefox")
    assert run["status"] == "passed" or run["steps"][1]["status"] == "unsupported"


def test_each_engine_hears_a_silent_crash_and_has_a_language(chrome, firefox, safari, probar, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    code = "new Intl.NumberFormat(navigator.language)"
    playbook = steps(crash=[click("a"), {"type": "wait", "condition": "false"}])
    write(tmp_path, {"index.html": page(code, a=GO_PANIC), "playbooks/a.yaml": playbook})
    _, runs = ran(probar, "--browsers", "chrome,firefox,safari", "--report", "r.xml")
    assert [run["steps"][1]["message"][:29] for run in runs] == ["The Go program panicked: boom"] * 3
    cases = [
        (case.get("classname"), case.get("name")) for case in ElementTree.parse(tmp_path / "r.xml").iter("testcase")
    ]
    assert len(set(cases)) == len(cases)


def test_each_run_meets_the_same_faults(chrome, probar, tmp_path):
    playbook = steps(outage={"type": "assert", "condition": "text('#out') === '503'"})
    files = {
        "index.html": page("fetch('a.txt').then((reply) => say(reply.status))"),
        "a.txt": "",
        "playbooks/a.yaml": playbook,
    }
    write(tmp_path, files | {"probar.yaml": "faults: [{path: /a.txt, status: 503, times: 1}]"})
    assert ran(probar, "--themes", "light,dark")[0].code == 0
