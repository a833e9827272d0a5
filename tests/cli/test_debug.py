"""`probar serve --debug`, read from the command's real output."""

import asyncio
import re
import subprocess
import tracemalloc
from contextlib import asynccontextmanager

import httpx
import pytest

from probar_tui.config.project import open_folder
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.debuglog import DebugLog
from probar_tui.reports.printer import MAX_QUEUED, Printer
from tests.cli.test_dashboard import in_terminal
from tests.helpers import PROBAR, until, write

SITE = {"index.html": "<p>", "pkg/app_bg.wasm": b"\0asm\1\0\0\0", "data.txt": "x"}
NAVIGATE = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"}


class Served:
    def __init__(self, process):
        self.process, self.output = process, ""

    async def read(self):
        async for line in self.process.stdout:
            self.output += line.decode()

    async def says(self, *texts):
        await until(lambda: all(text in self.output for text in texts))


@asynccontextmanager
async def serving(folder, *flags, stdin=subprocess.DEVNULL):
    command = [*PROBAR, "serve", write(folder, SITE), "--port", "0", *flags]
    served = Served(await asyncio.create_subprocess_exec(*command, stdin=stdin, stdout=subprocess.PIPE))
    reading = asyncio.create_task(served.read())
    try:
        url = (await until(lambda: re.search(r"Served at: (\S+)\n", served.output)))[1]
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=20) as client:
            served.get = client.get
            yield served
    finally:
        served.process.terminate()
        await served.process.communicate() if reading.done() else await reading
        await served.process.wait()
        if served.process.stdin:
            served.process.stdin.close()


@pytest.mark.spec("F01", "F02", "F16", "F17", "F19")
async def test_the_trace_of_a_page_and_its_module(tmp_path):
    async with serving(tmp_path, "--debug") as served:
        await served.says("DEBUG MODE ACTIVE", "Binding to 127.0.0.1:", "Registered routes:", "CORS headers:")
        await served.says("COOP/COEP headers: enabled", f"static files in {tmp_path}")
        await served.get("/")
        await served.get("/pkg/app_bg.wasm", headers={"User-Agent": "Tester/1"})
        await served.says("Rule: Directory index", "Content-Length: 8\n")
    trace = served.output[served.output.index("GET /pkg/app_bg.wasm") - 25 :]
    clock = r"\[\d\d:\d\d:\d\d\.\d{3}\] "
    order = [
        rf"{clock}REQUEST │ GET /pkg/app_bg.wasm",
        r"Client: \S+:\d+",
        "User-Agent: Tester/1",
        rf"{clock}RESOLVE │ Path: /pkg/app_bg.wasm",
        f"Resolved: {re.escape(str(tmp_path))}/pkg/app_bg.wasm",
        "Rule: Static file",
        rf"{clock}RESPONSE│ Status: 200 OK",
        "Content-Type: application/wasm",
        r"Latency: [\d.]+ms",
    ]
    assert re.search(".*".join(order), trace, re.DOTALL), trace
    assert set(re.findall(r"\.(\d{3})\] ", served.output)) != {"000"}


@pytest.mark.spec("F03", "F18")
async def test_a_404_shows_where_probar_looked_and_what_is_near(tmp_path):
    async with serving(tmp_path, "--verbosity", "trace") as served:
        await served.says("Indexed 3 files")
        for path in ("/pkg/app.wasm", "/app_bg.wasm", "/Data.txt"):
            await served.get(path)
        await served.says("Searched paths:", f"1. {tmp_path}/pkg/app.wasm", "Similar files: /data.txt")
        assert served.output.count("Similar files: /pkg/app_bg.wasm") == 2


@pytest.mark.spec("F04", "F14", "F15")
async def test_advice_on_types_cors_and_isolation(tmp_path):
    async with serving(tmp_path, "--verbosity", "normal", "--isolation", "off") as served:
        await served.get("/data.txt", headers={"Sec-Fetch-Dest": "script"})
        await served.says("loaded as a script", "Content-Type sent: text/plain")
        await served.get("/data.txt", headers={"Origin": "http://other.test"})
        await served.says("'http://other.test' may not read", "--cors")
        await served.get("/", headers=NAVIGATE)
        await served.says("Without COOP and COEP", "SharedArrayBuffer", "--isolation on")
    assert "REQUEST" not in served.output


@pytest.mark.spec("F10")
async def test_minimal_shows_errors_only(tmp_path):
    write(tmp_path, {"probar.yaml": "prot: 1"})  # An unknown key is a warning.
    async with serving(tmp_path, "--debug", "--verbosity", "minimal") as served:
        await served.get("/")
        await served.get("/data.txt", headers={"Sec-Fetch-Dest": "script"})
        await served.get("/nope")
        await served.says("GET /nope")
    assert re.findall(r"^\[\S+\] (\w+)", served.output, re.MULTILINE) == ["ERROR"]


