import json
import re
import shutil
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from probar_tui.score.controls import Controls
from probar_tui.score.history import read_history
from probar_tui.score.rubric import RUBRIC, grade_of
from tests.helpers import DEMO, write
from tests.playbook.harness import as_yaml, click, edge, machine, page
from tests.score.projects import PAGE, README, book, picture, scored

BASE = {"index.html": PAGE, "playbooks/a.yaml": book()}
STORED = Path(__file__).parent.parent / "stored"


@pytest.fixture
def demo(tmp_path):
    return shutil.copytree(DEMO, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".probar"))


def test_the_rubric_is_the_specifications():
    assert [[one.points for one in criteria] for criteria in RUBRIC.values()] == [
        [5, 5, 5, 3, 2], [5, 5, 3, 2], [5, 4, 3, 3], [5, 4, 4, 2], [4, 3, 3], [3, 3, 3, 1], [3, 3, 2, 2], [2, 2, 1]
    ]  # fmt: skip


@pytest.mark.spec("G14")
def test_grades():
    assert "".join(map(grade_of, (100, 90, 89, 80, 79, 70, 69, 60, 59, 0))) == "AABBCCDDFF"


@pytest.mark.spec("G01", "G15")
@pytest.mark.parametrize("files", [{}, {"index.html": PAGE, "probar.yaml": "browsers: [chrome, firefox]"}])
def test_no_tests_earn_nothing(probar, tmp_path, files):
    write(tmp_path, files)
    done = probar("serve", "score")
    assert done.code == 0 and "Overall Score: 0/100 (F)" in done.out and not (tmp_path / ".probar").exists()


@pytest.mark.spec("G05", "G08", "G11")
def test_a_playbook_earns_what_is_in_it(probar, tmp_path):
    write(
        tmp_path, {"index.html": PAGE, "playbooks/a.yaml": "playbook: {steps: [{actions: {type: wait, selector: p}}]}"}
    )
    assert scored(probar)["points"] == {"Playbook exists": 5}
    write(tmp_path, BASE)
    score = scored(probar)
    assert score["points"] == {
        "Playbook exists": 5, "All states defined": 5, "Invariants per state": 2, "Click handlers tested": 2
    }  # fmt: skip
    assert (score["total"], score["max"], score["verified"], score["grade"]) == (14, 100, 0, "F")
    assert score["criteria"]["Click handlers tested"]["evidence"] == "1/2 buttons clicked; missing: #stop"
    gains = [one["potential_points"] for one in score["recommendations"]]
    assert gains == sorted(gains, reverse=True) and sum(gains) == 86 and gains[0] > gains[-1]


@pytest.mark.parametrize(
    "invariant", ["true", "1 === 1", "'a' !== 'b'", "window.x || true", "window.x === window.x", "Math.PI > 3"]
)
def test_an_invariant_that_cannot_fail(probar, tmp_path, invariant):
    write(tmp_path, BASE | {"playbooks/a.yaml": book(invariant)})
    assert "Invariants per state" not in scored(probar)["points"]


def test_actions_that_test_nothing(probar, tmp_path):
    actions = [click("start") | {"ignore_errors": True}, click("who"), click("absent")]
    playbook = machine(edge("go: idle > idle", actions=actions), top={"events": {"unused": [click("stop")]}})
    write(tmp_path, BASE | {"playbooks/a.yaml": as_yaml(playbook)})
    assert not {"Click handlers tested", "Form inputs tested"} & scored(probar)["points"].keys()


def test_budgets_keys_and_checks_that_hold_little(probar, tmp_path):
    actions = [{"type": "press", "key": "Shift"}, {"type": "accessible", "selector": "#out", "checks": "focus"}]
    top = {
        "performance": {"max_memory_mb": 10**6, "max_duration_ms": 10**9},
        "performance_assertions": [{"name": "p95", "condition": "1 < 2"}],
    }
    write(tmp_path, BASE | {"playbooks/a.yaml": as_yaml(machine(edge("go: idle > idle", actions=actions), top=top))})
    earned = [one["score"] for one in scored(probar)["categories"]]
    assert (earned[2], earned[3], earned[6]) == (0, 0, 1)


def test_buttons_with_no_name_count_one_by_one(probar, tmp_path):
    write(tmp_path, BASE | {"index.html": "<button id=start></button><button></button><button></button>"})
    assert scored(probar)["criteria"]["Click handlers tested"]["evidence"].startswith("1/3 ")


