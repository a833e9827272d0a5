import re

import pytest

from probar_tui.core.errors import InputError
from probar_tui.load.flags import Flags
from probar_tui.load.plan import Span
from probar_tui.load.scenario import read_scenario
from tests.helpers import DEMO, write

GOOD = """\
name: "Boot"
citation: "A book"
stages:
  - name: "up"
    duration: 30s
    users: 1 -> 50
  - {duration: 1 min, rate: 10/s}
requests:
  - name: "module"
    method: get
    path: "/a.wasm"
    weight: 0.2  # Not everyone
    assertions:
      - status: 200
      - latency_p95: < 100ms
      - throughput: >= 5
      - header: "content-type" == "application/wasm"
  - {path: /save, method: POST, body_file: é b.bin}
"""


def read(folder, text, encoding="utf-8"):
    return read_scenario(write(folder, {"s.yaml": text.encode(encoding), "é b.bin": b"\1"}) / "s.yaml")[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_specifications_spellings_as_any_editor_saves_them(tmp_path, encoding):
    plan = read(tmp_path, GOOD)
    assert read(tmp_path, GOOD.replace("\n", "\r\n"), encoding) == plan
    assert [(one.duration_s, one.users, one.rate) for one in plan.stages] == [
        (30, (1, 50), None),
        (60, (1000, 1000), (10, 10)),
    ]
    assert [one.limit for one in plan.assertions] == [200, 100, 5, "application/wasm"] and plan.requests[
        1
    ].body == b"\1"


@pytest.mark.spec("D08")
@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("1 -> 50", "[1", 7, "not valid YAML"),
        ("1 -> 50", "lots", 6, "1-50 for a ramp"),
        ("30s", "0s", 5, "more than 0"),
        ("latency_p95", "latncy_p95", 15, "use latency_p95"),
        ("    assertions:", "    assertion:", 13, "'assertions'"),
        ("é b.bin", "gone.bin", 18, "Cannot read"),
        ("path: /save", "endpoint: /save", 18, "'path: /save'"),
        ("citation", "thresholds: {p95_latency_ms: 500}\ncitation", 2, "latency_p95 < 500ms"),
        ("citation", "headers: {A: '${NOT_SET_HERE}'}\ncitation", 2, "not set"),
    ],
)
def test_a_mistake_has_its_line_and_its_remedy(tmp_path, old, new, line, words):
    with pytest.raises(InputError) as raised:
        read(tmp_path, GOOD.replace(old, new))
    problem = raised.value.problem
    assert problem.where.line == line and words in f"{problem.message} {problem.hint}"


def test_flags_go_on_top(tmp_path):
    plan = read(tmp_path, GOOD)
    assert [one.duration_s for one in Flags(duration_s=9).plan(plan).stages] == [3, 6]
    ramp, steady = Flags(users=Span(20, 20), ramp_s=10).plan(plan).stages
    assert (ramp.users, steady.users, steady.duration_s) == ((1, 20), (20, 20), 80)


def test_the_manuals_scenario_reads(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    plan = read(
        tmp_path,
        re.search(r"```yaml\n(.*?)```", (DEMO.parent.parent / "docs/load-testing.md").read_text(), re.DOTALL)[1],
    )
    assert plan.requests[1].headers == {"Content-Type": "application/json", "Authorization": "Bearer abc"}