@pytest.mark.spec("F11")
@pytest.mark.parametrize("verbosity", ["verbose", "trace"])
async def test_trace_adds_inner_state_and_all_headers_but_no_secret(tmp_path, verbosity):
    async with serving(tmp_path, "--verbosity", verbosity) as served:
        await served.get("/", headers={"Cookie": "session=hunter2"})
        write(tmp_path, {"index.html": "<p>new"})
        await served.says("RELOAD  │ MODIFIED index.html")
    for detail in ("STATE   │ Site version is now", "ETag:", "Cookie: (15 characters, hidden)"):
        assert (detail in served.output) == (verbosity == "trace")
    assert "hunter2" not in served.output


@pytest.mark.spec("F12")
async def test_the_log_file_holds_the_whole_trace_and_causes_no_reload(tmp_path):
    log = tmp_path / "trace.js"
    async with serving(tmp_path, "--debug", "--log-file", log) as served:
        for number in range(300):
            await served.get(f"/data.txt?{number}")
        await until(lambda: "?299" in log.read_text())
        await served.says("?299")
    assert log.read_text().splitlines() == served.output.splitlines()[1:] and "RELOAD" not in served.output


async def test_a_log_file_alone_leaves_the_terminal_plain(tmp_path):
    async with serving(tmp_path / "site", "--log-file", tmp_path / "logs/a.log") as served:
        await served.get("/")
        await served.says("GET 200")
    assert "Rule: Directory index" in (tmp_path / "logs/a.log").read_text() and "Rule:" not in served.output


@pytest.mark.spec("F13")
async def test_a_flood_that_nobody_reads_leaves_memory_flat(tmp_path):
    workspace, unread = Workspace(open_folder(write(tmp_path, SITE), {"port": 0, "debug": True})), Printer()
    log = DebugLog(workspace, unread.print)

    async def flood(reader, writer, numbers):
        for number in numbers:
            writer.write(f"GET /nope{number % 50}?{number} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            await reader.readuntil(b"wrote it.\n")
        return tracemalloc.get_traced_memory()[0]

    async with workspace:
        with log.writing():
            reader, writer = await asyncio.open_connection("localhost", httpx.URL(workspace.server.url).port)
            tracemalloc.start()
            try:
                full = await flood(reader, writer, range(MAX_QUEUED + 200))
                later = await flood(reader, writer, range(1500))
            finally:
                tracemalloc.stop()
                writer.close()
    assert later - full < 0.05 * full


@pytest.mark.spec("F20")
@pytest.mark.parametrize("colour", [True, False])
async def test_colour_on_a_terminal_unless_no_color(tmp_path, monkeypatch, colour):
    monkeypatch.setenv("TERM", "xterm-256color")
    if not colour:
        monkeypatch.setenv("NO_COLOR", "1")
    async with in_terminal("serve", tmp_path, "--port", "0", "--debug") as terminal:
        await terminal.sees(b"COOP/COEP")
        assert bool(re.search(rb"\x1b\[35mSERVER", terminal.output)) == colour


@pytest.mark.spec("F07")
async def test_held_requests_take_their_answers_from_a_pipe(tmp_path):
    async with serving(tmp_path, "--break-on", "request=*.wasm", stdin=subprocess.PIPE) as served:
        for turn, (answer, status) in enumerate([(b"f\n", 503), (b"\n", 200), (b"c\n", 200)], 1):
            asking = asyncio.ensure_future(served.get("/pkg/app_bg.wasm"))
            await until(lambda turn=turn: served.output.count("GET /pkg/app_bg.wasm is held") == turn)
            assert not asking.done()
            served.process.stdin.write(answer)
            assert (await asking).status_code == status
        assert (await served.get("/pkg/app_bg.wasm")).status_code == 200


async def test_with_no_input_nothing_is_held(tmp_path):
    async with serving(tmp_path, "--break-on", "request=*") as served:
        assert (await served.get("/")).status_code == 200
        await served.says("no input to read")


async def test_a_failed_build_prints_the_compilers_output(tmp_path):
    write(tmp_path, {"probar.yaml": "build: echo 'no such crate' >&2; exit 101"})
    async with serving(tmp_path) as served:
        await served.says("failed: it exited with 101", "stale", "\nno such crate")


@pytest.mark.parametrize(
    "flags", [("--break-on", "state=idle"), ("--break-on", "x"), ("--proxy", "api"), ("--log-file", "/dev/null/x")]
)
def test_bad_flags_are_bad_usage(tmp_path, flags):
    done = subprocess.run(
        [*PROBAR, "serve", tmp_path, "--port", "0", *flags], capture_output=True, text=True, timeout=30
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr and not done.stdout
