"""Ten minutes of edits, reloads and load with the dashboard open: its memory and its open files."""

import asyncio
import re
import shutil
import subprocess
import time
from itertools import count

import psutil
from playwright.async_api import async_playwright

from probar_tui.browser.launch import provided
from tests.benchmarks.peers import show
from tests.cli.test_dashboard import in_terminal
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import DEMO, until, write

MINUTES = 10
SCENARIO = "stages: [{duration: 8s, rate: 100}]\nrequests: [{path: /}]"


def run(scratch):
    site = shutil.copytree(DEMO, scratch / "site", ignore=shutil.ignore_patterns(".probar"))
    readings = asyncio.run(soak(write(site, {"scenarios/a.yaml": SCENARIO})))
    show("Memory, by minute", {f"({n})": mb for n, (mb, _) in enumerate(readings, 1)}, "MB", "flat")
    show("Open files, by minute", {f"({n})": files for n, (_, files) in enumerate(readings, 1)}, "", "flat")


async def soak(site):
    readings = []
    async with in_terminal(site, "--port", "0") as terminal, async_playwright() as playwright:
        port = (await until(lambda: re.search(rb"localhost:(\d+)/", terminal.output), 60))[1].decode()
        browser = await playwright.chromium.launch(executable_path=provided("chrome"), args=[LOOPBACK_ONLY])
        await (await browser.new_page()).goto(f"http://localhost:{port}/")
        terminal.type(b"4")
        await terminal.sees(b"a.yaml")
        terminal.type(b"\r")
        process, began_s = psutil.Process(terminal.process.pid), time.monotonic()
        for turn in count(1):
            await work(site, terminal, port, turn)
            if time.monotonic() - began_s > 60 * (len(readings) + 1):
                readings.append((process.memory_info().rss / 2**20, process.num_fds()))
            if len(readings) == MINUTES:
                break
        terminal.type(b"q")
        assert await terminal.exit_code() == 0
    return readings


async def work(site, terminal, port, turn):
    """A style edit and a change of tab. Now and then a reload, a second of wrk, and the load test again."""
    write(site, {"style.css": (DEMO / "style.css").read_text() + f"p {{ order: {turn} }}"})
    if turn % 3 == 0:
        write(site, {"places.js": (DEMO / "places.js").read_text() + f"console.log({turn})"})
    if turn % 5 == 0:
        url = f"http://127.0.0.1:{port}/{'app.js' if turn % 10 else 'missing.js'}"
        await asyncio.to_thread(subprocess.run, ["wrk", "-t1", "-c4", "-d1s", url], capture_output=True, check=True)
    for key in (b"4", b"a") if turn % 15 == 0 else (b"%d" % (turn % 6 + 1),):
        terminal.type(key)
        await asyncio.sleep(1)
    terminal.output = b""
