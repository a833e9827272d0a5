"""The arithmetic, on samples that are known."""

import json
import math
import random
import statistics
from collections import Counter

import pytest
from hdrh.histogram import HdrHistogram
from hypothesis import given, settings
from hypothesis import strategies as st

from probar_tui.load.assertions import read_assertion
from probar_tui.load.compare import compare, read_result
from probar_tui.load.plan import Plan, Request, Span, Stage
from probar_tui.load.result import result_of
from probar_tui.load.tally import Tally, Tick, bucket
from probar_tui.load.totals import Totals

MS = 1_000_000


def tick(samples, second=0, **more):
    tally = Tally(Counter(map(bucket, samples)), min(samples), max(samples))
    return Tick({0: tally}, end_s=second + 1, **more)


def result(seconds, *asserts, users=(1, 1)):
    """Each second is a list of the generators' ticks."""
    stages = (Stage("s", len(seconds), Span(*users)),)
    totals = Totals(Plan("", "http://a/", stages, (Request("a"),), tuple(map(read_assertion, asserts))))
    for ticks in seconds:
        totals.add(ticks, None)
    return result_of(totals, generators=1, lost=(), stopped=False)


@pytest.mark.spec("D09")
@settings(max_examples=40)
@given(st.lists(st.integers(1, 3600 * 10**9) | st.integers(10**5, 10**7), min_size=2, max_size=300))
def test_figures_agree_with_the_sorted_samples_however_they_are_split(samples):
    whole, halves = result([[tick(samples)]]), result([[tick(samples[::2]), tick(samples[1::2])]])
    figures, ordered = whole["latency_ms"], sorted(samples)
    assert (halves["latency_ms"], halves["histogram"]) == (figures, whole["histogram"])
    for percent in (50, 95, 99):
        assert figures[f"p{percent}"] == pytest.approx(ordered[-(-percent * len(samples) // 100) - 1] / MS, rel=0.0005)
    assert ordered[0] / MS == figures["min"] <= figures["p50"] <= figures["p95"] <= figures["p99"] <= figures["max"]
    assert figures["max"] == ordered[-1] / MS and figures["mean"] == pytest.approx(
        statistics.fmean(samples) / MS, rel=0.001
    )
    assert HdrHistogram.decode(whole["histogram"]).total_count == len(samples)


def test_apdex_and_the_phase_that_makes_the_tail():
    one = tick([50 * MS] * 90 + [300 * MS] * 4 + [900 * MS] * 6)
    one.phases[bucket(900 * MS), "connect"] = 6 * 850 * MS
    found = result([[one]])
    shares = {phase["name"]: phase["variance_share"] for phase in found["phases"]}
    assert found["apdex"]["score"] == 0.92 and found["tail_phase"] == "connect"
    latencies, connects = [50] * 90 + [300] * 4 + [900] * 6, [0] * 94 + [850] * 6
    assert shares["connect"] == pytest.approx(
        statistics.covariance(latencies, connects) / statistics.variance(latencies), rel=0.002
    )
    assert sum(shares.values()) == pytest.approx(1)


def test_the_chance_follows_the_seconds():
    seconds = [[tick([(100 if second < 1 else 1) * MS] * 10, second)] for second in range(10)]
    sure, likely, never = result(seconds, "latency_p50 < 1s", "latency_max < 50ms", "latency_p50 > 1s")["assertions"]
    assert (sure["chance"], never["chance"]) == (1, 0) and likely["chance"] == pytest.approx(0.9**10, abs=0.05)


@pytest.mark.parametrize(("most", "knee"), [(400, 40), (math.inf, None)])
def test_a_knee_only_where_throughput_stops_growing(most, knee):
    seconds = [[tick([MS] * min(most, 100 * n + 50), n, users=10 * n + 5)] for n in range(10)]
    found = result(seconds, users=(0, 100))["knee"]
    assert (found and round(found["load"])) == knee


def test_a_busy_generator_owns_up():
    assert "bottleneck" in result([[tick([MS], cpu=0.97)]])["notes"][0]
    assert result([[tick([MS], cpu=0.5, lag_ms=3)]])["notes"] == []


@pytest.mark.parametrize(
    ("factor", "seconds", "verdict"), [(1, 20, "same"), (1.3, 20, "worse"), (0.7, 20, "better"), (2, 2, "inconclusive")]
)
def test_runs_differ_only_beyond_their_noise(tmp_path, factor, seconds, verdict):
    dice = random.Random(1)
    for name, scale in (("a", 1), ("b", factor)):
        run = [[tick([int(dice.gauss(10, 1) * scale * MS)] * 9, second)] for second in range(seconds)]
        (tmp_path / name).write_text(json.dumps(result(run)))
    found = compare(read_result(tmp_path / "a"), read_result(tmp_path / "b"))
    assert {one.verdict for one in found if "latency" in one.name} == {verdict}


def test_arrivals_follow_a_rising_rate():
    plan = Plan("", "", (Stage("a", 1, Span(1, 1)), Stage("b", 10, Span(1, 1), Span(0, 20))), ())
    due = sorted([*plan.arrivals_s(0, 2), *plan.arrivals_s(1, 2)])
    assert len(due) == 100 and due[25] == pytest.approx(1 + 5)
