import asyncio
import json
import signal
import socket
from subprocess import PIPE
from xml.etree import ElementTree

import msgpack
import psutil
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.helpers import DEMO, PROBAR, until
from tests.load.command import finish, start


@pytest.mark.spec("D12", "D13")
async def test_the_demos_scenario_in_every_format(tmp_path):
    reports = [f"--report={tmp_path}/r.{ending}" for ending in ("txt", "html", "xml", "msgpack")]
    flags = [
        "--duration",
        "2s",
        "--format",
        "json",
        "--stream",
        tmp_path / "s.ndjson",
        "--assert",
        "header x != <script>",
    ]
    code, out, err = await finish(await start("--scenario", DEMO.parent / "wasm-boot.yaml", *flags, *reports))
    result = json.loads(out)
    assert code == (not result["passed"]) and result["errors"] == [] and result["server"]["cpu_percent"]["peak"] > 0
    assert "1/2s" in err and msgpack.unpackb((tmp_path / "r.msgpack").read_bytes()) == result
    *seconds, last = map(json.loads, (tmp_path / "s.ndjson").read_text().splitlines())
    assert sum(one["requests"] for one in seconds) == last["total_requests"] == result["total_requests"]
    page = (tmp_path / "r.html").read_text()
    assert page.count("<svg") == 4 and "<script" not in page
    lines = [one.attributes["points"].split() for one in LexborHTMLParser(page).css("polyline")]
    assert len(lines) == 6 and all(lines) and len(set(lines[0])) == len(seconds)
    assert (
        await finish(
            await asyncio.create_subprocess_exec(*PROBAR, "lint", tmp_path / "r.html", stdout=PIPE, stderr=PIPE)
        )
    )[0] == 0
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("tests") == "7"
    assert "✓ module content-type == application/wasm" in (tmp_path / "r.txt").read_text()
    code, out, _ = await finish(await start("compare", *[tmp_path / "r.msgpack"] * 2))
    assert code == 0 and "inconclusive" in out
    assert (await finish(await start("compare", *[tmp_path / "r.txt"] * 2)))[0] == 2


@pytest.mark.spec("D03", "D04")
@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ([], 3, "connection refused"),
        (["--duration", "0s"], 2, "more than 0"),
        (["--users", "0"], 2, "no load"),
        (["--ramp", "9s", "--duration", "3s"], 2, "longer than"),
        (["--assert", "speed > 1"], 2, "no figure 'speed'"),
        (["--users", "500"], 3, "ulimit"),
        (["--viz"], 3, "needs a terminal"),
    ],
)
async def test_what_cannot_run_is_refused_before_any_load(flags, code, words):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url, few_files = f"http://127.0.0.1:{silent.getsockname()[1]}", ("sh", "-c", 'ulimit -n 200; exec "$@"', "sh")
        done = await finish(await start("--url", url, *flags, wrapper=few_files))
    assert done[0] == code and words in done[2]


@pytest.mark.spec("D11", "D15")
async def test_headers_and_a_body_from_flags_are_in_every_request(server):
    flags = ["--header", "X-Key: 1", "--header", "X-Other: a b", "--body", "é=1", "--users", "1", "--duration", "0.5s"]
    assert (await finish(await start("--url", f"{server.url}20", *flags)))[0] == 0
    sent = {(one.method, one.headers.get("x-key"), one.headers.get("x-other"), one.body) for one in server.requests}
    assert sent == {("POST", "1", "a b", "é=1".encode())}


@pytest.mark.spec("D07")
async def test_ctrl_c_reports_what_there_is(server):
    process = await start("--url", f"{server.url}20", "--duration", "60s", "--assert", "status == 200")
    await until(lambda: len(server.requests) > 30)
    children = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    code, out, _ = await finish(process)
    assert code == 130 and "INCOMPLETE" in out and "│ /20" in out and not any(one.is_running() for one in children)


async def test_two_workers_share_the_load_and_one_is_lost(server, cluster):
    address, workers = cluster
    flags = ["--cluster", address, "--url", f"{server.url}20", "--users", "6", "--format", "json"]
    code, out, _ = await finish(await start(*flags, "--duration", "1s"))
    result = json.loads(out)
    assert (code, result["total_requests"], result["generator"]["processes"]) == (0, len(server.requests), 2)
    assert server.connections == 6 + 2

    process = await start(*flags, "--duration", "4s")
    await process.stderr.readuntil(b"1/4s")
    workers[0].kill()
    code, out, _ = await finish(process)
    result = json.loads(out)
    assert code == 3 and "was lost" in result["notes"][0]
    assert [round(result["seconds"][place]["users"]) for place in (0, -1)] == [6, 3]
