"""Pages in the user's own browser."""

import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.async_api import async_playwright
from yarl import URL

from probar_tui.config.project import Project, open_folder
from probar_tui.diagnosis import listener
from probar_tui.diagnosis.causes import diagnose
from probar_tui.diagnosis.report import read_report
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched, Visit
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.printer import plain
from probar_tui.reports.serving import ServingReport
from probar_tui.server.inject import admit_client, prefix_worker
from probar_tui.wasm.contents import function_names, read_exports, read_imports
from probar_tui.wasm.module import Module
from tests.diagnosis.plants import BLOB, BOOT, GOOD, PLANTS, TRAPPING, WORKER, site
from tests.helpers import DEMO, until, write
from tests.modules import FUNCTION, SHARED_MEMORY, module
from tests.server.conftest import serve  # noqa: F401 (a fixture)

# ruff: noqa: F811


async def visit(browser, url):
    page = await browser.new_page()
    await page.goto(url)
    return page


def codes(served):
    return [found.code for found in served.workspace.diagnoses]


@pytest.mark.parametrize("name", ["misnamed", "glue", "csp", "csp header", "no worker", "trap in worker"])
async def test_a_cause_is_named_and_goes_when_it_is_mended(serve, users_browser, name):
    code, words, files, *settings = PLANTS[name]
    served = await serve(files, **dict(*settings))
    await visit(users_browser, served.url)
    await until(
        lambda: codes(served) == [code] and words in repr(served.workspace.diagnoses[0].problem).replace("\\", "")
    )
    if not settings:
        served.write(site())
        await until(lambda: not codes(served))


async def test_the_console_of_pages_and_workers_reaches_the_plain_output_once(serve, users_browser):
    code = """const object = {a: [1, "b"], get trap() { throw 1 }};
        console.log("%c%s is %d", "color: red", "level", 3, object, new Uint8Array(4));
        console.warn("\x1b[2Jwiped"); new Worker("worker.js"); Promise.reject(new RangeError("late"));"""
    worker = "/* one */\nconsole.info('from a worker'); for (const end = Date.now() + 100; Date.now() < end;);\nnull.x"
    served = await serve(site(code + BLOB % ("console.log('from a blob')", "{}") + BOOT, TRAPPING, worker=worker))
    printed = []
    printer = type("Printer", (), {"print": staticmethod(lambda line: printed.append(plain(line)))})
    ServingReport(served.workspace, printer)
    await visit(users_browser, served.url)
    wanted = [
        'level is 3 {a: [1, "b"], trap: (getter)} Uint8Array(4)',
        "WARN     │ \ufffd[2Jwiped",
        "[worker.js] from a worker",
        "[a blob] from a blob",
        "Uncaught RangeError: late",
        "[worker.js] Uncaught TypeError: Cannot read properties of null (reading 'x')\n    at worker.js:3:",
        "Uncaught RuntimeError: unreachable\n    at game::divide (app.wasm:wasm-function[1]:0x",
        "CAUSE    │ ",
    ]
    await until(lambda: all(any(text in line for line in printed) for text in wanted))
    assert sum("Uncaught TypeError" in line and "CAUSE" not in line for line in printed) == 1


async def test_a_page_that_logs_in_a_loop_is_capped(serve, users_browser):
    served = await serve(site("for (let n = 0; n < 5000; n++) console.log(n); console.error('still heard')"))
    await visit(users_browser, served.url)
    await until(lambda: any(line.text == "4999" for line in served.workspace.console))
    assert any("4770 more lines" in line.text for line in served.workspace.console)
    assert served.workspace.console.total == 232


async def test_plain_http_to_another_name_is_not_a_secure_context(serve, chrome):
    from playwright.async_api import async_playwright

    served = await serve(PLANTS["isolation"][2], allow_hosts=("phone.test",))
    async with async_playwright() as playwright:
        rules = "--host-resolver-rules=MAP phone.test 127.0.0.1, MAP * ~NOTFOUND"
        browser = await playwright.chromium.launch(executable_path=chrome, args=[rules])
        await visit(browser, served.url.replace("localhost", "phone.test"))
        await until(lambda: codes(served) == ["insecure-context"])
        await browser.close()


