"""Users who sign in, against a backend that keeps its own counts."""

import asyncio
import csv
import json
from urllib.parse import parse_qs, quote, unquote

import pytest

from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.core.variables import MASK
from probar_tui.load.cookies import CookieJar
from probar_tui.load.rows import read_rows
from probar_tui.load.run import LoadRun
from probar_tui.load.scenario import read_scenario
from probar_tui.reports.load import outcome_line
from probar_tui.reports.load_files import renderers
from tests.helpers import until
from tests.load.backend import PACKERS, backend, password_of

SIGN_IN = {
    "cookies": True,
    "data": "users.csv",
    "headers": {"Authorization": "Bearer ${token}"},
    "setup": [
        {
            "method": "POST",
            "path": "/login",
            "body": {"user": "${user}", "password": "${password}"},
            "capture": {"token": {"json": "access.token"}},
        }
    ],
}
ME = {"path": "/me", "assertions": [{"json": "user == ${user}"}]}


def scenario(folder, site, *requests, users=1, seconds=0.8, accounts=3, rate=None, **keys):
    with (folder / "users.csv").open("w", newline="", encoding="utf-8-sig") as file:
        names = [f"u{number}" for number in range(accounts)]
        csv.writer(file).writerows([("User", "Password"), *((name, password_of(name)) for name in names)])
    stage = {"duration": seconds, "users": users, "rate": rate}
    (path := folder / "s.yaml").write_text(
        json.dumps({"url": site.url, "stages": [stage], "requests": requests, **keys})
    )
    return path


async def play(*arguments, processes=1, **keys):
    return await LoadRun(read_scenario(scenario(*arguments, **keys))[0], None, Bus(), processes).play()


def causes(result):
    return {error["cause"] for error in result["errors"]}


def failed(result):
    return [assertion["name"] for assertion in result["assertions"] if not assertion["passed"]]


async def sign_in_a_thousand(folder, site, cluster=""):
    hop = {"path": "/redirect/302?to=/me", "follow_redirects": True, "assertions": ME["assertions"]}
    path = scenario(folder, site, ME, hop, users=1000, accounts=1000, seconds=100, think_time="500ms", **SIGN_IN)
    run = LoadRun(read_scenario(path)[0], None, Bus(), 1, cluster)
    playing = asyncio.create_task(run.play())
    await until(lambda: len(site.signed_in) == 1000 and site.counts[302] >= 1000, 60)
    run.set_users(0)  # Each ends the request that it has begun.
    await until(lambda: run.totals.seconds and run.totals.seconds[-1].users == 0, 30)
    playing.cancel()
    result = await playing
    assert (result["errors"], failed(result), result["users"]) == ([], [], {"started": 1000, "failed_setup": 0})
    assert site.signed_in == {f"u{number}": 1 for number in range(1000)}
    assert site.counts == {200: result["successful_requests"], 302: result["redirects"]["followed"]}
    assert [endpoint["count"] for endpoint in result["endpoints"]][::2] == [1000, site.counts[302]]


async def test_a_thousand_users_sign_in(tmp_path, site):
    await sign_in_a_thousand(tmp_path, site)


async def test_a_thousand_users_sign_in_from_two_dask_workers(tmp_path, site, cluster):
    await sign_in_a_thousand(tmp_path, site, cluster[0])


async def test_no_row_is_given_twice_until_all_are_used(tmp_path, site):
    result = await play(tmp_path, site, ME, users=7, accounts=5, processes=3, **SIGN_IN)
    assert site.signed_in == {"u0": 2, "u1": 2, "u2": 1, "u3": 1, "u4": 1}
    assert result["passed"] and any("5 rows for 7 users" in note for note in result["notes"])


async def test_at_a_rate_the_setup_comes_on_top(tmp_path, site):
    result = await play(tmp_path, site, ME, users=3, rate=20, seconds=0.5, **SIGN_IN)
    setup, me = (endpoint["count"] for endpoint in result["endpoints"])
    assert (setup, me + result["unsent_requests"]) == (site.signed_in.total(), 10) and me


