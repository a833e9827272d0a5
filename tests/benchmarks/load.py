"""The load generator beside wrk and k6, against one nginx worker. CPU is that of each whole command."""

import json
import os
import resource
import subprocess
import time
from contextlib import suppress
from functools import partial

import psutil

from tests.benchmarks.peers import medians, server, show, tool, wrk
from tests.helpers import PROBAR, write

SECONDS = 10
K6 = """import http from "k6/http";
export const options = {discardResponseBodies: true, thresholds: {http_req_duration: ["p(95)<5000"], http_req_failed: ["rate<0.01"]}};
export default () => { http.get(__ENV.URL, {timeout: "30s"}) };"""  # noqa: E501


def command(url, users, seconds):
    held = ["--assert", "status == 200", "--assert", "latency_p95 < 5s", "--format", "json"]
    return [*PROBAR, "load-test", "--url", url, "--users", str(users), "--duration", f"{seconds}s", *held]


def probar(url, users):
    done = subprocess.run(command(url, users, SECONDS), capture_output=True, check=True)
    return json.loads(done.stdout)["total_requests"]


def k6(scratch, url, users):
    flags = ["--no-usage-report", "-q", "-u", str(users), "-d", f"{SECONDS}s", "-e", f"URL={url}"]
    flags += ["--address", "127.0.0.1:0", "--summary-export", "k6.json"]
    subprocess.run([tool("k6", "k6"), "run", *flags, "k6.js"], cwd=scratch, capture_output=True, check=True)
    return json.loads((scratch / "k6.json").read_text())["metrics"]["http_reqs"]["count"]


def per_cpu_s(generate, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    requests, after = generate(*arguments), resource.getrusage(resource.RUSAGE_CHILDREN)
    return requests / (sum(after[:2]) - sum(before[:2]))


def peak_mb(url, seconds):
    peak = 0
    with psutil.Popen(command(url, 1000, seconds), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
            time.sleep(0.1)
    return peak / 2**20


def run(scratch):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    write(scratch, {"k6.js": K6, "site/index.html": "", "site/small": os.urandom(1024)})
    write(scratch, {"site/large": os.urandom(1_200_000)})
    with server("nginx", scratch / "site") as nginx:
        for work, name, users, target in (
            ("1 KB, 64 users", "small", 64, "at least 0.6× wrk and 3× k6"),
            ("1.2 MB, 16 users", "large", 16, "at least 1× wrk"),
            ("1 KB, 1,000 users", "small", 1000, "at least 0.5× wrk"),
        ):
            url = nginx.url(name)
            peers = {
                "probar": partial(per_cpu_s, probar, url, users),
                "wrk": partial(per_cpu_s, wrk, url, SECONDS, users),
            }
            peers |= {"k6": partial(per_cpu_s, k6, scratch, url, users)} if "k6" in target else {}
            show(work, medians(3, **peers), "requests per CPU-second", target)
        memory = {f"{seconds} s": peak_mb(nginx.url("small"), seconds) for seconds in (50, 5)}
        show("Memory of both processes, 1,000 users", memory, "MB", "under 100 MB, and flat")
