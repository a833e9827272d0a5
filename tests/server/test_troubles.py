"""The server does not get in an app's way, and says when something else does."""

import asyncio
import errno
import os

from probar_tui.diagnosis import stale_cache
from probar_tui.files import watch
from probar_tui.files.notify import Notifier
from tests.helpers import until

NAVIGATION = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"}
OFFLINE = {
    "index.html": "<title>1</title><script type=module src=app.js></script>",
    "app.js": "navigator.serviceWorker.register('sw.js'); window.hasRun = true",
    "sw.js": """oninstall = (e) => e.waitUntil(caches.open('a').then((cache) => cache.addAll(['/', 'app.js'])));
        onfetch = (e) => e.respondWith(caches.match(e.request).then((hit) => hit ?? fetch(e.request)));""",
}


async def test_an_offline_cache_works_and_a_save_that_it_hides_is_named(serve, users_browser, monkeypatch):
    monkeypatch.setattr(stale_cache, "PATIENCE_S", 0.5)
    site, page = await serve(OFFLINE), await users_browser.new_page()
    await page.goto(site.url)
    await page.evaluate("navigator.serviceWorker.ready.then(() => 1)")
    await until(lambda: len(site.server.pages))
    site.write({"index.html": "<title>2</title>"})
    await until(lambda: any("service worker has a copy" in warning.message for warning in site.warnings))
    await page.context.set_offline(True)
    await page.reload()
    assert (await page.title(), await page.evaluate("window.hasRun")) == ("1", True)


async def test_vary_can_be_removed(serve):
    site = await serve({"index.html": ""}, headers={"vary": ""})
    assert "Vary" not in (await site.get("", NAVIGATION)).headers


async def test_the_client_is_under_the_base(serve):
    site = await serve({"index.html": ""}, base="/app/")
    assert b'src="/app/__probar/client.js"' in (await site.get("", NAVIGATION)).body
    assert (await site.get("__probar/client.js")).status == 200
    await site.listen()


async def test_a_mount_that_sends_no_events_is_noticed(serve, monkeypatch):
    real = Notifier.wait
    monkeypatch.setattr(Notifier, "wait", lambda *arguments: real(*arguments) and set())
    monkeypatch.setattr(watch, "SAMPLE_S", 0.1)
    site = await serve({"app.js": "1"})
    socket = await site.listen()
    await site.get("app.js")
    site.write({"app.js": "22"})
    assert (await socket.receive_json(timeout=20))["path"] == "app.js"
    assert "sent no event" in site.warnings[0].message


def accept_fails(site, message, code):
    listening = site.server._listeners[0].sockets[0]
    context = {"message": message, "exception": OSError(code, os.strerror(code)), "socket": listening}
    asyncio.get_running_loop().call_exception_handler(context)


async def test_running_out_of_descriptors_is_one_warning(serve, caplog):
    site = await serve()
    for _ in range(100):
        accept_fails(site, "socket.accept() out of system resource", errno.EMFILE)
    assert [warning.message for warning in site.warnings] == ["Cannot accept more connections: Too many open files."]
    assert not caplog.records


async def test_a_listener_that_windows_closes_is_opened_again(serve):
    site = await serve({"a.txt": "a"})
    closed = site.server._listeners[0]
    accept_fails(site, "Accept failed on a socket", errno.ECONNRESET)
    closed.close()
    await until(lambda: site.server._listeners[0] is not closed)
    assert (await site.get("a.txt")).body == b"a"
