"""How faithful and how quick a replay is, how soon the debugger goes back, and whether `bench` cries wolf."""

import asyncio
import os
import shutil
import subprocess
import time
from statistics import median

from probar_tui.config.project import open_folder
from probar_tui.jobs.environment import open_environment
from probar_tui.playbook.load import load
from probar_tui.replay.run_recorder import RunRecorder
from probar_tui.runner.hook import RunHook
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from tests.benchmarks.peers import show
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import DEMO, PROBAR, write
from tests.playbook.harness import as_yaml, machine, page
from tests.real.install import NODE_MODULES
from tests.real.published import PUBLISHED
from tests.replay.game import recorded, replayed

ROUNDS = 20
ANIMATION = "let n = 0; requestAnimationFrame(function draw() { say(++n); requestAnimationFrame(draw) })"
WORK = "let x = 1; for (let n = 0; n < %d; n++) x = Math.imul(x, 31) + n | 0; say(x); go('done')"


def run(scratch):
    os.environ["PROBAR_CHROME_ARGS"] = f"'{LOOPBACK_ONLY}'"
    apps = {"demo": (DEMO, DEMO / "playbooks/fractal-tour.yaml")}
    if NODE_MODULES.is_dir():  # `make test-real` has installed it.
        PUBLISHED["sqljs"](sqljs := scratch / "published")
        apps["sql.js"] = sqljs, sqljs / "playbooks/journey.yaml"
    for name, (app, playbook) in apps.items():
        asyncio.run(fidelity(name, shutil.copytree(app, scratch / name), playbook))
    asyncio.run(pace(write(scratch / "animation", {"index.html": page(ANIMATION)})))
    book = as_yaml(machine("add: idle > idle", steps=["add"] * 20))
    site = write(scratch / "back", {"index.html": page("let n = 0", add="say(++n)"), "book.yaml": book})
    show("Back one step, from the 20th", {"probar": asyncio.run(back_ms(site))}, "ms", "under 1,000 ms")
    alarms(scratch / "bench")


class Throttle(RunHook):
    async def page_opened(self, tab):
        session = await tab._page.context.new_cdp_session(tab._page)
        await session.send("Emulation.setCPUThrottlingRate", {"rate": 4})


async def fidelity(name, folder, playbook):
    async with open_environment(open_folder(folder)) as environment:
        run, path = Run(load(playbook)[0], environment), folder / "a.probar-recording"
        run.hooks.append(RunRecorder(run, path))
        assert (await Runner(run).play()).status == "passed"
        for how, hooks in (("", []), (", CPU throttled 4×", [Throttle()])):
            replays = [await replayed(environment, path, hooks=hooks) for _ in range(ROUNDS)]
            speed = median(one.recording.duration_ms / one.run.duration_ms for one in replays)
            print(f"{name}{how}: identical {sum(one.identical for one in replays)} of {ROUNDS}, {speed:.1f}× real time")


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

    for line in (b"", *[b"\n"] * 19):
        await answer_ms(line)
    times = [(await answer_ms(b"<\n"), await answer_ms(b"\n"))[0] for _ in range(5)]
    await process.communicate(b"q\n")
    return median(times)


def alarms(site):
    def bench(work):
        write(site, {"index.html": page(work=WORK % work), "playbooks/a.yaml": as_yaml(machine("work: idle > done"))})
        return subprocess.run([*PROBAR, "bench"], cwd=site, capture_output=True, check=False).returncode

    assert bench(3e7) == 0
    same, slower = (sum(bench(work) == 1 for _ in range(rounds)) for work, rounds in ((3e7, 10), (6e7, 5)))
    print(f"Alarms from bench: {same} of 10 unchanged, {slower} of 5 with twice the work   (target: none, and all)")
