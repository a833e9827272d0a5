"""What is found without a browser, and how playbooks are found."""

import json

import pytest

from probar_tui.core.errors import InputError
from probar_tui.playbook.code import is_assignment
from probar_tui.playbook.discover import chosen_files
from probar_tui.playbook.load import NotAPlaybook, load
from tests.helpers import write
from tests.playbook.harness import book_in, machine

GOOD = """\
version: "1.0"
functions:
  ready: "true"
events:
  go: [{type: click, selector: "#go"}]
machine:
  initial: idle
  states:
    idle:
      invariants:
        - condition: ready()
    busy:
    done: {final_state: true}
  transitions:
    - {id: start, from: idle, to: busy, event: go}
    - {id: finish, from: busy, to: done}
  forbidden:
    - {from: idle, to: done}
playbook:
  steps:
    - transitions: [start, finish]
      timeout: 30 s
assertions:
  path: {ends_at: done}
"""
FINISH = "    - {id: finish, from: busy, to: done}\n"
CLICK = '{type: click, selector: "#go"}'


def edited(old, new):
    assert GOOD.count(old) == 1
    return GOOD.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("initial: idle", "initial: idel", 7, "Unknown state 'idel'. Did you mean 'idle'?"),
        ("to: busy", "to: nowhere", 15, "Unknown state 'nowhere'"),
        ("{from: idle, to: done}", "{from: idle, to: don}", 18, "Unknown state 'don'"),
        ("ends_at: done", "must_not_visit: [eror]", 24, "Unknown state 'eror'"),
        (
            "  forbidden:\n",
            "  invariant_violations: [{state: x, condition: a}]\n  forbidden:\n",
            17,
            "Unknown state 'x'",
        ),
        ("    busy:\n", "    busy:\n    island:\n", 13, "'island' cannot be reached"),
        ("    busy:\n", "    busy:\n    busy:\n", 13, "already given on line 12"),
        ("id: finish", "id: start", 16, "already used on line 15"),
        ("{from: idle, to: done}", "{from: '*', to: done}", 16, "also forbidden"),
        ("[start, finish]", "[finish]", 21, "the steps before it end in 'idle'. From 'idle' there is: start."),
        ("[start, finish]", "[strat]", 21, "Unknown transition 'strat'. Did you mean 'start'?"),
        ("transitions: [start, finish]", "name: idle", 21, "This step does nothing"),
        ("30 s", "soon", 22, "'soon' is not a duration"),
        ('"1.0"', "2", 1, "Version 2"),
        ("ready()", "ready(", 11, "not a JavaScript expression"),
        ("ready()", "!ready()", 11, "leading '!'"),
        ("ready()", "! ready()", 11, "leading '!'"),
        ("event: go}", "event: go, guard: !!window.app }", 15, "leading '!'"),
        ("- condition: ready()", "- description: Ready", 11, "'condition' is missing"),
        ("- condition: ready()", "- {condition: a, severity: fatal}", 11, "'warning', 'error' or 'critical'"),
        ('ready: "true"', 'ready(x): "true"', 3, "cannot be a function's name"),
        ("type: click", "type: clik", 5, "Unknown type 'clik'. Did you mean 'click'?"),
        (CLICK, "{selector: a}", 5, "'type' is missing"),
        (CLICK, "click", 5, "mapping"),
        (CLICK, "{type: script, code: 'if ('}", 5, "This is not JavaScript"),
        (CLICK, "{type: wait}", 5, "a wait needs"),
        (CLICK, "{type: wait, condition: {type: hidden}}", 5, "needs 'selector'"),
        (CLICK, "{type: drag, selector: a}", 5, "either 'to'"),
        (CLICK, "{type: click, selector: a, count: 0}", 5, "count"),
        (f" [{CLICK}]", "\n  - type: type\n    selector: #name\n    text: a", 7, "Put quotes around a selector"),
        ("timeout: 30 s", "capture: {var: a}", 22, "either 'from'"),
        ("path: {ends_at: done}", "output: [{var: a}]", 24, "it checks nothing"),
        ("path: {ends_at: done}", "output: [{var: a, matches: '('}]", 24, "not a regular expression"),
        ("path: {ends_at: done}", "output: [{var: a, matches: 'a{9999999999}'}]", 24, "not a regular expression"),
        ("functions:\n", "allow_errors: /a{9999999999}/\nfunctions:\n", 2, "not a regular expression"),
        (
            "event: go}",
            "event: go, assertions: [\n{type: script, expression: a},\n{type: snapshot, selector: 'a['}]}",
            17,
            "'a[' is not a selector",
        ),
    ],
)
def test_an_error_has_its_file_and_line(tmp_path, old, new, line, said):
    with pytest.raises(InputError) as raised:
        book_in(tmp_path, edited(old, new))
    problem = raised.value.problem
    assert said in f"{problem.message} {problem.hint}"
    assert problem.where.file.name == "book.yaml"
    assert problem.where.line == line


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("invariants:", "invarients:", 10, "Unknown key 'invarients'. Did you mean 'invariants'?"),
        ("event: go}", "event: go, gaurd: a}", 15, "Did you mean 'guard'?"),
        ("{final_state: true}", "{}", 13, "'done' is a dead end"),
        ("    busy:\n", "    busy: {id: working}\n", 12, "has the id 'working'"),
        ("event: go}", "event: goo}", 5, "No transition has the event 'go'. Did you mean 'goo'?"),
        (FINISH, FINISH + "    - {id: stay, from: idle, to: idle, event: go}\n", 17, "leads to both 'busy' and 'idle'"),
    ],
)
def test_a_warning_has_its_line(tmp_path, old, new, line, said):
    (warning,) = book_in(tmp_path, edited(old, new)).warnings
    assert said in f"{warning.message} {warning.hint}"
    assert warning.where.line == line


