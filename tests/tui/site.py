"""A small site, and helpers that the dashboard's tests share."""

import httpx

WASM = b"\0asm\1\0\0\0"
SITE = {
    "index.html": "<!doctype html><link rel=stylesheet href=style.css><h1>Game</h1>",
    "style.css": "h1 { color: rgb(1, 2, 3) }",
    "pkg/game.js": "// glue\n" * 600,
    "pkg/game_bg.wasm": WASM,
    "assets/hero.png": b"\x89PNG" * 9000,
}
NOON = 1_800_014_400.25


def pinned_url(workspace):
    workspace.server.url = "http://localhost:8080/"


async def get(user, *paths):
    async with httpx.AsyncClient(base_url=user.workspace.server.url, trust_env=False) as client:
        return [await client.get(path) for path in paths]
