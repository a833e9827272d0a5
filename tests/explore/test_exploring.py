"""`probar explore` on small pages."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.helpers import PROBAR, write
from tests.instruments.apps import SOURCE, STREAMED, WASM
from tests.playbook.harness import as_yaml, machine, page, script, steps

pytestmark = pytest.mark.timeout(150)
BUGS = """<div id=host></div><script>
host.attachShadow({mode: "open"}).innerHTML = "<button>Arm</button>";
host.shadowRoot.firstChild.onclick = () => window.armed = true;
</script><iframe srcdoc="<button onclick='if (parent.armed && parent.BUG) null.fire()'>Fire</button>"></iframe>"""


def probar(folder, *arguments):
    return subprocess.run([*PROBAR, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def explored(folder, files, *flags, actions=60):
    done = probar(write(folder, files), "explore", "--seed=1", f"--max-actions={actions}", "--format=json", *flags)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_finding_is_short_and_fails_until_it_is_mended(chrome, tmp_path):
    code, result = explored(tmp_path, {"index.html": page("window.BUG = true", body=BUGS)}, actions=150)
    (finding,) = result["findings"]
    assert (code, finding["kind"], finding["actions"]) == (1, "crash", 2)
    assert probar(tmp_path, "test", finding["playbook"]).returncode == 1
    write(tmp_path, {"index.html": page(body=BUGS)})
    assert probar(tmp_path, "test", finding["playbook"]).returncode == 0


def test_a_sound_app_passes_with_what_was_reached_and_sends_nothing_away(chrome, tmp_path):
    start = f"(async () => {{ window.till = ({STREAMED}).exports }})()"
    away = "if ((await fetch('http://localhost:1/a', {method: 'POST'})).status !== 204) throw Error('sent')"
    files = {
        "index.html": page(start, buy="till.price(1)", send=away, wipe="null.wipe()"),
        "till.wasm": WASM,
        "till.c": SOURCE,
    }
    code, result = explored(tmp_path, files, "--avoid", "#wipe")
    assert code == 0 and result["lines"]["covered"] > 0 and not result["unconfirmed"], result
    assert "http://localhost:1/*" in result["notes"][0]
    assert json.loads((tmp_path / ".probar/explore.json").read_text())["sequences"]


def test_what_only_a_made_up_event_causes_is_no_finding(chrome, tmp_path):
    code, result = explored(tmp_path, {"index.html": page(go="if (!window.event.isTrusted) null.x")}, actions=1)
    assert code == 0 and len(result["unconfirmed"]) == 1 and not (tmp_path / "playbooks").exists()


@pytest.mark.parametrize(("code", "kind"), [("go('done')", "forbidden"), ("say(1)", "invariant")])
def test_a_playbooks_rules_are_held(chrome, tmp_path, code, kind):
    rules = {"idle": ["text('#out') === '0'"]}
    book = machine("start: idle > busy", states=rules, forbidden=[{"from": "idle", "to": "done"}])
    book["machine"]["states"]["done"] = {}
    book["machine"]["transitions"].append({"id": "end", "from": "busy", "to": "done"})
    files = {"index.html": page(start=code), "a.yaml": as_yaml(book)}
    _, result = explored(tmp_path, files, "--playbook", "a.yaml", actions=1)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["actions"]) == (kind, 1)
    with open(finding["playbook"]) as file:
        assert yaml.safe_load(file)["machine"]["forbidden"]


def test_a_start_that_blocks_the_page_is_no_hang_in_any_page(chrome, tmp_path):
    html = """<!doctype html><body><script>
    setTimeout(() => {
      for (const end = Date.now() + 5500; Date.now() < end; );
      document.body.append(Object.assign(document.createElement("button"), { textContent: "Go" }));
    }, 500);
    </script>"""
    _, result = explored(tmp_path, {"index.html": html}, actions=100)
    assert result["actions"] >= 100 and result["findings"] == result["unconfirmed"] == []


def test_nothing_to_act_on_is_no_pass(chrome, tmp_path):
    code, result = explored(tmp_path, {"index.html": "<p>Hello"}, "--duration=1s")
    assert (code, result["passed"], result["actions"]) == (1, False, 0)


def test_another_machine_needs_a_flag(tmp_path):
    done = probar(tmp_path, "explore", "--url", "http://app.invalid/")
    assert done.returncode == 2 and "--allow-remote" in done.stderr


def test_a_leak_is_a_finding_where_fail_on_names_it(chrome, tmp_path):
    html = page(f"(async () => {{ window.till = ({STREAMED}).exports }})()", serve="till.serve(1)")
    files = {"index.html": html, "till.wasm": WASM, "till.c": SOURCE, "probar.yaml": "fail_on: [leak]"}
    _, result = explored(tmp_path, files, actions=8)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["frames"][0]["function"]) == ("leak", "keep_receipt") and finding["actions"] <= 6


@pytest.fixture
def backend(tmp_path):
    """Another server for the folder. Gives its address, and the paths that were posted to it."""
    posted = []

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.append(self.path)
            self.send_error(500)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", posted
        server.shutdown()


def test_a_server_of_the_users_gets_no_write(chrome, tmp_path, backend):
    url, posted = backend
    save = "await fetch('/save', {method: 'POST'}); location.reload()"
    html = page("onpagehide = () => navigator.sendBeacon('/bye')", save=save)
    code, result = explored(tmp_path, {"index.html": html}, "--url", url, "--avoid", "#typo", actions=3)
    assert (code, posted) == (0, [])
    assert "POST /save" in result["notes"][0] and "#typo" in result["notes"][-1]


def test_mocks_answer_for_a_server_of_the_users(chrome, tmp_path, backend):
    url, posted = backend
    book = steps(script("await fetch('/save', {method: 'POST'})"), top={"mocks": [{"url": "/save", "status": 200}]})
    write(tmp_path, {"index.html": page(), "a.yaml": as_yaml(book)})
    assert (probar(tmp_path, "test", "a.yaml", "--url", url).returncode, posted) == (0, [])


def test_a_bad_selector_to_avoid_is_refused(tmp_path):
    done = probar(tmp_path, "explore", "--avoid", "[[[")
    assert done.returncode == 2 and "to be avoided" in done.stderr
