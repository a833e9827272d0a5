"""A slip in a playbook or on the command line costs no file, and earns no pass."""

import json
import socket

import pytest

from tests.helpers import write
from tests.playbook.harness import page

STEP = "playbook: {steps: [{actions: {type: script, code: 1}%s}]}\n"
SNAPSHOT = "playbook: {steps: [{name: s, actions: {type: snapshot}}]}"


@pytest.fixture(autouse=True)
def app(tmp_path):
    write(tmp_path, {"index.html": page(), "playbooks/a.yaml": STEP % ""})


@pytest.fixture
def nobody():
    """An address of ours at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def test_a_check_that_is_misspelt_or_misplaced_leaves_the_run_incomplete(chrome, probar, tmp_path):
    books = {
        "playbooks/a.yaml": STEP % ", notes: mine" + "performance: {max_load_time_ms: 1, min_duration_ms: 1}",
        "playbooks/b.yaml": STEP % ", assertions: [{type: script, expression: false}]",
        "playbooks/c.yaml": STEP % "" + "performance: {max_memory: 1}",
    }
    write(tmp_path, books)
    done = probar("test", "--format", "json")
    assert [one["status"] for one in json.loads(done.out)["runs"]] == ["passed", "incomplete", "incomplete"]
    assert done.code == 1 and "Did you mean 'max_memory_mb'?" in done.err
    assert (tmp_path / ".probar/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "record --headless --output playbooks/a.yaml",
        "load-test --stream playbooks/a.yaml",
        "bench --metrics b.json --baseline b.json --report b.json",
    ],
)
def test_no_output_replaces_a_file_of_another_kind(probar, tmp_path, arguments):
    write(tmp_path, {"b.json": '{"a": 1}'})
    assert probar(*arguments.split()).code == 2
    assert (tmp_path / "playbooks/a.yaml").read_text() == STEP % "" and (tmp_path / "b.json").read_text() == '{"a": 1}'


@pytest.mark.parametrize(
    ("arguments", "code", "key"),
    [("test absent.yaml", 2, "runs"), ("test", 3, "runs"), ("load-test --url {}", 3, "total_requests")],
)
def test_a_command_with_no_result_leaves_no_green_report(probar, tmp_path, monkeypatch, nobody, arguments, code, key):
    monkeypatch.setenv("PROBAR_CHROME", str(tmp_path / "absent"))
    write(tmp_path, {"out.json": '{"passed": true}'})
    assert probar(*arguments.format(nobody).split(), "--report", "out.json").code == code
    report = json.loads((tmp_path / "out.json").read_text())
    assert report["passed"] is False and report["error"]["message"] and not report[key]


def test_playbooks_of_one_name_never_share_snapshots(chrome, probar, tmp_path):
    write(tmp_path, {f"{folder}/ui.yaml": SNAPSHOT for folder in ("playbooks/x", "playbooks/y", "x", "y")})
    write(tmp_path, {"probar.yaml": ""})
    assert probar("test", "playbooks/x/ui.yaml", "playbooks/y/ui.yaml", "--update-snapshots").code == 0
    assert sorted(one.name for one in (tmp_path / "snapshots").iterdir()) == ["x-ui", "y-ui"]
    done = probar("test", "x/ui.yaml", "y/ui.yaml")
    assert done.code == 2 and "Rename one" in done.err


def test_a_replay_with_no_server_is_the_machines_fault(chrome, probar, nobody):
    assert probar("record", "--playbook", "playbooks/a.yaml", "--output", "a.probar-recording").code == 0
    done = probar("replay", "a.probar-recording", "--url", nobody)
    assert done.code == 3 and "Changed since" not in done.out


def test_a_baseline_outlives_a_second_playbook(chrome, probar, tmp_path):
    def statuses(*arguments):
        done = probar("bench", *arguments, "--repeats", "3", "--threshold", "9999%", "--format", "json")
        return {one["name"]: one["status"] == "new" for one in json.loads(done.out)["metrics"]}

    ((name, is_new),) = statuses().items()
    write(tmp_path, {"playbooks/b.yaml": STEP % ""})
    assert is_new and statuses("--update-baseline") == {f"a.{name}": False, f"b.{name}": True}
    assert statuses("playbooks/b.yaml", "--update-baseline") == {f"b.{name}": False}
    write(tmp_path, {"playbooks/c.yaml": STEP % ""})
    assert statuses("playbooks/c.yaml", "--update-baseline") == {f"c.{name}": True}
    assert probar("bench", "absent.yaml", "--report", "baseline.json").code == 2
    assert json.loads((tmp_path / "baseline.json").read_text())["metrics"].keys() == {f"{one}.{name}" for one in "abc"}


def test_a_load_test_says_what_it_did_not_exercise(probar, tmp_path):
    requests = "[{path: /playbooks}, {path: /rare, weight: 0.001}]"
    write(tmp_path, {"s.yaml": f"stages: [{{duration: 1s, rate: 1}}]\nrequests: {requests}"})
    notes = " ".join(json.loads(probar("load-test", "--scenario", "s.yaml", "--format", "json").out)["notes"])
    assert "1 request got a redirect" in notes and "Never sent: /rare" in notes


@pytest.mark.parametrize("command", ["bench", "record --playbook playbooks/a.yaml --output a.probar-recording"])
def test_no_server_is_the_machines_fault(chrome, probar, nobody, command):
    assert probar(*command.split(), "--url", nobody).code == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [("package.json", '{"name": "app"}'), ("levels.json", "[1, 2]"), ("pom.xml", "<project/>"), ("a.html", "<p>")],
)
def test_a_report_replaces_no_file_of_another_kind(probar, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    done = probar("test", "--report", name)
    assert done.code == 2 and "would be lost" in done.err and (tmp_path / name).read_text() == content