def test_a_report_is_written_over_nothing_but_a_report(probar, tmp_path):
    write(tmp_path, BASE)
    assert [probar("score", "--report", name).code for name in ("a.html", "a.html", "index.html")] == [0, 0, 2]
    assert probar("score", "--report", "h.json", "--history", "h.json").code == 2
    assert (tmp_path / "index.html").read_text() == PAGE


@pytest.mark.spec("G09")
def test_snapshots(probar, tmp_path):
    def pixel_points(files):
        write(tmp_path, BASE | files)
        return scored(probar)["categories"][1]["score"]

    assert pixel_points({"snapshots/idle.png": picture()}) == 5 + 3 + 1
    assert pixel_points({"snapshots/busy.png": picture()}) == 5 + 3 + 1
    assert pixel_points({"snapshots/busy.png": picture(mark=50)}) == 5 + 5 + 1
    assert pixel_points({"snapshots/a.png": picture(390), "snapshots/B.PNG": picture(800)}) == 13
    assert pixel_points({"snapshots/idle-dark.png": picture(mark=9, shade=255)}) == 13
    assert pixel_points({"snapshots/idle-dark.png": picture(shade=20)}) == 15


def test_props_earn_nothing_and_the_report_says_why(probar, tmp_path):
    props = {
        "playbooks/empty.yaml": "name: tests",
        "playbooks/broken.yaml": "machine: {initial: a, states: {b: }}",
        "snapshots/idle.png": picture(1, 1),
        "snapshots/blank.png": picture(mark=None),
        "snapshots/text.png": "a picture",
        "recordings/happy-path.probar-recording": "click start",
        "baseline.json": "{}",
        "tests/README.md": "Why? probar test " * 30,
    }
    write(tmp_path, props)
    score = scored(probar)
    reasons = {one["file"]: one["reason"] for one in score["not_counted"]}
    assert score["total"] == 0 and reasons.keys() == props.keys() - {"playbooks/empty.yaml", "tests/README.md"}
    assert "1×1" in reasons["snapshots/idle.png"] and "it is blank" in probar("score", "--verbose").out


def test_a_recording_counts_by_what_is_in_it_and_once(probar, tmp_path):
    tour = (DEMO / "recordings/fractal-tour.probar-recording").read_bytes()
    write(tmp_path, {f"recordings/{name}.probar-recording": tour for name in ("happy", "error", "edge")})
    assert scored(probar)["points"] == {"Error path recordings": 3}


def test_another_apps_recording_earns_nothing(probar, tmp_path):
    tour = (DEMO / "recordings/fractal-tour.probar-recording").read_bytes()
    write(tmp_path, {"index.html": PAGE, "recordings/tour.probar-recording": tour})
    for files in ({}, {"app.js": "", "chess.wasm": ""}):  # A name that any app may have decides nothing.
        write(tmp_path, files)
        (refusal,) = scored(probar)["not_counted"]
        assert "it is of another app" in refusal["reason"]
    write(tmp_path, {"assets/fractal-5d41402a.wasm": ""})
    assert scored(probar)["points"] == {"Error path recordings": 3}


def test_an_app_with_no_controls_is_not_told_to_use_them(probar, tmp_path):
    def advice(page):
        write(tmp_path, {"index.html": page})
        return " ".join(recommendation["action"] for recommendation in scored(probar)["recommendations"])

    assert "app's buttons" not in advice("<canvas></canvas>") and "app's inputs" not in advice("<canvas></canvas>")
    assert "app's buttons" in advice(PAGE) and "app's inputs" in advice(PAGE)


@pytest.mark.spec("G10")
def test_each_engine_of_the_matrix(probar, tmp_path):
    write(tmp_path, BASE | {"probar.yaml": "browsers: [chrome]"})
    before = scored(probar)["total"]
    write(tmp_path, {"probar.yaml": "browsers: [chrome, Firefox]"})
    assert scored(probar)["total"] == before + 3


@pytest.mark.spec("G03", "G04")
def test_the_minimum(probar, demo):
    shutil.rmtree(demo / "snapshots")
    shutil.rmtree(demo / "tests")
    for name in ("limits", "controls"):
        (demo / f"recordings/{name}.probar-recording").unlink()
    assert scored(probar)["total"] == 71
    assert [probar("score", "--min", least).code for least in (60, 71, 72, 80)] == [0, 0, 1, 1]


@pytest.mark.spec("G06", "G07")
def test_the_details_as_text_and_as_html(probar, tmp_path):
    write(tmp_path, BASE | {"snapshots/<script>.png": "x"})
    done = probar("score", "--verbose", "--report", "out.html")
    html = LexborHTMLParser((tmp_path / "out.html").read_text(encoding="utf-8"))
    for text in (done.out, html.text()):
        assert all(one.name in text for criteria in RUBRIC.values() for one in criteria)
        assert "missing: #stop" in text and "<script>.png" in text
    assert len(html.css("tr")) == 9 and not html.css("script, link, img")
    assert "0 errors, 0 warnings, 1 file checked" in probar("lint", "out.html").out


