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

K6_SESSION = """import http from "k6/http";
import { check } from "k6";
export const options = {noCookiesReset: true, thresholds: {checks: ["rate==1"], http_req_failed: ["rate<0.01"]}};
let token;
export default () => {
  token = token || http.post(`${__ENV.URL}login`, '{"user": "ada"}').json("access.token");
  const reply = http.get(`${__ENV.URL}me`, {headers: {Authorization: `Bearer ${token}`}});
  check(reply, {ok: () => reply.json("ok") === true});
};"""
SESSION = """cookies: true
stages: [{duration: 10s, users: 64}]
headers: {Authorization: "Bearer ${token}"}
setup: [{method: POST, path: /login, body: {user: ada}, capture: {token: {json: access.token}}}]
requests: [{path: /me, assertions: ["json: ok == true"]}]
"""


def command(url, users, seconds, *flags):
    held = ["--assert", "status == 200", "--assert", "latency_p95 < 5s", "--format", "json", *flags]
    return [*PROBAR, "load-test", "--url", url, "--users", str(users), "--duration", f"{seconds}s", *held]


def probar(url, users, *flags):
    done = subprocess.run(command(url, users, SECONDS, *flags), capture_output=True, check=True)
    return json.loads(done.stdout)["total_requests"]


def k6(scratch, url, users, script="k6.js"):
    flags = ["--no-usage-report", "-q", "-u", str(users), "-d", f"{SECONDS}s", "-e", f"URL={url}"]
    flags += ["--address", "127.0.0.1:0", "--summary-export", "k6.json"]
    subprocess.run([tool("k6", "k6"), "run", *flags, script], cwd=scratch, capture_output=True, check=True)
    return json.loads((scratch / "k6.json").read_text())["metrics"]["http_reqs"]["count"]


def per_cpu_s(generate, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    requests, after = generate(*arguments), resource.getrusage(resource.RUSAGE_CHILDREN)
    return requests / (sum(after[:2]) - sum(before[:2]))


def peak_mb(url, seconds, *flags):
    peak = 0
    with psutil.Popen(
        command(url, 1000, seconds, *flags), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
            time.sleep(0.1)
    return peak / 2**20


def run(scratch):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    write(scratch, {"k6.js": K6, "site/index.html": "", "site/small": os.urandom(1024)})
    write(scratch, {"site/large": os.urandom(1_200_000), "session.js": K6_SESSION, "session.yaml": SESSION})
    with server("nginx", scratch / "site") as nginx:
        for work, name, users, target in (
            ("1 KB, 64 users", "small", 64, "at least 0.9× wrk and 3× k6"),
            ("1.2 MB, 16 users", "large", 16, "above 1× wrk"),
            ("1 KB, 1,000 users", "small", 1000, "at least 0.5× wrk"),
        ):
            url = nginx.url(name)
            peers = {
                "probar": partial(per_cpu_s, probar, url, users),
                "wrk": partial(per_cpu_s, wrk, url, SECONDS, users),
            }
            peers |= {"k6": partial(per_cpu_s, k6, scratch, url, users)} if "k6" in target else {}
            show(work, medians(3, **peers), "requests per CPU-second", target)
        session = ("--scenario", scratch / "session.yaml")
        peers = {
            "probar": partial(per_cpu_s, probar, nginx.url(), 64, *session),
            "k6": partial(per_cpu_s, k6, scratch, nginx.url(), 64, "session.js"),
        }
        show("A cookie, a token and a JSON check", medians(3, **peers), "requests per CPU-second", "at least 3× k6")
        for work, url, flags in (("1,000 users", nginx.url("small"), ()), ("1,000 sessions", nginx.url(), session)):
            memory = {f"{seconds} s": peak_mb(url, seconds, *flags) for seconds in (50, 5)}
            show(f"Memory of both processes, {work}", memory, "MB", "under 100 MB, and flat")
