import asyncio
import os
import socket

import aiohttp
import pytest

from probar_tui.core.errors import SetupError
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.server import content, listen
from tests.helpers import until, write
from tests.modules import MODULE

PAGE = "<!doctype html><head><title>x</title>"
NAVIGATE = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"}
both_sizes = pytest.mark.parametrize("size", [1000, 300_000], ids=["cached", "streamed"])


async def test_every_kind_of_response_is_isolated(serve):
    site = await serve({"a.wasm": MODULE, "sub/x": ""})
    etag = (await site.get("a.wasm")).headers["ETag"]
    for status, *request in [
        (200, "a.wasm"),
        (200, "sub/"),
        (200, "__probar/client.js"),
        (204, "a.wasm", None, "OPTIONS"),
        (206, "a.wasm", {"Range": "bytes=0-1"}),
        (302, "sub"),
        (304, "a.wasm", {"If-None-Match": f'"other", W/{etag}'}),
        (400, "__probar/ws"),
        (403, ".env"),
        (404, "nope"),
        (405, "a.wasm", None, "POST"),
        (416, "a.wasm", {"Range": "bytes=999-"}),
    ]:
        response = await site.get(*request)
        assert response.status == status
        assert response.headers["Cross-Origin-Opener-Policy"] == "same-origin"
        assert response.headers["Cross-Origin-Embedder-Policy"] == "require-corp"
        assert response.headers["Cache-Control"] == "no-cache"
    assert site.server.traffic.total == 11, "probar's own routes are not counted"


@pytest.mark.parametrize(("isolation", "header"), [("credentialless", "credentialless"), ("off", None)])
async def test_isolation_is_a_setting(serve, isolation, header):
    site = await serve(isolation=isolation)
    assert (await site.get("")).headers.get("Cross-Origin-Embedder-Policy") == header


@both_sizes
async def test_ranges_and_head(serve, size):
    data = os.urandom(size)
    site = await serve({"a.bin": data})
    head = await site.get("a.bin", method="HEAD")
    assert (head.body, head.content_length, site.last_request.size_bytes) == (b"", size, 0)
    for header, status, body in [
        ("bytes=10-19", 206, data[10:20]),
        ("bytes=0-0", 206, data[:1]),
        ("bytes=990-99999999", 206, data[990:]),
        ("bytes=-5", 206, data[-5:]),
        ("bytes=-0", 416, b""),
        ("bytes=5-2", 200, data),
        ("bytes=0-1,5-6", 200, data),
        ("bytes=" + "9" * 5000 + "-", 200, data),
    ]:
        response = await site.get("a.bin", {"Range": header, "If-Range": head.headers["ETag"]})
        assert (response.status, response.body) == (status, body), header
    assert (await site.get("a.bin", {"Range": "bytes=-5"})).headers[
        "Content-Range"
    ] == f"bytes {size - 5}-{size - 1}/{size}"
    assert (await site.get("a.bin", {"Range": "bytes=0-1", "If-Range": '"older"'})).body == data


@both_sizes
@pytest.mark.parametrize("clock_stands_still", [False, True])
async def test_a_rebuild_with_the_same_size_and_date_never_looks_unchanged(
    serve, monkeypatch, size, clock_stands_still
):
    site = await serve(watch=False)
    if clock_stands_still:
        monkeypatch.setattr(Stamp, "of", lambda status: Stamp(status.st_size, 1, 1, 1))
        monkeypatch.setattr(Stamp, "is_racy", lambda _: True)
    headers = {"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"}
    for letter in (b"a", b"b", b"c"):
        site.write({"a.bin": letter * size})
        os.utime(site.root / "a.bin", (1, 1))
        response = await site.get("a.bin", headers)
        assert response.body == letter * size
        headers["If-None-Match"] = response.headers["ETag"]


async def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "CACHE_BYTES", 5000)
    monkeypatch.setattr(Stamp, "is_racy", lambda _: False)
    cache = content.ContentCache()
    for file in write(tmp_path, {str(number): "x" * 1000 for number in range(20)}).iterdir():
        await cache.get(str(file), stamp_of(str(file)))
    assert 0 < cache.size_bytes <= 5000


async def stalled_download(site):
    with (site.root / "big.bin").open("wb") as file:
        file.truncate(200_000_000)
    reader, writer = await asyncio.open_connection("127.0.0.1", int(site.url.split(":")[2][:-1]))
    writer.write(b"GET /big.bin HTTP/1.1\r\nHost: localhost\r\n\r\n")
    await reader.readexactly(10_000)
    return reader, writer


async def test_a_file_cut_during_its_download_ends_the_connection(serve):
    site = await serve()
    reader, writer = await stalled_download(site)
    os.truncate(site.root / "big.bin", 10)
    assert len(await asyncio.wait_for(reader.read(), 20)) < 200_000_000
    writer.close()
    assert "shrank" in site.last_request.problem.message


async def test_a_client_that_leaves_during_a_download_is_no_problem(serve):
    site = await serve()
    _, writer = await stalled_download(site)
    writer.close()
    await until(lambda: site.server.traffic.total)
    assert (site.last_request.status, site.last_request.problem) == (200, None)


