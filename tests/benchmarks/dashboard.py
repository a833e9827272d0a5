"""What a user waits for: the first paint, a key during a load test, `--help` and the score. And the CPU at rest."""

import asyncio
import shutil
import time
from functools import partial
from statistics import median

import psutil

from probar_tui.cli.main import COMMANDS
from tests.benchmarks.peers import medians, show, timed
from tests.cli.test_dashboard import in_terminal
from tests.helpers import DEMO, PROBAR, write

KEYS = {
    "A key": [(b"+", b"set to 40"), (b"-", b"set to 20")],
    "A change of tab": [(b"3", b"Changes"), (b"4", b"Latency")],
}


def run(scratch):
    site = shutil.copytree(DEMO, scratch / "site", ignore=shutil.ignore_patterns(".probar"))
    write(site, {f"assets/{n // 100}/file{n}.bin": "x" for n in range(10_000)})
    paint = medians(5, probar=lambda: asyncio.run(first_paint_ms(site)))
    show("First paint, 10,000 files", paint, "ms", "within 1,000 ms")
    show("CPU at rest", {"probar": asyncio.run(idle_percent(site))}, "%", "under 3%")
    for what, keys in KEYS.items():
        waits = asyncio.run(key_ms(site, keys))
        show(f"{what} during a load test", {"median": median(waits), "(slowest)": max(waits)}, "ms", "within 50 ms")
    helps = medians(5, **{name: partial(timed, [*PROBAR, name, "--help"]) for name in COMMANDS})
    show("The slowest --help", {"probar": max(helps.values()) * 1000}, "ms", "within 150 ms")
    show("The score, 10,000 files", medians(5, probar=partial(timed, [*PROBAR, "score", site])), "s", "under 1 s")


async def first_paint_ms(site):
    began_s = time.perf_counter()
    async with in_terminal(site, "--port", "0") as terminal:
        await terminal.sees(b"Debugger")
        painted_s = time.perf_counter()
        terminal.process.terminate()
        await terminal.exit_code()
    return (painted_s - began_s) * 1000


async def idle_percent(site):
    async with in_terminal(site, "--port", "0") as terminal:
        await terminal.sees(b"Debugger")
        await asyncio.sleep(5)  # The scan and the first lint end.
        (process := psutil.Process(terminal.process.pid)).cpu_percent()
        await asyncio.sleep(10)
        percent = process.cpu_percent()
        terminal.process.terminate()
        await terminal.exit_code()
    return percent


async def key_ms(site, keys):
    """From the key to the text that answers it."""
    waits = []
    async with in_terminal("load-test", "--root", site, "--users", "20", "--duration", "30s", "--viz") as terminal:
        await terminal.sees(b"more users")
        await asyncio.sleep(3)
        for key, text in keys * 10:
            terminal.output, began_s = b"", time.perf_counter()
            terminal.type(key)
            async with asyncio.timeout(10):
                while text not in terminal.output:
                    await asyncio.sleep(0.001)
            waits.append((time.perf_counter() - began_s) * 1000)
            await asyncio.sleep(0.4)
        terminal.process.terminate()
        await terminal.exit_code()
    return waits