def test_a_cycle_with_no_way_to_a_final_state_is_a_warning(tmp_path):
    playbook = machine("a: idle > done", "b: idle > x", "c: x > y", "d: y > x", states={"done": {"final_state": True}})
    messages = [warning.message for warning in book_in(tmp_path, playbook).warnings]
    assert messages == [f"No path leads from '{name}' to a final state." for name in "xy"]


def test_all_errors_come_at_once(tmp_path):
    with pytest.raises(InputError) as raised:
        book_in(tmp_path, GOOD.replace("to: busy", "to: a").replace("ends_at: done", "ends_at: b"))
    assert [problem.where.line for problem in raised.value.problems] == [15, 24]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.replace("\n", "\r\n").encode("utf-16"),
        f"---\n# A comment\n{GOOD}...\n",
        edited("30 s", "0.5 minutes"),
        edited("type: click", "type: Click").replace("final_state: true", "final_state: True"),
        edited("- condition: ready()", "- ready()"),
        edited(f"[{CLICK}]", CLICK),
        edited("    busy:\n", "    busy:\n      description:\n      on_entry:\n      invariants:\n      # - a\n"),
        edited("      timeout: 30 s\n", "      timeout: 30 s\n      capture:\n      name:\n  setup:\n") + "  output:\n",
        GOOD + "performance:\nname:\n",
    ],
)
def test_a_playbook_reads_the_same_however_it_is_saved(tmp_path, saved):
    write(tmp_path, {"good.yaml": GOOD, "saved.yaml": saved})
    assert [path.name for path, _ in chosen_files([], tmp_path)] == ["good.yaml", "saved.yaml"]
    (book,), (good,) = load(tmp_path / "saved.yaml"), load(tmp_path / "good.yaml")
    assert (book.definition, book.warnings) == (good.definition, ())
    assert book.steps[0].timeout == 30_000


@pytest.mark.parametrize("text", ["", "- a", "browsers: [chromium]", '{"metrics": {}}'])
def test_a_file_of_another_kind_is_refused(tmp_path, text):
    with pytest.raises(NotAPlaybook):
        book_in(tmp_path, text)


@pytest.mark.parametrize("text", ["machine:", "playbook: {steps: []}"])
def test_an_empty_playbook_is_not_a_pass(tmp_path, text):
    with pytest.raises(InputError, match="nothing to run"):
        book_in(tmp_path, text)


def test_which_files_a_command_runs(tmp_path, monkeypatch):
    names = ["playbooks/a.yaml", "playbooks/deep/b.yml", "playbooks/.swap.yaml", "c.yaml", "other/d.yaml"]
    monkeypatch.chdir(write(tmp_path, {**dict.fromkeys(names, GOOD), "compose.yaml": "services: {}"}))

    def chosen(*given):
        return [(path.name, named) for path, named in chosen_files([tmp_path / name for name in given])]

    assert chosen() == [("c.yaml", False), ("a.yaml", False), ("b.yml", False)]
    assert chosen("other", "c.yaml", "c.yaml") == [("d.yaml", False), ("c.yaml", True)]
    write(tmp_path, {"probar.yaml": "playbooks: other/*.yaml"})
    assert chosen() == chosen(".") == [("d.yaml", False)]
    write(tmp_path, {"probar.yaml": "playbooks: [c.yaml, gone/*]"})
    with pytest.raises(InputError, match="No playbook matches 'gone/"):
        chosen()


def test_text_that_has_no_effect_is_pointed_out(tmp_path):
    text = GOOD.replace(
        "      timeout: 30 s", "      assertions: []\n      capture:\n        var: a\n        from: p #out"
    )
    misplaced, cut = book_in(tmp_path, text).ignored
    assert "another level" in misplaced.hint and "'#out' is a comment" in cut.message


def test_json_may_escape_an_emoji(tmp_path):
    write(tmp_path, {"a.json": json.dumps({"name": "😀 \\ud83d", "machine": {"initial": "a", "states": {"a": {}}}})})
    assert load(tmp_path / "a.json")[0].name == "😀 \\ud83d"


@pytest.mark.parametrize(
    ("condition", "assigns"),
    [
        ("o.textContent = 'a' && o.id === 'o'", True),
        ("document.title = other.id", True),
        ("count = 1 || false", True),
        ("window.kept = text('#a')", False),
        ("(window.waiting = true) && done", False),
    ],
)
def test_an_assignment_is_told_from_keeping_a_value(condition, assigns):
    assert is_assignment(condition) == assigns
