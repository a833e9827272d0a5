"""The demo's playbooks."""

import shutil

import pytest

from tests.helpers import DEMO
from tests.playbook.harness import assert_passed, failure, in_browser

pytestmark = in_browser


async def play(site, app, playbook):
    shutil.copytree(app, site.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".probar"))
    return await site.play(playbook.read_text(encoding="utf-8"))


@pytest.mark.spec("E08")
async def test_the_demos_tour_covers_all_that_can_be_caused(site):
    result = await play(site, DEMO, DEMO / "playbooks/fractal-tour.yaml")
    assert_passed(result)
    assert set(result.coverage.uncovered) == {"load_fails", "render_fails"}


@pytest.mark.spec("E10")
async def test_the_demos_planted_bug_is_found(site):
    assert failure(await play(site, DEMO, DEMO / "playbooks/planted-bug.yaml")).splitlines() == [
        "reset: In 'ready', an invariant does not hold: The field shows the iterations drawn",
        "iterations_in_field() → 900",
        "iterations_drawn() → 400",
    ]


async def test_the_demos_planted_trap_is_found_at_its_line(site):
    found = failure(await play(site, DEMO, DEMO / "playbooks/planted-trap.yaml"))
    assert found.startswith("back to sunset: Uncaught RuntimeError: unreachable, at next_palette (src/fractal.c:")
    assert "__builtin_trap();" in next(line for line in found.splitlines() if "▶" in line)