@pytest.mark.parametrize("answer", ["fetch(event.request)", "new Response('the old app')"])
async def test_a_service_worker_left_by_another_project(serve, users_browser, answer, tmp_path):
    worker = f"onfetch = (event) => event.respondWith({answer})"
    old = write(tmp_path / "old", site("navigator.serviceWorker.register('sw.js');" + BOOT, sw=worker))
    async with Workspace(open_folder(old, {"port": 0})) as other:
        page = await visit(users_browser, other.server.url)
        await page.evaluate("navigator.serviceWorker.ready.then(() => 0)")
        await page.goto("about:blank")
    served = await serve(site(), port=URL(other.server.url).port)
    await page.goto(served.url)
    await until(lambda: codes(served) == ["foreign-service-worker"], 60)


async def test_what_a_client_sends_is_checked_capped_and_opens_no_file(serve, tmp_path):
    (tmp_path / "secret.wasm").write_text("version https://git-lfs")
    served = await serve({"unasked.wasm": "version https://git-lfs"})
    socket = await served.listen()
    for junk in ("[" * 50_000, "null", '{"kind": []}', '{"kind": "log", "text": 5}', '{"kind": "log", "level": "x"}'):
        await socket.send_str(junk)
    for number, url in enumerate([f"file://{tmp_path}/secret.wasm", "/../secret.wasm", f"{served.url}unasked.wasm"]):
        await socket.send_json({"kind": "refused", "id": f"r{number}", "url": url, "text": "CompileError: x"})
    await until(lambda: codes(served))
    assert set(codes(served)) == {"module-invalid"} and not served.workspace.console.total
    await socket.send_json({"kind": "log", "id": "long", "text": "x" * 100_000})
    await until(lambda: served.workspace.console.total)
    assert [len(line.text) for line in served.workspace.console] == [4000]
    await socket.send_str("x" * 300_000)
    await until(lambda: not len(served.server.pages))


async def test_reports_past_the_rate_are_dropped(serve, monkeypatch):
    served = await serve()
    await served.listen()
    (page,) = served.server.pages
    with monkeypatch.context() as patch:
        patch.setattr(listener.time, "monotonic", lambda: 5.0)
        for number in range(listener.MAX_PER_S + 50):
            served.server.pages.on_message(page, json.dumps({"kind": "log", "id": str(number), "text": str(number)}))
    await until(lambda: served.workspace.console.total)
    assert list(served.workspace.console)[-1].text == str(listener.MAX_PER_S - 1)


async def test_only_a_workers_own_script_is_prefixed(serve):
    served = await serve({"worker.js": "one();\ntwo();"})
    as_worker = {"Sec-Fetch-Dest": "worker", "Sec-Fetch-Mode": "same-origin"}
    prefixed = await served.get("worker.js", as_worker)
    first, second, *_ = prefixed.body.split(b"\n")
    assert first.endswith(b";one();") and second == b"two();" and len(prefixed.body) > 1000
    for headers in ({}, {**as_worker, "Sec-Fetch-Mode": "cors"}, {"If-None-Match": prefixed.headers["ETag"]}):
        reply = await served.get("worker.js", headers)
        assert reply.body == b"one();\ntwo();" and "Sec-Fetch-Dest" in reply.headers["Vary"]


def test_a_prefix_keeps_what_must_come_first():
    assert prefix_worker(b"\xef\xbb\xbf#!/bin/node\nx").startswith(b"\xef\xbb\xbf#!/bin/node\n(function")
    assert prefix_worker(b"/* a */ 'use strict';").startswith(b'/* a */ "use strict";(function')
    assert prefix_worker(b"import{a}from'./a.js'").startswith(b'import "/__probar/worker.js";')
    assert prefix_worker(b"importScripts('a.js')").startswith(b"(function")


def test_a_policy_gains_probars_routes_and_nothing_else():
    assert admit_client("default-src 'self'", "http://h") == "default-src 'self'"
    assert admit_client("default-src 'none'", "https://h").split("; ") == [
        "default-src 'none'",
        "script-src https://h/__probar/",
        "connect-src wss://h/__probar/",
    ]


@pytest.mark.parametrize(
    ("frame", "shown"),
    [
        ("    at wasm://wasm/1f:wasm-function[1]:OFFSET", "at game::divide (app.wasm:wasm-function[1]:OFFSET)"),
        ("@http://h/app.wasm:wasm-function[1]:OFFSET", "at game::divide (app.wasm:wasm-function[1]:OFFSET)"),
        ("<?>.wasm-function[0]@[wasm code]", "at run (app.wasm:wasm-function[0])"),
        ("main@http://h/app.js:3:9", "at main (app.js:3:9)"),
    ],
)
def test_frames_that_a_browser_left_unnamed_are_named_from_the_module(frame, shown, tmp_path):
    offset = hex(Module(TRAPPING).bodies[1].start + 1)
    fetched = [Fetched("/app.wasm", 200, open=lambda: io.BytesIO(TRAPPING))]
    trace = f"Error: mail me@home\n{frame}".replace("OFFSET", offset)
    assert Stacks(open_folder(tmp_path)).read(trace, fetched).texts == (shown.replace("OFFSET", offset),)