async def test_without_cookies_the_verdict_tells_of_the_redirects(tmp_path, site):
    result = await play(tmp_path, site, {"path": "/me"}, **SIGN_IN | {"cookies": False}, assertions=["status < 400"])
    assert f"{site.counts[302]:,} requests got a redirect that was not followed" in outcome_line(result).plain
    asserted = await play(tmp_path, site, {"path": "/me", "assertions": ["status == 302"]})
    assert asserted["passed"] and "redirect" not in outcome_line(asserted).plain


async def test_a_user_whose_setup_fails_stops_and_fails_the_run(tmp_path, site):
    path = scenario(tmp_path, site, ME, users=2, **SIGN_IN)
    (tmp_path / "users.csv").write_text('user,password\nu0,"pä""ss&u0"\nu1,"hunter""2"\n', encoding="utf-8")
    result = await LoadRun(read_scenario(path)[0], None, Bus()).play()
    assert failed(result) == ["the users' setup succeeds"] and site.counts[401] == 1
    assert result["errors"][0]["sample"]["body"] == f'{{"error": "{MASK} is wrong"}}'


async def test_the_run_ends_when_no_user_is_left(tmp_path, site):
    result = await play(tmp_path, site, {"path": "/me"}, setup=[{"path": "/gone"}], users=3, seconds=600)
    assert not result["passed"] and result["total_requests"] == 3


async def test_an_error_inside_a_200_fails_and_is_shown_without_secrets(tmp_path, site):
    checks = ["status == 200", {"json": "ok == true"}, {"body_contains": "database"}]
    result = await play(tmp_path, site, {"path": "/broken", "assertions": checks}, ME, **SIGN_IN)
    assert failed(result) == ["/broken json ok == true"] and causes(result) == {"wrong body: json ok == true"}
    ((token, (_, cookie)),) = site.tokens.items()
    for name, render in renderers(result).items():
        report = render() if name == "msgpack" else render().encode()
        assert b"no database" in report and not any(secret.encode() in report for secret in (token, cookie, "k-123456"))
    assert "<b>no" not in renderers(result)["html"]()


async def test_a_plain_run_has_a_sample_too(tmp_path, site):
    result = await play(tmp_path, site, {"path": "/gone?token=abcdef"})
    assert result["errors"][0]["sample"] == {
        "request": f"GET /gone?token={MASK}",
        "status": 404,
        "headers": {"content-type": "text/plain; charset=utf-8"},
        "body": "404: Not Found",
    }


async def test_each_check_of_a_body(tmp_path, site):
    right = ["user == u0", 'user = "u0"', "notes == 0", "notes < 1", "roles.length >= 1", "$.roles[-1] contains read"]
    right += ["roles contains reader", "ok != false", "roles.0 exists"]
    wrong = [
        "ok == 1",
        'notes == "0"',
        "gone != 1",
        "gone exists",
        "user > 0",
        "roles contains read",
        "user == ${token}",
    ]
    checks = [*({"json": check} for check in right + wrong), {"body_contains": "${user}"}, "body_contains: Reader"]
    result = await play(tmp_path, site, {"path": "/me", "assertions": checks}, **SIGN_IN)
    wrongly = {assertion["name"] for assertion in result["assertions"] if "differ" in assertion["shown"]}
    assert wrongly == {*(f"/me json {check}" for check in wrong), "/me body_contains Reader"}
    assert not result["passed"]


async def test_a_capture_that_finds_nothing_fails_and_its_dependants_are_left_out(tmp_path, site):
    first = {"path": "/echo", "capture": {"id": {"json": "gone"}}}
    result = await play(tmp_path, site, first, {"path": "/echo/${id}"}, {"path": "/"}, assertions=["status == 200"])
    assert causes(result) == {"capture id found nothing"} and failed(result) == ["/echo gives its captures"]
    assert result["skipped_requests"] and {request.path for request in site.requests} == {"/echo", "/"}


