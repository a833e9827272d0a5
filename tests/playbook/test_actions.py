"""Every action and assertion: once where it holds, and once with a planted defect."""

import asyncio
import os
import socket
import struct

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from probar_tui.actions.http import fetch
from probar_tui.browser.failure import PageFailure
from tests.helpers import until
from tests.playbook.harness import assert_passed, click, edge, failure, in_browser, machine, page, script

pytestmark = in_browser
posix = pytest.mark.skipif(os.name == "nt", reason="the commands are for sh")

BODY = """<input id=field value=old> <select id=pick multiple><option value=a>Apple<option value=b>Banana</select>
<input id=file type=file hidden> <canvas id=pad tabindex=0 width=300 height=100 style="touch-action: none"></canvas>
<p id=card draggable=true>card</p> <p id=bin>bin</p> <p id="1 a"><b>odd</b></p> <button id=off disabled>off</button>
<p id=late hidden>late</p> <div style="position: relative"><button id=under>under</button>
<div id=veil style="position: absolute; inset: 0"></div></div>"""
SCRIPT = """
window.seen = {};
for (const type of ["click", "dblclick", "contextmenu", "mouseover", "mousedown", "mouseup", "keydown"])
  pad.addEventListener(type, (event) => seen[type] = event.key ?? `${event.offsetX},${event.offsetY}`);
pad.ontouchstart = (event) => seen.from = event.touches[0].clientX;
pad.ontouchend = (event) => seen.swiped = Math.round(event.changedTouches[0].clientX - seen.from);
bin.ondragover = (event) => event.preventDefault();
bin.ondrop = () => seen.dropped = true;
field.onkeydown = () => seen.keys = (seen.keys ?? 0) + 1;
"""


def holds(condition):
    return {"type": "assert", "condition": condition}


def steps(table, **top):
    """A step for each row: its actions, with text standing for an `assert`, or else all its keys."""
    rows = [
        {
            "name": name,
            **(row if isinstance(row, dict) else {"actions": [holds(a) if isinstance(a, str) else a for a in row]}),
        }
        for name, row in table.items()
    ]
    return {"playbook": {"steps": rows}, **top}


def assert_said(outcomes, expected):
    wrong = {name: outcomes[name] for name, part in expected.items() if part not in outcomes[name]}
    assert not wrong


async def test_gestures_reach_the_page(site):
    pad, field = {"selector": "#pad"}, {"selector": "#field"}
    table = {
        "hover": [{"type": "hover", **pad, "at": [5, 6]}, "seen.mouseover"],
        "click": [{"type": "Click", **pad}, "seen.click && !seen.dblclick"],
        "double": [{"type": "click", **pad, "count": 2}, "seen.dblclick"],
        "right": [{"type": "click", **pad, "button": "right"}, "seen.contextmenu"],
        "type": [{"type": "type", **field, "text": "né 1"}, "text('#field') === 'né 1'"],
        "keys": [{"type": "type", **field, "text": "ab", "delay_ms": 1}, "text('#field') === 'ab' && seen.keys >= 2"],
        "focused": [{"type": "type", "text": "c"}, "text('#field') === 'abc'"],
        "canvas": [{"type": "type", **pad, "text": "w"}, "seen.keydown === 'w'"],
        "press": [{"type": "press", **pad, "key": "Shift+ArrowLeft", "hold_ms": 1}, "seen.keydown === 'ArrowLeft'"],
        "select": [
            {"type": "select", "selector": "#pick", "value": ["a", "Banana"]},
            "pick.selectedOptions.len() === 2",
        ],
        "upload": [{"type": "upload", "selector": "#file", "path": "a.txt"}, "file.files[0].name === 'a.txt'"],
        "chooser": [{"type": "upload", "selector": "#open", "path": "b.txt"}, "file.files[0].name === 'b.txt'"],
        "by": [
            {"type": "drag", **pad, "at": [10, 10], "by": [40, 0]},
            "parseInt(seen.mouseup) - parseInt(seen.mousedown) === 40",
        ],
        "to": [{"type": "drag", "selector": "#card", "to": "#bin"}, "seen.dropped"],
        "tap": [{"type": "tap", **pad}, "seen.swiped === 0"],
        "swipe": [{"type": "swipe", **pad, "direction": "Left", "distance": 80}, "seen.swiped === -80"],
        "dialog": [click("ask"), "text('#out') === 'true'"],
    }
    html = page(SCRIPT, body=BODY, open="file.click()", ask="say(confirm('Sure?'))")
    assert_passed(await site.play(steps(table), html, {"a.txt": "a", "playbooks/b.txt": "b"}))


