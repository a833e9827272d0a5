"""Real toolchains' modules and third-party apps, rewritten."""

import json
import shutil

import pytest

from tests.helpers import write
from tests.instruments.apps import SUITE, line_of
from tests.real.conftest import ALL_APPS
from tests.real.install import CONDA, NODE_MODULES
from tests.real.toolchains import APPS, emcc, run

pytestmark = pytest.mark.timeout(400)
WAITING = {"a.yaml": "playbook: {steps: [{actions: [{type: wait, ms: 2500}]}]}"}
SCRIPT = {"index.html": "<script src=a.js></script>"}
DONE = {"a.yaml": "playbook: {steps: [{actions: [{type: wait, condition: \"console_contains('done')\"}]}]}"}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(APPS / "instruments", tmp_path, dirs_exist_ok=True)


def covered(done, name):
    assert done.code == 0, done.text
    file = next(file for file in done.json["code_coverage"]["files"] if file["path"] == name)
    return set(file["covered_lines"]), set(file["uncovered_lines"])


@pytest.mark.parametrize("name", ALL_APPS)
def test_its_playbook_passes_while_instrumented(app, probar, name):
    done = probar(
        app(name), "test", "playbooks/journey.yaml", "--coverage", "--leaks", "--trace", "t.json", "--format", "json"
    )
    assert done.code == 0, done.text
    assert not [why for why in done.json["code_coverage"]["not_measured"] if "was not measured" in why]


def test_covered_lines_agree_with_clangs_own(probar, folder):
    """clang also counts lines that have no code: braces, labels, `else` and `do`, and functions that are dropped."""
    run(folder, "clang-14", "-fprofile-instr-generate", "-fcoverage-mapping", "branches.c", "-o", "native")
    run(folder, "./native", LLVM_PROFILE_FILE="a.profraw")
    run(folder, "llvm-profdata-14", "merge", "a.profraw", "-o", "a.profdata")
    lcov = run(folder, "llvm-cov-14", "export", "--format=lcov", "native", "--instr-profile", "a.profdata")
    theirs = {
        int(line): count != "0"
        for line, count in (row[3:].split(",") for row in lcov.splitlines() if row.startswith("DA:"))
    }
    emcc(folder, "branches.c", "-g", "-o", "a.js")
    ran, missed = covered(
        probar(write(folder, SCRIPT | DONE), "test", "a.yaml", "--coverage", "--format", "json"), "branches.c"
    )
    source = ["", *(line.strip() for line in (folder / "branches.c").read_text().splitlines())]
    ours = dict.fromkeys(ran, True) | dict.fromkeys(missed, False)
    differing = {line: source[line] for line in theirs if ours.get(line) != theirs[line]}
    assert len(missed) > 5 and ours.keys() <= theirs.keys()
    assert [
        text for line, text in differing.items() if not (text == "}" or (line not in ours and has_no_code(text)))
    ] == []


def has_no_code(text):
    return text in ("} else {", "do {") or text.endswith((":", "// dropped"))


@pytest.mark.parametrize("flags", ["-pthread -sPTHREAD_POOL_SIZE=1", "-fwasm-exceptions -msimd128", "-fexceptions"])
def test_threads_simd_and_exceptions(probar, folder, flags):
    emcc(folder, "features.cpp", "-g", *flags.split(), "-o", "a.js")
    ran, missed = covered(
        probar(write(folder, SCRIPT | DONE), "test", "a.yaml", "--coverage", "--format", "json"), "features.cpp"
    )
    marks = dict(
        enumerate((line.partition("// ")[2] for line in (folder / "features.cpp").read_text().splitlines()), 1)
    )
    wanted = "in a thread" if "-pthread" in flags else "caught"
    assert wanted in map(marks.get, ran) and "never" in map(marks.get, missed)


@pytest.mark.parametrize("name", ["gc", "memory64"])
def test_newer_proposals(probar, folder, name):
    run(
        folder,
        NODE_MODULES / ".bin/wasm-as",
        f"{name}.wat",
        "--all-features",
        "--disable-custom-descriptors",
        "-g",
        "-o",
        "a.wasm",
    )
    start = """WebAssembly.instantiateStreaming(fetch('a.wasm'))
        .then((made) => made.instance.exports.run(1) === 7 && console.log('done'))"""
    done = probar(
        write(folder, DONE | {"index.html": f"<script>{start}</script>"}),
        "test",
        "a.yaml",
        "--coverage",
        "--format",
        "json",
    )
    assert done.code == 0 and done.json["code_coverage"]["functions"] == {"covered": 2, "total": 3}, done.text


@pytest.mark.parametrize("browser", ["firefox", "safari"])
def test_coverage_in_the_other_engines(probar, tmp_path, browser):
    done = probar(
        write(tmp_path, SUITE), "test", "playbooks/small.yaml", "--browsers", browser, "--coverage", "--format", "json"
    )
    ran, missed = covered(done, "till.c")
    assert line_of("// postage") in ran and line_of("// bulk") in missed


@pytest.mark.parametrize("language", ["C", "Rust"])
def test_only_the_function_that_leaks_is_named(probar, folder, language):
    if language == "C":
        emcc(folder, "leak.c", "-g", "-sALLOW_MEMORY_GROWTH", "-o", "a.js")
    else:
        run(
            folder, CONDA / "bin/rustc", "-g", "--target", "wasm32-unknown-unknown", "--crate-type", "cdylib", "leak.rs"
        )
    start = """WebAssembly.instantiateStreaming(fetch('leak.wasm'))
        .then((made) => setInterval(made.instance.exports.frame, 20))"""
    html = SCRIPT if language == "C" else {"index.html": f"<script>{start}</script>"}
    done = probar(
        write(folder, html | WAITING | {"probar.yaml": "fail_on: [leak]"}),
        "test",
        "a.yaml",
        "--leaks",
        "--format",
        "json",
    )
    leaks = done.json["runs"][0]["memory"]["leaks"]
    names = [next(frame["function"] for frame in leak["frames"] if frame["own"]) for leak in leaks]
    assert done.code == 1 and [name.rpartition("::")[2] for name in names] == ["load_texture"], json.dumps(leaks)


@pytest.mark.parametrize("body", ["count * 7", "let days = count * 7;\n    let same = days;\n    same"])
def test_rusts_own_checks_and_copies_are_not_mutated(probar, tmp_path, body):
    call = "WebAssembly.instantiateStreaming(fetch('a.wasm')).then((made) => window.app = made.instance.exports)"
    book = "playbook: {steps: [{actions: [{type: assert, condition: 'window.app?.weeks(3) === 21'}]}]}"
    source = f'#[no_mangle]\npub extern "C" fn weeks(count: i32) -> i32 {{\n    {body}\n}}\n'
    write(tmp_path, {"index.html": f"<script>{call}</script>", "a.yaml": book, "a.rs": source})
    run(tmp_path, CONDA / "bin/rustc", "-g", "--target", "wasm32-unknown-unknown", "--crate-type", "cdylib", "a.rs")
    done = probar(tmp_path, "mutate", "a.yaml", "--format", "json")
    assert done.json["score"] == 100, done.text
