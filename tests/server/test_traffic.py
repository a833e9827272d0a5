from types import SimpleNamespace

import pytest

from probar_tui.core.errors import Problem
from probar_tui.server import traffic as module
from probar_tui.server.events import RequestServed
from probar_tui.server.traffic import Stats, Traffic
from tests.helpers import until


@pytest.fixture
def clock():
    return SimpleNamespace(now_s=100.0)


@pytest.fixture
def traffic(clock):
    return Traffic(lambda: clock.now_s)


def hit(traffic, file, status=200, times=1):
    for _ in range(times):
        traffic.record(
            RequestServed("GET", f"/{file}", status, 1, "", 1, file, Problem(file) if status > 399 else None)
        )


def test_heat_rises_with_hits_and_cools_in_ten_seconds(traffic, clock):
    hit(traffic, "pkg/once")
    hit(traffic, "pkg/often", times=100)
    assert 0.4 < traffic.stats("pkg/once").heat < traffic.stats("pkg/often").heat == traffic.stats("pkg").heat == 1
    assert (traffic.stats("").hits, traffic.per_second(), traffic.stats("never")) == (101, 101, Stats())
    clock.now_s += 8
    assert 0 < traffic.stats("pkg/once").heat < 0.2
    clock.now_s += 2.1
    assert (traffic.stats("pkg/once"), traffic.per_second()) == (Stats(hits=1), 0)


def test_a_404_outlasts_a_flood_and_clears_when_the_file_is_served(traffic):
    hit(traffic, "pkg/a.wasm", 404, times=2)
    hit(traffic, "pkg/b.js", times=module.LOG_SIZE + 1)
    assert (traffic.missing(), traffic.failed, len(traffic.problems)) == ({"pkg/a.wasm": 2}, 2, 2)
    assert traffic.stats("pkg").problem == Problem("pkg/a.wasm")
    hit(traffic, "pkg/a.wasm")
    assert (traffic.missing(), traffic.stats("pkg").problem, traffic.stats("").problem) == ({}, None, None)


def test_endless_different_urls_are_forgotten_oldest_first(traffic, monkeypatch):
    monkeypatch.setattr(module, "MAX_PATHS", 50)
    monkeypatch.setattr(module, "MAX_PROBLEMS", 10)
    for number in range(100):
        hit(traffic, f"{number}/x", 404)
    assert list(traffic.missing()) == [f"{number}/x" for number in range(90, 100)]
    assert (traffic.stats("0"), traffic.stats("").hits) == (Stats(), 100)


async def test_a_reload_clears_the_files_that_were_missing(serve):
    site = await serve({"app.js": "1"})
    await site.listen()
    await site.get("old.js")
    assert site.server.traffic.missing() == {"old.js": 1}
    site.write({"app.js": "2"})
    await until(lambda: not site.server.traffic.missing())