async def test_a_value_is_escaped_for_where_it_lands(tmp_path, site):
    value = 'a/b?c&d="é"\\<\r\nX-Evil: 1'
    (tmp_path / "rows.json").write_text(json.dumps([{"v": value, "digits": "42"}]))
    captures = {
        "n": {"json": "number"},
        "version": {"header": "x-VERSION", "regex": r"\d+"},
        "word": {"regex": "n(um)"},
    }
    post = {"method": "POST", "path": "/echo"}
    await play(
        tmp_path,
        site,
        {"path": "/echo/${v}?q=${v}", "headers": {"X-Value": "${v}"}, "capture": captures},
        post | {"body": {"v": "${v}", "in": "(${v})", "n": "${n}", "${word}": "${version}", "plain": "$${v}"}},
        post | {"body": '{"v": "${v}", "n": ${digits}}', "headers": {"content-type": "application/json"}},
        post | {"form": {"a b": "${v} &"}},
        post | {"body": "<v>${v}</v>", "headers": {"Content-Type": "text/xml"}},
        data="rows.json",
    )
    path, data, text, form, xml = site.requests[:5]
    assert path.path == f"/echo/{quote(value, safe='')}?q={quote(value, safe='')}"
    assert "X-Evil" not in path.headers and unquote(path.headers["X-Value"]) == value
    assert json.loads(data.body) == {"v": value, "in": f"({value})", "n": 7, "um": "12", "plain": "${v}"}
    assert json.loads(text.body) == {"v": value, "n": 42}
    assert parse_qs(form.body.decode()) == {"a b": [f"{value} &"]}
    assert xml.body.count(b"<") == 2


async def test_a_captured_link_is_followed_only_on_the_same_origin(tmp_path, site):
    async with backend() as other:
        for link, expected in ((f"{site.url}echo/2", set()), (other.url, {"its path leads to another origin"})):
            first = {"path": f"/echo?next={link}", "capture": {"next": {"json": "next"}}}
            assert causes(await play(tmp_path, site, first, {"path": "${next}"})) == expected
        assert not other.requests and "/echo/2" in {request.path for request in site.requests}


async def test_a_released_scenario_keeps_its_meaning(tmp_path, site, monkeypatch):
    monkeypatch.setenv("NAME", "value")
    request = {"method": "POST", "path": "/redirect/302?to=/", "body": "${NAME} $${NAME}", "headers": {"X": "${NAME}"}}
    result = await play(tmp_path, site, request)
    last = site.requests[-1]
    assert result["passed"] and set(site.counts) == {302} and "as it is written" in result["notes"][0]
    assert (last.body, last.headers["X"]) == (b"${NAME} $${NAME}", "value")
    assert not {"Cookie", "Accept-Encoding"} & set(last.headers)


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"x")])
async def test_a_redirect_is_followed_as_a_browser_does(tmp_path, site, status, method, body):
    request = {"method": "POST", "path": f"/redirect/{status}?to=../echo", "body": "x"}
    result = await play(tmp_path, site, request, follow_redirects=True, cookies=True)
    second = site.requests[1]
    assert (second.method, second.path, second.body, second.headers["Cookie"]) == (method, "/echo", body, "hop=1")
    assert result["total_requests"] == result["redirects"]["followed"] == len(site.requests) / 2


async def test_the_latency_is_the_whole_chains(tmp_path, site, server):
    result = await play(tmp_path, site, {"path": f"/redirect/302?to={server.url}80"}, follow_redirects=True)
    assert result["latency_ms"]["min"] >= 79 and server.connections == 1


async def test_credentials_stay_with_their_origin(tmp_path, site):
    async with backend() as other:
        away = {
            "path": f"/redirect/302?to={other.url}echo",
            "headers": {"X-Key": "k", "Cookie": "own=1", "Accept": "a/b"},
        }
        with_body = {"method": "POST", "path": f"/redirect/307?to={other.url}echo", "body": "${password}"}
        endless = {"path": "/redirect/302"}
        result = await play(tmp_path, site, away, ME, with_body, endless, follow_redirects=True, seconds=1, **SIGN_IN)
    assert causes(result) == {"a redirect would take the body to another origin", "more than 20 redirects"}
    assert {(request.method, *request.headers) for request in other.requests} == {
        ("GET", "Host", "User-Agent", "Accept")
    }
    assert other.requests[0].headers["Accept"] == "a/b" and other.requests[0].headers["Host"] in other.url
    assert result["endpoints"][2]["errors"] == 0 < result["endpoints"][2]["count"]


@pytest.mark.parametrize("encoding", PACKERS)
async def test_a_compressed_body_is_counted_packed_and_limited_unpacked(tmp_path, site, encoding):
    requests = [
        {"path": f"/packed/{encoding}/{size}", "assertions": ["body_contains: end"]} for size in ("small", "huge")
    ]
    result = await play(tmp_path, site, *requests, compressed=True, seconds=1)
    small, huge = result["endpoints"]
    assert not small["errors"] and list(huge["causes"]) == ["the body is larger than 8.0 MB, and cannot be checked"]
    assert result["received_bytes"] < result["total_requests"] * 20_000 and not result["passed"]


