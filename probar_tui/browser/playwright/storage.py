"""Copies cookies, local storage and IndexedDB out of a browser context, and into another.

Playwright can carry IndexedDB too, but as one message, whose time grows with the square of its size: a database such as
PGlite's never arrives. So `page/databases.js` packs it, in a blank page of the app's origin.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, JSHandle, StorageState

from probar_tui.page import script


async def save(context: BrowserContext, origin: str, engine: str) -> dict[str, Any]:
    async with _databases(context, origin, engine) as databases:
        count = await databases.evaluate("(databases) => databases.pack()")
        pieces = [
            await databases.evaluate("(databases, place) => databases.piece(place)", place) for place in range(count)
        ]
    return {**await context.storage_state(), "indexed_db": pieces}


async def restore(context: BrowserContext, origin: str, engine: str, state: dict[str, Any]) -> None:
    await context.set_storage_state(StorageState(cookies=state["cookies"], origins=state["origins"]))
    if state["indexed_db"]:
        async with _databases(context, origin, engine) as databases:
            for piece in state["indexed_db"]:
                await databases.evaluate("(databases, piece) => databases.add(piece)", piece)
            await databases.evaluate("(databases) => databases.unpack()")


@asynccontextmanager
async def _databases(context: BrowserContext, origin: str, engine: str) -> AsyncIterator[JSHandle]:
    page = await context.new_page()
    try:
        if engine == "chromium":  # The app's service worker might answer with the app.
            session = await context.new_cdp_session(page)
            await session.send("Network.enable")
            await session.send("Network.setBypassServiceWorker", {"bypass": True})
        await page.route(f"{origin}/**", lambda route: route.fulfill(content_type="text/html", body="<title></title>"))
        await page.goto(f"{origin}/__probar/blank")
        yield await page.evaluate_handle(script("databases"))
    finally:
        with suppress(Error):
            await page.close()
