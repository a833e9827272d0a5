"""Doc Detective specs, in the same runner."""

import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from PIL import Image

from probar_tui.actions.detective.values import difference, evaluate
from probar_tui.actions.variables import Variables
from probar_tui.core.errors import InputError
from probar_tui.playbook.load import load
from tests.helpers import write
from tests.playbook.harness import assert_passed, in_browser, page, statuses

BODY = """<h1>Sign   <b>in</b></h1> <label>Your name <input id=name data-testid=who class="field big" required></label>
    <a href="#" aria-label="Get help" data-n=3 oncontextmenu="say('menu')">?</a> <i hidden>Ghost</i> <search></search>
    <button onclick="say('searched')">Search</button>"""
APP = page(
    "onkeydown = ({key, target}) => { if (key === 'Enter') say(`Hello ${target.value}`) };"
    "setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id=late>Late</p>'), 300)",
    body=BODY,
    save="say('saved')",
)
OPEN = {"goTo": {"url": "/", "waitUntil": {"networkIdleTime": 0, "domIdleTime": 0, "find": {"elementId": "late"}}}}


def spec(*steps):
    return json.dumps({"tests": [{"steps": [OPEN, *steps]}]})


def absent(**criteria):
    return {"find": {**criteria, "timeout": 200}}


def says(text):
    return {"find": {"selector": "#out", "elementText": text}}


async def judged(site, cases):
    """Each case is a step, and how its result starts or what it must hold."""
    steps = [{"stepId": f"case {number}", **step} for number, (step, _) in enumerate(cases)]
    found = await site.survey(spec(*steps), APP)
    for step, (_, expected) in zip(steps, cases, strict=True):
        result = found[step["stepId"]]
        assert result == "passed" if not expected else result.startswith("failed") and expected in result, (
            step,
            result,
        )


@in_browser
async def test_every_finder_and_their_combinations(site):
    good = [
        *("#save", "Sign in", "Get help", "name", "who", "/^Sign/", "//h1/b", "Ghost"),
        {"elementText": "/sign|Sign in$/", "selector": "h1"},
        {"elementId": "/^na/", "elementTestId": "who", "elementClass": ["big", "/^fie/"], "elementAria": "Your name"},
        {"elementAttribute": {"data-n": 3, "href": True, "hidden": False, "aria-label": "/help/"}},
    ]
    bad = [
        absent(elementText="Sign"),
        absent(elementText="Sign in", selector="p"),
        absent(elementClass=["big", "small"]),
        absent(elementAttribute={"required": False}, elementId="name"),
        absent(elementAria="?"),
        absent(elementTestId="name"),
    ]
    nearly = (absent(elementText="Serch"), "Closest on the page: Search")
    await judged(site, [*(({"find": one}, "") for one in good), *((one, "nothing matches") for one in bad), nearly])


@in_browser
async def test_clicking_typing_and_variables(site, monkeypatch):
    monkeypatch.setenv("GUEST", "Ada")
    write(site.folder, {"playbooks/my vars.env": "\ufeffAPI_TOKEN='s3cret \"); boom(\"'\r\nPAUSE=5\r\n"})
    steps = [
        {"loadVariables": "my vars.env"},
        {"click": "Search"},
        says("searched"),
        {"click": {"elementAria": "Get help", "button": "right", "duration": 20}},
        says("menu"),
        {
            "find": {
                "elementId": "name",
                "click": True,
                "type": ["old", "$CTRL$", "a", "$NULL$", "$GUEST $5", "$ENTER$"],
            }
        },
        {**says("Hello Ada $5"), "variables": {"SAID": "$$element.text", "WHO": "extract($$element.text, 'o (\\w+)')"}},
        {"type": {"elementTestId": "who", "keys": ["$END$", "$BACKSPACE$", "6", "$RETURN$"], "inputDelay": 5}},
        says("Hello $WHO $6"),
        {"wait": "$PAUSE"},
        {
            "runBrowserScript": {"script": "return ['$API_TOKEN'.length, arguments[0]]", "args": ["${x} $WHO"]},
            "variables": {"BOTH": "{{$$result[0]}}, {{ $$result[1] }}"},
        },
        {"runShell": {"command": 'printf %s "$API_TOKEN"', "stdio": "/boom/"}, "variables": {"N": "$$exitCode"}},
    ]
    result = await site.play(spec(*steps), APP)
    assert_passed(result)
    wanted = {"SAID": "Hello Ada $5", "BOTH": "17, ${x} Ada", "N": "0", "API_TOKEN": "••••••"}
    assert result.variables.items() >= wanted.items()


