"""`probar test --watch`, and the progress line, on a terminal."""

import asyncio
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

from tests.cli.suites import PASSES, by_name, suite
from tests.helpers import PROBAR, write
from tests.playbook.harness import as_yaml, holds, steps


async def test_a_save_runs_again_only_what_it_touches(chrome, tmp_path):
    reads = steps(holds("await (await fetch('out.txt')).text() !== 'bad' || null.x"))
    suite(tmp_path, plain=PASSES, reads=reads, shares=PASSES | {"include": "shared.yaml"})
    config = "build: cp main.c out.txt"
    write(tmp_path, {"probar.yaml": config, "main.c": "one", "playbooks/shared.yaml": "functions: {a: '1'}"})
    command = [*PROBAR, "test", "--watch", "--report", ".probar/result.json"]
    process = await asyncio.create_subprocess_exec(
        *command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )

    async def after(files):
        write(tmp_path, files)
        said = (await asyncio.wait_for(process.stderr.readuntil(b"Waiting for a save"), 60)).decode()
        return said if "error:" in said else list(by_name(json.loads((tmp_path / ".probar/result.json").read_text())))

    try:
        assert await after({}) == ["plain", "reads", "shares"]
        assert await after({"main.c": "two"}) == ["reads"]
        assert "shared.yaml:1" in await after({"playbooks/shared.yaml": "functions: {a: '1 +'}"})
        assert await after({"playbooks/shared.yaml": "functions: {a: '2'}"}) == ["shares"]
        assert await after({"playbooks/new.yaml": as_yaml(PASSES)}) == ["new"]
    finally:
        process.send_signal(signal.SIGINT)
        await process.communicate()
    assert process.returncode == 130


def test_a_terminal_shows_progress(chrome, tmp_path):
    suite(tmp_path, a=PASSES, b=PASSES)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*PROBAR, "test"], cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert b" 0/2" in shown and b" 1/2" in shown and b"2 runs: 2 passed" in shown