async def test_scripts_waits_captures_and_pictures(site, monkeypatch):
    monkeypatch.setenv("FROM_OUTSIDE", "a&b c")

    def wait(**until):
        return {"type": "wait", "condition": until}

    def soon(code):
        return script(f"void setTimeout(() => {{ {code} }}, 50)")

    table = {
        "statements": [
            script("const a = await Promise.resolve(2)\nreturn [a, 3n].join()", var="pair"),
            "${pair} === '2,3'",
        ],
        "selector": [
            soon("late.hidden = false"),
            {"type": "wait", "selector": "#late"},
            script("!late.hidden || no()"),
        ],
        "hidden": [soon("late.hidden = true"), wait(type="hidden", selector="#late"), script("late.hidden || no()")],
        "visible": [
            soon("late.hidden = false"),
            wait(type="visible", selector="#late"),
            script("!late.hidden || no()"),
        ],
        "text": [
            soon("say(1)"),
            {"type": "wait", "condition": "text('#out') == 1"},
            script("text('#out') == 1 || no()"),
        ],
        "condition": [
            soon("say(2)"),
            wait(type="condition", expression="text('#out') == 2"),
            script("text('#out') == 2 || no()"),
        ],
        "assert waits": [soon("say(3)"), "text('#out') == 3"],
        "duration": [
            script("Date.now()", var="began"),
            wait(type="duration", ms=30),
            {"type": "wait", "ms": "0.03 s"},
            script("Date.now() - ${began} >= 55 || no()"),
        ],
        "idle": [
            script("void fetch('a.txt').then(() => say(4))"),
            wait(type="network_idle"),
            script("text('#out') == 4 || no()"),
        ],
        "capture": {"capture": [{"var": "id", "expression": "'1 a'"}, {"var": "old", "from": "#field"}]},
        "in a selector": [{"type": "click", "selector": "#${id} b"}, "${old} === 'old'"],
        "pictures": [
            {"type": "screenshot", "name": "../up"},
            {"type": "screenshot", "path": "shots/pad.png", "selector": "#pad"},
        ],
        "navigate": [
            {"type": "navigate", "url": "/b.html?q=${FROM_OUTSIDE}"},
            "new URL(location).searchParams.get('q') === 'a&b c'",
        ],
    }
    result = await site.play(steps(table), page(SCRIPT, body=BODY), {"a.txt": "a", "b.html": "b"})
    assert_passed(result)
    pictures = {path.relative_to(site.folder).as_posix() for path in site.folder.rglob("*.png")}
    assert pictures == {".probar/runs/book/..-up.png", "shots/pad.png"}
    assert result.variables["old"] == "old"


async def test_each_failure_says_what_stood_in_the_way(site, impatient):
    def brief(*actions):
        return {"actions": list(actions), "timeout_ms": 200}

    cases = {
        "typo": (brief(click("feild")), "nothing matches '#feild'.\nClosest to '#feild' on the page: #field"),
        "invisible": (brief(click("late")), "'#late' is not visible"),
        "disabled": (brief(click("off")), "'#off' is disabled"),
        "covered": (brief(click("under")), 'is covered by <div id="veil"'),
        "option": (brief({"type": "select", "selector": "#pick", "value": "z"}), "did not take the action"),
        "wait": (brief({"type": "wait", "condition": "false"}), "Timed out after 200ms in the 'wait' action"),
        "stays": (brief({"type": "wait", "condition": {"type": "hidden", "selector": "#pad"}}), "failed Timed out"),
        "bad selector": ([{"type": "click", "selector": "a:nth-child(x)"}], "failed"),
        "bad key": ([{"type": "press", "key": "Entr"}], 'Unknown key: "Entr"'),
        "no file": ([{"type": "upload", "selector": "#file", "path": "x" * 300}], "There is no file"),
        "throws": ([script("throw new Error('planted')")], "failed Error: planted"),
        "assert": (["text('#feild') === ''"], "Closest to '#feild' on the page: #field"),
        "capture": ({"capture": {"var": "x", "from": "#nope"}}, "nothing matches '#nope'"),
        "unset": ([{"type": "type", "text": "${nothing}"}], "${nothing} is not set"),
        "ignored": ([script("no()", ignore_errors=True)], "passed"),
        "ignored wait": ({"actions": {**click("nope"), "ignore_errors": True}, "timeout_ms": 3000}, "passed"),
        "no address": ([{"type": "navigate", "url": "http://[x"}], "is not an address"),
        "404": ([{"type": "navigate", "url": "/gone.html"}], "answered 404"),
    }
    outcomes = await site.survey(steps({name: row for name, (row, _) in cases.items()}), page(body=BODY))
    assert_said(outcomes, {name: said for name, (_, said) in cases.items()})
    assert [name for name, said in outcomes.items() if said == "passed"] == ["open", "ignored", "ignored wait"]