def test_the_axis_of_a_first_score_has_its_time_and_nothing_else(probar, tmp_path):
    write(tmp_path, {"index.html": "<p>Hello"})
    lines = probar("score", "--history", "h.jsonl", "--trend").out.splitlines()
    legend = next(number for number, line in enumerate(lines) if "⠒⠒ total" in line)
    axis = next(line for line in reversed(lines[:legend]) if line.strip())
    assert re.fullmatch(r"\d\d:\d\d", axis.strip())


@pytest.mark.spec("G12", "G13")
def test_history_and_its_trend(probar, tmp_path):
    old = (STORED / "scores-v1.jsonl").read_text()
    write(tmp_path, BASE | {"h.jsonl": "\ufeff" + old.rstrip().replace("\n", "\r\n")})
    done = probar("score", "--history", "h.jsonl", "--trend")
    lines = [json.loads(line) for line in (tmp_path / "h.jsonl").read_text().splitlines()]
    assert [one["total"] for one in lines] == [50, 98, 14] and lines[-1]["format_version"] == 1
    drawn = [line for line in done.out.splitlines() if any("⠁" <= char <= "⣿" for char in line)]
    assert "SCORE TREND" in done.out and "Current: 14/100 (-" in done.out and "Dec 1" in done.out and len(drawn) > 8
    # The total starts on the left at 50, peaks in the middle, and ends on the right near the bottom.
    dots = {line[:5].strip(): len(line) - len(line[5:].lstrip()) for line in drawn}
    assert dots["50"] == 5 and 0.4 < dots["100"] / len(drawn[0]) < 0.6 and dots["0"] > 0.9 * len(drawn[0])
    assert read_history(STORED / "scores-v1.jsonl")[1][1:] == (98, 98)
    done = probar("score", "--history", "index.html")
    assert done.code == 2 and "index.html:1" in done.err and (tmp_path / "index.html").read_text() == PAGE


def test_verified_points_follow_the_files(chrome, probar, tmp_path):
    made = page(
        "document.body.append(Object.assign(document.createElement('input'), {id: 'late'}))", start="go('busy')"
    )
    typing = {"playbook": {"setup": {"type": "type", "selector": "#late", "text": "x"}}}
    write(tmp_path, {"index.html": made, "playbooks/a.yaml": book(top=typing), "tests/README.md": README})
    assert "Form inputs tested" not in scored(probar)["points"]
    score = scored(probar, "--verify")
    assert score["code"] == 0 and score["backed"] == score["points"] and score["verified"] == 29
    write(tmp_path, {"notes.txt": "No page asks for this."})
    assert scored(probar)["verified"] == 29
    write(tmp_path, {"probar.yaml": "isolation: off"})
    assert scored(probar)["not_verified"] == ["playbooks/a.yaml: probar.yaml has changed since it ran"]
    (tmp_path / "probar.yaml").unlink()
    write(tmp_path, {"index.html": made.replace("go('busy')", "go('lost')")})
    score = scored(probar)
    assert (score["verified"], score["not_verified"]) == (0, ["playbooks/a.yaml: index.html has changed since it ran"])
    score = scored(probar, "--verify")
    assert (score["code"], score["verified"]) == (1, 0) and "not a declared state" in score["err"]


def test_a_load_test_verifies_its_latency_target(probar, tmp_path):
    scenario = "stages: [{duration: 1s, rate: 5}]\nrequests: [{path: /, assertions: [latency_p95 < 20s]}]"
    write(tmp_path, {"index.html": PAGE, "scenarios/a.yaml": scenario})
    assert scored(probar)["points"] == {"Latency targets": 4}
    assert probar("load-test", "--scenario", "scenarios/a.yaml").code == 0
    assert scored(probar)["verified"] == 4


@pytest.mark.spec("G02")
@pytest.mark.timeout(400)
def test_the_demo_earns_its_score(chrome, firefox, safari, probar, demo):
    score = scored(probar, "--verify", "--min", "95")
    assert (score["code"], score["verified"], score["grade"]) == (0, 98, "A"), score["err"]


def test_controls_are_read_down_to_the_limit_of_nesting(tmp_path):
    write(tmp_path, {"a.html": "<button id=top></button>" + "<div>" * 300_000 + "<button id=deep></button>"})
    assert Controls([tmp_path / "a.html"], ()).tested("button", ["#top"]) == {"#top": True}
