"""Real generators against a server whose behaviour is known."""

import asyncio
import ssl
from collections import Counter
from itertools import cycle
from types import SimpleNamespace

import psutil
import pytest
import trustme

from probar_tui.config.project import open_folder
from probar_tui.core.errors import SetupError
from probar_tui.core.events import Bus
from probar_tui.load.assertions import read_assertion
from probar_tui.load.flags import Flags
from probar_tui.load.head import Head
from probar_tui.load.plan import Plan, Request, Span, Stage, read_users
from probar_tui.load.run import LoadRun
from tests.helpers import until, write
from tests.load.servers import LARGE, OK, known_server


def plan_for(server, *requests, users=1, seconds=0.5, rate=None, asserts=(), **more):
    stage = Stage(
        "only", seconds, Span(*users) if isinstance(users, tuple) else Span(users, users), rate and Span(rate, rate)
    )
    requests = tuple(Request(one, f"/{one}") if isinstance(one, str) else one for one in requests)
    return Plan("", server.url, (stage,), requests, tuple(map(read_assertion, asserts)), **more)


async def play(*arguments, processes=1, **options):
    return await LoadRun(plan_for(*arguments, **options), None, Bus(), processes).play()


@pytest.mark.spec("D01", "D14")
async def test_every_request_is_counted_once(server):
    result = await play(server, "a", asserts=["status == 200", "header content-type == text/plain"])
    assert result["passed"] and result["total_requests"] == result["successful_requests"] == len(server.requests) > 0
    assert result["requests_per_s"] == result["total_requests"] / result["duration_s"] and result["duration_s"] >= 0.5
    assert server.connections == 2  # The pre-flight's, and the user's.


@pytest.mark.spec("D02")
@pytest.mark.parametrize("processes", [1, 3])
async def test_a_thousand_users(server, processes):
    result = await play(server, "300", users=1000, seconds=1, processes=processes)
    assert (result["successful_requests"], server.connections) == (len(server.requests), 1000 + processes)


async def test_each_way_to_end_a_reply_is_timed_to_its_last_byte(server):
    slow = ["chunked", "until-close", "early-hints", "slow-body", "split-head"]
    result = await play(
        server, *slow, Request("head", "/head", "HEAD"), "empty", "says-close", "just-closes", users=3, seconds=1.5
    )
    assert result["errors"] == []
    assert {f"/{one['name']}": one["count"] for one in result["endpoints"]} == Counter(
        one.path for one in server.requests
    )
    assert all(one["latency_ms"]["min"] >= 49 for one in result["endpoints"][: len(slow)])


async def test_failures_are_grouped_by_cause_and_timed_apart(server):
    causes = {
        "missing": "HTTP 404",
        "drops": "the server closed the connection with no reply",
        "cut": "the server closed the connection in the middle of the reply",
        "cut-chunk": "the server closed the connection in the middle of the reply",
        "garbage": "the reply is not valid HTTP/1",
        "stalls": "timeout",
    }
    result = await play(
        server, "missing", *causes, seconds=1.5, timeout_s=0.7, asserts=["latency_p95 < 1h", "error_rate <= 100%"]
    )
    assert {one["name"]: [*one["causes"]] for one in result["endpoints"]} == {
        name: [why] for name, why in causes.items()
    }
    assert result["failed_requests"] == len(server.requests) and result["failed_latency_ms"]["max"] >= 699
    assert result["latency_ms"]["p50"] is None and not any(one["passed"] for one in result["assertions"])


@pytest.mark.spec("D06")
async def test_assertions_fail_on_what_was_planted(server):
    asserts = [
        "latency_p50 < 1ms",
        "latency_min > 19ms",
        'header "content-type" contains wasm',
        "status == 404",
        "rps > 1000",
    ]
    result = await play(server, "20", "missing", asserts=asserts)
    assert [one["causes"].keys() for one in result["endpoints"]] == [{"HTTP 200"}, set()]
    result = await play(server, "20", asserts=[*asserts[:3], asserts[4], "apdex > 0.9"], apdex_ms=1)
    assert [one["passed"] for one in result["assertions"]] == [False, True, False, False, False] and not result[
        "passed"
    ]
    assert result["assertions"][2]["actual"] == "text/plain; charset=utf-8"


@pytest.mark.spec("D11", "D15")
async def test_what_is_sent_and_how_often(server):
    post = Request("post", "/é ?a=b", "POST", {"X-Key": "1", "accept": "text/html"}, b"\0body", weight=0.25)
    await play(server, post, Request("twice", "/a", weight=2, think_s=0.01), keep_alive=False, seconds=1)
    sent = next(one for one in server.requests if one.method == "POST")
    assert (sent.path, sent.body, sent.headers["x-key"], sent.headers["accept"]) == (
        "/%C3%A9%20?a=b",
        b"\0body",
        "1",
        "text/html",
    )
    made = Counter(one.method for one in server.requests)
    assert abs(made["GET"] - 8 * made["POST"]) <= 8 and made["GET"] <= 101
    assert server.connections == 1 + len(server.requests)


