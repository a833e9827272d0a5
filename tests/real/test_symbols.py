"""Source lines and variables from real toolchains."""

import json
import os
import shutil
import subprocess

import pytest

from probar_tui.wasm.module import Module
from probar_tui.wasm.symbols import Symbols
from tests.helpers import DEMO, PROBAR, write
from tests.real.install import CONDA, NODE_MODULES
from tests.real.toolchains import APPS, NEW_GO, OLD_GO, emcc, go_build, run

pytestmark = pytest.mark.timeout(400)
RUSTC = (CONDA / "bin/rustc", "-g", "--target", "wasm32-unknown-unknown", "--crate-type", "cdylib", "orders.rs")
UNTOUCHED = "-sWASM_BIGINT"
"""With it, Emscripten does not have Binaryen rewrite the module and its DWARF."""
INSTANTIATE = "WebAssembly.instantiateStreaming(fetch('%s'), {env: {abort() { throw new Error('aborted') }}})"
TRAP_LINE = 13


@pytest.fixture
def folder(tmp_path):
    shutil.copy(DEMO / "src/fractal.c", tmp_path)
    return shutil.copytree(APPS / "symbols", tmp_path, dirs_exist_ok=True)


def calling(module, call):
    return {"index.html": f"<script>{INSTANTIATE % module}.then((made) => made.instance.exports.{call})</script>"}


def headline(frames):
    own = next(frame for frame in frames if frame["own"])
    return own["function"], own["file"], own["line"]


def is_claimed_twice(symbols, index):
    """An old linker leaves the DWARF of a C++ function's discarded copy pointing at the one that it kept."""
    dwarf, start = symbols.dwarf, symbols.module.bodies[index].start
    return sum(any(start in part for part in dwarf.ranges(unit.get_top_DIE())) for unit in dwarf.units) > 1


