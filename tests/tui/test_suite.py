"""The Debugger tab with several playbooks, the page as text, and true pixels."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pytest

from tests.cli.suites import PASSES
from tests.helpers import PROBAR, until, write
from tests.playbook.harness import as_yaml, click, page, script, steps

pytestmark = pytest.mark.usefixtures("chrome")

BREAKS = steps(first=click("save"), second=script("throw Error('boom')"), third=click("save"))
SITE = {
    "index.html": page(body="<label>Width <input value=200></label>", save="say('saved')"),
    "playbooks/breaks.yaml": as_yaml(BREAKS),
    "playbooks/works.yaml": as_yaml(PASSES),
}


async def test_run_all_then_the_failed_then_open_the_failure(dashboard):
    async with dashboard(SITE, size=(160, 40)) as user:
        await user.press("5")
        await user.sees("run all")
        assert "run failed" not in user.screen and "Machine" not in user.screen
        await user.press("a")
        await user.sees(
            "✗ breaks", "✓ works", "1 failed, 1 passed", "Last run: failed at 'second', line", "Page when it failed"
        )
        await user.press("f")
        await user.sees("0 of 1")
        await user.sees("━ 1 failed ━", "run failed")
        await user.press("right")
        await user.sees("Failed: second", "boom", "✓ first", "retry")


async def test_the_page_as_text_gives_a_rows_selector(dashboard):
    async with dashboard(SITE) as user:
        await user.press("5")
        await user.sees("steps through it")
        await user.press("enter")
        await user.sees("Next: first")
        await user.press("i")
        await user.sees('button "save"', 'textbox "Width" = 200', 'role=button[name="save"]')
        await user.press("end", "y")
        await until(lambda: user.app.clipboard == "label=Width")
        await user.press("enter")
        await user.sees(" saved ")


@pytest.mark.parametrize(
    ("answer", "drawn"),
    [(b"\x1b[?62;4;22c", b"\x1bP"), (b"\x1b_Gi=1;OK\x1b\\\x1b[?62;c", b"\x1b_Gi="), (b"\x1b[?62;22c", "▄".encode())],
    ids=["sixel", "kitty", "plain"],
)
def test_the_page_is_drawn_as_the_terminal_says_it_can(tmp_path, answer, drawn):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 30, 120, 1200, 600))
    environment = {name: value for name, value in os.environ.items() if name not in ("TMUX", "STY")} | {"TERM": "xterm"}
    command = [*PROBAR, "test", "playbooks/works.yaml", "--step"]
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=write(tmp_path, SITE), env=environment, **terminal) as process:
        shown, end_s = b"", time.monotonic() + 60
        try:
            while drawn not in shown.partition(b"\x1b[?1049h")[2] and time.monotonic() < end_s:
                chunk = os.read(ours, 2**16) if select.select([ours], [], [], 1)[0] else b""
                shown += chunk
                if b"\x1b[c" in chunk:
                    os.write(ours, answer if b"a=q" in chunk else answer.rpartition(b"\\")[2])
        finally:
            process.terminate()
            while process.poll() is None:
                if select.select([ours], [], [], 0.1)[0]:
                    os.read(ours, 2**16)
            os.close(ours)
            os.close(theirs)
    assert drawn in shown.partition(b"\x1b[?1049h")[2]