@pytest.mark.spec("D05")
async def test_a_ramp_is_linear(server):
    plan = Flags(url=f"{server.url}50", users=read_users("1->100"), duration_s=4).plan()
    result = await LoadRun(plan, None, Bus()).play()
    assert [one["users"] for one in result["seconds"]] == pytest.approx([13, 38, 63, 88], abs=8)


async def test_the_knee_is_where_the_server_is_full(server):
    found = (await play(server, "narrow", users=(0, 6), seconds=6))["knee"]
    assert found["load"] == pytest.approx(2, abs=0.8) and found["requests_per_s"] < 45


async def test_a_rate_is_kept_and_a_late_request_counts_from_when_it_was_due(server):
    kept = await play(server, "100", rate=40, users=100, seconds=1, processes=2)
    assert kept["total_requests"] in (39, 40) and kept["unsent_requests"] == 0
    late = await play(server, "100", rate=40, users=1, seconds=1, asserts=["status == 200"])
    assert not late["passed"]
    assert late["latency_ms"]["max"] > 2 * late["service_time_ms"]["p50"] >= 200 and late["tail_phase"] == "queue"
    assert late["total_requests"] + late["unsent_requests"] in (39, 40) and "not reached" in late["notes"][-1]


@pytest.mark.spec("D10")
async def test_https_is_verified():
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    async with known_server(tls) as server:
        with pytest.raises(SetupError, match="not trusted"):
            await play(server, "a")
        assert not server.requests and (await play(server, "a", "just-closes", insecure=True))["errors"] == []
        result = await play(server, "a", keep_alive=False, authority=authority.cert_pem.bytes().decode())
        assert result["errors"] == [] and all(
            one["mean_ms"] for one in result["phases"] if one["name"] in ("connect", "tls")
        )


async def test_users_change_in_mid_run_and_a_killed_generator_leaves_its_results(server):
    plan = plan_for(server, "50", users=2, seconds=60)
    run = LoadRun(plan, None, Bus())
    playing = asyncio.create_task(run.play())
    await until(lambda: run.started)
    run.set_users(7)
    await until(lambda: run.totals.seconds and run.totals.seconds[-1].users == 7)
    next(one for one in psutil.Process().children() if "probar_tui.load.generator" in one.cmdline()).kill()
    result = await playing
    assert result["total_requests"] and not result["passed"] and "killed by signal 9" in result["notes"][0]
    assert result["server"]["memory_mb"]["peak"] > 1


async def test_a_post_that_the_server_dropped_is_a_failure_and_is_not_sent_again():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    async with known_server(tls) as server:
        result = await play(server, "a", Request("pay", "/drops", "POST"), insecure=True)
    posts = sum(request.method == "POST" for request in server.requests)
    assert result["endpoints"][1]["count"] == result["failed_requests"] == posts > 0


async def test_errors_fail_a_run_that_asserts_only_on_latency(server):
    result = await play(server, "a", "missing", asserts=["latency_p95 < 1s"])
    assert not result["passed"] and result["assertions"][-1]["name"] == "error_rate <= 1% (the default)"
    assert (await play(server, "a", "missing", asserts=["latency_p95 < 1s", "error_rate < 60%"]))["passed"]


def test_repeated_header_lines_combine():
    assert Head(b"HTTP/1.1 200 OK\r\nVary: Origin\r\nVary: Accept\r\n\r\n").headers["vary"] == "Origin, Accept"


async def test_a_frozen_generator_is_lost(server, monkeypatch):
    monkeypatch.setattr("probar_tui.load.run.SILENCE_S", 1.5)
    playing = asyncio.create_task(play(server, "10", seconds=60, timeout_s=0.1))
    await until(lambda: server.requests)
    next(child for child in psutil.Process().children() if "probar_tui.load.generator" in child.cmdline()).suspend()
    assert "has said nothing" in (await playing)["generator"]["lost"][0]


async def test_a_route_of_the_local_single_page_app(tmp_path):
    project = open_folder(write(tmp_path, {"game.html": ""}), {"spa": True})
    plan = plan_for(SimpleNamespace(url=""), "level/3", "gone.png", seconds=0.2)
    route, picture = (await LoadRun(plan, project, Bus()).play())["endpoints"]
    assert route["count"] and not route["errors"] and picture["errors"]


@pytest.mark.parametrize("usual", [OK, LARGE], ids=["small", "large"])
async def test_an_odd_reply_among_the_usual_ones_is_seen(usual):
    odd = {"HTTP 500": [usual.replace(b"200", b"500", 1)], "cut": [usual[:-1], None]}
    replies = [[usual], [usual], odd["HTTP 500"], [usual], [usual[:-1], usual[-1:]], odd["cut"]]
    async with known_server(in_turn=cycle(replies)) as server:
        result = await play(server, "a", seconds=1)
    sent = Counter(number % len(replies) for number in range(len(server.requests)))
    assert {error["cause"]: error["count"] for error in result["errors"]} == {
        "HTTP 500": sent[2],
        "the server closed the connection in the middle of the reply": sent[5],
    }
    assert result["successful_requests"] == sent[0] + sent[1] + sent[3] + sent[4]
    assert result["received_bytes"] == server.sent_bytes
