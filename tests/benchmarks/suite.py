"""A suite of playbooks beside the same tests in Playwright Test, both on two workers."""

import json
import os
import subprocess
import time
from contextlib import suppress

import psutil

from probar_tui.browser.launch import provided
from tests.benchmarks.peers import from_npm, medians, server, show, timed
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import PROBAR, write
from tests.modules import module
from tests.playbook.harness import as_yaml, click, holds, page, steps

PLAYWRIGHT_TEST = "@playwright/test@1.66.0"
CLICKS = 5
SPEC = f"""const {{ test, expect }} = require("@playwright/test");
test("counts", async ({{ page }}) => {{
  await page.goto("/");
  for (let n = 1; n <= {CLICKS}; n++) {{
    await page.click("#next");
    await expect(page.locator("#out")).toHaveText(String(n));
  }}
}});"""


def playbooks(folder, number):
    playbook = steps(**{f"click {n}": [click("next"), holds(f"text('#out') === '{n}'")] for n in range(1, CLICKS + 1)})
    app = page(
        "let n = 0; const ready = WebAssembly.instantiateStreaming(fetch('app.wasm'));", next="await ready; say(++n)"
    )
    files = {f"playbooks/p{n}.yaml": as_yaml(playbook) for n in range(number)}
    return write(folder, {"index.html": app, "app.wasm": module(), **files})


def run(scratch):
    environment = os.environ | {"PROBAR_CHROME_ARGS": f"'{LOOPBACK_ONLY}'"}
    ours, few, many = (
        [*PROBAR, "test", "--workers", "2"],
        playbooks(scratch / "few", 20),
        playbooks(scratch / "many", 200),
    )
    peer = from_npm(PLAYWRIGHT_TEST, "playwright")
    with server("probar", few, "--no-watch") as served:
        launch = {"executablePath": provided("chrome"), "args": [LOOPBACK_ONLY]}
        config = {"workers": 2, "reporter": "line", "use": {"baseURL": served.url(), "launchOptions": launch}}
        specs = {f"p{n}.spec.js": SPEC for n in range(20)}
        theirs = write(scratch / "peer", {"playwright.config.js": f"module.exports = {json.dumps(config)}", **specs})
        (theirs / "node_modules").symlink_to(peer.parents[1])
        times = medians(
            5,
            probar=lambda: timed(ours, cwd=few, env=environment),
            **{"Playwright Test": lambda: timed([peer, "test"], cwd=theirs)},
        )
    show("20 playbooks on two workers, with recording on", times, "s", "at most 0.7× Playwright Test")
    (short_s, short_mb), (long_s, long_mb) = (time_and_memory(ours, folder, environment) for folder in (few, many))
    show("200 playbooks", {"200": long_s, "20": short_s}, "s", "at most 10×")
    show("Peak memory of all its processes", {"200": long_mb, "20": short_mb}, "MB", "flat")


def time_and_memory(command, folder, environment):
    """Memory is the largest sum of proportional set sizes, taken every two seconds."""
    began_s, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_full_info().pss for one in (process, *process.children(recursive=True)))
                )
            with suppress(psutil.TimeoutExpired):
                process.wait(2)
    assert process.returncode == 0
    return time.perf_counter() - began_s, peak / 2**20
