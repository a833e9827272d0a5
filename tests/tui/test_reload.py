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


async def test_a_failed_build_shows_its_output_until_one_passes(dashboard):
    config = "build: 'cat main.c; grep -q fine main.c'"
    async with dashboard({**SITE, "probar.yaml": config, "main.c": "note\nmain.c:3: error: [no] type"}) as user:
        await user.sees("✗ build stale", "The build failed. main.c:3: error: [no] type", "Reload ✗ build")
        await user.press("exclamation_mark")
        await user.sees("exited with 1", "note")
        await user.press("escape", "3")
        write(user.root, {"main.c": "all fine"})
        await user.sees("build ok", "all fine")
        await user.no_longer_sees("The build failed")
        last = user.workspace.builder.last
        await user.press("B")
        await until(lambda: user.workspace.builder.last is not last)


async def test_a_failed_build_leads_to_its_line_and_can_be_copied(dashboard, monkeypatch):
    opened = []
    monkeypatch.setattr("probar_tui.tui.tabs.base.edit", opened.append)
    build = "echo 'warning at a.ts:1'; echo 'ERROR TS1005 in a.ts(2,41)'; exit 1"
    async with dashboard({"index.html": "", "a.ts": "", "probar.yaml": f'build: "{build}"'}) as user:
        await user.press("3")
        await user.sees("The build failed", "e edit")
        await user.press("y", "e")
        await until(lambda: opened)
        assert (opened[0].file.name, opened[0].line) == ("a.ts", 2) and "TS1005" in user.app.clipboard
