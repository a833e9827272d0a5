"""A run fails when the app has, wherever and however it did. A check that checks nothing is no pass."""

import gzip
from dataclasses import replace

import pytest

from probar_tui.browser.failure import FailureKind
from probar_tui.core.errors import InputError
from tests.diagnosis import plants
from tests.modules import growing
from tests.playbook.harness import (
    assert_passed,
    book_in,
    click,
    edge,
    failure,
    in_browser,
    machine,
    page,
    script,
    statuses,
)

FOR_EVER = {"type": "wait", "condition": "false"}
LOAD = "(await WebAssembly.instantiateStreaming(fetch('app.wasm'))).instance.exports"
RUST_PANIC = "console.error('panicked at src/lib.rs:7:5:\\nno such level');"
CLAIMING = "oninstall = () => skipWaiting(); onactivate = (e) => e.waitUntil(clients.claim());"
CONTROLLED = plants.REGISTER + "await new Promise((ready) => (navigator.serviceWorker.oncontrollerchange = ready));"


def steps(*actions, **keys):
    return {"playbook": {"steps": [{"name": "s", "actions": list(actions), "timeout": "10s"}]}, **keys}


def holds(condition):
    return {"type": "assert", "condition": condition}


def until(condition):
    return {"type": "wait", "condition": condition}


@in_browser
@pytest.mark.parametrize(
    ("code", "files", "first_words"),
    [
        (plants.GO_PANIC, {}, "The Go program panicked: boom"),
        (f"const app = {LOAD}; {RUST_PANIC} app.run()", {}, "The module panicked at src/lib.rs:7:5: no such level"),
        (f"onerror = () => true; setTimeout({LOAD}.run)", {}, "Uncaught RuntimeError: unreachable"),
        (plants.REGISTER, {"worker.js": plants.THROWS_ON_INSTALL}, "Uncaught Error: boom, in the worker 'worker.js'"),
        ("open('b.html')", {"b.html": "<script>throw Error('boom')</script>"}, "Uncaught Error: boom, in a popup"),
        (plants.WORKLET, {"worker.js": plants.THROWING_PROCESSOR}, "Uncaught Error: boom, in a worklet"),
        ("Object.assign(document.createElement('a'), {href: 'a.zip', download: ''}).click()", {}, "The download of"),
    ],
    ids=["go", "rust", "cancelled trap", "service worker", "popup", "worklet", "download"],
)
async def test_a_crash_fails_its_step_in_its_own_words(site, code, files, first_words):
    result = await site.play(steps(click("go1"), FOR_EVER), page(go1=code), {"app.wasm": plants.TRAPPING, **files})
    assert failure(result).startswith(f"s: {first_words}")
    assert result.steps[1].failure_kind is FailureKind.APP_ERROR


@in_browser
async def test_what_is_thrown_on_purpose_or_allowed_passes_and_is_counted(site):
    code = "setTimeout(() => { throw 'unwind' }); fetch('/', {signal: AbortSignal.abort()}); setTimeout(say, 50, 1)"
    playbook = steps(click("a"), until("text('#out') === '1'"), allow_errors="AbortError")
    assert_passed(result := await site.play(playbook, page(a=code)))
    assert result.allowed_errors == {"AbortError": 1}


@in_browser
@pytest.mark.parametrize(
    ("name", "code"), [("console_error", "console.error('oh')"), ("failed_request", "await fetch('oh')")]
)
async def test_fail_on(site, name, code):
    actions, html = (click("a"), until("text('#out') === '1'")), page(a=f"{code}; setTimeout(say, 50, 1)")
    assert_passed(await site.play(steps(*actions), html))
    assert f"'fail_on' has {name}" in failure(await site.play(steps(*actions, fail_on=name)))
    assert_passed(await site.play(steps(*actions, fail_on=name, allow_errors="oh")))


@in_browser
async def test_fail_on_leak(site):
    html = page(f"(async () => {{ window.app = {LOAD} }})()", a="setInterval(() => app.grow(1), 50)", b="")
    ready, pause = until("window.app"), {"type": "wait", "ms": 2200}
    leaking = await site.play(steps(ready, click("a"), pause, fail_on="leak"), html, {"app.wasm": growing()})
    assert "grown steadily" in failure(leaking)
    assert statuses(await site.play(steps(ready, fail_on="leak"))).endswith("leak:unverified")


@pytest.mark.parametrize(
    ("entry", "words"), [("/(/", "not a regular"), ("/.*/", "every error"), ({"a": "b"}, "quotes")]
)
def test_a_bad_entry_of_allow_errors(tmp_path, entry, words):
    with pytest.raises(InputError, match=words):
        book_in(tmp_path, steps(click("a"), allow_errors=[entry]))


@in_browser
async def test_console_contains(site, impatient):
    html = page("for (let n = 0; n < 900; n++) console.log('line', n); new Worker('w.js')")
    actions = (until("console_contains('from afar')"), holds("console_contains(/line 500$/) && !console_contains('x')"))
    assert_passed(await site.play(steps(*actions), html, {"w.js": "console.log('from afar')"}))
    assert "does not hold" in failure(await site.play(steps(holds("!console_contains('line 3')"))))


