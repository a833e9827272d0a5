"""What users stored with format version 1. The files in `tests/stored/` never change; a new version gets new ones.

The recording, the baseline and the score history are opened by the tests of their commands.
"""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored"


@pytest.fixture(autouse=True)
def project(tmp_path):
    shutil.copytree(STORED / "project-v1", tmp_path, dirs_exist_ok=True)


def test_the_config_the_playbook_and_its_snapshot(chrome, probar):
    done = probar("test", "--format", "json")
    (run,) = json.loads(done.out)["runs"]
    assert (done.code, run["viewport"], run["path"]) == (0, "400x300", ["off", "on"]), done.err
    assert "The picture matches" in done.out and "warning" not in done.err


def test_the_scenario_and_its_result(probar):
    done = probar("load-test", "--scenario", "scenarios/visit.yaml")
    assert done.code == 0 and "warning" not in done.err, done.err
    done = probar("load-test", "compare", *[STORED / "load-v1.json"] * 2, "--format", "json")
    assert done.code == 0 and all(one["before"] is not None for one in json.loads(done.out)["metrics"])


@pytest.mark.parametrize(
    "command",
    [["tree"], ["lint"], ["score"], ["test", "--list"], ["validate", "--static"], ["load-test", "compare", "a", "a"]],
    ids=" ".join,
)
def test_a_report_replaces_an_earlier_one(probar, tmp_path, command):
    for name in ("a", "r.json"):
        shutil.copy(STORED / "load-v1.json", tmp_path / name)
    for _ in range(2):
        assert probar(*command, "--report", "r.json").code == 0
