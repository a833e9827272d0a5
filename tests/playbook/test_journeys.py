"""Frames, popups, downloads, history, keys, mocks and requests. Each check is seen to hold, and to fail."""

import pytest

from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import open_folder
from probar_tui.jobs.environment import open_environment
from tests.playbook.harness import Site, assert_passed, click, holds, in_browser, page, script, steps

POST = "fetch('/api/notes?draft=1', {method: 'POST', body: JSON.stringify({title: 'Milk', tags: ['a'], done: false})})"
SAVE = """Object.assign(document.createElement('a'),
    {href: URL.createObjectURL(new Blob(['a,b\\n1,2'])), download: 'é.csv'})"""
APP = page(
    """addEventListener('keydown', (e) => say('down ' + e.key)); addEventListener('keyup', (e) => window.up = e.key);
    sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;""",
    body="""<label><input type=checkbox id=box> Agree</label><input type=checkbox id=stuck onclick='return false'>
    <iframe id=inner src=inner.html></iframe><a id=away href=inner.html>away</a>
    <div id=list style='height: 60px; overflow: auto'><p style='height: 900px'></div>
    <p id=far style='margin-top: 2000px'>far""",
    shift="say('shift ' + event.shiftKey)",
    pop="open('inner.html')",
    save=f"{SAVE}.click()",
    post=f"say((await {POST}).status)",
    get="say(await fetch('/api/user').then(async (r) => r.status + await r.text(), () => 'broken'))",
    work="new Worker('worker.js').onmessage = (e) => say(e.data)",
)
FILES = {
    "inner.html": page(body="<input aria-label=Name>", hello="say('inner')", shut="localStorage.shut = 1; close()"),
    "worker.js": "fetch('/api/level').then((reply) => reply.text()).then(postMessage)",
    "shared.js": "fetch('/api/level').catch(() => {})",
    "level.txt": "level one",
    "same.csv": "a,b\n1,2",
}
MOCKS = [
    {"url": "/api/user", "abort": True, "times": 1},
    {"url": "**/api/user", "status": 503, "body": "busy", "times": 1, "delay_ms": 20},
    {"url": "/api/user", "json": {"name": "${who}"}},
    {"url": "/api/notes", "method": "post", "status": 201},
    {"url": "/api/level", "file": "level.txt"},
]


def says(text, **more):
    return holds(f"text('#out') === {text!r}", **more)


def request(**keys):
    return {"type": "assert_request", "url": "/api/notes", **keys}


def download(**keys):
    return {"type": "download", "selector": "#save", **keys}


JOURNEY = {
    "place": holds("navigator.language === 'de-DE' && new Date(0).getHours() === 9"),
    "check": [
        *({"type": "check", "selector": "label=Agree"}, {"type": "check", "selector": "#box"}),
        *(holds("element_checked('#box')"), {"type": "uncheck", "selector": "#box"}, holds("!element_checked('#box')")),
    ],
    "modifiers": [click("shift") | {"modifiers": "shift"}, says("shift true"), click("shift"), says("shift false")],
    "keys": [
        *({"type": "key_down", "key": "ArrowLeft"}, says("down ArrowLeft"), holds("up !== 'ArrowLeft'")),
        *({"type": "key_up", "key": "ArrowLeft"}, holds("up === 'ArrowLeft'")),
    ],
    "frame": [
        *(click("hello") | {"frame": "#inner"}, says("inner", frame="#inner"), holds("text('#out') !== 'inner'")),
        {"type": "type", "frame": "#inner", "selector": "label=Name", "text": "${who}"},
        holds("name_field === ${who}", frame="#inner"),
    ],
    "mocks": [
        *(click("get"), says("broken"), click("get"), says("503busy"), click("get"), says('200{"name": "Zoë"}')),
    ],
    "worker's mock": [click("work"), says("level one")],
    "request": [click("post"), says("201"), request(method="POST", count=1), request(url="/api/other", count=0)],
    "body": request(json={"title": "Milk", "tags": ["a"]}, contains="Milk"),
    "scroll": [
        *({"type": "scroll", "selector": "#list", "by": [0, 120]}, holds("$('#list').scrollTop > 0")),
        *({"type": "scroll", "selector": "#far"}, holds("scrollY > 1000")),
    ],
    "history": [
        *(
            {"type": "reload"},
            holds("sessionStorage.loads === '2'"),
            click("away"),
            {"type": "wait", "selector": "#hello"},
        ),
        *({"type": "back"}, holds("has_element('#away')"), {"type": "forward"}, holds("has_element('#hello')")),
        {"type": "back"},
    ],
    "popup": [
        *(click("pop"), click("hello") | {"window": "popup"}, says("inner", window="popup")),
        *(click("shut") | {"window": "popup"}, holds("localStorage.shut", window="main")),
    ],
    "download": [
        download(name="*.csv", size=7, contains="1,2", same_as="same.csv", var="csv"),
        holds("${csv}[0] === 'a'"),
    ],
    "offline": [
        *({"type": "offline"}, holds("!navigator.onLine && await fetch('level.txt').then(() => false, () => true)")),
        *({"type": "online"}, holds("(await fetch('level.txt')).ok")),
    ],
}
TOP = {
    "locale": "de_de",
    "timezone": "asia/tokyo",
    "mocks": MOCKS,
    "cases": [{"who": "Zoë"}],
    "functions": {"name_field": "text('label=Name')"},
}
LACKS = {"chrome": (), "firefox": ("body",), "safari": ("popup", "download", "offline")}


