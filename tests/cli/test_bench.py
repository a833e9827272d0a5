import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from probar_tui.bench.metrics import Figures, Metric, compare, read_figures
from probar_tui.bench.units import is_higher_better
from tests.helpers import write
from tests.modules import CALL, FUNCTION, module
from tests.playbook.harness import as_yaml, machine, page


@pytest.mark.spec("E13", "E14", "E15", "E16", "E20")
def test_figures_from_another_tool(probar, tmp_path):
    before = {"a_ms": 100, "b_ms": 100, "c_ms": 100, "edge": 100, "fps": 60, "hits": 10, "nested": {"gone": 1}}
    after = {"a_ms": 105, "b_ms": 115, "c_ms": 121, "edge": 110, "fps": 30, "hits": 20, "fresh": 1}
    write(tmp_path, {"before.json": "\ufeff" + json.dumps(before), "after.json": json.dumps(after)})
    assert probar("bench", "--metrics", "before.json").code == 0
    written = (tmp_path / "baseline.json").read_text()
    done = probar("bench", "--metrics", "after.json", "--higher-is-better", "hits", "--report", "r.json")
    rows = json.loads((tmp_path / "r.json").read_text())["metrics"]
    figures = {one["name"]: (one["baseline"], one["current"]) for one in rows}
    assert figures == {name: (before.get(name), value) for name, value in after.items()}
    statuses = [one["status"] for one in rows]
    assert (done.code, statuses) == (1, ["ok", "warn", "fail", "ok", "fail", "ok", "new"])
    assert "Result: 1 warning, 3 failures" in done.out and "nested.gone" in done.out and "+15.0%" in done.out
    assert (tmp_path / "baseline.json").read_text() == written
    assert probar("bench", "--metrics", "after.json", "--update-baseline").code == 0
    assert probar("bench", "--metrics", "after.json").code == 0
    write(tmp_path, {"other.json": '{"z": 1}'})
    assert probar("bench", "--metrics", "other.json").code == 2
    write(tmp_path, {"baseline.json": written[:-9]})
    assert "baseline.json:" in probar("bench", "--metrics", "after.json").err


@pytest.mark.parametrize(
    ("samples", "pace", "status"),
    [
        ([200, 210, 260], 10, "fail"),
        ([100, *[900] * 6], 10, "fail"),
        ([101, 150, 190], 10, "inconclusive"),
        ([150, 155, 160], 16, "inconclusive"),
    ],
)
def test_noise_that_covers_a_change(samples, pace, status):
    old = Figures({"a": Metric([100, 103, 106], "ms")}, pace_ms=[10])
    assert compare(old, Figures({"a": Metric(samples, "ms")}, pace_ms=[pace]), 0.1)[0].status == status


def test_a_baseline_of_the_first_format_still_opens():
    figures = read_figures(Path(__file__).parent.parent / "stored/baseline-v1.json")
    assert (
        figures.metrics["memory_peak"].unit == "bytes" and len(figures.metrics["boot"].samples) == 3 and figures.browser
    )


def test_an_app_that_became_slower_and_where_its_time_goes(chrome, probar, tmp_path):
    start = """WebAssembly.instantiateStreaming(fetch('a.wasm'), {env: {spin}})
        .then((made) => { window.wasm = made.instance.exports; go('idle') })"""
    spin = "function spin() { for (const end = performance.now() + %d; performance.now() < end;); }"
    work = "performance.mark('a'); wasm.run(); performance.measure('job', 'a'); go('done')"
    book = machine(
        "load: loading ~ idle", "work: idle > done", top={"functions": {"rtf": "0.5"}, "metrics": {"fps": "60"}}
    )
    wasm = module([("env", "spin", FUNCTION)], {"run": CALL + b"\2", "crunch": CALL + b"\0"})
    write(
        tmp_path,
        {
            "playbooks/a.yaml": as_yaml(book),
            "a.wasm": wasm,
            "index.html": page(spin % 40 + start, state="loading", work=work),
        },
    )
    first = json.loads(probar("bench", "--repeats", "3", "--flamegraph", "f.svg", "--format", "json").out)
    values = {one["name"]: one["current"] for one in first["metrics"]}
    assert values.keys() == {
        "boot",
        "compile",
        "instantiate",
        "transition.load",
        "transition.work",
        "measure.job",
        "rtf",
        "fps",
    }
    assert 40 <= values["measure.job"] <= values["transition.work"]
    assert {"run", "crunch"} <= {
        "".join(one.itertext()).partition(":")[0] for one in ElementTree.parse(tmp_path / "f.svg").getroot()
    }
    write(tmp_path, {"index.html": page(spin % 400 + start, state="loading", work=work)})
    done = probar("bench", "--repeats", "3")
    assert done.code == 1 and "✗ FAIL" in next(line for line in done.out.splitlines() if "transition.work" in line)


@pytest.mark.parametrize(
    ("name", "unit", "is_higher"),
    [
        ("score_render_ms", "", False),
        ("opsLatencyMs", "", False),
        ("score", "s", False),
        ("ms_per_second", "", False),
        ("errors_per_s", "", False),
        ("throughput.latency", "", False),
        ("requestsPerSecond", "", True),
        ("bytes_per_s", "", True),
        ("avgFps", "", True),
        ("decode", "MB/s", True),
    ],
)
def test_which_way_is_better(name, unit, is_higher):
    assert is_higher_better(name, unit) is is_higher


def test_units_a_metric_that_vanishes_and_a_damaged_baseline(probar, tmp_path):
    def against(baseline, now, *flags):
        write(tmp_path, {"baseline.json": baseline, "now.json": json.dumps(now)})
        return probar("bench", "--metrics", "now.json", *flags)

    in_ms = json.dumps({"t": {"value": 900, "unit": "ms"}})
    assert [against(in_ms, {"t": {"value": value, "unit": "s"}}).code for value in (0.9, 5)] == [0, 1]
    assert against(in_ms, {"t": {"value": 1, "unit": "MB"}}).code == 2
    assert against(in_ms, {"t": {"value": 1, "unit": "MB"}}, "--update-baseline").code == 0
    done = against('{"a": 1, "b": 1}', {"a": 1, "b": None}, "--format", "json")
    assert (done.code, json.loads(done.out)["missing"]) == (1, ["b"])
    assert against("<<<<<<< HEAD", {"a": 1}, "--update-baseline").code == 0
    assert read_figures(tmp_path / "baseline.json").metrics["a"].value == 1


def test_work_after_an_await_is_timed(chrome, probar, tmp_path):
    work = "await fetch('/'); for (const end = performance.now() + 200; performance.now() < end;); say('done')"
    actions = [{"type": "click", "selector": "#a"}, {"type": "wait", "condition": "text('#out') === 'done'"}]
    playbook = as_yaml({"playbook": {"steps": [{"name": "work", "actions": actions}]}})
    write(tmp_path, {"index.html": page(a=work), "playbooks/a.yaml": playbook})
    (metric,) = json.loads(probar("bench", "--repeats", "3", "--format", "json").out)["metrics"]
    assert min(metric["samples"]) >= 200


def test_a_missing_baseline_is_an_error_in_ci(probar, tmp_path):
    write(tmp_path, {"now.json": '{"parse_ms": 3}'})
    flags = ["bench", "--metrics", "now.json", "--baseline", "mian.json"]
    done = probar(*flags, in_ci=True)
    assert done.code == 2 and "no such baseline" in done.err and not (tmp_path / "mian.json").exists()
    assert probar(*flags, "--update-baseline", in_ci=True).code == probar(*flags, in_ci=True).code == 0