def test_cookies_follow_their_rules():
    jar = CookieJar(("http", "app.example", 80))
    for line in ("a=1; Path=/", "b=2", "c=3; path=/api/x", "d=4; Secure", "e=5; Domain=other.example", "f=6; Path=/"):
        jar.store(line.encode(), b"/api/login?next=/x")
    jar.store(b"f=; Path=/; Expires=Thu, 01-Jan-1970 00:00:01 GMT", b"/")
    jar.store(b"g=7; Path=/; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", b"/")
    assert jar.header(b"/api/x/y?z") == b"c=3; b=2; a=1; g=7"
    assert jar.header(b"/apiary") == b"a=1; g=7"


@pytest.mark.parametrize(
    "content",
    [
        "user,Pass Word\nzoë,007\n".encode("utf-8-sig"),
        "User\tpass_word\r\nzoë\t007\r\n".encode("utf-16"),
        'Test accounts;;\n\n"USER"; "password";\n zoë ;007;\n;;\n'.encode(),
        "sep=;\nuser;password\rzoë;007".encode(),
    ],
)
def test_data_as_spreadsheets_save_it(tmp_path, content):
    (path := tmp_path / "a b.CSV").write_bytes(content)
    assert read_rows(path, {"user", "password", "other"}, None)[0] == [{"user": "zoë", "password": "007"}]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("user,password\nzoë,1".encode("cp1252"), "users.csv:2: This is not UTF-8"),
        (b"user,password\na,1\nb,1,5", "users.csv:3: This row has 3 values"),
        (b"user,password\na,1\nb", "users.csv:3: Row 2 has no 'password'"),
        (b'user,password\n"a,1\nb,2', "not valid CSV"),
        (b"user,password\n", "It has no rows"),
        (b"user,pasword\na,1", "s.yaml:1: ${password} is not set"),
    ],
)
async def test_bad_data_is_refused(tmp_path, site, content, told):
    path = scenario(tmp_path, site, ME, **SIGN_IN)
    (tmp_path / "users.csv").write_bytes(content)
    with pytest.raises(InputError) as error:
        read_scenario(path)
    assert told in str(error.value)


@pytest.mark.parametrize(
    ("request_", "told"),
    [
        ({"path": "/${id}", "capture": {"id": {"json": "id"}}}, "${id} is used before it is captured"),
        ({"path": "/", "capture": {"id": {"regex": "("}}}, "not a regular expression"),
        ({"path": "/", "capture": {"id": {"json": "a[*]"}}}, "not a path into JSON"),
        ({"path": "/", "capture": {"id": {}}}, "needs one of"),
        ({"path": "/", "assertions": [{"json": "ok"}]}, "not a check of JSON"),
        ({"path": "/", "assertions": [{"json": "n < many"}]}, "compares numbers"),
        ({"path": "/", "assertions": [{"body_contains": ""}]}, "takes a text"),
    ],
)
async def test_a_bad_request_is_refused(tmp_path, site, request_, told):
    with pytest.raises(InputError) as error:
        read_scenario(scenario(tmp_path, site, request_))
    assert told in str(error.value)


async def test_a_redirect_to_the_sign_in_is_a_failure_and_an_asserted_one_is_not_followed(tmp_path, site):
    asserted = {"path": "/redirect/302?to=/me", "assertions": ["status == 302"]}
    result = await play(tmp_path, site, {"path": "/redirect/303?to=/login"}, asserted, follow_redirects=True, **SIGN_IN)
    assert causes(result) == {"redirected to the sign-in at /login, so the user is not signed in"}
    assert not result["passed"] and result["redirects"]["followed"] == result["endpoints"][2]["errors"] == 0


async def test_a_name_and_an_assertions_line_keep_no_secret(tmp_path, site):
    request = {"path": "/broken?api_key=written-here", "assertions": [{"json": "api_key == 1"}]}
    report = json.dumps(await play(tmp_path, site, request))
    assert "written-here" not in report and "k-123456" not in report
