"""Defects found beside Bombadil, which needs an x64 Linux or a Mac. It needs `make test-real`'s toolchains."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from statistics import median

import psutil

from probar_tui.browser.launch import provided
from tests.benchmarks.peers import from_npm, server, show
from tests.helpers import PROBAR, write
from tests.real.defects import DEFECTS, build
from tests.real.install import CONDA

BOMBADIL = "@antithesishq/bombadil@0.7.0"
SECONDS = 30


def explored(folder):
    command = [*PROBAR, "explore", "--duration", f"{SECONDS}s", "--format", "json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)


def peer_finds(folder):
    """With its defaults. It exits with 2 for a violation."""
    command = [from_npm(BOMBADIL, "bombadil"), "browser", "test", "--headless", "--no-sandbox", "--exit-on-violation"]
    with server("nginx", folder) as served:
        command += ["--time-limit", f"{SECONDS}s", "--output-path", folder / ".bombadil", served.url("index.html")]
        environment = os.environ | {"CHROME": provided("chrome")}
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with psutil.Popen(command, env=environment, **pipes) as process:
            try:
                errors = process.communicate(timeout=SECONDS + 15)[1]
            except subprocess.TimeoutExpired:
                for started in (*process.children(recursive=True), process):
                    with suppress(psutil.NoSuchProcess):
                        started.kill()
                print("  Bombadil hung with the next app, which is counted as finding its hang")
                return True
    if b"no actions available" in errors:
        print("  Bombadil gave up on the next app: no actions available")
    else:
        assert process.returncode in (0, 2), errors[-2000:]
    return process.returncode == 2


def run(scratch):
    if not CONDA.is_dir():
        sys.exit("Run `make test-real` first: it installs Rust and Go.")
    control = write(scratch / "control", {"index.html": "<!doctype html><button onclick='null.x'>Go</button>"})
    assert peer_finds(control), "Bombadil misses a crash at the first click, so it is not set up fairly."
    found, by_peer, rates, extra, alarms = 0, 0, [], [], 0
    for name, defect in DEFECTS.items():
        result, mended = (
            explored(build(scratch / f"{name}-{is_mended}", name, mended=is_mended)) for is_mended in (False, True)
        )
        lengths = [finding["actions"] for finding in result["findings"]]
        is_found_by_peer = peer_finds(scratch / f"{name}-False")
        print(
            f"  {name}: playbooks of {lengths} actions, at best {defect.shortest}; Bombadil: {is_found_by_peer}",
            flush=True,
        )
        found, by_peer, alarms = found + bool(lengths), by_peer + is_found_by_peer, alarms + len(mended["findings"])
        extra += [length - defect.shortest for length in lengths]
        rates.append(mended["actions"] / mended["duration_s"])
    print(f"Of {len(DEFECTS)} defects, found: probar {found}, Bombadil {by_peer}   (target: 90%, and 3× Bombadil)")
    show("Actions a second", {"probar": median(rates), "(the slowest app)": min(rates)}, "", "50")
    print(f"Actions beyond the fewest, at most: {max(extra, default=0)}   (target: 2)")
    print(f"Findings on the mended apps: {alarms}   (target: none)")
