"""Shrinking and the guard's rules, with no browser."""

from random import Random
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from probar_tui.config.settings import Settings
from probar_tui.explore.guard import Guard
from probar_tui.explore.moves import Move
from probar_tui.explore.shrinking import shrink


@pytest.mark.parametrize("seed", range(5))
async def test_shrinking_leaves_only_what_is_needed(seed):
    random, needed = Random(seed), [Move("click", name) for name in "abc"]
    moves = [Move("click", random.choice("abcdefg")) for _ in range(200)] + needed

    async def attempt(candidate):
        rest = iter(candidate)
        return candidate if all(move in rest for move in needed) else None

    assert list(await shrink(tuple(moves), attempt)) == needed


@pytest.mark.parametrize(
    ("method", "url", "is_sent"),
    [
        ("POST", "http://localhost:1/save", True),
        ("GET", "http://localhost:1/api/notes", True),
        ("POST", "http://localhost:1/api/notes", False),
        ("POST", "http://localhost:1/api/search", True),
        ("GET", "http://localhost:2/a.js", False),
        ("GET", "http://localhost:3/a.js", True),
    ],
)
async def test_the_guard_keeps_back_other_origins_and_proxied_writes(method, url, is_sent):
    settings = Settings(proxy={"/api": "http://localhost:9"}, allow_requests=("/api/search", "http://localhost:3/*"))
    project, routes = SimpleNamespace(settings=settings), []

    async def mock(*route):
        routes.extend(route)

    guard = Guard(SimpleNamespace(project=project, base_url="http://localhost:1/", own_server=True))
    await guard.prepare_page(SimpleNamespace(mock=mock, prepare=AsyncMock()))
    matches, answer = routes
    assert (not matches(url) or await answer(method, url) is None) is is_sent