@in_browser
@pytest.mark.parametrize(
    ("start", "status"),
    [
        (f"{CONTROLLED} new Worker('big.js').onmessage = () => say(1)", "failed"),
        ("new Worker('data:text/javascript,postMessage(1)').onmessage = () => say(1)", "unsupported"),
    ],
    ids=["behind a service worker", "out of reach"],
)
async def test_a_workers_memory_is_measured_or_is_not_passed(site, start, status):
    files = {
        "app.wasm": growing(),
        "worker.js": CLAIMING + "onfetch = (e) => e.respondWith(fetch(e.request))",
        "big.js": "self.kept = new WebAssembly.Memory({initial: 3200}); setTimeout(postMessage, 50, 1)",
    }
    playbook = steps(until("text('#out') === '1'"), performance={"max_memory_mb": 50})
    async with site.profiling():
        result = await site.play(playbook, page(f"(async () => {{ window.app = {LOAD}; {start} }})()"), files)
    assert statuses(result).endswith(f"max_memory_mb:{status}")


@in_browser
async def test_conditions_see_the_shadow_dom_that_actions_see(site, impatient):
    shadow = "host.attachShadow({mode: 'open'}).innerHTML = '<style>p {}</style><p class=row>b <slot></slot></p>'"
    conditions = [
        "element_count('.row') === 2 && element_visible('#host .row') && has_element('#host > p')",
        "!has_element('#out .row') && element_count('[title=\"a, b > c\"] p, #out') === 2",
        "text('#host') === 'b c' && text('body').includes('b c')",
    ]
    html = page(shadow, body="<p class=row>a</p><div id=host title='a, b > c'>c</div>")
    assert_passed(await site.play(steps(*map(holds, conditions)), html))


@in_browser
@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("$$('.none')", "empty list"),
        ("'' < 5", "not a number"),
        ("5 >= null", "not a number"),
        ("[] <= 1", "not a number"),
    ],
)
async def test_a_condition_that_javascript_lets_pass(site, impatient, condition, words):
    assert words in failure(await site.play(steps(holds(condition)), page()))


def test_an_assignment_is_no_condition(tmp_path):
    with pytest.raises(InputError, match="assigns a value"):
        book_in(tmp_path, steps(holds("has_element('p') && (document.title = 'a')")))
    book_in(tmp_path, steps(holds("(window.last = $('p')) && last.id")))


@in_browser
async def test_a_machine_that_took_no_transition_is_not_a_pass(site):
    result = await site.play(machine(edge("start: idle > busy", guard="has_element('#typo')")), page(start=""))
    assert result.status == "incomplete" and "No transition was taken" in result.steps[-1].message


@in_browser
async def test_a_click_before_the_module_is_named(site, impatient):
    html = page("WebAssembly.instantiateStreaming(new Promise(() => {}))", a="")
    assert "before the WebAssembly module" in failure(await site.play(steps(click("a"), holds("false")), html))


@in_browser
async def test_a_plain_run_hashes_no_memory(site, impatient):
    memories = "window.kept = [1, 1024].map((initial) => new WebAssembly.Memory({initial}))"
    await site.play(steps(holds("false")), page(memories))
    (recording,) = (site.folder / ".probar").rglob("*.probar-recording")
    text = gzip.decompress(recording.read_bytes())
    assert b'"checkpoint"' in text and b'"memory 1"' not in text


@in_browser
async def test_a_key_is_held_on_virtual_time(site):
    code = """let x = 0, down; onkeydown = () => (down = true); onkeyup = () => (down = false);
        requestAnimationFrame(function draw() { if (down) say(++x); requestAnimationFrame(draw) })"""
    site.environment = replace(site.environment, updates_snapshots=True)
    hold = {"type": "press", "key": "Shift+ArrowRight", "hold_ms": 500}
    assert_passed(await site.play(steps(hold, holds("x === 30"), {"type": "snapshot"}), page(code, a="")))


@in_browser
async def test_a_webgpu_canvas_that_is_not_captured_makes_no_baseline(site):
    code = """(async () => {
        const device = await (await navigator.gpu.requestAdapter()).requestDevice();
        document.querySelector('canvas').getContext('webgpu').configure({device, format: 'rgba8unorm'});
        say(1) })()"""
    site.environment = replace(site.environment, updates_snapshots=True)
    result = await site.play(
        steps(until("text('#out') === '1'"), {"type": "snapshot"}), page(code, body="<canvas></canvas>")
    )
    assert statuses(result).endswith("s:unsupported") and not list(site.folder.rglob("*.png"))


@in_browser
async def test_a_variable_is_not_a_pattern_of_file_names(site):
    command = """echo ${v} "${v}" "$(echo ${v})" *.html"""
    shell = {"type": "shell", "command": command, "contains": "* * * index.html"}
    assert_passed(await site.play(steps(script("'*'", var="v"), shell), page()))
