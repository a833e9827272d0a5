"""The client script, in the developer's own browser."""

import codecs
from contextlib import suppress

import pytest
from playwright.async_api import Error

from tests.helpers import until
from tests.modules import MODULE, padded

COLOUR = "id => getComputedStyle(document.getElementById(id)).color"
RED, BLUE = "rgb(255, 0, 0)", "rgb(0, 0, 255)"


async def visit(browser, site, path=""):
    page, known = await browser.new_page(), len(site.server.pages)
    await page.goto(site.url + path)
    await until(lambda: len(site.server.pages) > known)
    await page.evaluate("window.kept = true")
    return page


async def becomes(page, expression, value, argument=None):
    async def holds():
        with suppress(Error):  # In the middle of a reload.
            return await page.evaluate(expression, argument) == value

    await until(holds)


@pytest.mark.spec("C01", "C11", "C12")
async def test_a_page_heals_reloads_and_outlives_its_server(serve, users_browser):
    site = await serve({"a.wasm": MODULE})
    page = await visit(users_browser, site, "game.html")
    assert await page.title() == "404 Not Found"
    site.write({"game.html": "<title>one</title>"})
    await becomes(page, "document.title", "one")

    await page.evaluate("window.kept = true")
    site.write({"a.wasm": padded(5)})
    await becomes(page, "window.kept", None)

    await site.workspace.__aexit__()
    site = await serve({"game.html": "<title>two</title>"}, port=int(site.url.split(":")[2][:-1]))
    await becomes(page, "document.title", "two")
    site.write({"game.html": "<title>three</title>"})
    await becomes(page, "document.title", "three")


@pytest.mark.spec("C02")
async def test_style_sheets_swap_in_place_with_no_unstyled_frame(serve, users_browser):
    html = """<!doctype html><link id=own rel=stylesheet href="css/a b.css?v=1"><style>@import "c.css" screen;</style>
        <p id=a>a<p id=b>b<p id=c>c<script>
        const [original, seen] = [own, new Set()];
        const look = () => [a, b, c].forEach(p => seen.add(getComputedStyle(p).color));
        onload = () => setInterval(look);
        </script>"""
    sheets = {"a": ("css/a b.css", '@import "b.css";'), "b": ("css/b.css", ""), "c": ("c.css", "")}
    red = {name: f"{top} #{key} {{ color: red }}" for key, (name, top) in sheets.items()}
    site = await serve({"index.html": html, **red})
    page = await visit(users_browser, site)
    site.write({"unused.css": "p {}", "tuesday.json": "{}", "tuesday.html": "<p>"})
    await until(lambda: len(site.workspace.changes) >= 3)
    for key in "bca":
        name = sheets[key][0]
        site.write({name: red[name].replace("red", "blue")})
        await becomes(page, COLOUR, BLUE, key)
    await becomes(page, "document.querySelectorAll('link').length", 1)
    assert await page.evaluate(COLOUR, "b") == BLUE, "swapping a sheet must not bring back its old imports"
    assert await page.evaluate("window.kept && original === own")
    assert set(await page.evaluate("[...seen]")) <= {RED, BLUE}

    await page.evaluate("fetch('unused.css').then(response => response.text())")
    site.write({"unused.css": "p { top: 0 }"})
    await becomes(page, "window.kept", None)


async def test_the_page_is_as_its_author_wrote_it(serve, users_browser):
    body = (
        "<title>Привет</title><base href=/sub/>"
        """<meta http-equiv=Content-Security-Policy content="script-src 'unsafe-inline'">\n"""
        r"<script>window.line = new Error().stack.match(/:(\d+):\d+$/)[1]</script>"
    )
    pages = {
        "utf16.html": codecs.BOM_UTF16_LE + f"<!doctype html>\n{body}".encode("utf-16-le"),
        "bom.html": codecs.BOM_UTF8 + f"<!-- <head> --><!doctype html>\n{body}".encode(),
        "late.html": f"<!doctype html>\n<head>{'<meta charset=koi8-r>':>1000}{body}".encode("koi8-r"),
    }
    site = await serve(pages)
    for name in pages:
        page = await visit(users_browser, site, name)
        facts = "[document.title, document.compatMode, line, document.scripts.length, crossOriginIsolated]"
        assert await page.evaluate(facts) == ["Привет", "CSS1Compat", "3", 1, True], name
    assert [one.url for one in site.server.pages] == [site.url + name for name in pages]


async def test_a_page_that_probar_drives_opens_no_socket(serve, users_browser):
    site = await serve({"index.html": "<title>one</title>"})
    driven = await users_browser.new_page()
    await driven.add_init_script("window.__probarDriven = true")
    await driven.goto(f"{site.url}?driven")
    witness = await visit(users_browser, site)
    assert [page.url for page in site.server.pages] == [site.url]
    site.write({"index.html": "<title>two</title>"})
    await becomes(witness, "document.title", "two")
    assert await driven.title() == "one"


async def test_a_page_that_a_service_worker_keeps_stale_does_not_reload_for_ever(serve, users_browser):
    stale = """<script>
        const loads = sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
        let told = false, leaving = false;
        navigation.onnavigate = () => { leaving = true };
        WebSocket = class extends WebSocket {
            constructor(url) { super(url); this.addEventListener("message", () => (told = true)) }
        };
        </script><script src="/__probar/client.js" data-version="old"></script>"""
    worker = f"""onfetch = event => void (event.request.mode == "navigate" &&
        event.respondWith(new Response({stale!r}, {{headers: {{"Content-Type": "text/html"}}}})))"""
    site = await serve({"sw.js": worker})
    page = await visit(users_browser, site)
    await page.evaluate("navigator.serviceWorker.register('sw.js').then(() => navigator.serviceWorker.ready)")
    await page.goto(f"{site.url}?cached", wait_until="commit")
    await becomes(page, "[loads, told, leaving]", [2, True, False])
