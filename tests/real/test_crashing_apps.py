"""An app that crashes fails, and its runtime's own message comes first."""

import shutil

import pytest

from tests.helpers import write
from tests.real.toolchains import APPS, BUILT_HERE, emcc

pytestmark = pytest.mark.timeout(400)
BROKEN = "the counter is broken"
CRASHING = """\
playbook:
  steps:
    - name: crash
      actions:
        - {type: wait, condition: "document.body.dataset.state === 'ready'"}
        - {type: click, selector: "#crash"}
        - {type: wait, ms: 300}
"""
MODULAR = ["-sMODULARIZE", "-sEXPORT_NAME=start"]


@pytest.mark.parametrize("name", BUILT_HERE)
def test_a_crash_after_a_click_fails_a_run_unless_it_is_allowed(app, probar, name):
    folder = write(app(name), {"crash.yaml": CRASHING})
    done = probar(folder, "test", "crash.yaml", "--format", "json")
    assert done.code == 1 and BROKEN in done.json["runs"][0]["steps"][1]["message"].splitlines()[0], done.text
    write(folder, {"probar.yaml": f"allow_errors: {BROKEN}"})
    done = probar(folder, "test", "crash.yaml")
    assert done.code == 0 and "Allowed" in done.text, done.text


@pytest.mark.parametrize("name", BUILT_HERE)
def test_a_crash_at_the_start_fails_check(app, probar, name):
    main = app(name) / "main.js"
    main.write_text(main.read_text() + "counter.crash();")
    done = probar(main.parent, "check", "--format", "json")
    assert done.code == 1 and BROKEN in done.json["problems"][0]["message"], done.text


def test_a_crash_fails_init_and_record(app, probar):
    main = app("go") / "main.js"
    main.write_text(main.read_text() + "counter.crash();")
    for command in (["init"], ["record", "--headless", "--duration", "3s", "--output", "a.probar-recording"]):
        done = probar(main.parent, *command)
        assert done.code == 1 and f"The Go program panicked: {BROKEN}" in done.text, done.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["use-after-free.c", "-fsanitize=address"], "AddressSanitizer: heap-use-after-free"),
        (["returns.c", "-DCODE=1"], f"exited with code 1. Its last output: {BROKEN}"),
        (["returns.c", "-DCODE=1", "-O3", *MODULAR], "exited with code 1"),
        (["returns.c", "-DCODE=0", "-O3", *MODULAR], None),
        (["exits.c", "-DCODE=3"], "exited with code 3"),
        (["exits.c", "-DCODE=3", "-O3", "-sEXIT_RUNTIME"], "exited with code 3"),
        (["exits.c", "-DCODE=0", "-sEXIT_RUNTIME", *MODULAR], None),
        (["throws.cpp"], f"C++ exception std::out_of_range: {BROKEN}"),
        (["throws.cpp", "-O2", "-fexceptions"], f"C++ exception std::out_of_range: {BROKEN}"),
        (["throws.cpp", "-fwasm-exceptions"], "as C++ does"),
    ],
)
def test_how_a_c_program_ends(probar, tmp_path, arguments, words):
    emcc(APPS / "crashes", *arguments, "-o", tmp_path / "a.js")
    write(tmp_path, {"index.html": "<!doctype html><script src=a.js></script><script>window.start?.()</script>"})
    done = probar(tmp_path, "check")
    assert done.code == (1 if words else 0) and (words or "starts") in done.text.splitlines()[0], done.text


@pytest.mark.parametrize(
    ("arguments", "place", "remedy"),
    [
        (["throws.cpp", "-fexceptions"], "throws.cpp:3", "catch it"),
        (["throws.cpp"], "throws.cpp:3", "-fexceptions"),
        (["use-after-free.c", "-fsanitize=address"], "use-after-free.c:6", "freed in main, and allocated in main"),
    ],
)
def test_a_c_programs_crash_has_its_line(probar, tmp_path, arguments, place, remedy):
    shutil.copy(APPS / "crashes" / arguments[0], tmp_path)
    emcc(tmp_path, *arguments, "-g", "-o", "a.js")
    write(tmp_path, {"index.html": "<!doctype html><script src=a.js></script>"})
    (problem,) = probar(tmp_path, "check", "--format", "json").json["problems"]
    assert place in problem["message"] and "http" not in problem["message"] and remedy in problem["hint"], problem


def test_a_program_that_the_app_runs_as_a_tool_may_exit_with_1(probar, tmp_path):
    tool = ["-sINVOKE_RUN=0", "-sEXPORTED_RUNTIME_METHODS=callMain", *MODULAR]
    emcc(APPS / "crashes", "returns.c", "-DCODE=1", *tool, "-o", tmp_path / "a.js")
    code = "start().then((tool) => tool.callMain([]))"
    write(tmp_path, {"index.html": f"<!doctype html><script src=a.js></script><script>{code}</script>"})
    assert probar(tmp_path, "check").code == 0


def test_a_wasm_exec_from_another_go(app, builds, probar):
    folder = app("go")
    shutil.copyfile(builds("go-from-debian") / "wasm_exec.js", folder / "wasm_exec.js")
    assert "another version of Go than wasm_exec.js" in probar(folder, "check").text
