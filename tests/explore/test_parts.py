"""Shrinking and the guard's rules, with no browser."""

from random import Random
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from probar_tui.config.settings import Settings
from probar_tui.explore.explorer import FREE_WASTE_S, _Stopwatch
from probar_tui.explore.findings import Finding
from probar_tui.explore.guard import Guard
from probar_tui.explore.moves import Move
from probar_tui.explore.shrinking import shrink
from probar_tui.reports.exploring import finding_lines
from probar_tui.runner.results import StepResult


@pytest.mark.parametrize("seed", range(5))
async def test_shrinking_leaves_only_what_is_needed(seed):
    random, needed = Random(seed), [Move("click", name) for name in "abc"]
    moves = [Move("click", random.choice("abcdefg")) for _ in range(200)] + needed

    async def attempt(candidate):
        rest = iter(candidate)
        return candidate if all(move in rest for move in needed) else None

    assert list(await shrink(tuple(moves), attempt)) == needed


def test_a_long_finding_shows_its_last_moves_and_says_that_it_may_be_shorter():
    moves = tuple(Move("click", f"#b{number}") for number in range(200))
    failure = StepResult("a", "actions", "failed", message="Uncaught")
    finding = Finding(kind="crash", failure=failure, moves=moves, playbook=None, is_fully_shrunk=False)
    lines = [line.plain.strip() for line in finding_lines(finding)]
    assert lines[2:4] == ["… and 180 earlier lines", "click #b180"] and "ran out of time" in lines[-1]


def test_time_that_is_wasted_on_failures_counts_past_the_allowance():
    clock = _Stopwatch()
    clock.note_wasted(FREE_WASTE_S - 1)
    assert clock.spent_s == 0
    clock.note_wasted(11)
    assert clock.spent_s == 10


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
