"""`probar validate`, `probar playbook` and `probar schema`."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from tests.helpers import DEMO, write
from tests.playbook.harness import as_yaml, edge, machine, page

ODD = 'a "b" <c> \\'
GOOD = machine(edge("start: idle > busy", guard="1 < 2"), "stop: busy > idle")
BAD = "machine:\n  initial: a\n  states: {a: {}}\n  transitions:\n    - {id: t, from: a, to: b}\n"


def test_static_validation_reports_each_file_with_lines(probar, tmp_path, monkeypatch):
    monkeypatch.setenv("PROBAR_CHROME", "no-browser-is-needed")
    write(tmp_path, {"playbooks/good.yaml": as_yaml({**GOOD, "nmae": "x"}), "playbooks/bad.yaml": BAD})
    done = probar("validate", "--static", "--report", "out.xml")
    assert done.code == 2 and "bad.yaml:5: Unknown state 'b'" in done.out
    assert "good.yaml  2 states, 2 transitions, 1 warning" in done.out and "Did you mean 'name'?" in done.out
    assert ElementTree.parse(tmp_path / "out.xml").getroot().attrib.items() >= {"tests": "2", "failures": "1"}.items()
    bad, good = json.loads(probar("validate", "--static", "--format", "json").out)["playbooks"]
    assert (bad["valid"], bad["errors"][0]["line"], good["valid"]) == (False, 5, True)
    assert probar("playbook", "playbooks/good.yaml", "--validate").code == 0
    assert "--headed is for a run" in probar("validate", "--static", "--headed").err


@pytest.mark.spec("E08", "E09")
def test_live_validation_holds_the_app_to_the_machine(probar, tmp_path, chrome):
    book = machine(
        "start: idle > busy", "stop: busy > done", forbidden=[{"from": "idle", "to": "done", "reason": "No"}]
    )
    write(tmp_path, {"a.yaml": as_yaml(book), "index.html": page(start="go('busy')", stop="go('done')")})
    assert probar("validate", "--playbook", "a.yaml").code == 0
    write(tmp_path, {"index.html": page(start="go('done')")})
    done = probar("playbook", "a.yaml")
    assert done.code == 1 and "Forbidden change from 'idle' to 'done': No" in done.out


def test_exports_keep_names_as_text(probar, tmp_path):
    book = machine(
        {"id": "go", "from": ODD, "to": "end", "event": ODD}, "reset: * > end", states={"end": {"final_state": True}}
    )
    book["machine"]["forbidden"] = [{"from": "end", "to": ODD}]
    write(tmp_path, {"a.yaml": as_yaml(book), "bad.yaml": BAD})
    svg, dot, mermaid = (probar("validate", "a.yaml", "--export", kind).out for kind in ("svg", "dot", "mermaid"))
    labels = [one.text for one in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert labels == [ODD, "end", "any state", ODD, "reset", "forbidden"]
    assert r'"a \"b\" <c> \\" -> "end" [label="a \"b\" <c> \\"];' in dot and "peripheries=2" in dot
    assert "s0 --> s1: a #34;b#34; #60;c#62; #92;\n  s2 --> s1: reset\n  s1 --> [*]" in mermaid
    assert (done := probar("validate", "bad.yaml", "--export", "dot")).code == 2 and not done.out


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("playbook", DEMO / "playbooks/fractal-tour.yaml", {"events": {"a": [{"type": "clik"}]}}),
        (
            "playbook",
            "machine: {initial: a, states: {a: , b: {invariants: [x]}}}\nevents: {e: {type: wait, ms: 1s}}",
            {"a": 1},
        ),
        ("config", "{port: 80, ignore: '*.md', debug: stepThrough, isolation: off, timeout_ms: 2s}", {"port": "x"}),
    ],
)
def test_a_schema_takes_what_probar_takes(probar, kind, good, bad):
    validator = jsonschema.Draft202012Validator(json.loads(probar("schema", kind).out))
    validator.validate(yaml.safe_load(good if isinstance(good, str) else good.read_text()))
    assert not validator.is_valid(bad)


def test_the_app_is_built_first_and_a_specs_tests_share_variables(probar, tmp_path, chrome):
    tests = [
        {"testId": "first", "steps": [{"runShell": "echo built", "variables": {"WORD": "$$stdio.stdout"}}]},
        {"steps": [{"goTo": {"url": "/", "waitUntil": {"domIdleTime": 0}}}, {"find": "$WORD"}]},
    ]
    config = "root: dist\nbuild: mkdir dist && echo '<p>built</p>' > dist/index.html"
    write(tmp_path, {"probar.yaml": config, "docs.spec.json": json.dumps({"tests": tests})})
    done = probar("test", "--format", "json")
    assert done.code == 0 and [run["status"] for run in json.loads(done.out)["runs"]] == ["passed", "passed"]
    done = probar("test")
    assert done.code == 1 and "The build exited with 1" in done.err and not done.out


def test_with_no_page_in_the_project_its_build_is_served(probar, tmp_path, chrome):
    files = {
        "dist/index.html": page(start="go('busy')", stop="go('idle')"),
        "dist/app.wasm": "",
        "playbooks/a.yaml": as_yaml(GOOD),
    }
    write(tmp_path, files)
    assert (done := probar("test")).code == 0 and "Serving dist/" in done.err
