import asyncio
import gzip
import socket
from types import SimpleNamespace

import aiohttp
import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from probar_tui.config import parsers
from tests.helpers import until


@pytest.fixture
async def backend():
    go_on = asyncio.Event()

    async def answer(request):
        name = request.path.rpartition("/")[2]
        if name == "socket":
            peer = web.WebSocketResponse(protocols=["game"])
            await peer.prepare(request)
            async for message in peer:
                if message.data == "bye":
                    await peer.close(code=4001, message=b"done")
                else:
                    await (peer.send_str if isinstance(message.data, str) else peer.send_bytes)(message.data * 2)
            return peer
        if name in ("stream", "cut"):
            reply = web.StreamResponse()
            await reply.prepare(request)
            await reply.write(b"first\n")
            await go_on.wait()
            if name == "cut":
                request.transport.close()
            return reply
        if name == "moved":
            raise web.HTTPFound(str(request.url.with_name("there")))
        if name == "home":
            raise web.HTTPFound(request.url.parent.with_query(request.query).relative())
        if name == "packed":
            headers = [("Content-Encoding", "gzip"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
            return web.Response(body=gzip.compress(b"inside"), headers=headers, status=201)
        seen = {"method": request.method, "url": request.raw_path, "bytes": len(await request.content.read())}
        return web.json_response(seen | dict(request.headers))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app) as server:
        server.origin, server.go_on = str(server.make_url("")), go_on
        yield server


@pytest.fixture
async def client():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.mark.parametrize(
    ("target", "arrives"), [("", "/api/a%20b?x=%2F"), ("/", "/a%20b?x=%2F"), ("/v2", "/v2/a%20b?x=%2F")]
)
async def test_a_target_with_a_path_replaces_the_prefix(serve, backend, target, arrives):
    site = await serve({"apiary": "bees"}, proxy=parsers.proxies(f"/api/={backend.origin}{target}"))
    assert f'"url": "{arrives}"'.encode() in (await site.get("api/a%20b?x=%2F")).body
    assert (await site.get("api/moved")).headers["Location"] == "/api/there"
    assert (await site.get("apiary")).body == b"bees"
    assert (await site.get("api/%2e%2e/admin")).status == 403


@pytest.mark.parametrize("query", ["", "?x=1"])
async def test_a_redirect_to_the_targets_own_path_leads_to_the_top_of_the_site(serve, backend, query):
    site = await serve(proxy=parsers.proxies(f"/={backend.origin}/v2"))
    assert (await site.get(f"home{query}")).headers["Location"] == f"/{query}"


async def test_a_request_arrives_whole_and_its_reply_untouched(serve, backend, client):
    site = await serve(proxy={"/api": backend.origin})
    origin = site.url.rstrip("/")
    async with client.put(f"{site.url}api/x", data=b"x" * 500_000, headers={"Origin": origin}, expect100=True) as reply:
        seen = await reply.json()
    assert (seen["method"], seen["bytes"], seen["Origin"]) == ("PUT", 500_000, backend.origin)
    assert f"http://{seen['X-Forwarded-Host']}" == origin and f"http://{seen['Host']}" == backend.origin
    packed = await site.get("api/packed")
    assert (packed.status, packed.body, packed.headers.getall("Set-Cookie")) == (201, b"inside", ["a=1", "b=2"])
    assert packed.headers["Cross-Origin-Embedder-Policy"] == "require-corp"
    assert b"other.test" in (await site.get("api/x", {"Origin": "http://other.test"})).body


@pytest.mark.parametrize("name", ["stream", "cut"])
async def test_a_reply_streams_and_a_cut_is_not_hidden(serve, backend, client, name):
    site = await serve(proxy={"/api": backend.origin})
    async with client.get(f"{site.url}api/{name}") as reply:
        assert await reply.content.readline() == b"first\n"
        backend.go_on.set()
        (outcome,) = await asyncio.gather(reply.read(), return_exceptions=True)
    assert isinstance(outcome, aiohttp.ClientPayloadError) == (name == "cut")


async def test_a_websocket_is_bridged_for_the_apps_pages_only(serve, backend, client):
    site = await serve(proxy=parsers.proxies(f"/api={backend.origin.replace('http', 'ws')}"))
    async with client.ws_connect(f"{site.url}api/socket", protocols=["other", "game"]) as peer:
        await peer.send_str("a")
        await peer.send_bytes(b"b")
        assert (peer.protocol, await peer.receive_str(), await peer.receive_bytes()) == ("game", "aa", b"bb")
        await peer.send_str("bye")
        assert (await peer.receive())[1:] == (4001, "done")
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await client.ws_connect(f"{site.url}api/socket", origin="http://other.test")


async def test_a_backend_that_is_down_or_is_probar_is_named(serve):
    with socket.socket() as silent, socket.socket() as spare:
        silent.bind(("127.0.0.1", 0))
        spare.bind(("127.0.0.1", 0))
        down, own = silent.getsockname()[1], spare.getsockname()[1]
        spare.close()
        proxy = {"/down": f"http://user:hunter2@127.0.0.1:{down}", "/loop": f"http://127.0.0.1:{own}"}
        site = await serve(proxy=proxy, host="127.0.0.1", port=own)
        reply = await site.get("down/x")
    assert reply.status == 502 and f"{down} did not answer: nothing is listening".encode() in reply.body
    assert b"hunter2" not in reply.body and "hunter2" not in repr(site.last_request)
    assert (await site.get("loop")).status == 508


@pytest.fixture
async def raw_backend():
    """Sends the reply that the request's path names, and notes each request and each time that probar hangs up."""
    seen = SimpleNamespace(requests=[], hung_up=0)
    replies = {
        b"/cookie": b"Set-Cookie: a=1; Path=/auth\r\nX-Long: " + b"x" * 9000 + b"\r\nContent-Length: 0\r\n\r\n",
        b"/idle": b"Content-Type: text/event-stream\r\n\r\ndata: 1\n\n",
    }

    async def answer(reader, writer):
        seen.requests.append(head := await reader.readuntil(b"\r\n\r\n"))
        if reply := replies.get(head.split()[1]):
            writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + reply)
        await reader.read()
        seen.hung_up += 1
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        seen.url = f"http://user:secret@127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        yield seen


