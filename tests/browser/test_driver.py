import asyncio
import os
import shlex
import subprocess
import sys
from tempfile import TemporaryDirectory

import psutil
import pytest

from probar_tui.browser.failure import BrowserDied
from probar_tui.browser.launch import chromium
from probar_tui.browser.playwright import driver
from probar_tui.config.browsers import Viewport
from tests.cli.suites import suite
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import PROBAR, is_alive, write
from tests.playbook.harness import holds, steps


async def test_a_frozen_driver_is_ended_and_its_calls_fail(chrome, monkeypatch):
    monkeypatch.setattr(driver, "PING_EVERY_S", 0.1)
    others = set(psutil.Process().children())
    async with chromium(more=[LOOPBACK_ONLY]) as browser:
        tab = await browser.new_tab(Viewport())
        monkeypatch.setattr(driver, "FROZEN_AFTER_S", 1)
        (process,) = set(psutil.Process().children()) - others
        await asyncio.sleep(0.5)  # The ping that is under way has the usual limit.
        process.suspend()
        with pytest.raises(BrowserDied):
            await tab.evaluate("1")


def test_a_killed_driver_leaves_no_browser_no_folder_and_no_raw_line(chrome, tmp_path):
    kill = """import psutil
probar = next(parent for parent in psutil.Process().parents() if "probar_tui" in parent.cmdline())
driver = next(child for child in probar.children() if "run-driver" in child.cmdline())
(browser,) = driver.children()
browser.suspend()  # It would end by itself, but may write to its profile first.
open("browser", "w").write(str(browser.pid))
driver.kill()"""
    killing = steps({"type": "shell", "command": f"{shlex.quote(sys.executable)} kill.py"}, holds("true"))
    write(suite(tmp_path, a=killing), {"kill.py": kill})
    with TemporaryDirectory() as scratch:
        environment = os.environ | {"TMPDIR": scratch, "PROBAR_CHROME_ARGS": f"'{LOOPBACK_ONLY}'"}
        done = subprocess.run(
            [*PROBAR, "test"], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 3 and done.stderr == "", done.stdout + done.stderr
        assert [name for name in os.listdir(scratch) if "playwright" in name or "probar" in name] == []
    browser = int((tmp_path / "browser").read_text())
    assert not any(process.pid == browser and is_alive(process) for process in psutil.process_iter())


def test_a_program_that_only_names_the_drivers_folder_is_left_running(tmp_path):
    profile = str(tmp_path / "profile")
    waiting = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*waiting, profile], **pipes) as other,
        subprocess.Popen([*waiting, "-profile", profile], **pipes) as browser,
    ):
        assert other.stdout.readline() and browser.stdout.readline()
        driver._end_orphans(str(tmp_path))
        assert browser.wait(10) != 0 and other.poll() is None
