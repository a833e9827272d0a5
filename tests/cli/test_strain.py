"""A disk, a pipe or a process fails: the results are still printed, and what was stored is as it was."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.helpers import PROBAR, write
from tests.score.projects import PAGE, book

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs ulimit and /dev/full")
STORED = {
    "index.html": PAGE,
    "playbooks/a.yaml": book(),
    "scores.jsonl": '{"timestamp": "2026-01-01T00:00:00Z", "total": 5}\n',
    "baseline.json": '{"parse_ms": 3}',
    "new.json": '{"parse_ms": 4}',
    "report.json": "{}",
}


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ("score --history scores.jsonl", "Overall Score"),
        ("lint --report report.json", "files checked"),
        ("bench --metrics new.json --update-baseline", "parse_ms"),
        ("load-test --duration 1s --users 1 --report report.json", "p95"),
    ],
)
def test_a_file_that_cannot_be_written(tmp_path, arguments, result):
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *PROBAR, *arguments.split()]
    done = subprocess.run(command, cwd=write(tmp_path, STORED), capture_output=True, text=True, check=False)
    assert done.returncode == 3 and "Cannot write this file" in done.stderr and result in done.stdout, done
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert {path.relative_to(tmp_path).as_posix(): path.read_text() for path in files} == STORED


def test_output_sent_to_a_full_disk(tmp_path):
    with open("/dev/full", "w") as full:
        command = [*PROBAR, "score", "--format", "json", write(tmp_path, STORED)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 3 and "No space left" in done.stderr and "Traceback" not in done.stderr, done


def test_a_reader_that_goes_away_stops_the_run(chrome, tmp_path):
    slow = "playbook: {steps: [{actions: {type: wait, ms: 1s}}, {timeout: 9m, actions: {type: wait, ms: 8m}}],"
    write(tmp_path, {"index.html": PAGE, "playbooks/a.yaml": slow + " teardown: {type: shell, command: touch torn}}"})
    with subprocess.Popen([*PROBAR, "test"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            process.stdout.readline()
            process.stdout.close()
            assert process.wait(60) == 130 and (tmp_path / "torn").exists()
        finally:
            process.kill()


@pytest.mark.parametrize("command", ["test", "load-test", "check"])
def test_a_killed_build_leaves_no_green_report(probar, tmp_path, command):
    write(tmp_path, STORED | {"probar.yaml": "build: kill -9 $$", "out.xml": "<testsuites/>"})
    done = probar(command, "--report", "out.xml", "--format", "json")
    assert done.code == 1 and json.loads(done.out)["passed"] is False
    assert 'failures="1"' in (report := (tmp_path / "out.xml").read_text()) and "killed by signal 9" in report


def test_the_local_apps_server_dies_under_load(tmp_path):
    command = [*PROBAR, "load-test", "--duration", "59s", "--rate", "20"]
    with psutil.Popen(command, cwd=write(tmp_path, STORED), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        next(one for one in process.children() if "probar_tui.load.target" in one.cmdline()).kill()
        out, _ = process.communicate(timeout=50)
    assert process.returncode == 3 and b"The server stopped" in out and b"INCOMPLETE" in out
