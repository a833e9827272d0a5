"""The seams of a run, used as docs/architecture.md describes them."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from probar_tui.browser.failure import FailureKind
from probar_tui.runner.runner import Runner
from tests.helpers import write
from tests.playbook.harness import as_yaml, click, in_browser, machine, page, script

ROOT = Path(__file__).parents[2]
REGISTRATIONS = {
    "actions": ("nudge", "    pointer.Click\n", "    pointer.Click | nudge.Nudge\n"),
    "runner/hooks": ("counter", "= (\n", "= (counter.ActionCounter,\n"),
    "runner/sources": ("twice", "= (\n", "= (twice.Twice,\n"),
}


def test_the_architecture_pages_examples_work(chrome, tmp_path):
    package = shutil.copytree(ROOT / "probar_tui", tmp_path / "probar_tui")
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    write(tmp_path, dict(re.findall(r"```python\n# (\S+)\n(.*?)```", manual, re.DOTALL)))
    for folder, (name, old, new) in REGISTRATIONS.items():
        registry = package / folder / "registry.py"
        registry.write_text(f"from . import {name}\n" + registry.read_text().replace(old, new))
    steps = [{"name": "down", "actions": [{"type": "nudge", "pixels": 70}]}]
    budget = {"name": "scrolled", "condition": "scrollY === 140"}
    playbook = {"name": "down twice", "playbook": {"steps": steps}, "performance_assertions": [budget]}
    write(tmp_path, {"app/index.html": '<p style="height: 9000px">', "app/p.yaml": as_yaml(playbook)})
    command = [sys.executable, "-m", "probar_tui", "test", "app/p.yaml", "--root", "app"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "It took 3 actions." in done.stdout, done.stdout + done.stderr


def test_reading_a_playbook_does_not_import_playwright():
    code = "import sys, probar_tui.playbook.load, probar_tui.playbook.static; print('playwright' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@in_browser
@pytest.mark.parametrize(
    ("action", "kind"),
    [
        ({"type": "upload", "selector": "#go", "path": "none.txt"}, FailureKind.ACTION),
        ({"type": "assert", "condition": "false"}, FailureKind.CHECK),
        (click("nothing"), FailureKind.TIMEOUT),
        (script("setTimeout(() => null.x); await new Promise(() => {})"), FailureKind.APP_ERROR),
    ],
)
async def test_a_failed_step_says_what_kind_of_failure_it_was(site, impatient, action, kind):
    result = await site.play({"playbook": {"steps": [{"actions": [action], "timeout": "2s"}]}}, page(go=""))
    assert [step.failure_kind for step in result.steps] == [None, kind]


@in_browser
async def test_a_wrong_change_of_state_has_its_own_kind(site):
    result = await site.play(machine("start: idle > busy"), page(start="go('lost')"))
    assert result.steps[1].failure_kind is FailureKind.TRANSITION


@in_browser
async def test_a_snapshot_needs_no_debugger_and_no_recorder(site):
    drawing = "let n = 0; requestAnimationFrame(function draw() { say(++n); requestAnimationFrame(draw) })"
    playbook = {"playbook": {"steps": [{"actions": [{"type": "wait", "ms": 200}, {"type": "snapshot"}]}]}}
    site.environment = replace(site.environment, updates_snapshots=True)
    first = await Runner(site.run(playbook, page(drawing, go=""))).play()
    site.environment = replace(site.environment, updates_snapshots=False)
    second = await Runner(site.run(playbook)).play()
    assert second.status == "passed" and second.baselines, (first.steps, second.steps)