async def test_each_assertion_passes_and_catches_its_defect(site, impatient):
    out, link = {"selector": "#out"}, {"selector": "a", "attribute": "href"}
    twins = {
        "element_exists": (out, {"selector": "#nope"}),
        "text_equals": ({**out, "expected": 'say "hi" \\ 1.10'}, {**out, "expected": "say"}),
        "text_contains": ({**out, "substring": "hi"}, {**out, "substring": "bye"}),
        "attribute_equals": ({**link, "expected": "/x"}, {**link, "expected": "/"}),
        "url_matches": ({"pattern": r":\d+/$"}, {"pattern": "/other"}),
        "script": ({"expression": "1 < 2"}, {"expression": "2 < 1"}),
    }
    edges = [
        edge(f"{kind}_{bad}: idle ~ idle", assertions=[{"type": kind, **keys}])
        for kind, pair in twins.items()
        for bad, keys in enumerate(pair)
    ]
    html = page(r"""say('say "hi" \\ 1.10')""", body="<a href=/x>x</a>")
    outcomes = await site.survey(machine(*edges, steps=[one["id"] for one in edges]), html)
    assert_said(outcomes, {f"{kind}_0": "passed" for kind in twins})
    assert_said(outcomes, {f"{kind}_1": "failed In 'idle', an assertion does not hold" for kind in twins})


async def test_http(site, monkeypatch):
    received = []

    async def answer(request):
        received.append((request.method, request.headers.get("X-Name"), await request.text()))
        return web.json_response({"id": 7, "pad": "x" * 200_000}, status=int(request.match_info["status"]))

    app = web.Application()
    app.router.add_route("*", "/{status}", answer)
    async with TestServer(app, host="127.0.0.1") as server:
        closed = TestServer(web.Application(), host="127.0.0.1")
        async with closed:
            nobody = str(closed.make_url("/"))
        monkeypatch.setenv("HTTP_PROXY", nobody)

        def http(answer, **more):
            return [{"type": "http", "url": str(server.make_url(f"/{answer}")), **more}]

        table = {
            "post": [
                script("'a\"b'", var="v"),
                *http(201, method="post", headers={"X-Name": "${v}"}, body={"v": "${v}", "n": 1}, var="reply"),
                "${reply}.id === 7",
            ],
            "expected": http(404, status=[404, 410], method="PUT", body="raw", contains='"id"'),
            "own server": [{"type": "http", "url": "/index.html", "contains": "doctype"}],
            "after a long reply": [{"type": "shell", "command": "echo"}],
            "error": http(500),
            "other": http(200, status=201),
            "text": http(200, contains="absent"),
            "refused": [{"type": "http", "url": nobody}],
            "no port": [{"type": "http", "url": "http://127.0.0.1:99999/"}],
        }
        outcomes = await site.survey(steps(table), page())
    assert_said(outcomes, dict.fromkeys(list(table)[:4], "passed"))
    said = {"error": "answered 500", "other": "200, not 201", "text": "does not contain 'absent'"}
    assert_said(outcomes, {**said, "refused": "failed GET", "no port": "failed GET"})
    assert received[:2] == [("POST", 'a"b', '{"v":"a\\"b","n":1}'), ("PUT", None, "raw")]


@posix
async def test_shell(site):
    def shell(command, **more):
        return {"type": "shell", "command": command, **more}

    table = {
        "value": [
            script("'$(touch ran); `touch ran`'", var="v"),
            shell('echo "${v}" ${v}', var="out"),
            "${out} === ${v} + ' ' + ${v}",
        ],
        "own": [shell("for f in *.html; do n=1; echo ${f}${n}; done; exit 3", exit_code=3, contains="index.html1")],
        "code": [shell("echo why >&2; exit 2")],
        "text": [shell("echo a", contains="b")],
        "unset": [shell("touch ran${nothing}")],
    }
    outcomes = await site.survey(steps(table), page())
    said = {
        "code": "exited with 2; expected exit code 0.\nwhy",
        "text": "does not contain 'b'",
        "unset": "${nothing} is not set",
    }
    assert_said(outcomes, {"value": "passed", "own": "passed", **said})
    assert not (site.folder / "ran").exists()


