"""Takes the pictures in docs/images/ from the real dashboard, as it runs the demo."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.async_api import Browser, async_playwright

from probar_tui.browser.launch import provided
from probar_tui.config.project import open_folder
from probar_tui.core.storage import shipped
from probar_tui.jobs.serve import Workspace
from probar_tui.tui.app import Dashboard

IMAGES = Path(__file__).parent.parent / "docs" / "images"


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


async def save(app: Dashboard, browser: Browser, name: str) -> None:
    await asyncio.sleep(1.5)  # Lets the preview and the tab's underline catch up.
    svg = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(title="probar"), flags=re.DOTALL)
    # A glyph does not fill its cell, which would put stripes through the preview.
    svg = re.sub(
        r'<text class="([^"]+)" x="([\d.]+)" y="([\d.]+)" textLength="([\d.]+)"[^>]*>▄+</text>', half_block, svg
    )
    page = await browser.new_page(viewport={"width": 1500, "height": 700})
    await page.set_content(f"<body style='margin:0'>{svg.replace('Fira Code', 'DejaVu Sans Mono')}")
    await page.locator("svg").screenshot(path=IMAGES / f"{name}.png", omit_background=True)


def half_block(match: re.Match[str]) -> str:
    style, x, y, width = match.groups()
    place = f'x="{x}" y="{float(y) - 6.3}" width="{width}" height="12.4"'
    return f'<rect class="{style}" {place} shape-rendering="crispEdges"/>'


async def main(folder: Path, chrome: str) -> None:
    os.environ["XDG_CONFIG_HOME"] = str(folder)
    root = shutil.copytree(shipped("scenarios") / "demo", folder / "fractal")
    workspace = Workspace(open_folder(root))
    app = Dashboard(workspace)
    async with workspace, async_playwright() as playwright, app.run_test(size=(140, 36)) as pilot:
        browser = await playwright.chromium.launch(executable_path=chrome)
        page = await browser.new_page()
        await page.goto(workspace.server.url)
        await page.click("#render")
        await page.evaluate("fetch('palettes/sunset.json')")
        await save(app, browser, "files")
        await page.close()
        workspace.server.traffic.forget_missing()

        await pilot.press("5")
        await until(lambda: "Debugger" in app.tabs)
        debugger = app.tabs["Debugger"]
        await until(lambda: "step" in debugger.available())
        await pilot.press("end", "up", "c")
        await until(lambda: "retry" in debugger.available())
        await pilot.press("v")
        await save(app, browser, "debugger")
        await debugger.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), provided("chrome")))