@in_browser
async def test_requests_commands_and_scripts_are_held_to_what_the_spec_expects(site):
    async def echo(request):
        body = {"sent": await request.json(), "query": dict(request.query), "key": request.headers["X-Key"]}
        return web.json_response(body, status=201, headers={"X-Kind": "echo"})

    app = web.Application()
    app.router.add_post("/echo", echo)
    async with TestServer(app) as api:

        def post(**more):
            request = {"headers": "X-Key: k", "parameters": {"q": "a b"}, "body": {"ids": [1, 2]}}
            return {"httpRequest": {"url": str(api.make_url("/echo")), "method": "POST", "request": request, **more}}

        whole = {"body": {"sent": {"ids": [2]}, "query": {"q": "a b"}}, "headers": {"X-Kind": "echo"}}
        cases = [
            ({**post(response={**whole, "required": ["sent.ids[1]"]}), "variables": {"K": "$$response.body.key"}}, ""),
            (post(response={"body": {"key": "$K"}}), ""),
            (post(response={"body": {"key": "j"}}), 'body.key is "k", not "j"'),
            (post(response={"body": {"sent": {"ids": [3]}}}), "body.sent.ids has no item like 3"),
            (post(response={"headers": {"X-None": "1"}}), "headers.x-none is missing"),
            (post(response={"required": ["sent.ids[2]"]}), "body.sent.ids[2] is missing"),
            (post(response=whole, allowAdditionalFields=False), "body also has 'key'"),
            (post(statusCodes=[200]), "answered 201, not 200"),
            ({**post(), "variables": {"X": "$$response.bdy"}}, "Did you mean 'response.body'?"),
            ({"checkLink": "/index.html"}, ""),
            ({"checkLink": "/nope"}, "answered 404"),
            ({"checkLink": {"url": "/nope", "origin": str(api.make_url("")), "statusCodes": 404}}, ""),
            ({"goTo": "$NOWHERE/x"}, "$NOWHERE is not set"),
            ({"runShell": {"command": "echo", "args": ["a; exit 3"], "stdio": "a; exit 3"}}, ""),
            ({"runShell": "exit 3"}, "exited with 3"),
            ({"runShell": {"command": "echo a", "stdio": "/b+/"}}, "does not contain '/b+/'"),
            ({"runShell": {"command": "sleep 20", "timeout": 100}}, "Timed out after 100ms"),
            ({"runShell": {"command": "echo a b", "path": "out.txt", "directory": "kept"}}, ""),
            ({"runShell": {"command": "echo a c", "path": "kept/out.txt", "maxVariation": 0.5}}, ""),
            ({"runShell": {"command": "echo a c", "path": "kept/out.txt", "overwrite": False}}, "by 50.0%"),
            ({"runBrowserScript": {"script": "return {a: 1}", "output": "b"}}, "does not contain 'b'"),
            ({"runBrowserScript": "throw new Error('no')"}, "Error: no"),
            ({"loadVariables": "none.env"}, "There is no file 'none.env'"),
        ]
        await judged(site, cases)
    assert (site.folder / "playbooks/kept/out.txt").read_text() == "a b"


