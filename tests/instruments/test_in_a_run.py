"""Coverage, leaks and the trace, in a real browser."""

import pytest

from tests.instruments.apps import IN_A_WORKER, WASM, WAYS, app, doing, line_of, measure
from tests.playbook.harness import assert_passed, failure, holds, in_browser, script, statuses
from tests.symbols.apps import rebuilt

pytestmark = in_browser
BULK, POSTAGE = line_of("// bulk"), line_of("// postage")


@pytest.mark.parametrize("way", WAYS)
async def test_a_module_is_covered_however_it_is_loaded(site, way):
    unseen = holds("!Object.keys(till).some((name) => name.includes('probar')) && till.price(1) === 34")
    result, measured = await measure(site, doing(unseen), app(WAYS[way]), coverage=True)
    assert_passed(result)
    till = measured.coverage().files["till.c"]
    assert (till.lines[POSTAGE], till.lines[BULK], till.lines[line_of("// never called")]) == (True, False, False)
    assert {function.name for function, ran in till.functions.items() if ran} == {"price"}


async def test_it_is_merged_over_a_worker_and_a_reload_and_kept_after_a_crash(site):
    waiting = {"type": "wait", "condition": "window.till"}
    book = doing(
        script(IN_A_WORKER),
        script("till.price(1)"),
        {"type": "reload"},
        waiting,
        script("setTimeout(till.crash)"),
        holds("false"),
    )
    result, measured = await measure(site, book, app(), coverage=True)
    lines = measured.coverage().files["till.c"].lines
    assert lines[BULK] and lines[POSTAGE] and lines[line_of("  fail();")] and not lines[line_of("// after the trap")]
    assert f"at fail (till.c:{line_of('__builtin_trap')}:" in failure(
        result
    ) and f"crash (till.c:{line_of('  fail();')}:" in failure(result)


async def test_with_only_names_it_has_functions_and_with_none_it_says_so(site):
    named = rebuilt(lambda name, content: content if name == "name" else None, WASM)
    _, measured = await measure(site, doing(script("till.tax(5)")), app() | {"till.wasm": named}, coverage=True)
    coverage = measured.coverage()
    assert [function.name for function, ran in coverage.files["till.wasm"].functions.items() if ran] == ["tax"]
    assert not coverage.lines.total and coverage.shortfall(50)


async def test_a_module_that_cannot_be_rewritten_runs_as_it_is(site):
    taken = WASM.replace(b"\x0acount_down\0", b"\x0cprobar:ready\0", 1).replace(b"\x06refund\0", b"\x04refu\0", 1)
    result, measured = await measure(
        site, doing(holds("till.price(1) === 34")), app() | {"till.wasm": taken}, coverage=True
    )
    assert_passed(result)
    coverage = measured.coverage()
    assert "till.wasm was not measured" in coverage.not_measured[0] and coverage.shortfall(0)


@pytest.mark.parametrize(
    "work",
    [
        [script("till.serve(LEAKS)")] * 8,
        [script("setInterval(() => till.serve(LEAKS), 40)"), {"type": "wait", "ms": 2300}],
    ],
    ids=["by actions", "by time"],
)
@pytest.mark.parametrize("leaks", [True, False])
async def test_a_leak_is_told_from_a_cache_and_from_scratch_space(site, work, leaks):
    site.set(fail_on=("leak",))
    actions = [
        action | {"code": action["code"].replace("LEAKS", str(int(leaks)))} if "code" in action else action
        for action in work
    ]
    result, _ = await measure(site, doing(*actions), app(), leaks=True)
    assert statuses(result).endswith("leak:failed" if leaks else "leak:passed")
    found = [(leak.stack.headline.function, leak.live_bytes / leak.count) for leak in result.memory.allocations.leaks]
    assert found == ([("keep_receipt", 1000)] if leaks else []) and not result.memory.growth


async def test_with_no_allocator_it_says_so(site):
    site.set(fail_on=("leak",))
    result, _ = await measure(site, doing(), app() | {"till.wasm": rebuilt(lambda *_: None, WASM)}, leaks=True)
    assert not result.passed
    assert "No allocator was found" in result.memory.allocations.unknown


async def test_a_trace_counts_every_call_and_keeps_a_bounded_number(site):
    site.set(memory_profile=True)
    result, measured = await measure(
        site, doing(script("for (let n = 0; n < 60000; n++) till.serve(0)")), app(), trace=True
    )
    events = measured.trace.document()["traceEvents"]
    assert measured.trace.imports["env.beep"].calls == 60_000 and 30_000 <= measured.trace.calls_kept <= 50_000
    step = next(event for event in events if event.get("cat") == "step" and event["name"] == "act")
    call = next(event for event in events if event.get("cat") == "import")
    assert step["ts"] - 50_000 <= call["ts"] <= step["ts"] + step["dur"] + 50_000
    assert {"memory", "request"} <= {event.get("cat") for event in events} and result.passed
