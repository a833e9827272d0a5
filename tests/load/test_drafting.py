"""Scenarios written from a real browser's visit, which must then pass against the same backend."""

import json
import re

import pytest
import yaml

from probar_tui.core.exchange import Exchange
from probar_tui.load.drafting.draft import draft
from tests.helpers import write
from tests.load.backend import backend, password_of
from tests.load.command import finish, start

PLAYBOOK = """
name: Notes
mocks: [{url: "**/mocked", json: {}}]
playbook:
  steps:
    - actions:
        - {type: type, selector: "#user", text: ada}
        - {type: type, selector: "#password", text: "${ADA_PASSWORD}"}
        - {type: click, selector: "#go"}
        - {type: wait, condition: "text('#out') === 'a b'"}
"""


async def check_the_draft(path, site, other, variable, monkeypatch):
    text = path.read_text(encoding="utf-8")
    written = yaml.safe_load(text)
    assert written["cookies"] and written["follow_redirects"] and written["compressed"]
    assert [request["path"] for request in written["setup"]] == ["/", "/login"]
    assert [request["path"] for request in written["requests"]] == ["/app", "/notes", "/notes/${id}"]
    assert written["requests"][2]["headers"] == {"Accept": "application/json", "Authorization": "Bearer ${token}"}
    assert written["setup"][1]["body"] == {"user": "ada", "password": f"${{{variable}}}"}
    assert not any(secret in text for secret in ("ss&ada", *site.tokens, *site.forms, other.url))

    monkeypatch.setenv(variable, password_of("ada"))
    site.counts.clear()
    flags = ["--users", "3", "--duration", "1s", "--format", "json"]
    code, out, err = await finish(await start("--scenario", path, *flags))
    assert code == 0, out + err + text
    result = json.loads(out)
    assert result["errors"] == [] and set(site.counts) == {200, 201} and site.signed_in["ada"] == 1 + 3


async def test_from_a_playbooks_run(chrome, tmp_path, monkeypatch):
    write(tmp_path, {"playbooks/notes.yaml": PLAYBOOK})
    monkeypatch.setenv("ADA_PASSWORD", password_of("ada"))
    async with backend() as other, backend(other.url) as site:
        code, out, err = await finish(await start("init", tmp_path / "playbooks/notes.yaml", "--url", site.url))
        assert code == 0 and "ADA_PASSWORD=… probar load-test --scenario" in out, out + err
        await check_the_draft(tmp_path / "scenarios/notes.yaml", site, other, "ADA_PASSWORD", monkeypatch)


async def test_from_a_har_file(users_browser, tmp_path, monkeypatch):
    async with backend() as other, backend(other.url) as site:
        context = await users_browser.new_context(record_har_path=tmp_path / "visit.har")
        page = await context.new_page()
        # A page's replies are gone once it has been left, unless DevTools has "Preserve log" on.
        await page.add_init_script("navigation.onnavigate = (event) => event.preventDefault()")
        await page.goto(site.url)
        await page.fill("#user", "ada")
        await page.fill("#password", password_of("ada"))
        async with page.expect_response("**/login") as reply:
            await page.click("#go")
        await (await reply.value).body()
        await page.wait_for_function("sessionStorage.token")
        await page.goto(f"{site.url}app")
        await page.wait_for_selector("text=a b")
        await context.close()
        code, out, _ = await finish(await start("init", tmp_path / "visit.har", "-o", tmp_path / "s.yaml"))
        assert code == 0 and f"Left out: 1 to {other.url[:-1]}" in out
        await check_the_draft(tmp_path / "s.yaml", site, other, "PASSWORD", monkeypatch)


def entry(url, headers, status=200, reply_headers=(), **request):
    def listed(pairs):
        return [{"name": name, "value": value} for name, value in dict(pairs).items()]

    return {
        "request": {"method": "GET", "url": url, "headers": listed(headers), **request},
        "response": {"status": status, "headers": listed(reply_headers)},
    }


async def test_a_visit_that_began_signed_in_keeps_no_secret(tmp_path):
    app, posted = "https://app.test", {"mimeType": "text/plain", "text": "${kept} eyJhbGciOiJIUzI1.eyJzdWIi.c2ln"}
    entries = [
        entry(f"{app}/old?api_key=k3y-value&page=2", {"Cookie": "session=s3cret"}, 301, {"Location": "/new"}),
        entry(f"{app}/new", {"Cookie": "session=s3cret"}),
        entry(f"{app}/file", {}, 302, {"Location": "https://cdn.test/file"}),
        entry("https://cdn.test/file", {}),
        *[entry(f"{app}/poll", {"Authorization": "Basic YTpi"})] * 3,
        entry(f"{app}/log", {}, method="POST", postData=posted),
    ]
    (tmp_path / "v.har").write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8-sig")
    await finish(await start("init", tmp_path / "v.har", "-o", tmp_path / "s.yaml"))
    written = yaml.safe_load((tmp_path / "s.yaml").read_text())
    assert (written["url"], written["headers"]) == (f"{app}/", {"Cookie": "${COOKIE}"})
    assert written["requests"] == [
        {"path": "/old?api_key=${API_KEY}&page=2"},
        {"path": "/file", "follow_redirects": False, "assertions": ["status >= 300", "status < 400"]},
        {"path": "/poll", "headers": {"Authorization": "Basic ${AUTHORIZATION}"}, "weight": 3},
        {"method": "POST", "path": "/log", "headers": {"Content-Type": "text/plain"}, "body": "$${kept} ${TOKEN}"},
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"log":\n', "v.har:2: This is not valid JSON"),
        ("[]", "not a HAR file"),
        ('{"log": {"entries": [{}]}}', "Entry 1"),
        ('{"log": {"entries": []}}', "no request"),
    ],
)
async def test_a_bad_har_file_is_refused(tmp_path, text, told):
    (tmp_path / "v.har").write_text(text)
    code, _, err = await finish(await start("init", tmp_path / "v.har", "-o", tmp_path / "s.yaml"))
    assert code == 2 and told in err and not (tmp_path / "s.yaml").exists()


def test_a_sign_in_is_checked_and_only_what_varies_becomes_a_variable():
    def exchange(method, path, body=b"", reply="", **reply_headers):
        reply_headers = {name.replace("_", "-"): value for name, value in reply_headers.items()}
        fields = {"method": method, "url": f"https://app.test{path}", "headers": {}, "body": body, "status": 200}
        return Exchange(**fields, reply_headers=reply_headers, reply_text=reply)

    visit = [
        exchange("POST", "/graphql", b'{"query": "login(password: \\"Gql1\\")"}', set_cookie="sessionid=abc"),
        exchange("POST", "/notes", b"<a><pw>Xml2</pw></a>", '{"id": 1}', content_type="application/json"),
        exchange("GET", "/api/1/notes/1/pages/1?sort_key=name&max_tokens=100"),
        exchange("POST", "/accounts/logout/"),
    ]
    written = draft("a", visit, "https://app.test/", {}, is_local=True)
    assert written.scenario["setup"][0]["capture"] == {"signed_in": {"cookie": "sessionid"}}
    assert written.variables == ["PASSWORD", "PW"] and not re.search("Gql1|Xml2", str(written.scenario))
    assert written.scenario["requests"][-1] == {"path": "/api/1/notes/${id}/pages/1?sort_key=name&max_tokens=100"}