def test_a_modules_contents_are_read():
    kinds = {"t": b"\1\x63\x70\1\1\2", "g": b"\3\x7f\1", "e": b"\4\0\0", "m": SHARED_MEMORY, "f": FUNCTION}
    file = io.BytesIO(module([("env", name, kind) for name, kind in kinds.items()]))
    assert [(one.name, one.kind, one.shared) for one in read_imports(file)] == [
        ("t", "table", False),
        ("g", "global", False),
        ("e", "tag", False),
        ("m", "memory", True),
        ("f", "function", False),
    ]
    assert function_names(file) == function_names(io.BytesIO(module([("a", "b", FUNCTION)], named=False))) == {1: "run"}


@given(st.randoms(use_true_random=False))
def test_no_damaged_module_crashes_a_reader(chance: random.Random):
    damaged = bytearray(module([("env", "f", FUNCTION)]))
    for _ in range(3):
        damaged[chance.randrange(8, len(damaged))] = chance.randrange(256)
    for reader in (read_imports, read_exports, function_names):
        try:
            assert len(reader(io.BytesIO(damaged))) < len(damaged)
        except ValueError as error:
            assert type(error).__name__ in ("CutShort", "Malformed")


_TEXT = st.text() | st.sampled_from(
    ['LinkError: Import #0 "a"', "RuntimeError: x", "/app.wasm", "@http://[:wasm-function[1]"]
)
_KINDS = ["hello", "log", "uncaught", "unloaded", "csp", "worker", "worker_failed", "instantiated", "refused"]
_FIELDS = dict.fromkeys(("text", "stack", "url", "source", "head"), _TEXT) | {
    "size": st.floats(),
    "status": st.integers(),
}


@given(st.lists(st.fixed_dictionaries({"kind": st.sampled_from(_KINDS)}, optional=_FIELDS), max_size=5))
def test_no_report_crashes_the_diagnosis(messages):
    reports, seen = list(filter(None, map(read_report, messages))), Visit()
    for report in reports:
        seen.add(report)
    stacks = Stacks(Project(DEMO, DEMO))
    listener.console_lines(reports, stacks, [])
    found = diagnose(seen, [Fetched("/app.wasm", 200, open=lambda: io.BytesIO(GOOD))], stacks)
    assert all(one.problem.message and one.problem.hint for one in found)


async def test_a_go_panic_is_diagnosed_live(serve, users_browser):
    served = await serve(PLANTS["go panic"][2])
    await visit(users_browser, served.url)
    await until(lambda: codes(served) == ["panic"])


async def test_a_relative_address_on_a_deep_route(serve, users_browser):
    served = await serve(site(), spa=True)
    await visit(users_browser, f"{served.url}user/7")
    await until(lambda: codes(served))
    assert "Write '/app.js'" in served.workspace.diagnoses[0].problem.hint


async def test_a_page_that_asks_for_a_secure_context(serve, chrome):
    served = await serve(site("if (!isSecureContext) document.write('Use HTTPS')"), allow_hosts=("phone.test",))
    async with async_playwright() as playwright:
        rules = "--host-resolver-rules=MAP phone.test 127.0.0.1, MAP * ~NOTFOUND"
        browser = await playwright.chromium.launch(executable_path=chrome, args=[rules])
        await visit(browser, served.url.replace("localhost", "phone.test"))
        await until(lambda: codes(served) == ["insecure-context"])
        await browser.close()


async def test_a_workers_stack_has_none_of_probars_frames(serve, users_browser):
    served = await serve(
        site(WORKER, worker="function attempt() { new WebAssembly.Module(new Uint8Array(9)) } attempt()")
    )
    await visit(users_browser, served.url)
    (line,) = await until(lambda: [line for line in served.workspace.console if line.stack])
    assert len(line.stack.texts) == 2 and line.stack.texts[0].startswith("at attempt (worker.js:1:"), line.stack
