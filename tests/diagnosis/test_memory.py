import json
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probar_tui.config.project import open_folder
from probar_tui.core.events import Warned
from probar_tui.diagnosis.memory import Profile
from probar_tui.diagnosis.report import Report
from probar_tui.jobs.serve import Workspace
from tests.diagnosis.plants import site
from tests.helpers import PROBAR, until, write
from tests.modules import growing

PAGE_BYTES = 65536
START = "const wasm = (await WebAssembly.instantiateStreaming(fetch('app.wasm'))).instance.exports;"


def probar(*arguments):
    done = subprocess.run(
        [*PROBAR, *map(str, arguments), "--format", "json"], capture_output=True, text=True, timeout=100
    )
    return done.returncode, json.loads(done.stdout)


@pytest.mark.spec("E05", "E07")
def test_each_growth_in_the_page_and_a_worker_to_the_byte(chrome, tmp_path):
    code = """wasm.grow(3); wasm.put(1234); (function enlarge() { wasm.memory.grow(2) })();
        new WebAssembly.Table({element: 'anyfunc', initial: 1}).set(0, wasm.grow);
        new Worker('worker.js', {type: 'module'})"""
    write(
        tmp_path,
        {
            **site(START + code, growing(2), worker=START + "wasm.grow(150); self.kept = wasm"),
            "probar.yaml": "memory_counter: used",
        },
    )
    code, result = probar("check", tmp_path, "--memory-profile", "--threshold", "1 MB")
    memory = result["memory"]
    assert (code, [one["code"] for one in result["problems"]]) == (1, ["memory-threshold"])
    assert [memory[f"{key}_bytes"] / PAGE_BYTES for key in ("initial", "peak", "current")] == [2, 159, 159]
    growth = [
        (one["from_bytes"] / PAGE_BYTES, one["to_bytes"] / PAGE_BYTES, one["during"], one["worker"])
        for one in memory["growth"]
    ]
    assert growth == [
        (2, 5, "grow", None),
        (5, 7, "enlarge", None),
        (7, 9, "a new memory", "worker.js"),
        (9, 159, "grow", "worker.js"),
    ]
    assert memory["in_use_bytes"] == 1234


@pytest.mark.parametrize(
    ("code", "budget", "status"), [("wasm.grow(40)", 2, "failed"), ("", 2, "passed"), (None, 2, "incomplete")]
)
def test_a_playbooks_budget(chrome, tmp_path, code, budget, status):
    book = f"performance: {{max_memory_mb: {budget}}}\n"
    book += "playbook: {steps: [{actions: {type: wait, condition: window.up}}]}"
    write(tmp_path, {**site(f"{START * (code is not None)}{code or ''}; window.up = true", growing()), "b.yaml": book})
    assert probar("test", tmp_path / "b.yaml")[1]["runs"][0]["status"] == status


@pytest.mark.spec("E06")
async def test_a_leak_in_the_users_own_browser(tmp_path, users_browser):
    write(tmp_path, site(START + "setInterval(() => wasm.grow(1), 50)", growing()))
    workspace, warned = Workspace(open_folder(tmp_path, {"port": 0, "memory_threshold": 2**20})), []
    workspace.bus.subscribe(Warned, lambda event: warned.append(event.problem.message))
    async with workspace:
        await (await users_browser.new_page()).goto(workspace.server.url)
        await until(lambda: len(warned) == 2)
    assert sorted(warned)[0].startswith("Memory reached 1.1 MB") and "Possible leak" in sorted(warned)[1]


@pytest.mark.spec("E05")
def test_the_peak_outlasts_the_memory_that_reached_it():
    profile = Profile()
    for kind, size in (("memory", 2), ("memory", 9), ("hello", None), ("memory", 3)):
        profile.hear(replace(Report(kind, id="1/1", top=True), size=size))
    memory = profile.summary()
    assert (memory.initial_bytes, memory.peak_bytes, memory.current_bytes) == (2, 9, 3)


@pytest.mark.spec("E17")
@given(
    st.lists(
        st.tuples(st.sampled_from(["memory", "memory", "terminated", "hello"]), st.integers(0, 2), st.integers(0, 9))
    )
)
def test_no_figure_is_negative_whatever_a_page_says(said):
    profile = Profile()
    for kind, number, size in said:
        profile.hear(replace(Report(kind, id=f"{number}/1", top=True), number=number, size=size, at=size))
    memory = profile.summary()
    assert memory is None or 0 <= memory.current_bytes <= memory.peak_bytes >= memory.initial_bytes
    assert memory is None or (
        not memory.leak and all(one.to_bytes > one.from_bytes >= 0 <= one.at_ms for one in memory.growth)
    )
