"""A disk that takes nothing more: the results are still printed, and what was stored is as it was."""

import subprocess
import sys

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
