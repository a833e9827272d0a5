"""Each limit that the manual states, from just past it. Those of YAML and of lint's nesting are with their readers."""

import gzip

import pytest

from probar_tui.lint.kinds import KINDS
from tests.helpers import write

MB = 2**20
STAGE, REQUEST = "{duration: 1s, users: 1}", "{path: /}"


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("load-test --users 100001", "100,000"),
        ("load-test --rate 10000001", "10,000,000"),
        ("load-test --duration 25h", "at most 24h"),
        ("load-test --timeout 61m", "at most 1h"),
        ("load-test --body-file big", "larger than 64.0 MB"),
        ("load-test --scenario stages.yaml", "1,000 stages"),
        ("load-test --scenario requests.yaml", "500 requests"),
        ("test --viewports 8001x600", "100 to 8000"),
        ("validate --static nested.yaml", "100 deep"),
        ("validate --static tolerant.yaml", "from 0 to 20%"),
        ("bench --metrics big", "larger than 16.0 MB"),
        ("score --history big", "larger than 64.0 MB"),
    ],
)
def test_it_is_refused_before_any_work(probar, tmp_path, arguments, words):
    step = "playbook: {steps: [{actions: %s}]}"
    files = {
        "index.html": "",
        "stages.yaml": f"stages: [{', '.join([STAGE] * 1001)}]\nrequests: [{REQUEST}]",
        "requests.yaml": f"stages: [{STAGE}]\nrequests: [{', '.join([REQUEST] * 501)}]",
        "nested.yaml": step % f"{{type: assert, condition: '{'(' * 101}a{')' * 101}'}}",
        "tolerant.yaml": step % "{type: snapshot, tolerance: 21%}",
    }
    sparse(write(tmp_path, files) / "big", 64 * MB + 1)
    done = probar(*arguments.split())
    assert done.code == 2 and words in done.out + done.err


def test_a_recording_that_unpacks_to_too_much(probar, tmp_path):
    write(tmp_path, {"a.probar-recording": gzip.compress(b" " * MB) * 257})
    done = probar("replay", "a.probar-recording")
    assert done.code == 2 and "more than 256 MB" in done.err


def test_a_file_too_large_to_lint_is_said_to_be_unchecked(probar, tmp_path):
    sizes = {"html": 16, "css": 8, "js": 16, "json": 64, "wasm": 256}
    assert sizes.keys() == KINDS.keys()
    for kind, size in sizes.items():
        sparse(tmp_path / f"a.{kind}", size * MB + 1)
    assert probar("lint").out.count("Not checked: it is larger") == len(sizes)


def test_folders_deeper_than_the_tree_goes(probar, tmp_path):
    write(tmp_path, {"d/" * 202 + "a.txt": ""})
    assert "more than 200 folders deep" in probar("tree").out
