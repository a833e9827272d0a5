"""The command itself, on a real pseudo-terminal and without one."""

import asyncio
import os
import signal
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from tests.helpers import DEMO, PROBAR, is_alive, until, write

LEAVE_ALTERNATE_SCREEN, SHOW_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"


class Terminal:
    def __init__(self, arguments):
        import termios

        self.output = b""
        self.outer, self.inner = os.openpty()
        termios.tcsetwinsize(self.inner, (30, 120))
        self.modes = lambda: termios.tcgetattr(self.inner)
        self.first_modes = self.modes()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.inner)
        self.process = subprocess.Popen([*PROBAR, *arguments], **streams, start_new_session=True)

    def read(self):
        self.output += os.read(self.outer, 1 << 16)

    def type(self, keys):
        os.write(self.outer, keys)

    async def sees(self, text):
        await until(lambda: text in self.output, 60)

    async def exit_code(self):
        await until(lambda: self.process.poll() is not None, 60)
        return self.process.returncode


@asynccontextmanager
async def in_terminal(*arguments):
    pytest.importorskip("termios")
    terminal, loop = Terminal(map(str, arguments)), asyncio.get_running_loop()
    loop.add_reader(terminal.outer, terminal.read)
    try:
        yield terminal
    finally:
        loop.remove_reader(terminal.outer)
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.outer)
        os.close(terminal.inner)


@pytest.mark.parametrize(("how", "code"), [(b"q", 0), (b"\x03", 130), ("SIGTERM", 130), ("SIGHUP", 130)])
async def test_leaving_mid_run_restores_the_terminal_and_leaves_no_process(chrome, how, code):
    async with in_terminal("demo", "--port", "0") as terminal:
        await terminal.sees(b"fractal.wasm")
        os.write(terminal.outer, b"5")
        await terminal.sees(b"steps through it")
        os.write(terminal.outer, b"\r")
        await terminal.sees(b"wasm_ready")
        children = psutil.Process(terminal.process.pid).children(recursive=True)
        if isinstance(how, bytes):
            os.write(terminal.outer, how)
        else:
            terminal.process.send_signal(getattr(signal, how))
        assert await terminal.exit_code() == code
        await terminal.sees(LEAVE_ALTERNATE_SCREEN)
        assert SHOW_CURSOR in terminal.output[-300:] and b"Traceback" not in terminal.output
        assert terminal.modes() == terminal.first_modes
        assert len(children) > 2
        await until(lambda: not any(map(is_alive, children)))


async def test_stepping_a_playbook_opens_the_debugger_tab_and_reports_on_exit(chrome):
    async with in_terminal("test", DEMO / "playbooks/fractal-tour.yaml", "--step") as terminal:
        await terminal.sees(b"wasm_ready")
        os.write(terminal.outer, b"c")
        await terminal.sees(b"PASSED")
        os.write(terminal.outer, b"q")
        assert await terminal.exit_code() == 0
        await until(lambda: b"Coverage" in terminal.output.partition(LEAVE_ALTERNATE_SCREEN)[2])


def test_the_first_screen_does_not_wait_for_the_browser_or_the_playbook_model():
    code = "import sys, probar_tui.tui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "textual" in loaded and not {"playwright", "pydantic", "PIL"} & set(loaded)


async def test_no_tui_gives_plain_lines_on_a_terminal(tmp_path):
    async with in_terminal(tmp_path, "--no-tui", "--port", "0") as terminal:
        await terminal.sees(b"HOT RELOAD ACTIVE")
        assert b"\x1b[?1049h" not in terminal.output


def test_with_no_terminal_the_demo_is_served_in_plain_lines_and_keeps_edits(tmp_path):
    folder = tmp_path / "my démo"
    for expected in ("--accent", "mine"):
        command = [*PROBAR, "demo", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            try:
                url = process.stdout.readline().removeprefix("Served at: ").strip()
                assert expected in httpx.get(f"{url}style.css", trust_env=False).text
            finally:
                process.terminate()
        write(folder, {"style.css": "/* mine */"})


def test_the_demo_never_overwrites_a_folder(tmp_path):
    write(tmp_path, {"index.html": "mine"})
    done = subprocess.run([*PROBAR, "demo", tmp_path], capture_output=True, text=True)
    assert (done.returncode, (tmp_path / "index.html").read_text()) == (2, "mine")
    assert "holds other files" in done.stderr


@pytest.mark.parametrize(("word", "said"), [("serv", "Did you mean 'serve'?"), ("no/where", "no such folder")])
def test_a_slip_is_bad_usage(tmp_path, word, said):
    done = subprocess.run([*PROBAR, word], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr


def test_the_wheel_carries_the_styles_the_scripts_and_the_demo(tmp_path):
    source = Path(__file__).parents[2]
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name.removeprefix("probar_tui/") for name in wheel.namelist()}
    assert {"styles/base.tcss", "page/client.js", "scenarios/demo/fractal.wasm"} <= names
    assert "scenarios/demo/playbooks/fractal-tour.yaml" in names


async def test_a_key_applies_a_changed_config(tmp_path):
    write(tmp_path, {"a/first.js": "", "b/second.js": "", "probar.yaml": "root: a"})
    async with in_terminal(tmp_path, "--port", "0") as terminal:
        await terminal.sees(b"first.js")
        write(tmp_path, {"probar.yaml": "root: b"})
        await terminal.sees(b" restart")
        terminal.type(b"\x12")
        await terminal.sees(b"second.js")
        terminal.type(b"q")
        assert await terminal.exit_code() == 0 and terminal.modes() == terminal.first_modes


async def test_a_key_that_is_typed_ahead_reaches_the_new_tab(tmp_path):
    async with in_terminal(write(tmp_path, {"first.js": ""}), "--port", "0") as terminal:
        await terminal.sees(b"first.js")
        terminal.type(b"4\r")
        await terminal.sees(b"A quick load test")
