"""Real builds and real set-ups."""

import asyncio
import gzip
import shutil
import ssl
import time

import aiohttp
import pytest

from probar_tui.config import parsers
from probar_tui.config.project import open_folder
from probar_tui.config.settings import Fault
from probar_tui.server import shaping, tls
from tests.helpers import DEMO, until, write

NAVIGATE = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"}
WASM = b"\0asm\1\0\0\0"
# The same eight bytes as a Brotli stream with one uncompressed block.
BROTLI_WASM = b"\x8b\x03\x80" + WASM + b"\x03"


async def raw(site, path, headers=None):
    """Headers and body as they were sent."""
    async with (
        aiohttp.ClientSession(auto_decompress=False) as session,
        session.get(site.url + path, headers=headers) as reply,
    ):
        return reply.content_type, reply.headers.get("Content-Encoding"), await reply.read()


@pytest.mark.parametrize(
    ("name", "content", "kind", "encoding"),
    [
        ("Build/game.wasm.br", BROTLI_WASM, "application/wasm", "br"),
        ("Build/game.data.gz", gzip.compress(b"x"), "application/octet-stream", "gzip"),
        ("web/game.wasm.gz", gzip.compress(WASM), "application/wasm", "gzip"),
        ("web/game.framework.js.gz", gzip.compress(b"x"), "text/javascript", "gzip"),
        ("game.wasm.unityweb", gzip.compress(WASM), "application/wasm", "gzip"),
        ("game.wasm.unityweb", BROTLI_WASM, "application/wasm", "br"),
        ("game.wasm.unityweb", WASM, "application/wasm", None),
        ("Build/levels.tar.gz", gzip.compress(b"x"), "application/gzip", None),
        ("ruby.wasm.gz", gzip.compress(WASM), "application/gzip", None),
        ("_framework/dotnet.wasm.br", BROTLI_WASM, "application/octet-stream", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_only_what_the_browser_should_unpack_gets_an_encoding(serve, name, content, kind, encoding):
    site = await serve({name: content, "web/game.loader.js": "", "_framework/dotnet.wasm": WASM})
    assert await raw(site, name) == (kind, encoding, content)
    assert site.last_request.problem is None


async def test_a_glob_overrides_either_way(serve):
    files = dict.fromkeys(("ruby.wasm.gz", "Build/game.data.gz", "packed.wasm"), gzip.compress(WASM))
    site = await serve(files, encodings={"*.wasm*": "gzip", "Build/*.data.gz": "none"})
    assert (await raw(site, "ruby.wasm.gz"))[:2] == (await raw(site, "packed.wasm"))[:2] == ("application/wasm", "gzip")
    assert (await raw(site, "Build/game.data.gz"))[:2] == ("application/gzip", None)


async def test_a_browser_that_takes_no_brotli_is_told_of_https(serve):
    site = await serve({"Build/a.wasm.br": BROTLI_WASM, "Build/a.wasm.unityweb": BROTLI_WASM})
    phone = {"User-Agent": "Mozilla/5.0", "Accept-Encoding": "gzip, deflate"}
    await raw(site, "Build/a.wasm.br", phone)
    assert "--https" in site.last_request.problem.hint
    assert (await raw(site, "Build/a.wasm.unityweb", phone))[1] is None


async def test_a_browser_streams_unitys_modules(serve, users_browser):
    module = (DEMO / "fractal.wasm").read_bytes()
    site = await serve({"index.html": "", "Build/a.wasm.gz": gzip.compress(module), "Build/b.wasm.br": BROTLI_WASM})
    page = await users_browser.new_page()
    await page.goto(site.url)
    exports = "name => WebAssembly.compileStreaming(fetch(name)).then(one => WebAssembly.Module.exports(one).length)"
    assert await page.evaluate(exports, "Build/a.wasm.gz") > 0
    assert await page.evaluate(exports, "Build/b.wasm.br") == 0


@pytest.mark.parametrize(
    ("files", "settings", "location"),
    [
        (["game.html", "game.js"], {}, "/game.html?level=2"),
        (["game.html", "game.offline.html", "game.wasm"], {}, "/game.html?level=2"),
        (["index.html", "pages/b.html"], {"entry": "pages/b.html"}, "/pages/b.html?level=2"),
        (["a.html", "b.html"], {}, None),
        (["index.html", "game.html", "game.wasm"], {}, None),
    ],
)
async def test_a_visitor_is_led_to_the_apps_page(serve, files, settings, location):
    site = await serve(dict.fromkeys(files, "page"), **settings)
    assert (await site.get("?level=2", NAVIGATE)).headers.get("Location") == location


def test_blazors_published_folder_is_served_from_its_wwwroot(tmp_path):
    write(tmp_path, {"web.config": "", "wwwroot/index.html": ""})
    assert open_folder(tmp_path).root == tmp_path.resolve() / "wwwroot"


async def test_spa_answers_navigations_and_leaves_assets_missing(serve):
    site = await serve({"index.html": "app", "assets/a.js": ""}, spa=True)
    for route in ("users/7", "users/j.doe", "assets/"):
        page = await site.get(route, NAVIGATE)
        assert page.status == 200 and page.body.endswith(b"app") and b"client.js" in page.body
    assert (await site.get("users/7")).status == 404
    assert (await site.get("app.wasm", NAVIGATE)).status == 404
    assert (await site.get(".env", NAVIGATE)).status == 403
    assert (await (await serve()).get("users/7", NAVIGATE)).status == 404


async def test_a_base_moves_the_whole_site(serve):
    site = await serve({"index.html": "app", "pkg/a.js": "a"}, base="/my game/v1/")
    assert site.url.endswith("/my%20game/v1/")
    assert (await site.get("pkg/a.js")).body == b"a" and site.last_request.file == "pkg/a.js"
    assert (await site.get("pkg")).headers["Location"] == "/my%20game/v1/pkg/"
    assert b'href="/my%20game/v1/pkg/a.js"' in (await site.get("pkg/")).body
    site.server.url = site.url.removesuffix("my%20game/v1/")
    for above in ("", "my%20game/", "my%20game/v1"):
        assert (await site.get(above)).headers["Location"] == "/my%20game/v1/"
    assert (await site.get("pkg/a.js")).status == 404 and "/my game/v1/pkg/a.js" in site.last_request.problem.hint


async def test_css_swaps_under_a_base(serve, users_browser):
    site = await serve({"index.html": "<link rel=stylesheet href=a.css><p>x", "a.css": "p{order:1}"}, base="/app/")
    page = await users_browser.new_page()
    await page.goto(site.url)
    await until(lambda: len(site.server.pages))
    await page.evaluate("window.kept = true")
    site.write({"a.css": "p{order:2}"})
    await page.wait_for_function("getComputedStyle(document.querySelector('p')).order === '2'")
    assert await page.evaluate("window.kept")


async def test_headers_are_added_replaced_and_removed(serve):
    given = parsers.headers(["X-Game: one", "cache-control: max-age=5", "Cross-Origin-Resource-Policy:"])
    site = await serve({"a.js": ""}, headers=given)
    for path in ("a.js", "missing.js"):
        headers = (await site.get(path)).headers
        assert (headers["X-Game"], headers.getall("Cache-Control")) == ("one", ["max-age=5"])
        assert "Cross-Origin-Resource-Policy" not in headers


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (parsers.headers, "no colon"),
        (parsers.headers, {"X\r\nY": "1"}),
        (parsers.headers, "Content-Length: 5"),
        (parsers.proxies, "/api=localhost:3000"),
        (parsers.proxies, "/__probar=http://localhost:1"),
        (parsers.base, "/a/../b"),
        (parsers.base, "https://example.test/a"),
        (parsers.throttle, "5g"),
        (parsers.throttle, "0kbps"),
        (parsers.mounts, {"/": "../up"}),
        (parsers.encodings, {"*.gz": "zip"}),
    ],
)
def test_a_bad_spelling_is_refused(read, text):
    with pytest.raises(ValueError, match=r"'|needs|differs"):
        read(text)


def test_flags_join_the_config_and_folders_count_from_it(tmp_path):
    config = "headers: {A: 1, B: 2}\nmounts: {/art/: ../art}\nbase: app\nthrottle: 3G\nlog_file: x.log\n"
    config += "faults: [{path: '*.wasm', delay_ms: 2 s}]"
    settings = open_folder(write(tmp_path / "p", {"probar.yaml": config}), {"headers": {"B": "3"}}).settings
    assert (settings.headers, settings.base, settings.throttle) == ({"A": "1", "B": "3"}, "/app/", "3g")
    assert settings.mounts == {"art": str(tmp_path.resolve() / "art")}
    assert settings.faults[0].delay_ms == 2000 and settings.tracing == "verbose"


async def test_a_mounted_folder_is_served_guarded_listed_and_watched(serve, tmp_path):
    pkg = write(tmp_path / "pkg", {"a.js": "one", ".env": "x"})
    (pkg / "out").symlink_to(write(tmp_path / "secret", {"key": "x"}))
    site = await serve({"index.html": ""}, mounts={"static/pkg": str(pkg)})
    assert (await site.get("static/pkg/a.js")).body == b"one"
    for refused in (".env", "out/key", "..%2fsecret/key"):
        assert (await site.get(f"static/pkg/{refused}")).status == 403
    assert sorted(site.workspace.index.paths()) == ["index.html", "static/pkg/a.js"]
    socket = await site.listen()
    write(pkg, {"a.js": "three"})
    assert (await socket.receive_json(timeout=20))["path"] == "static/pkg/a.js"
    shutil.rmtree(pkg)
    await until(lambda: site.workspace.index.file_count == 1)
    write(pkg, {"b.js": ""})
    await until(lambda: site.workspace.index.get("static/pkg/b.js"))


async def test_https_keeps_its_certificate_and_a_client_can_trust_it(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(tls, "folder", lambda: tmp_path / "tls")
    big, seen = bytes(range(256)) * 2000, []
    for _ in range(2):
        site = await serve({"big.bin": big}, https=True)
        trust = ssl.create_default_context(cafile=tls.authority_file())
        async with aiohttp.ClientSession() as session:
            with pytest.raises(aiohttp.ClientSSLError):
                await session.get(site.url)
            async with session.get(f"{site.url}big.bin", ssl=trust) as reply:
                seen.append(reply.connection.transport.get_extra_info("peercert")["serialNumber"])
                assert await reply.read() == big
    assert site.url.startswith("https://") and seen[0] == seen[1]
    assert b"PRIVATE" not in tls.authority_file().read_bytes()
    assert (tmp_path / "tls").stat().st_mode & 0o077 == 0


async def test_open_starts_the_users_browser(serve, tmp_path, monkeypatch):
    opener = write(tmp_path, {"opener": f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n'}) / "opener"
    opener.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(opener))
    site = await serve(open=True)
    await until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip() == site.url)


async def test_a_throttled_link_is_shared_and_never_faster_than_its_rate(serve):
    site = await serve({"a.bin": b"a" * 100_000, "b.bin": b"b" * 50_000}, throttle="4mbps/100ms")
    for _ in range(2):  # The second time is the one that could take a short cut.
        began = time.monotonic()
        a, b = await asyncio.gather(site.get("a.bin"), site.get("b.bin"))
        assert time.monotonic() - began > 0.1 + 0.28
        assert (a.body, b.body) == (b"a" * 100_000, b"b" * 50_000)
    assert (await site.get("a.bin", {"Range": "bytes=5-9"})).body == b"aaaaa"


async def test_faults_delay_fail_and_drop(serve):
    faults = (
        Fault(path="*.wasm", status=503, times=2),
        Fault(path="/slow/*", delay_ms=200),
        Fault(path="x.js", drop=True),
    )
    site = await serve({"a.wasm": WASM, "slow/a/b.js": "", "x.js": "", "y.js": ""}, faults=faults)
    assert [(await site.get("a.wasm")).status for _ in range(3)] == [503, 503, 200]
    await site.get("slow/a/b.js")
    assert site.last_request.duration_ms >= 199 and "delayed" in site.last_request.route.note
    with pytest.raises(aiohttp.ClientPayloadError):
        await site.get("x.js")
    assert (await site.get("y.js")).status == 200


def test_a_fault_strikes_by_its_chance(monkeypatch):
    monkeypatch.setattr(shaping.random, "random", iter([0.1, 0.3]).__next__)
    faults = shaping.Faults([Fault(path="*", status=500, chance=0.25)])
    assert [len(faults.meeting(["/a"])) for _ in range(2)] == [1, 0]


@pytest.mark.spec("F07")
async def test_a_held_request_waits_for_its_verdict(serve):
    site = await serve({"api/a": "a", "free.js": ""}, break_on=("request=/api/*",))
    holds = site.server.holds
    for release, status in ((True, 200), (True, 200), (False, 503)):
        asking = asyncio.ensure_future(site.get("api/a"))
        (hold,) = await until(lambda: holds.waiting)
        assert (await site.get("free.js")).status == 200 and not asking.done()
        hold.decide(release=release)
        assert (await asking).status == status
    asking = asyncio.ensure_future(site.get("api/a"))
    await until(lambda: holds.waiting)
    asking.cancel()
    await until(lambda: not holds.waiting)
