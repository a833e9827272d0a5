"""The short cut for repeated requests must be invisible, except in speed."""

import asyncio
import os
import re
from contextlib import asynccontextmanager

import psutil
import pytest

from probar_tui.files.stamp import Stamp
from probar_tui.server import sendfile
from probar_tui.server.app import DevServer
from tests.helpers import until


def get(path, *headers):
    return "\r\n".join([f"GET /{path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


@asynccontextmanager
async def wire(site):
    """Gives a function that sends bytes and reads so many responses, without their dates."""
    reader, writer = await asyncio.open_connection("127.0.0.1", int(site.url.split(":")[2][:-1]))

    async def exchange(data, responses=1):
        writer.write(data)
        received = []
        for _ in range(responses):
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 20)
            length = re.search(rb"Content-Length: (\d+)", head)
            assert head.count(b"Date: ") == 1
            received.append(
                re.sub(rb"Date: .*\n", b"", head) + await reader.readexactly(int(length[1]) if length else 0)
            )
        return received

    try:
        yield exchange
    finally:
        writer.close()


@pytest.fixture
def parsed(monkeypatch):
    """The paths of the requests that went the ordinary way."""
    paths, route = [], DevServer._route
    monkeypatch.setattr(DevServer, "_route", lambda *args: paths.append(args[2]) or route(*args))
    return paths


@pytest.fixture
async def site(serve):
    site = await serve({"pkg/a.js": "aaa", "b.js": "bbb", "index.html": "<p>"})
    await until(lambda: not Stamp.of((site.root / "index.html").stat()).is_racy())
    return site


async def test_a_repeat_gets_the_same_bytes_and_is_counted(site, parsed):
    etag = (await site.get("b.js")).headers["ETag"]
    async with wire(site) as exchange:
        for request in (get("b.js"), get("b.js", "Range: bytes=1-"), get("b.js", f"If-None-Match: {etag}")):
            assert await exchange(request) == await exchange(request)
    assert (len(parsed), site.server.traffic.stats("b.js").hits, site.last_request.status) == (4, 7, 304)


@pytest.mark.skipif(os.name == "nt", reason="makes a symbolic link")
async def test_a_repeat_sees_a_rebuild_and_a_new_link_out_of_the_root(site, tmp_path):
    async with wire(site) as exchange:
        await exchange(get("b.js"))
        await exchange(get("pkg/a.js"))
        site.write({"b.js": "BBB"})
        (site.root / "pkg").rename(tmp_path / "outside")
        (site.root / "pkg").symlink_to(tmp_path / "outside")
        assert (await exchange(get("b.js")))[0].endswith(b"BBB")
        assert (await exchange(get("pkg/a.js")))[0].startswith(b"HTTP/1.1 403")


async def test_pages_and_problems_always_go_the_ordinary_way(site, parsed):
    async with wire(site) as exchange:
        for request in 2 * [get("", "Sec-Fetch-Dest: document"), get("b.js", "Sec-Fetch-Dest: style")]:
            await exchange(request)
    assert (len(parsed), site.server.traffic.failed) == (4, 2)


async def test_pipelined_requests_and_bodies_are_not_taken_for_repeats(site):
    known = get("b.js")
    async with wire(site) as exchange:
        await exchange(known)
        for _ in range(2):
            assert [one[-3:] for one in await exchange(get("pkg/a.js") + known, 2)] == [b"aaa", b"bbb"]
    async with wire(site) as exchange:
        await exchange(get("b.js", f"Content-Length: {len(known)}"))
        await exchange(known, 0)
        await site.get("b.js")  # By now the body has arrived, in a read of its own.
        assert (await exchange(get("pkg/a.js")))[0].endswith(b"aaa")


@pytest.mark.skipif(not sendfile.POSSIBLE, reason="needs Linux's sendfile")
async def test_a_large_file_is_repeated_from_the_disk_in_order_and_never_stale(site, parsed):
    site.write({"big.bin": (content := os.urandom(20_000_000))})
    await until(lambda: not Stamp.of((site.root / "big.bin").stat()).is_racy())
    files = psutil.Process().num_fds()
    async with wire(site) as exchange:
        first = await exchange(get("big.bin"))
        await until(lambda: site.server.traffic.total)
        await exchange(get("big.bin"), 0)
        await until(lambda: psutil.Process().num_fds() >= files + 4)  # Both ends, a copy of ours, and the file.
        second, small = await exchange(get("b.js"), 2)
        assert [second] == first and second.endswith(content) and small.endswith(b"bbb")
        assert parsed == ["/big.bin", "/b.js"]
        site.write({"big.bin": content[::-1]})
        assert (await exchange(get("big.bin")))[0].endswith(content[::-1])
        await exchange(get("big.bin"), 0)
    await until(lambda: psutil.Process().num_fds() <= files)
