import asyncio
import os
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest

from tests.helpers import PROBAR, until, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


@asynccontextmanager
async def serving(root, *flags, output=None):
    """`probar serve` with both streams in one file, and a client for it."""
    output = output or root.parent / f"{root.name}.out"
    with output.open("wb") as file:
        process = subprocess.Popen([*PROBAR, "serve", root, "--port", "0", *flags], stdout=file, stderr=file)

    async def shows(pattern):
        return await until(lambda: re.search(pattern, output.read_text()))

    try:
        url = (await shows(r"\AServed at: (http://localhost:\d+/)\n"))[1]
        async with aiohttp.ClientSession(url) as client:
            yield SimpleNamespace(process=process, client=client, shows=shows, text=output.read_text)
    finally:
        process.kill()
        process.wait()


async def fetch(client, path):
    async with client.get(path) as response:
        return await response.read()


@pytest.mark.spec("C01")
async def test_prints_requests_pages_changes_and_totals(tmp_path):
    write(tmp_path, {"a.js": "1", "probar.yaml": "prot: 1"})
    async with serving(tmp_path, "--verbose") as run, run.client.ws_connect("__probar/ws?url=%1b[2J"):
        await run.shows(r"warning: .*Unknown key 'prot'")
        await run.shows(r"HOT RELOAD ACTIVE - Watching .*/\n━+\n")
        await run.shows(r"PAGE +│ \ufffd\[2J +│ connected")
        await fetch(run.client, "a.js")
        await run.shows(r"GET 200 +│ /a.js +│ 1 B")
        await fetch(run.client, "%1b[bold]")
        await run.shows(r"GET 404 .*\n  There is no '\ufffd\[bold\]'")
        write(tmp_path, {"a.js": "x" * 57})
        await run.shows(
            r"\d\d:\d\d:\d\d\.\d{3} │ MODIFIED │ a.js +│ \+56 bytes +│ 1 client notified │ 1 byte → 57 bytes"
        )
        await run.shows(r"Connected clients: 1 │ Files watched: 2 │ Reload count: 1")
        assert "\x1b" not in run.text()


async def test_a_flood_is_folded_and_does_not_hide_a_404(tmp_path):
    async with serving(write(tmp_path, {"a.js": "1"}), "--no-watch") as run:
        await asyncio.gather(*(fetch(run.client, "a.js") for _ in range(500)))
        await fetch(run.client, "nope")
        await run.shows("GET 404")
        await run.shows(r"\.\.\. \d+ more requests")
        assert "Hot reload is off" in run.text()


async def test_output_into_the_served_folder_does_not_feed_itself(tmp_path):
    async with serving(tmp_path, output=tmp_path / "out.txt") as run, run.client.ws_connect("__probar/ws") as client:
        await run.shows("HOT RELOAD ACTIVE")
        for _ in range(4):
            await fetch(run.client, "")
            assert (await client.receive_json(timeout=20))["action"] == "none"
        assert run.text().count("out.txt") <= 2


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
async def test_stops_at_once_with_a_socket_and_a_download_open(tmp_path, name):
    with (tmp_path / "big.bin").open("wb") as file:
        file.truncate(500_000_000)
    async with serving(tmp_path) as run, AsyncExitStack() as held:
        await held.enter_async_context(run.client.ws_connect("__probar/ws"))
        await held.enter_async_context(run.client.get("big.bin"))
        run.process.send_signal(getattr(signal, name))
        assert run.process.wait(5) == 130
        assert not re.search("Traceback|Exception|Warning", run.text())


async def test_output_that_nobody_reads_holds_up_neither_requests_nor_the_exit(tmp_path):
    reading, writing = os.pipe()
    process = subprocess.Popen([*PROBAR, "serve", tmp_path, "--port", "0"], stdout=writing)
    with open(reading) as output, open(writing, "wb", buffering=0) as pipe:
        try:
            url = output.readline().split()[-1]
            while select.select([], [pipe], [], 0)[1]:
                pipe.write(b"x" * 512)
            async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout(20)) as client:
                for _ in range(50):
                    await fetch(client, "n" * 200)
            process.terminate()
            assert process.wait(5) == 130
        finally:
            process.kill()
            process.wait()


def test_a_port_that_is_taken_is_never_swapped(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        result = subprocess.run(
            [*PROBAR, "serve", tmp_path, "--port", port], capture_output=True, text=True, timeout=60
        )
    assert (result.returncode, result.stdout) == (3, "")
    assert f"Port {port} is already in use" in result.stderr


def test_nothing_slow_is_imported_before_the_port_opens():
    code = "import sys, probar_tui.cli.serve, probar_tui.jobs.serve, probar_tui.reports.serving; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "yaml", "textual", "playwright", "rich", "watchfiles", "pathspec"} & set(loaded)


async def test_a_saved_config_applies_on_the_same_port_and_a_bad_one_does_not(tmp_path):
    write(tmp_path, {"a/x.js": "a", "b/x.js": "b", "probar.yaml": "root: a"})
    async with serving(tmp_path) as run:
        write(tmp_path, {"probar.yaml": "root: [b"})
        await run.shows(r"probar.yaml:\d.*\n.*The old settings stay")
        write(tmp_path, {"probar.yaml": "root: b\nbreak_on: [nonsense]"})
        await run.shows(r"not a breakpoint.*\n.*The old settings stay")
        write(tmp_path, {"probar.yaml": "root: b\nhost: 192.0.2.1"})  # An address that no machine has.
        await run.shows(r"Cannot listen on '192.0.2.1'.*\n.*The old settings stay")
        assert await fetch(run.client, "x.js") == b"a"
        write(tmp_path, {"probar.yaml": "root: b"})
        await run.shows(r"starts again(.*\n)+Served at")
        assert await fetch(run.client, "x.js") == b"b"