@posix
async def test_a_command_that_outlasts_its_step_is_ended_with_its_children(site):
    hang = {"type": "shell", "command": "sleep 600 & echo $! > pid; wait"}
    result = await site.play(steps({"hang": {"actions": hang, "timeout": "1s"}}), page())
    assert "Timed out after 1s in the 'shell' action" in failure(result)
    pid = int((site.folder / "pid").read_text())
    await until(lambda: not any(p.pid == pid and p.info["status"] != "zombie" for p in psutil.process_iter(["status"])))


async def test_each_closing_check_passes_and_catches_its_defect(site):
    twins = [
        ({"not_empty": True}, "a", " "),
        ({"not_empty": False}, [], [0]),
        ({"equals": "${plain}"}, "a.c", "a.cd"),
        ({"matches": "^${plain}$"}, "a.c", "abc"),
        ({"less_than": 5}, "4.5 ms", "5"),
        ({"less_than": 5}, -1, "1,234"),
        ({"greater_than": -1}, 0, None),
    ]
    values = {f"v{row}_{bad}": value for row, (_, *pair) in enumerate(twins) for bad, value in enumerate(pair)}
    output = [{"var": name, **twins[int(name[1])][0]} for name in values]
    capture = [{"var": name, "expression": repr(value).replace("None", "null")} for name, value in values.items()]
    budgets = [
        {"name": "met", "condition": "rtf() < 3", "critical": "false"},
        {"name": "warned", "condition": "rtf() < 1", "critical": "rtf() < 3"},
        {"name": "critical", "condition": "rtf() < 1", "critical": "rtf() < 2", "failure_reason": "Too slow"},
        {"name": "plain", "condition": "rtf() < 1"},
        {"name": "throws", "condition": "nowhere() < 1", "critical": "true"},
    ]
    top = {
        "functions": {"rtf": "2"},
        "assertions": {"output": [*output, {"var": "never", "not_empty": True}]},
        "performance": {
            "max_duration_ms": 1,
            "max_total_time_ms": "1h",
            "max_transition_time_ms": 0,
            "rtf_target": 1.5,
            "own": 1,
        },
        "performance_assertions": budgets,
    }
    step = {"transitions": "start", "capture": [{"var": "plain", "expression": "'a.c'"}, *capture]}
    outcomes = await site.survey(machine("start: idle > busy", steps=[step], top=top), page(start="go('busy')"))
    assert_said(outcomes, {f"output {name}": "failed Expected" if name[-1] == "1" else "passed" for name in values})
    assert_said(
        outcomes,
        {
            "output never": "${never} is not set",
            "max_duration_ms": "failed Over budget: a path takes at most 1.0ms",
            "max_total_time_ms": "passed",
            "max_transition_time_ms": "'start' took",
            "rtf_target": "rtf() → 2",
            "met": "passed",
            "warned": "passed Warning: rtf() < 1",
            "critical": "failed Over budget: Too slow",
            "plain": "failed",
            "throws": "failed",
        },
    )


async def test_path_assertions_and_a_measure_that_was_never_taken(site):
    wrong = {"expected": ["idle"], "must_visit": "error", "must_not_visit": "busy", "ends_at": "idle"}
    right = {"expected": ["idle", "busy"], "must_visit": "busy", "must_not_visit": "error", "ends_at": "busy"}
    for path, holding in ((wrong, False), (right, True)):
        top = {"assertions": {"path": path}, "functions": {"rtf": "null"}, "performance": {"rtf_target": 1}}
        playbook = machine("start: idle > busy", "fail: idle > error", steps=["start"], top=top)
        result = await site.play(playbook, page(start="go('busy')"))
        assert [verdict.holds for verdict in result.steps[2].verdicts] == [holding] * 4
    assert failure(result).startswith("rtf_target: Over budget")


async def test_a_request_that_fails_with_no_message_names_the_error():
    async def reset(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.transport.abort()

    async with await asyncio.start_server(reset, "127.0.0.1", 0) as server:
        with pytest.raises(PageFailure, match=r"failed: \S"):
            await fetch("GET", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", {}, None)
