"""`test --coverage`, `mutate`, and merging their shards."""

import json
import subprocess

import pytest

from probar_tui.mutation.choosing import changed_since
from probar_tui.mutation.results import Mutation, Tried
from tests.helpers import write
from tests.instruments.apps import SUITE, line_of, project
from tests.playbook.harness import holds


@pytest.fixture(autouse=True)
def suite(tmp_path):
    write(tmp_path, SUITE)


def test_shards_are_merged_into_a_table_lcov_html_and_a_gate(probar, chrome, tmp_path):
    for shard in (1, 2):
        assert probar("test", "--coverage", "--shard", f"{shard}/2", "--report", f"{shard}.json").code == 0
    done = probar(
        "merge",
        "1.json",
        "2.json",
        "--min-coverage",
        "90",
        *(f"--report=all.{kind}" for kind in ("lcov", "html", "xml", "json")),
    )
    assert done.code == 1 and "till.c" in done.out and "and must be 90%" in done.out
    lcov = (tmp_path / "all.lcov").read_text().splitlines()
    assert {"SF:till.c", f"DA:{line_of('// bulk')},1", f"DA:{line_of('// postage')},1", "FNDA:0,refund"} <= set(lcov)
    assert (
        f'class="missed"><td>✗<td>{line_of("// never called")}<td>  return total - 1;'
        in (tmp_path / "all.html").read_text()
    )
    assert "must be 90%" in (tmp_path / "all.xml").read_text()
    lines = json.loads((tmp_path / "all.json").read_text())["code_coverage"]["lines"]
    assert {f"LH:{lines['covered']}", f"LF:{lines['total']}"} <= set(lcov)
    assert probar("merge", "1.json", "2.json", "--min-coverage", "30").code == 0


def test_each_fate_of_a_mutant(probar, chrome, tmp_path, monkeypatch):
    monkeypatch.setattr("probar_tui.runner.monitor.ASSERTION_WAIT_S", -1)
    done = probar(
        "mutate",
        *(f"--only={name}" for name in ("price", "tax", "refund")),
        "--min",
        "90",
        "--report",
        "a.json",
        "--workers",
        "2",
    )
    found = json.loads((tmp_path / "a.json").read_text())["mutants"]
    fates = {(mutant["line"], mutant["change"]): (mutant["status"], mutant["killed_by"]) for mutant in found}
    assert fates[line_of("// bulk"), "- became +"] == ("killed", "bulk")
    assert fates[line_of("// postage"), "a store was dropped"] == ("killed", "small")
    assert fates[line_of("// unchecked"), "5 became 4"] == ("survived", None)
    assert fates[line_of("// never called"), "- became +"] == ("not_covered", None)
    assert fates[line_of("count > 9"), "a comparison was reversed"][0] == "killed" and len(found) == 16
    assert done.code == 1 and "return total / 5;" in done.out and "not noticed by small" in done.out
    assert not list((tmp_path / ".probar").glob("runs/*mutant*"))


def test_a_loop_is_a_timeout_and_shards_add_up(probar, chrome, tmp_path, monkeypatch):
    monkeypatch.setattr("probar_tui.runner.monitor.ASSERTION_WAIT_S", -1)
    monkeypatch.setattr("probar_tui.mutation.trial.GRACE_S", 1.5)
    for shard in (1, 2):
        chosen = ("playbooks/bulk.yaml", "--only=count_down", "--max", "4", "--seed", "1")
        assert probar("mutate", *chosen, "--shard", f"{shard}/2", "--report", f"{shard}.json").code == 0
    merged = json.loads(probar("merge", "1.json", "2.json", "--format", "json").out)
    assert len(merged["mutants"]) == 4 and "timeout" in {mutant["status"] for mutant in merged["mutants"]}
    assert merged["interval"][0] < merged["score"] <= merged["interval"][1]
    assert probar("merge", "1.json").code == 1


def test_no_mutant_is_tried_on_a_suite_that_fails(probar, chrome, tmp_path, impatient):
    write(tmp_path, project(wrong=[holds("till.price(1) === 0")]))
    done = probar("mutate", "playbooks/wrong.yaml")
    assert done.code == 1 and "does not pass unchanged" in done.out


def test_since_keeps_to_changed_lines(tmp_path):
    write(tmp_path, {"é a.c": "1\n2\n3\n"})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    write(tmp_path, {"é a.c": "1\nnew\nnewer\n3\n", "b.c": "1\n"})
    is_changed = changed_since(tmp_path, "HEAD")
    assert [line for line in range(1, 5) if is_changed(tmp_path / "é a.c", line)] == [2, 3]
    assert is_changed(tmp_path / "b.c", 1) and not is_changed(tmp_path / "till.c", 1)


def test_a_samples_interval_is_wilsons():
    tried = [
        Tried(id="", file="", line=1, column=1, function="", change="", status=status)
        for status in ["killed"] * 15 + ["survived"] * 5
    ]
    assert Mutation(mutants=tried, possible=10**9, chosen=20).interval == pytest.approx((53.1, 88.8), abs=0.1)
    assert Mutation(mutants=tried, possible=20, chosen=20).interval is None


def test_a_playbook_that_cannot_run_twice_kills_nothing(probar, chrome, tmp_path):
    write(tmp_path, project(once=[holds("till.price(1) > -999"), {"type": "shell", "command": "mkdir made"}]))
    done = probar("mutate", "playbooks/once.yaml", "--only", "price", "--min", "50")
    assert done.code == 3 and "run again with no mutant" in done.out and "100%" not in done.out
