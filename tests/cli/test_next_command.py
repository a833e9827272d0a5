"""The last line of a result names a command, and that command works."""

import re
import shlex

from probar_tui.diagnosis import boot
from tests.cli.suites import PASSES, suite
from tests.cli.test_manual import assert_parses
from tests.helpers import write
from tests.playbook.harness import script, steps


def suggested(done):
    assert_parses(line := re.fullmatch(r"Next, to .*?: (probar .*)", done.out.splitlines()[-1])[1])
    return shlex.split(line)[1:]


def test_each_command_leads_to_the_next(chrome, probar, tmp_path):
    suite(tmp_path, a=PASSES)
    words = suggested(probar("validate", "--static", "playbooks/a.yaml"))
    assert words == ["test", "playbooks/a.yaml"]
    assert suggested(probar(*words, "--report", "r.txt")) == [*words, "--coverage"]
    assert "Next" not in (tmp_path / "r.txt").read_text()
    words = suggested(probar("record", "--playbook", "playbooks/a.yaml", "-o", "a b.probar-recording"))
    assert "identical" in probar(*words).out


def test_a_failure_leads_to_the_debugger_and_json_stays_json(chrome, probar, tmp_path):
    suite(tmp_path, b=steps(script("null.x")))
    assert suggested(probar("test")) == ["test", "playbooks/b.yaml", "--debug"]
    assert "Next" not in probar("test", "--format", "json").out
    assert suggested(probar("mutate")) == ["test", "playbooks/b.yaml", "--debug"]


def test_a_shard_leads_to_the_merge_of_its_like(chrome, probar, tmp_path):
    suite(tmp_path, a=PASSES)
    assert suggested(probar("test", "--shard", "1/2", "--report", "out/part-1.json")) == ["merge", "out/part-*.json"]


def test_a_folder_with_no_page_names_the_one_inside_it(chrome, probar, tmp_path):
    write(tmp_path, {"www/index.html": ""})
    assert "There is one in www." in probar("check").out


def test_the_score_leads_to_its_verification(probar, tmp_path):
    suite(tmp_path / "app", a=PASSES)
    assert suggested(probar("score", "app")) == ["score", "app", "--verify"]


def test_a_flag_that_is_refused_is_named_as_it_was_typed(probar, tmp_path):
    suite(tmp_path, a=PASSES)
    assert "--threshold is for a run" in probar("validate", "--static", "--threshold", "1MB").err


def test_an_app_that_loads_its_module_late_leads_to_a_recording(chrome, probar, tmp_path, monkeypatch):
    monkeypatch.setattr(boot, "IDLE_S", 1)
    write(tmp_path, {"dist/index.html": "<p>Open a file to begin"})
    assert suggested(probar("check", "dist")) == ["init", "dist"]
    assert suggested(probar("init", "dist"))[:2] == ["record", "dist"]