async def test_a_folder_redirects_within_the_site(serve):
    site = await serve({"example.test/é/a": ""})
    response = await site.get("/example.test/%C3%A9?a=%20b")
    assert response.headers["Location"] == "/example.test/%C3%A9/?a=%20b"


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")
async def test_listings_and_error_pages_keep_names_as_text(serve):
    site = await serve({"a.js": "", "other.html": "", "game.html": "", '<i x=">#.js': "", ".env": ""})
    listing = (await site.get("", NAVIGATE)).body.decode()
    assert listing.index('href="/game.html"') < listing.index('href="/a.js"')
    assert 'href="/%3Ci%20x%3D%22%3E%23.js">&lt;i x=&quot;&gt;#.js<' in listing
    assert ".env" not in listing
    assert "&lt;i&gt;\ufffd\ufffd" in (await site.get("%3Ci%3E%1b%ff", NAVIGATE)).body.decode()


async def test_only_navigations_get_the_client_and_the_two_forms_are_never_confused(serve):
    site = await serve({"index.html": PAGE, "big.html": PAGE + " " * 100_000, "a.js": PAGE})
    raw, page = await site.get(""), await site.get("", NAVIGATE)
    assert raw.body == PAGE.encode()
    assert b"/__probar/client.js" in page.body
    assert (raw.headers["Content-Type"], page.headers["Content-Type"]) == ("text/html", "text/html")
    assert "Sec-Fetch-Dest" in raw.headers["Vary"]
    assert (await site.get("", {"If-None-Match": page.headers["ETag"]})).status == 200
    assert (await site.get("", {"If-None-Match": raw.headers["ETag"], **NAVIGATE})).status == 200
    assert (await site.get("", {"If-None-Match": page.headers["ETag"], **NAVIGATE})).status == 304
    assert (await site.get("", {"Accept": "text/html", "Sec-Fetch-Dest": "empty"})).body == raw.body
    assert (await site.get("", {"Accept": "text/html,*/*"})).body == page.body
    assert (await site.get("big.html", NAVIGATE)).body == page.body + b" " * 100_000
    assert (await site.get("a.js", NAVIGATE)).body == raw.body


@pytest.mark.parametrize(
    ("path", "destination", "message"),
    [
        ("a.txt", "script", "loaded as a script, but its type is text/plain"),
        ("a.js", "style", "loaded as a style sheet"),
        ("html.wasm", "empty", "not a WebAssembly module"),
        ("nope.js", "script", "There is no 'nope.js'"),
        ("a.js", "worker", None),
        ("good.wasm", "empty", None),
        ("favicon.ico", "image", None),
    ],
)
async def test_problems_are_named(serve, path, destination, message):
    site = await serve({"a.txt": "", "a.js": "", "html.wasm": PAGE, "good.wasm": MODULE})
    await site.get(path, {"Sec-Fetch-Dest": destination})
    served = site.last_request
    assert served.file == path
    assert message in served.problem.message if message else served.problem is None


async def test_other_host_names_are_refused_until_allowed(serve):
    site = await serve({"a": "x"}, allow_hosts=("dev.test", ".tunnel.test"))
    for host in ("localhost:1", "app.localhost", "127.0.0.1", "[::1]:80", "DEV.test:3", "a.tunnel.test"):
        assert (await site.get("a", {"Host": host})).status == 200, host
    for host in (
        "other.test",
        "localhost.other.test",
        "127.0.0.1.other.test",
        "a.dev.test",
        "xtunnel.test",
        "a@localhost",
    ):
        response = await site.get("a", {"Host": host})
        assert (response.status, b"--allow-host" in response.body) == (403, True), host


async def test_only_loopback_pages_may_read_until_cors_is_on(serve):
    async def allowed(site, origin, path="a"):
        return (await site.get(path, {"Origin": origin})).headers.get("Access-Control-Allow-Origin")

    closed, opened = await serve({"a": "x"}), await serve(cors=True)
    assert await allowed(closed, "http://localhost:3000") == "http://localhost:3000"
    for origin in ("https://other.test", "http://localhost.other.test", "null"):
        assert await allowed(closed, origin) is None
        assert "--cors" in closed.last_request.problem.hint
    assert await allowed(opened, "https://other.test") == "*"
    assert await allowed(opened, "https://other.test", "__probar/client.js") is None


async def test_the_socket_takes_only_the_pages_own_origin(serve):
    site = await serve(cors=True)
    await site.listen(origin=site.url[:-1])
    for origin in ("https://other.test", "http://localhost:1", "null"):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await site.listen(origin=origin)
    assert "--allow-host" in site.warnings[0].hint


@pytest.mark.parametrize(("address", "family"), [("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6)])
def test_a_port_taken_on_either_loopback_address_is_taken(monkeypatch, address, family):
    try:
        other = socket.create_server((address, 0), family=family)
    except OSError:
        pytest.skip("this machine has no IPv6")
    with other:
        port = other.getsockname()[1]
        with pytest.raises(SetupError, match=f"Port {port} is already in use"):
            listen.listen("localhost", port)
        monkeypatch.setattr(listen, "DEFAULT_PORT", port)
        for one in listen.listen("localhost", None):
            with one:
                assert one.getsockname()[0] in ("127.0.0.1", "::1")
                assert one.getsockname()[1] > port
