"""The server beside Vite and nginx, with hot reload and the heat map's counting on."""

import asyncio
import os
import re
import time
from functools import partial
from statistics import median

import aiohttp

from tests.benchmarks.peers import medians, server, show, timed, tool, wrk
from tests.helpers import PROBAR, write

PAGE = '<!doctype html><link rel="stylesheet" href="/style.css">'
SAVES = 15


def run(scratch):
    sizes = {"small.bin": 1024, "medium.bin": 1_200_000, "large.bin": 39_000_000}
    site = write(scratch / "site", {name: os.urandom(size) for name, size in sizes.items()})
    write(site, {"index.html": PAGE, "style.css": "p {}"})
    throughput(site)
    with server("probar", site) as ours, server("vite", site) as vite:
        times = {"probar": asyncio.run(css_save_ms(ours, site)), "Vite": asyncio.run(css_save_ms(vite, site))}
    show("CSS save to message", times, "ms", "within 15 ms of Vite")
    big = write(scratch / "big", {f"{n // 10_000}/{n // 100 % 100}/file{n}.js": "x" for n in range(100_000)})
    write(big, {"index.html": PAGE})
    for folder, size, rounds in ((site, "5 files", 9), (big, "100,000 files", 1)):
        times = medians(rounds, probar=partial(start_ms, "probar", folder), Vite=partial(start_ms, "vite", folder))
        show(f"Start to first response, {size}", times, "ms", "at most 1.2× Vite")
    times = medians(
        5, probar=lambda: timed([*PROBAR, "serve", "tree", big]), tree=lambda: timed([tool("tree", "tree"), "-s", big])
    )
    show("Tree of 100,000 files", times, "s", "at most 2.5× tree -s")
    debug_memory(site)


def throughput(site):
    with server("probar", site) as ours, server("vite", site) as vite, server("nginx", site) as nginx:
        for name, work, connections, target in (
            ("small.bin", "1 KB", 64, "at least 2.5× Vite"),
            ("medium.bin", "1.2 MB", 16, "at least 0.8× nginx"),
            ("large.bin", "39 MB", 4, "at least 0.8× nginx"),
        ):
            servers = {"probar": ours, "Vite": vite, "nginx": nginx}
            for one in servers.values():
                wrk(one.url(name), 2, connections)
            rates = medians(3, **{key: partial(per_cpu_s, one, name, connections) for key, one in servers.items()})
            show(f"{work} file", rates, "requests per CPU-second", target)
        with open(f"/proc/{ours.process.pid}/status") as status:
            peak_mb = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) / 1024
        show("Peak memory through all three", {"probar": peak_mb}, "MB", "under 100 MB")


def per_cpu_s(one, name, connections):
    before_s = one.cpu_s()
    return wrk(one.url(name), 2, connections) / (one.cpu_s() - before_s)


def start_ms(name, folder):
    with server(name, folder) as started:
        return started.start_s * 1000


async def css_save_ms(one, site):
    async with aiohttp.ClientSession() as session:
        for path, accept in (("index.html", "text/html"), ("style.css", "text/css"), ("@vite/client", "*/*")):
            async with session.get(one.url(path), headers={"Accept": accept}) as reply:
                is_vite, _ = reply.ok, await reply.read()
        address = (one.url(), ["vite-hmr"]) if is_vite else (one.url("__probar/ws"), [])
        async with session.ws_connect(address[0], protocols=address[1]) as socket:
            times = []
            for save in range(SAVES):
                await asyncio.sleep(0.4)  # Each save is a burst of its own.
                began_s = time.perf_counter()
                (site / "style.css").write_text(f"p {{ order: {save} }}")
                while "style.css" not in await socket.receive_str(timeout=5):
                    pass
                times.append((time.perf_counter() - began_s) * 1000)
                with_echoes = asyncio.create_task(socket.receive_str())
                await asyncio.wait([with_echoes], timeout=0.2)
                with_echoes.cancel()
    return median(times)


def debug_memory(site):
    with server("probar", site, "--debug") as ours:
        served, memory = 0, {}
        for mark in (100_000, 1_000_000):
            while served < mark:
                served += wrk(ours.url("small.bin"), 3, 64)
            memory[f"after {served:,} requests"] = ours.memory_mb()
    show("Memory with --debug", dict(reversed(memory.items())), "MB", "flat")
