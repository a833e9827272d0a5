"""`include`, `do` and `cases`, as they are read."""

import pytest

from probar_tui.core.errors import InputError
from probar_tui.playbook.discover import review_all
from probar_tui.playbook.load import load
from tests.helpers import write
from tests.playbook.harness import as_yaml, assert_passed, click, holds, in_browser, page, steps


def do(event, **more):
    return {"type": "do", "event": event, **more}


SHARED = {
    "functions": {"said": "text('#out')", "answer": "1"},
    "events": {"greet": [{"type": "script", "code": "say('Hi ' + ${who})"}], "unused": [{"type": "snapshot"}]},
}


def project(tmp_path, playbook, **others):
    files = {f"playbooks/{name}.yaml": as_yaml(data) for name, data in {"main": playbook, **others}.items()}
    return write(tmp_path, files) / "playbooks/main.yaml"


@in_browser
async def test_a_playbook_uses_what_it_includes_and_its_own_comes_first(site):
    top = {"include": "sub/é b.yaml", "functions": {"answer": "2"}, "events": {"twice": [do("greet"), do("greet")]}}
    files = {"playbooks/sub/é b.yaml": "\ufeffinclude: ../shared.yaml\r\n", "playbooks/shared.yaml": as_yaml(SHARED)}
    playbook = steps(do("twice", **{"with": {"who": "Ada"}}), holds("said === 'Hi Ada' && answer === 2"), top=top)
    run = site.run(playbook, page(), files)
    assert not run.playbook.has_snapshots and not run.playbook.warnings
    assert_passed(await site.play(playbook))


def test_a_file_that_is_only_included_is_no_playbook_and_no_warning(tmp_path):
    project(tmp_path, steps(do("greet"), top={"include": "shared.yaml"}), shared=SHARED)
    assert [(review.path.name, list(review.warnings)) for review in review_all([tmp_path])] == [("main.yaml", [])]


def test_each_case_is_a_run_with_a_name_and_files_of_its_own(tmp_path):
    cases = [{"size": 1, "password": "hunter2"}, {"size": 1}, {"name": "Big/one", "size": 9}]
    runs = load(project(tmp_path, steps(click("a"), top={"cases": cases})))
    assert [run.name for run in runs] == ["main [1]", "main [1 #2]", "main [Big/one]"]
    assert [run.output_name for run in runs] == ["main-1", "main-1-2", "main-Big-one"]


def doubling(depth):
    return {f"e{n}": [do(f"e{n + 1}")] * 2 for n in range(depth)} | {f"e{depth}": [click("a")]}


@pytest.mark.parametrize(
    ("top", "others", "said"),
    [
        (
            {"include": "a.yaml"},
            {"a": {"include": "b.yaml"}, "b": {"include": "a.yaml"}},
            "b.yaml:1: These files include each other: a.yaml → b.yaml → a.yaml",
        ),
        ({"include": "main.yaml"}, {}, "main.yaml → main.yaml"),
        (
            {"include": "shard.yaml"},
            {"shared": SHARED},
            "main.yaml:1: There is no file 'shard.yaml' to include. Did you mean 'shared.yaml'",
        ),
        ({"include": ["a.yaml", "b.yaml"]}, {"a": SHARED, "b": SHARED}, "'said' is defined both at"),
        ({"include": "a.yaml"}, {"a": {"name": "x"}}, "nothing to include"),
        ({"include": "a.yaml"}, {"a": {"name": "x", "events": {"e0": [{"type": "clik"}]}}}, "a.yaml:4: "),
        ({"events": {"e": [click("a")]}}, {}, "Unknown event 'e0'"),
        ({"events": {"e0": [do("e1")], "e1": [do("e0")]}}, {}, "These events do each other"),
        ({"events": doubling(40)}, {}, "more than 10,000 actions"),
        ({"mocks": {"url": "/a", "file": "none.json"}, "events": doubling(0)}, {}, "There is no file 'none.json'"),
        ({"mocks": {"url": "/a"}}, {}, "it does nothing"),
        ({"mocks": {"url": "/a", "abort": True, "status": 500}}, {}, "cannot also reply"),
        ({"timezone": "Europe/Berln"}, {}, "write it as Europe/Berlin"),
        ({"locale": "German"}, {}, "not a locale"),
    ],
)
def test_bad_reuse_is_refused_with_its_cause(tmp_path, top, others, said):
    with pytest.raises(InputError) as raised:
        load(project(tmp_path, steps(do("e0"), top=top), **others))
    assert said in f"{raised.value.problem} {raised.value.problem.hint}"
