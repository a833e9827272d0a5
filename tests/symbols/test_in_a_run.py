"""Source lines in a run's failures, and stopping inside the module."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

from probar_tui.browser.failure import FailureKind
from probar_tui.config.validation import adapter
from probar_tui.jobs.suite.stored import _Step
from probar_tui.reports.runs import runs_json
from tests.helpers import write
from tests.playbook.harness import assert_passed, click, failure, holds, in_browser, page, script, statuses, steps
from tests.symbols.apps import DIVISION, FILES, LOAD, PAGE, STRIPPED, WASM, line_of

pytestmark = in_browser


def doing(button, shown="42", **step):
    wait = {"type": "wait", "condition": f"text('#out') === '{shown}'"}
    return {"playbook": {"steps": [{"name": button, "actions": [click(button), wait], **step}]}}


@pytest.fixture(autouse=True)
def shop(site):
    write(site.folder, FILES)


@pytest.mark.parametrize("button", ["crash", "far_crash"])
async def test_a_trap_has_its_line_also_in_a_stored_result(site, button):
    result = await site.play(doing(button))
    assert f"divide by zero, at run (shop.c:{line_of(DIVISION)}:14)" in failure(result).splitlines()[0]
    step = json.loads(json.dumps(runs_json([result])))["runs"][0]["steps"][-1]
    assert step["frames"][0] | {"own": True, "module": "shop.wasm", "line": line_of(DIVISION)} == step["frames"][0]
    stored = adapter(_Step).validate_python(step).result().stack
    assert (stored.texts, stored.excerpt) == (result.steps[-1].stack.texts, result.steps[-1].stack.excerpt)


@pytest.mark.parametrize(("button", "kind"), [("spin", FailureKind.HANG), ("far_spin", FailureKind.TIMEOUT)])
async def test_a_hang_names_its_loop(site, button, kind):
    site.environment = replace(site.environment, watches_for_hangs=True)
    result = await site.play(doing(button, timeout_ms=1500))
    loop = line_of("while (is_taken")
    assert re.search(rf"spinning in spin \(shop.c(:|, near line )({loop}|{loop + 1})\b", failure(result))
    assert result.steps[-1].failure_kind is kind


async def test_memory_growth_has_its_line(site):
    async with site.profiling():
        (growth,) = (await site.play(doing("stock", "stocked"))).memory.growth
    assert (growth.during, growth.frame.line) == ("stock", line_of("{ grow(); }"))


@pytest.mark.parametrize(("spare_bytes", "status"), [(0, "passed"), (-1, "failed")])
async def test_a_budget_counts_each_module_once(site, spare_bytes, status):
    book = doing("far_sell") | {"performance": {"max_wasm_bytes": len(WASM) + spare_bytes}}
    assert statuses(await site.play(book)).endswith(f"max_wasm_bytes:{status}")


async def test_a_budget_with_no_module_is_no_pass(site):
    book = steps(holds("true"), top={"performance": {"max_wasm_bytes": "1 MB"}})
    assert statuses(await site.play(book, "<p>")).endswith("max_wasm_bytes:unverified")


def places(played):
    return [
        line.split(" (")[0].strip() + ":" + line.split(":")[1]
        for line in played.text.splitlines()
        if line.startswith("  at ")
    ]


@pytest.mark.parametrize("button", ["sell", "far_sell"])
async def test_stepping_and_variables(debug, button):
    looks = ["p apple.next->name", "p *apple.next", "p grid[1][divisor]", "p sold", "p pear.next->price", "p grid[5]"]
    call = line_of("total(&apple")
    moves = ["i", "n", "n", "i", "bt", "f 2", "o", "n", "o", ""]
    played = await debug(doing(button), *looks, *moves, break_on=[f"source=shop.c:{call}"], html=PAGE)
    assert_passed(played.result)
    assert places(played) == [
        *(f"at run:{call}", "at total:14", "at total:15", "at total:16", "at doubled:9", f"at run:{call}"),
        *("at total:16", "at total:17", f"at run:{call}"),
    ]
    for shown in (
        '"pear", price: 30, colour: BLUE, next: null, small: 5, sign: -2}',
        "grid: int[2][3] = [[1, 2, 3], [4, 5, -6]]",
        "rate: float = 0.1\n",
        "large: int64_t = -5000000000",
        'label: char[8] = "shop"',
        "grid[1][divisor]: int = -6",
        "sold: int = 7",
        "the pointer is null",
        "[5] is outside its 2 elements",
        "value: int = 12",
        "1 at total (shop.c:16:",
    ):
        assert shown in played.text, played.text


async def test_enter_finishes_the_step_and_c_comes_back(debug):
    book = {
        "playbook": {
            "steps": doing("sell")["playbook"]["steps"] + [{"name": "again", "actions": [script("shop.run(1)")]}]
        }
    }
    played = await debug(book, "", "c", "c", "b function=doubled", "c", break_on=["function=doubled"], html=PAGE)
    assert [reason for reason, *_ in played.pauses] == [
        "breakpoint at doubled",
        "stepping",
        *["breakpoint at doubled"] * 2,
    ]
    assert "value: int = 30" in played.text and "Cleared the breakpoint" in played.text


async def test_a_trap_stops_with_its_frames_alive(debug):
    played = await debug(doing("crash"), "p divisor", "n", "c", "c", html=PAGE)
    assert [reason for reason, *_ in played.pauses] == ["trap: divide by zero", "the step failed"]
    assert "divisor: int = 0" in played.text and "cannot go on from a trap" in played.text


async def test_with_no_dwarf_the_modules_own_locals_are_shown(debug, site):
    write(site.folder, {"shop.wasm": STRIPPED})
    played = await debug(doing("sell"), "p $var0", "n", "", break_on=["function=doubled", "source=shop.c:9"], html=PAGE)
    assert played.text.count("$var0: i32 = 12") == 3 and "clang -g" in played.result.notes[-1]


@pytest.mark.parametrize("where", ["page", "worker"])
async def test_the_deadline_and_the_apps_clock_stand_still(debug, site, where):
    async def think(_debugger):
        await asyncio.sleep(2.5)
        return "c"

    timed = "const began = performance.now(); shop.run(1); const took = performance.now() - began < 1000;"
    write(site.folder, {"timed.js": f"{LOAD} ready.then(() => {{ {timed} postMessage(took) }})"})
    code = (
        f"await ready; {timed} say(took)"
        if where == "page"
        else "new Worker('timed.js').onmessage = (e) => say(e.data)"
    )
    played = await debug(
        doing("time", "true", timeout_ms=2400), think, break_on=["function=total"], html=page(LOAD, time=code)
    )
    assert_passed(played.result)


async def test_a_timeout_says_that_the_debugger_slows_modules(debug):
    played = await debug(doing("sell", "never", timeout_ms=300), "c", break_on=["trap"], html=PAGE)
    assert "slower in the debugger" in played.result.steps[-1].hint


async def test_a_breakpoint_that_is_nowhere_says_why(debug):
    played = await debug(doing("sell"), break_on=["source=shpo.c:3", "source=shop.c:900", "function=totla"], html=PAGE)
    notes = " ".join(played.result.notes)
    assert "Did you mean 'shop.c'?" in notes and "have code" in notes and "Did you mean 'total'?" in notes