@in_browser
async def test_a_screenshot_is_cropped_and_compared_with_the_last(site):
    shot = {"screenshot": {"path": "b.png", "crop": {"selector": "#save", "padding": 4}}}
    paint = {"runBrowserScript": "save.style = 'width: 50px; height: 20px; background: %s'"}
    steps = [({"runBrowserScript": paint["runBrowserScript"] % colour}, "") for colour in ("red", "lime")]
    await judged(
        site, [steps[0], (shot, ""), (shot, ""), steps[1], (shot, "differs from b.png"), ({"screenshot": True}, "")]
    )
    with Image.open(site.folder / "playbooks/b.png") as image:
        assert image.size == (58, 28) and image.getpixel((8, 8))[:3] == (0, 255, 0)
    assert (site.folder / "playbooks/case-5.png").is_file()


@in_browser
async def test_a_failure_has_its_line_and_ends_the_test(site):
    text = "tests:\n- steps:\n  - goTo: /\n  - {find: {selector: '#sav', timeout: 100}, breakpoint: true}\n  - wait: 1"
    result = await site.play(text, APP)
    assert statuses(result) == "open:passed 1. goTo:passed 2. find:failed 3. wait:skipped"
    assert result.steps[2].where.line == 4 and "#save" in result.steps[2].hint


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("record: true", "'record' is not supported"),
        ("{goTo: {url: /, newTab: true}}", "'newTab' is not supported"),
        ("{find: {elementTxt: a}}", "Did you mean 'elementText'?"),
        ("{wait: 1, if: $$a}", "'if' is not supported"),
        ("{runShell: ls, unsafe: true}", "'unsafe': only false is supported"),
        ("{runShell: {command: ls, shell: cmd}}", "'shell'"),
        ("{runShell: {command: ls, stdio: /(/}}", "not a regular expression"),
        ("{runShell: ls, variables: {A: 'jq($$stdio, \".a\")'}}", "jq("),
        ("type: [$HELP$]", "$HELP$ is not supported"),
        ("{wait: 1, click: a}", "has click and wait"),
        ("description: nothing", "has no action"),
        ("runBrowserScript: 'return ('", "not JavaScript"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, step, words):
    with pytest.raises(InputError) as raised:
        load(write(tmp_path, {"a.spec.yaml": f"tests:\n- steps:\n  - wait: 1\n  - {step}"}) / "a.spec.yaml")
    assert words in " ".join(f"{one.message} {one.hint}" for one in raised.value.problems)
    assert raised.value.problem.where.line == 4


@in_browser
async def test_texts_routes_bodies_and_streams_as_doc_detective_reads_them(site):
    async def answer(request):
        is_right = request.content_type == "application/json" or "text/html" in request.headers["Accept"]
        return web.Response(status=200 if is_right else 415)

    body = """<p id=late>Late</p><button style="text-transform: uppercase" onclick="say('kept')">Keep</button>
        <menu><li>a</menu><button onclick="say('opened')">menu</button>"""
    app = web.Application()
    app.router.add_route("*", "/", answer)
    async with TestServer(app) as server:
        url = str(server.make_url("/"))
        steps = [
            *({"click": "Keep"}, says("kept"), {"click": "menu"}, says("opened"), {"checkLink": url}),
            {"httpRequest": {"url": url, "method": "post", "request": {"body": '{"a": 1}'}}},
            {"runShell": {"command": "echo one; echo two >&2", "stdio": "/^two/"}},
        ]
        assert_passed(await site.play(spec(*steps), page(body=body)))


def test_an_exact_list_may_have_any_order_and_must_have_the_same_items():
    assert difference([2, 1, 1], [1, 2, 1], "ids", exact=True) is None
    assert difference([1, 1], [1, 2], "ids", exact=True) == "ids has 1 item like 1, not 2"
    assert difference([1, 1], [1, 2], "ids", exact=False) is None


def test_extract_takes_a_named_group_as_javascript_writes_it():
    assert evaluate(r"extract($$text, 'id=(?<id>\d+)')", {"text": "a id=42"}, Variables()) == "42"
