"""Five minutes of `probar explore` on each large app: its memory by minute, and what it finds."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from tests.benchmarks.peers import show
from tests.benchmarks.replay import LARGE_APPS
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import PROBAR
from tests.real.install import NODE_MODULES
from tests.real.published import PUBLISHED

MINUTES = 5


def explore(folder):
    PUBLISHED[folder.name](folder)
    command = [*PROBAR, "explore", "--duration", f"{MINUTES}m", "--timeout", "100s", "--report", "explore.json"]
    readings = []
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with suppress(psutil.NoSuchProcess):
                readings.append(psutil.Process(process.pid).memory_info().rss / 2**20)
    result = json.loads((folder / "explore.json").read_text())
    show(f"{folder.name}, memory by minute", {f"({n})": mb for n, mb in enumerate(readings, 1)}, "MB", "flat")
    print(f"  {result['actions']} actions, {result['blocks']} blocks, {len(result['unconfirmed'])} unconfirmed")
    for kind in ("findings", "unconfirmed"):
        for finding in result[kind]:
            print(f"  {kind}: {finding['message'].splitlines()[0]}, after {finding['moves'][-5:]}", flush=True)


def run(scratch):
    if not NODE_MODULES.is_dir():
        sys.exit("Run `make test-real` first: it installs the apps.")
    os.environ["PROBAR_CHROME_ARGS"] = f"'{LOOPBACK_ONLY}'"
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(explore, (scratch / name for name in LARGE_APPS)))