@pytest.mark.parametrize("name", LACKS)
async def test_a_journey_through_everything(name, request, chrome, tmp_path):
    request.getfixturevalue(name)
    async with open_environment(
        open_folder(tmp_path, {"timeout_ms": 15_000}), browser_config=BrowserConfig(name)
    ) as opened:
        able = {key: actions for key, actions in JOURNEY.items() if key not in LACKS[name]}
        last = {key: JOURNEY[key] for key in LACKS[name][:1]}
        said = await Site(opened).survey(steps(top=TOP, **able, **last), APP, FILES)
    assert {key: said.get(key) for key in able if said.get(key) != "passed"} == {}
    assert all(said[key].startswith("unsupported") for key in last)


FAILURES = {
    "no frame": (click("hello") | {"frame": "#nowhere"}, "nothing matches '#nowhere'"),
    "not a frame": (click("hello") | {"frame": "#out"}, "'#out' is not a frame"),
    "wrong in a frame": (says("x", frame="#inner"), "text('#out') → \"0\""),
    "no popup": (says("x", window="popup"), "waiting for a popup to be open"),
    "stuck box": ({"type": "check", "selector": "#stuck"}, "A click did not check '#stuck'"),
    "no box": ({"type": "check", "selector": "#out"}, "is not a checkbox"),
    "no download": (download(selector="#shift"), "waiting for a download"),
    "name": (download(name="*.png"), "It is é.csv"),
    "size": (download(size=8), "It has 7 bytes"),
    "min_size": (download(min_size="1 KB"), "min_size 1,024"),
    "content": (download(contains="3,4"), "It starts with: a,b"),
    "bytes": (download(same_as="level.txt"), "and that file 9"),
    "no request": (request(), "Expected one request /api/notes, and there were 0"),
    "method": ([click("post"), says("404"), request(method="PUT")], "there were 0"),
    "text": (request(contains="Eggs"), '{"title":"Milk"'),
    "json": (request(json={"done": 0}), "1 request had that address"),
    "count": (request(count=0), "Expected 0 request"),
    "forward": ({"type": "forward"}, "waiting for a page to go forward to"),
    "back": ({"type": "back"}, "There is no page to go back to"),
}


@in_browser
async def test_each_check_fails_when_it_should(site, impatient):
    playbook = steps(
        top={"mocks": {"url": "/api/notes", "status": 404}}, **{key: pair[0] for key, pair in FAILURES.items()}
    )
    for step in playbook["playbook"]["steps"]:
        step["timeout"] = "700ms" if step["name"] in ("no frame", "no popup", "no download", "forward") else "10s"
    playbook["playbook"]["steps"][13]["actions"][1] = {"type": "wait", "condition": "text('#out') === '404'"}
    said = await site.survey(playbook, APP, FILES)
    wrong = {
        key: said[key]
        for key, (_, text) in FAILURES.items()
        if not (said[key].startswith("failed") and text in said[key])
    }
    assert wrong == {}


@in_browser
async def test_a_mock_that_nothing_matched_is_noted_and_none_reaches_the_next_run(site):
    mocks = [{"url": "/api/user", "body": "mocked"}, {"url": "/api/typo", "body": ""}]
    first = await site.play(steps(click("get"), says("200mocked"), top={"mocks": mocks}), APP, FILES)
    assert_passed(first)
    assert first.notes == ("No request matched the mock of /api/typo.",)
    assert_passed(await site.play(steps(click("get"), holds("text('#out').startsWith('404')"))))


@in_browser
async def test_a_service_workers_request_is_mocked_and_seen(site):
    worker = """onmessage = async (event) =>
        event.source.postMessage(await (await fetch('/api/x', {method: 'PUT', body: 'hi'})).text())"""
    ask = """navigator.serviceWorker.onmessage = (e) => say(e.data); navigator.serviceWorker.register('sw.js');
        (await navigator.serviceWorker.ready).active.postMessage(0)"""
    actions = script(ask), says("mocked"), request(url="/api/x", contains="hi")
    assert_passed(
        await site.play(
            steps(*actions, top={"mocks": {"url": "/api/x", "body": "mocked"}}), APP, FILES | {"sw.js": worker}
        )
    )


@in_browser
async def test_what_cannot_be_seen_or_is_misspelt_does_not_pass(site):
    shared = script("new SharedWorker('shared.js'); await fetch('level.txt')")
    result = await site.play(steps(shared, request(url="/api/level", count=0)), APP, FILES)
    assert result.steps[1].status == "unsupported"
    for action in (request(url="/", body_contains="x"), holds("true", iframe="#inner")):
        assert (await site.play(steps(action))).status == "incomplete"


@in_browser
async def test_a_long_secret_is_masked_in_a_logged_object(site, monkeypatch):
    monkeypatch.setenv("API_TOKEN", token := "".join(map(str, range(100))))
    result = await site.play(steps(script("console.log({token: ${API_TOKEN}})")), page())
    assert result.console and not any(token[:20] in line.text or token[-20:] in line.text for line in result.console)