async def test_large_headers_a_cookies_path_and_credentials(serve, raw_backend):
    site = await serve(proxy={"/api": raw_backend.url})
    async with httpx.AsyncClient(trust_env=False) as client:
        reply = await client.get(f"{site.url}api/cookie", headers={"Cookie": "a=" + "x" * 9000})
        await client.get(f"{site.url}api/cookie", headers={"Authorization": "Bearer mine"})
    assert (reply.headers["Set-Cookie"], len(reply.headers["X-Long"])) == ("a=1; Path=/api/auth", 9000)
    assert b"Basic dXNlcjpzZWNyZXQ=" in raw_backend.requests[0] and b"Bearer mine" in raw_backend.requests[1]


@pytest.mark.parametrize("path", ["idle", "silent"])
async def test_a_quiet_request_ends_with_its_client(serve, raw_backend, path):
    site = await serve(proxy={"/api": raw_backend.url})
    _, writer = await asyncio.open_connection("127.0.0.1", site.server.port)
    writer.write(f"GET /api/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    await until(lambda: raw_backend.requests)
    writer.close()
    await until(lambda: raw_backend.hung_up)


async def test_a_websockets_cookie_and_its_broken_end(serve):
    async def answer(request):
        peer = web.WebSocketResponse()
        peer.set_cookie("session", "1")
        await peer.prepare(request)
        await peer.receive()
        request.transport.abort()
        return peer

    app = web.Application()
    app.router.add_get("/api", answer)
    async with TestServer(app) as backend, aiohttp.ClientSession() as session:
        site = await serve(proxy={"/api": str(backend.make_url(""))})
        async with session.ws_connect(f"{site.url}api") as page:
            await page.send_str("die")
            await page.receive(timeout=20)
            assert page.close_code == 1006 and [cookie.key for cookie in session.cookie_jar] == ["session"]