@pytest.mark.parametrize("optimised", [False, True])
@pytest.mark.parametrize("language", ["C", "C++", "Rust"])
def test_every_row_agrees_with_llvm_symbolizer(folder, language, optimised):
    flags = ["-gdwarf-5", "-O1"] if optimised else ["-gdwarf-4"]
    if language == "Rust":
        run(folder, *RUSTC, "-o", "a.wasm", *(["-O", "-Csymbol-mangling-version=v0"] if optimised else []))
    elif language == "C":
        emcc(folder, "fractal.c", "-c", *flags, *(["-O2"] if optimised else []))
        emcc(folder, "fractal.o", "-g", UNTOUCHED, "--no-entry", "-o", "a.js")
    else:
        emcc(folder, "world.cpp", *flags, UNTOUCHED, "-o", "a.js")
    symbols = Symbols(Module((folder / "a.wasm").read_bytes()), "a.wasm", {}.get)
    offsets = [row.offset for index in symbols.module.bodies for row in symbols.rows(index)]
    addresses = "\n".join(hex(offset - symbols.module.code.start) for offset in offsets)
    command = ["llvm-symbolizer", "--output-style=JSON", "--obj", folder / "a.wasm"]
    answers = subprocess.run(command, input=addresses, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(offsets) > 300 and not symbols.trouble
    for offset, answer in zip(offsets, answers, strict=True):
        theirs = [(os.path.normpath(f["FileName"]), f["Line"], f["Column"]) for f in json.loads(answer)["Symbol"]]
        ours = [(p.file.path, p.line if p.is_exact else 0, p.column) for p in symbols.places(offset)]
        if ours and theirs and not ours[0][1] and not theirs[0][1]:  # No line: probar has the file of a near one.
            ours, theirs = ours[1:], theirs[1:]
        index = symbols.module.function_at(offset)
        if ours != theirs and is_claimed_twice(symbols, index):  # llvm-symbolizer reads the other copy's lines.
            continue
        assert ours == theirs, hex(offset)


@pytest.mark.parametrize("flags", ["-g", "-gseparate-dwarf", "-gsource-map"])
def test_a_trap_in_cpp_shows_its_line(probar, folder, flags):
    emcc(folder, "world.cpp", *flags.split(), "-o", "a.js")
    done = probar(write(folder, {"index.html": "<script src=a.js></script>"}), "check", "--format", "json")
    assert headline(done.json["problems"][0]["frames"]) == ("game::World::mass", "world.cpp", TRAP_LINE), done.text


def test_a_trap_that_the_optimiser_has_merged_is_near_a_line_of_the_users(probar, folder):
    emcc(folder, "world.cpp", "-g", "-O1", "-o", "a.js")
    done = probar(write(folder, {"index.html": "<script src=a.js></script>"}), "check", "--format", "json")
    assert headline(done.json["problems"][0]["frames"])[1:] in (("world.cpp", None), ("world.cpp", TRAP_LINE))


@pytest.mark.parametrize("optimiser", ["wasm-opt", NODE_MODULES / ".bin/wasm-opt"])
def test_after_wasm_opt_no_line_is_wrong(probar, folder, optimiser):
    emcc(folder, "world.cpp", "-g", "-o", "a.js")
    run(folder, optimiser, "-O3", "-g", "a.wasm", "-o", "a.wasm")
    done = probar(write(folder, {"index.html": "<script src=a.js></script>"}), "check", "--format", "json")
    lines = {frame["line"] for frame in done.json["problems"][0]["frames"] if frame["module"]}
    assert lines and lines <= {None, TRAP_LINE, 16, 24}, done.text


@pytest.mark.parametrize("browser", ["chrome", "firefox", "safari"])
def test_a_rust_panic_reaches_the_users_frame_in_each_engine(probar, folder, browser):
    run(folder, *RUSTC)
    book = "playbook: {steps: [{actions: [{type: wait, condition: 'false'}]}]}"
    write(folder, calling("orders.wasm", "run(0)") | {"a.yaml": book})
    done = probar(folder, "test", "a.yaml", "--browsers", browser, "--format", "json")
    failed = next(step for step in done.json["runs"][0]["steps"] if step["status"] == "failed")
    assert headline(failed["frames"]) == ("orders::weigh", "orders.rs", 11), done.text


@pytest.mark.parametrize("go", [NEW_GO, OLD_GO])
def test_a_go_panic_shows_its_line(probar, folder, go):
    write(folder, {"main.go": "package main\n\nfunc main() {\n\tvar p *int\n\tprintln(*p)\n}\n"})
    go_build(folder, "main.go", "a.wasm", go)
    start = "const go = new Go(); WebAssembly.instantiateStreaming(fetch('a.wasm'), go.importObject)"
    html = f"<script src=wasm_exec.js></script><script>{start}.then((made) => go.run(made.instance))</script>"
    done = probar(write(folder, {"index.html": html}), "check", "--format", "json")
    assert headline(done.json["problems"][0]["frames"]) == ("main.main", "main.go", 5), done.text


def test_an_assemblyscript_trap_shows_its_line(probar, folder):
    write(folder, {"a.ts": "export function run(by: i32): i32 {\n  const top = by + 7;\n  return top / by;\n}\n"})
    run(folder, NODE_MODULES / ".bin/asc", "a.ts", "--outFile", "a.wasm", "--debug", "--sourceMap")
    done = probar(write(folder, calling("a.wasm", "run(0)")), "check", "--format", "json")
    assert headline(done.json["problems"][0]["frames"]) == ("a/run", "a.ts", 3), done.text


def debugged(folder, call, module, place, *answers, browser="chrome"):
    start = f"{INSTANTIATE % module}.then((made) => made.instance.exports).then((wasm) => {{ {call} }})"
    book = {"playbook": {"steps": [{"actions": [{"type": "script", "code": start}]}]}}
    write(folder, {"index.html": "<p>", "a.yaml": json.dumps(book)})
    command = [*PROBAR, "test", "a.yaml", "--no-tui", "--browsers", browser, "--break-on", place]
    return subprocess.run(command, cwd=folder, input="\n".join(answers), capture_output=True, text=True, check=False)


def assert_shown(done, *texts):
    for text in texts:
        assert text in done.stdout, done.stdout + done.stderr


def test_rusts_values(chrome, folder):
    run(folder, *RUSTC)
    done = debugged(
        folder,
        "wasm.run(1)",
        "orders.wasm",
        "source=orders.rs:10",
        "p tax::RATE",
        "p RATE",
        "p order.sizes[at]",
        "i",
        "o",
        "c",
    )
    assert_shown(
        done,
        'Order {name: "pears", sizes: [10, 20, 30], note: Some("ripe")}',
        'label: &str = "héllo"',
        "some: Option<i32> = Some(-3)",
        "= None",
        "wide: Option<u128> = Some(9)",
        "tax::RATE: u32 = 20",
        "\nRATE: u32 = 300",
        "[Dot, Circle {radius: 1.5}, Pair(1, 2)]",
        "part: &[u32] = [20, 30]",
        "order.sizes[at]: u32 = 20",
        "at orders::weigh (orders.rs:11:",
        "at run (orders.rs:17:",
    )


def with_emscripten(folder, place, *answers):
    book = {"playbook": {"steps": [{"actions": [{"type": "wait", "condition": "window.Module?.calledRun"}]}]}}
    book["playbook"]["steps"].append({"actions": [{"type": "script", "code": "Module.asm.run(3)"}]})
    write(folder, {"index.html": "<script src=a.js></script>", "a.yaml": json.dumps(book)})
    command = [*PROBAR, "test", "a.yaml", "--no-tui", "--break-on", place]
    return subprocess.run(command, cwd=folder, input="\n".join(answers), capture_output=True, text=True, check=False)


def test_the_scopes_and_values_of_cpp(chrome, folder):
    emcc(folder, "scopes.cpp", "-g", "-o", "a.js")
    names = ("level", "config::level", "south::wind", "wind", "Counter::total")
    done = with_emscripten(folder, "source=scopes.cpp:14", *(f"p {name}" for name in names), "c")
    assert_shown(
        done,
        "\nlevel: int = 112",
        "config::level: int = 5",
        "south::wind: int = 2",
        "'wind' may be north::wind or south::wind",
        "Counter::total: int = 7",
        '= "pear"',
        '= "a text that is too long to be kept in place"',
        "wide: long double = -1.5",
        "= <its length is not in its type",
    )


def test_what_cpps_smart_pointers_hold(chrome, folder):
    emcc(folder, "holders.cpp", "-std=c++17", "-g", "-o", "a.js")
    asked = ("lead->escort->fuel", "*hired", "row[1]", "*none", "lead")
    done = with_emscripten(folder, "source=holders.cpp:17", *(f"p {name}" for name in asked), "c")
    assert_shown(
        done,
        "this: Fleet * = {size: 2}",
        "lead: unique_ptr<Ship> = {fuel: 7, escort: {fuel: 3, escort: {…}}}",
        "lead->escort->fuel: int = 3",
        "*hired: Ship = {fuel: 9, escort: null}",
        "row: unique_ptr<int[]> = 0x",
        "row[1]: int = 5",
        "some: optional<int> = 6",
        "none: optional<int> = nullopt",
        "the optional is empty",
        "crew: vector<int> = [1, 2]",
    )


def test_what_rusts_counted_pointers_hold(chrome, folder):
    run(folder, *RUSTC[:-1], "holders.rs")
    done = debugged(folder, "wasm.run()", "holders.wasm", "source=holders.rs:12", "p lead.fuel", "p crew[1]", "c")
    assert_shown(done, "= Ship {fuel: 7, escort: Some(Ship {…})}", "lead.fuel: u32 = 7", "= [1, 2]", "crew[1]: u32 = 2")


def test_the_debugger_stops_in_a_module_of_60_mb(chrome, folder):
    code = 'char pad[60000000] = {1};\n__attribute__((export_name("run"))) int run(int n) { return pad[n]; }'
    write(folder, {"big.c": code})
    run(folder, "clang-14", "--target=wasm32", "-g", "-c", "big.c")
    run(folder, "wasm-ld-14", "--no-entry", "big.o", "-o", "big.wasm")
    assert (folder / "big.wasm").stat().st_size > 60_000_000
    done = debugged(folder, "wasm.run(3)", "big.wasm", "function=run", "c")
    assert "n: int = 3" in done.stdout and done.returncode == 0, done.stdout + done.stderr


def test_the_debugger_stops_at_an_access_out_of_bounds(chrome, folder):
    write(
        folder, {"far.c": 'int a[4];\n__attribute__((export_name("run"))) int run(int n) { return a[n * 10000000]; }'}
    )
    emcc(folder, "far.c", "-g", "-o", "a.js")
    done = with_emscripten(folder, "trap", "c", "c")
    assert "Paused: trap: memory access out of bounds" in done.stdout and "n: int = 3" in done.stdout, done.stdout


def test_an_inlined_function_of_optimised_code(chrome, folder):
    shutil.copytree(DEMO, folder, dirs_exist_ok=True)
    call = "wasm.set_view(0, 0, 3, 9); wasm.draw_rows(wasm.allocate(4), 1, 1, 0, 1, 1)"
    done = debugged(folder, call, "fractal.wasm", "function=colour_at", "bt", "p scene.iterations", "o", "")
    assert_shown(
        done, "[inlined]", "1 at draw_rows", "scene.iterations: int = 9", "<optimised away>", "\n  at draw_rows"
    )


def test_another_engine_says_that_it_cannot_stop(chrome, folder):
    done = debugged(folder, "0", "none.wasm", "trap", browser="firefox")
    assert done.returncode == 1 and "unsupported" in done.stdout and "cannot stop inside a module" in done.stdout
