from probar_tui.server.events import FileChanged
from tests.helpers import until, write
from tests.tui.site import NOON, SITE, pinned_url


async def test_the_log_of_a_build(dashboard):
    async with dashboard(SITE, prepare=pinned_url) as user:
        for change in [
            ("modified", "style.css", 26, 14, "-12 bytes", "css", 2),
            ("created", "pkg/game_bg.wasm", None, 1_300_000, "1.2 MB", "reload", 2),
            ("deleted", "old.js", 10, None, "-", "reload", 1),
            ("renamed", "b.js", 5, 5, "from a.js", "reload", 1, "a.js"),
        ]:
            user.workspace.bus.publish(FileChanged(*change, at=NOON))
        await user.press("3")
        await user.sees("a.js → b.js")
        await user.matches_snapshot()


async def test_with_no_watch_the_tab_says_so(dashboard):
    async with dashboard(SITE, watch=False) as user:
        await user.press("3")
        await user.sees("Hot reload is off", "without --no-watch")


async def test_a_css_edit_reaches_a_page_with_no_reload(dashboard, users_browser):
    async with dashboard(SITE) as user:
        page = await users_browser.new_page()
        await page.goto(user.workspace.server.url)
        await page.evaluate("window.kept = true")
        await user.press("3")
        await user.sees("● Chrome", "Connected pages 1")
        write(user.root, {"style.css": "h1 { color: rgb(4, 5, 6); }"})
        await user.sees("MODIFIED style.css", "+1 byte", "swap CSS", "Reloads 1")
        await page.wait_for_function("getComputedStyle(document.querySelector('h1')).color === 'rgb(4, 5, 6)'")
        assert await page.evaluate("window.kept")

        await user.press("r")
        await page.wait_for_function("!window.kept")
        await page.close()
        await until(lambda: "No page is connected" in user.screen)
