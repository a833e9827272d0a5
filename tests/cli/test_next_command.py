"""The last line of a result names a command, and that command works."""

import re
import shlex

from tests.cli.suites import PASSES, suite
from tests.cli.test_manual import assert_parses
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
