"""Snapshots and accessibility."""

from dataclasses import replace

import pytest
from PIL import Image

from tests.playbook.harness import assert_passed, failure, in_browser, machine, page, statuses

pytestmark = in_browser

ANIMATED = """const pen = view.getContext('2d');
requestAnimationFrame(function draw(now) {
  pen.clearRect(0, 0, 300, 150); pen.fillRect(now / 5 % 280, 50, 20, 20); requestAnimationFrame(draw);
});"""
SPINNER = "<style>@keyframes s {to {rotate: 1turn}}</style><h1 style='animation: s 1s infinite'>wait</h1>"


def looking(**state):
    return machine("start: idle > busy", states={"busy": {"final_state": True, **state}})


def box(colour):
    return page(start="go('busy')", body=f"<div id=box style='width:96px; height:96px; background:{colour}'></div>")


@pytest.fixture(autouse=True)
def not_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)


async def test_a_baseline_from_its_first_run_to_its_update(site, monkeypatch):
    book = looking(snapshot=True)
    with monkeypatch.context() as patch:
        patch.setenv("CI", "true")
        assert "There is no baseline" in failure(await site.play(book, box("red")))
    assert statuses(await site.play(book)) == "open:passed start:unverified"
    assert (site.folder / "snapshots/book/busy.chromium.1280x720.light.png").is_file()
    assert_passed(await site.play(book))
    result = await site.play(book, box("blue"))
    assert "9,216 pixels differ" in failure(result)
    assert (9216, (255, 0, 80)) in Image.open(result.steps[-1].mismatch.diff).getcolors()
    assert_passed(await site.play(looking(snapshot={"tolerance": "1.1%"})))
    site.environment = replace(site.environment, updates_snapshots=True)
    assert_passed(await site.play(looking(snapshot={"mask": "#box"})))
    site.environment = replace(site.environment, updates_snapshots=False)
    assert_passed(await site.play(looking(snapshot={"mask": "#box"}), box("green")))


async def test_a_blank_picture_is_no_baseline(site):
    assert "blank" in failure(await site.play(looking(snapshot={"selector": "#box"}), box("red")))
    assert not (site.folder / "snapshots").exists()


async def test_what_moves_is_held(site):
    html = page(ANIMATED, start="go('busy')", body=f"<canvas id=view></canvas>{SPINNER}")
    await site.play(looking(snapshot=True), html)
    for _ in range(3):
        assert_passed(await site.play(looking(snapshot=True)))
    assert "pixels differ" in failure(await site.play(looking(snapshot=True), html.replace("50, 20", "60, 20")))


@pytest.mark.parametrize(
    ("check", "body"),
    [
        ("labels", "<input id=bad>"),
        ("contrast", "<p id=bad style='color: #ccc'>faint</p>"),
        ("reading_order", "<div style='display:flex'><p>one</p><p id=bad style='order:-1'>two</p></div>"),
        ("tab_order", "<div id=bad onclick=''>press</div>"),
        ("tab_order", "<button id=bad tabindex=3>first</button>"),
        ("focus", "<button id=bad style='outline: none'>plain</button>"),
    ],
)
async def test_each_violation_names_its_element(site, check, body):
    result = await site.play(looking(accessible=True), page(start="go('busy')", body=body))
    assert [one.check.condition for one in result.steps[-1].verdicts if one.fails] == [f"accessible {check}"]
    assert "#bad" in failure(result)


async def test_a_sound_page_and_the_order_of_its_stops(site):
    html = page(start="go('busy')", stop="", body="<label>Name <input></label>")
    assert_passed(await site.play(looking(accessible={"tab_order": ["#start", "#stop"]}), html))
    assert "#start comes before #stop" in failure(
        await site.play(looking(accessible={"tab_order": ["#stop", "#start"]}))
    )


async def test_nothing_to_judge_is_no_pass(site):
    result = await site.play(
        looking(accessible={"selector": "#nil", "checks": ["focus", "labels", "contrast"]}),
        page(start="go('busy')", body="<p id=nil></p>"),
    )
    said = {one.check.condition: one.holds for one in result.steps[-1].verdicts if "accessible" in one.check.condition}
    assert len(said) == 3 and not any(said.values()) and "nothing to check" in result.steps[-1].message
