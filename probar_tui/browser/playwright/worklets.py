"""Errors in Chromium's worklets. Playwright drops them, and the page is not told."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Page


async def hear_worklets(page: Page, uncaught: Callable[[str, list[str]], object]) -> None:
    worklets: set[str] = set()

    def attached(event: dict[str, Any]) -> None:
        if event["targetInfo"]["type"] == "worklet":
            worklets.add(event["targetInfo"]["targetId"])

    def logged(event: dict[str, Any]) -> None:
        entry = event["entry"]
        if entry.get("workerId") in worklets and entry["text"].startswith("Uncaught "):
            text = entry["text"].removeprefix("Uncaught ").removeprefix("(in promise) ")
            place = [f"at {entry['url']}:{entry.get('lineNumber', 0) + 1}:1"] if entry.get("url") else []
            uncaught(f"{text}, in a worklet", place)

    with suppress(Exception):  # The page, the browser or its driver may be gone.
        session = await page.context.new_cdp_session(page)
        session.on("Target.attachedToTarget", attached)
        session.on("Log.entryAdded", logged)
        await session.send("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": False})
        await session.send("Log.enable")
