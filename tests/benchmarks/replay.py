"""How faithful and how quick a replay is, how soon the debugger goes back, and whether `bench` cries wolf."""

import asyncio
import os
import shutil
import subprocess
import time
from statistics import median

from probar_tui.config.project import open_folder
from probar_tui.core.events import Bus
from probar_tui.jobs import record
from probar_tui.jobs.environment import open_environment
from probar_tui.playbook.load import load
from probar_tui.replay.run_recorder import RunRecorder
from probar_tui.reports.replay import compared_lines, replay_lines
from probar_tui.runner.hook import RunHook
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from tests.benchmarks.peers import show
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import DEMO, PROBAR, write
from tests.modules import growing
from tests.playbook.harness import as_yaml, click, machine, page
from tests.real.install import NODE_MODULES
from tests.real.published import PUBLISHED
from tests.real.toolchains import APPS, build_arcade
from tests.replay.game import recorded, replayed

ROUNDS = 10
LARGE_APPS = ("vips", "perspective", "pglite", "jupyterlite")
GIGABYTE = """var put, used, stall = 0;
WebAssembly.instantiateStreaming(fetch("a.wasm")).then(({instance}) => {
  ({put, used} = instance.exports);
  new Uint8Array(instance.exports.memory.buffer).fill(1);
  let last = performance.now();
  setInterval(() => { const now = performance.now(); stall = Math.max(stall, now - last); last = now }, 4);
  window.full = true;
})"""
ANIMATION = "let n = 0; requestAnimationFrame(function draw() { say(++n); requestAnimationFrame(draw) })"
WORK = "let x = 1; for (let n = 0; n < %d; n++) x = Math.imul(x, 31) + n | 0; say(x); go('done')"


def run(scratch):
    os.environ["PROBAR_CHROME_ARGS"] = f"'{LOOPBACK_ONLY}'"
    demo = shutil.copytree(DEMO, scratch / "demo")
    asyncio.run(fidelity("demo", demo, demo / "playbooks/fractal-tour.yaml"))
    if NODE_MODULES.is_dir():  # `make test-real` has installed them.
        build_arcade(shutil.copytree(APPS / "arcade", scratch / "arcade"))
        for name in LARGE_APPS:
            PUBLISHED[name](scratch / name)
        for name in ("arcade", *LARGE_APPS):
            asyncio.run(fidelity(name, scratch / name, scratch / name / "playbooks/journey.yaml"))
    asyncio.run(pace(write(scratch / "animation", {"index.html": page(ANIMATION)})))
    asyncio.run(cost(scratch / "cost"))
    going_back(demo)
    alarms(scratch / "bench")


def going_back(demo):
    steps = [{"name": f"zoom {n}", "actions": [click(("zoom-in", "zoom-out")[n % 2])]} for n in range(200)]
    write(demo, {"book.yaml": as_yaml({"playbook": {"steps": steps}})})
    first, second = asyncio.run(back_ms(demo))
    show("Back one step, from the 200th", {"probar": first, "(and one more at once)": second}, "ms", "under 1,000 ms")


async def cost(folder):
    """Of recording an app with 1 GB of memory in use. A stall is the longest gap between its timer's ticks."""
    steps = [{"name": "load", "actions": [{"type": "wait", "condition": "window.full"}]}]
    steps += [{"name": f"add {n}", "actions": [click("add")]} for n in range(50)]
    steps[-1]["capture"] = [{"var": "stall", "expression": "stall"}]
    html = page(GIGABYTE, add="put(1); say(used())")
    write(folder, {"index.html": html, "a.wasm": growing(2**14), "a.yaml": as_yaml({"playbook": {"steps": steps}})})
    results = {"a test's recording": [], "no recording": [], "(probar record)": []}
    async with open_environment(open_folder(folder)) as environment:
        for _ in range(5):
            for name, found in results.items():
                run = Run(load(folder / "a.yaml")[0], environment)
                if name != "no recording":
                    run.hooks.append(RunRecorder(run, folder / "a.probar-recording" if "probar" in name else None))
                found.append(await Runner(run).play())
                assert found[-1].passed
    times = {name: median(one.duration_ms for one in found) for name, found in results.items()}
    show("50 clicks with 1 GB", times, "ms", "1.05×")
    stalls = {name: median(float(one.variables["stall"]) for one in found) for name, found in results.items()}
    show("The longest stall in them", stalls, "ms", "50 ms")


class Throttle(RunHook):
    async def page_opened(self, tab):
        session = await tab._page.context.new_cdp_session(tab._page)
        await session.send("Emulation.setCPUThrottlingRate", {"rate": 4})


async def fidelity(name, folder, playbook):
    path = folder / "a.probar-recording"
    made = await record.run(record.Options(output=path, playbook=playbook, timeout_ms=100_000), Bus())
    assert made.passed
    print(f"{name}:", *compared_lines(made.trial), sep="\n")
    project = open_folder(folder, {"timeout_ms": 100_000})
    async with open_environment(project, port=made.recording.port) as environment:
        for how, hooks in (("", []), (", CPU throttled 4×", [Throttle()])):
            replays = [await replayed(environment, path, hooks=hooks) for _ in range(ROUNDS)]
            speed = median(one.recording.duration_ms / one.run.duration_ms for one in replays)
            passed = sum(one.passed for one in replays)
            print(f"{name}{how}: identical {passed} of {ROUNDS}, {speed:.1f}× real time", flush=True)
            for one in replays:
                if not one.passed:
                    print(*replay_lines(one), sep="\n")


async def pace(folder):
    async with open_environment(open_folder(folder)) as environment:
        await recorded(environment, path := folder / "a.probar-recording", lambda _: asyncio.sleep(15))
        one = await replayed(environment, path)
    assert one.identical
    times = {"recorded": one.recording.duration_ms, "the replay": one.run.duration_ms}
    show("An animation at 60 frames a second", times, "ms", "at least 10×")


async def back_ms(site):
    process = await asyncio.create_subprocess_exec(
        *PROBAR, "test", site / "book.yaml", "--step", "--no-tui", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    async def answer_ms(line):
        began_s = time.perf_counter()
        process.stdin.write(line)
        await process.stdout.readuntil(b"[Enter]")
        return (time.perf_counter() - began_s) * 1000

    for line in (b"", *[b"\n"] * 199):
        await answer_ms(line)
    times = await answer_ms(b"<\n"), await answer_ms(b"<\n")
    await process.communicate(b"q\n")
    return times


def alarms(site):
    def bench(work):
        write(site, {"index.html": page(work=WORK % work), "playbooks/a.yaml": as_yaml(machine("work: idle > done"))})
        return subprocess.run([*PROBAR, "bench"], cwd=site, capture_output=True, check=False).returncode

    assert bench(3e7) == 0
    same, slower = (sum(bench(work) == 1 for _ in range(rounds)) for work, rounds in ((3e7, 10), (6e7, 5)))
    print(f"Alarms from bench: {same} of 10 unchanged, {slower} of 5 with twice the work   (target: none, and all)")
