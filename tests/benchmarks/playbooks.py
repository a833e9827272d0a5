"""A playbook beside the same clicks and checks written in Playwright, and how soon the prompt follows a step."""

import asyncio
import os
import subprocess
import sys
import time
from statistics import median

from probar_tui.browser.launch import provided
from tests.benchmarks.peers import medians, server, show, timed
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import PROBAR, write
from tests.playbook.harness import as_yaml, click, machine, page

STEPS = 50
DIRECT = """
import sys
from playwright.sync_api import expect, sync_playwright

chrome, flag, url, steps = sys.argv[1:]
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=chrome, args=[flag]).new_page()
    page.goto(url)
    for step in range(1, int(steps) + 1):
        page.click("#next")
        expect(page.locator("body")).to_have_attribute("data-state", f"s{step}")
        expect(page.locator("#out")).to_have_text(str(step))
"""


def run(scratch):
    edges = [{"id": f"t{n}", "from": f"s{n}", "to": f"s{n + 1}", "actions": [click("next")]} for n in range(STEPS)]
    states = {f"s{n}": [f"text('#out') === '{n}'"] for n in range(STEPS + 1)}
    states[f"s{STEPS}"] = {"invariants": states[f"s{STEPS}"], "final_state": True}
    app = page("let n = 0;", state="s0", next="say(++n); go(`s${n}`); window.at = new File([], '').lastModified")
    site = write(scratch / "site", {"index.html": app, "book.yaml": as_yaml(machine(*edges, states=states))})
    environment = os.environ | {"PROBAR_CHROME_ARGS": f"'{LOOPBACK_ONLY}'"}
    with server("probar", site, "--no-watch") as one:
        ours = [*PROBAR, "test", site / "book.yaml", "--url", one.url()]
        direct = [sys.executable, "-c", DIRECT, provided("chrome"), LOOPBACK_ONLY, one.url(), str(STEPS)]
        times = medians(7, probar=lambda: timed(ours, env=environment), Playwright=lambda: timed(direct))
        show(f"{STEPS} steps, the whole command", times, "s", "at most 1.2× Playwright")
        waits = asyncio.run(until_prompt_ms([*ours, "--step", "--no-tui"], environment))
    show(
        "From the page's click to the prompt", {"slowest": max(waits), "(median)": median(waits)}, "ms", "under 100 ms"
    )


async def until_prompt_ms(command, environment):
    """The page notes when it was clicked, by a clock that no pause holds, and the prompt is asked for that."""
    process = await asyncio.create_subprocess_exec(
        *command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    async def answer(line):
        process.stdin.write(line)
        return (await process.stdout.readuntil(b"[Enter]")).decode()

    waits = []
    await answer(b"")
    for _ in range(STEPS - 1):
        await answer(b"\n")
        prompted_ms = time.time() * 1000
        waits.append(prompted_ms - next(int(word) for word in (await answer(b"p at\n")).split() if word.isdecimal()))
    await process.communicate(b"c\n")
    return waits
