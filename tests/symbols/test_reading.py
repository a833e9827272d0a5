"""From a trace's text to its source lines, with no browser."""

import json
import os
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probar_tui.config.project import open_folder
from probar_tui.diagnosis.stacks.parsing import parse, parse_loosely
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched
from probar_tui.mutation.mutants import _variable_slots
from probar_tui.reports.stacks import stack_text
from probar_tui.wasm.demangle import demangle
from probar_tui.wasm.instructions import instruction_offsets
from probar_tui.wasm.module import Module
from probar_tui.wasm.sourcemap import SourceMap
from tests.helpers import write
from tests.modules import CALL, UNREACHABLE, module
from tests.symbols import apps
from tests.symbols.apps import DIVISION, SOURCE, STRIPPED, WASM, division, line_of, linked, rebuilt, symbols_of, trace

LINE = line_of(DIVISION)
OTHER_CODE = WASM[: division()[1]] + b"\x6e" + WASM[division()[1] + 1 :]


@pytest.fixture
def read(tmp_path):
    def read_in(files, text=None):
        folder = write(tmp_path / "app", {"shop.c": SOURCE, **files})
        return Stacks(open_folder(folder)).read(text or trace(), [Fetched("/shop.wasm", 200)])

    return read_in


@pytest.mark.parametrize(
    "files",
    [
        {"shop.wasm": WASM},
        {"shop.wasm": linked("external_debug_info", "shop%20é.debug.wasm"), "shop é.debug.wasm": WASM},
        {"shop.wasm": linked("sourceMappingURL", "https://example.com/v2/a.map"), "a.map": apps.map_of_the_shop()},
        {"shop.wasm": linked("sourceMappingURL", "a.map"), "a.map": "\ufeff" + apps.map_of_the_shop() + "\r\n"},
    ],
    ids=["embedded", "external", "map", "map with a BOM"],
)
def test_each_kind_of_debug_information_gives_the_line(read, files):
    stack = read(files)
    assert (stack.headline.function, stack.headline.file, stack.headline.line) == ("run", "shop.c", LINE)
    assert stack.headline.own and not stack.notes and f"▶ {LINE} │   {DIVISION}" in stack_text(stack)


@pytest.mark.parametrize(
    "form",
    [
        "    at shop.wasm.run (wasm://wasm/shop.wasm-0001f3ae:wasm-function[{}]:{:#x})",
        "run@http://h/index.js line 3 > WebAssembly.instantiate:wasm-function[{}]:{:#x}",
        "    #0 {1:#x} in run",
    ],
)
def test_a_module_from_a_buffer_is_known_by_its_code(read, form):
    assert read({"shop.wasm": WASM}, form.format(*division())).headline.line == LINE


def test_without_offsets_a_caller_still_has_its_line(read):
    callee, caller = read(
        {"shop.wasm": WASM}, f"<?>.wasm-function[total]@[wasm code]\nrun@wasm-function[{division()[0]}]"
    ).frames
    assert (callee.line, callee.near_line, caller.line) == (None, line_of("int total("), line_of("total(&apple"))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"shop.wasm": STRIPPED}, "Compile with clang -g"),
        ({"shop.wasm": linked("external_debug_info", "gone.wasm")}, "'gone.wasm', which is not in the project"),
        ({"shop.wasm": linked("external_debug_info", "../out.wasm"), "../out.wasm": WASM}, "not in the project"),
        ({"shop.wasm": linked("external_debug_info", "old.wasm"), "old.wasm": OTHER_CODE}, "is for other code"),
        ({"shop.wasm": linked("sourceMappingURL", "a.map"), "a.map": apps.map_of_the_shop(3)}, "is for other code"),
        ({"shop.wasm": linked("sourceMappingURL", "a.map"), "a.map": "[" * 100_000}, "is broken"),
        ({"shop.wasm": rebuilt(lambda name, data: data[:60] if name == ".debug_info" else data)}, "is broken"),
        ({"shop.wasm": rebuilt(lambda name, data: data[:90] if name == ".debug_line" else data)}, "is broken"),
        (
            {"shop.wasm": rebuilt(lambda name, data: b"\xef" * 4 + data[4:] if name == ".debug_info" else data)},
            "broken",
        ),
    ],
)
def test_unusable_debug_information_gives_a_note_and_no_line(read, files, words):
    stack = read(files)
    assert stack.texts == ("at run (shop.wasm:wasm-function[{}]:{:#x})".format(*division()),)
    assert words in stack.notes[0]


def test_dwarf_that_was_left_on_other_code_is_not_used(read):
    moved = module(functions={"pad": b"\1" * 7, "run": b"\1" * 600 + UNREACHABLE})
    stale = moved + b"".join(apps.custom(name, Module(WASM).custom(name)) for name in _debug_sections())
    stack = read({"shop.wasm": stale}, f"at http://h/shop.wasm:wasm-function[1]:{Module(moved).bodies[1].stop - 2:#x}")
    assert stack.headline.line is None and "is for other code" in stack.notes[0]


def _debug_sections():
    shop = Module(WASM)
    return [name for section in shop.sections if (name := shop.section_name(section)).startswith(".debug")]


def test_a_stack_of_an_earlier_build_gets_no_line(read):
    index, offset = division()
    for frame in (
        f"run (http://h/shop.wasm:wasm-function[{index}]:0x9)",
        f"gone (http://h/shop.wasm:wasm-function[{index}]:{offset:#x})",
    ):
        assert read({"shop.wasm": WASM}, f"at {frame}").headline.line is None


def test_entries_in_a_circle_end_in_a_note():
    symbols = symbols_of(WASM)
    function = symbols.dwarf.function(symbols.module.bodies[division()[0]])
    origin = function.attributes.pop("DW_AT_type")._replace(raw_value=function.offset - function.cu.cu_offset)
    function.attributes["DW_AT_abstract_origin"] = origin
    assert symbols.places(division()[1])[0].function == "run" and "in a circle" in symbols.trouble


@given(st.randoms(use_true_random=False))
def test_no_damage_to_dwarf_raises(chance: random.Random):
    wanted = chance.choice(_debug_sections())

    def damaged(name, content):
        content = bytearray(content)
        for _ in range(3 if name == wanted else 0):
            content[chance.randrange(len(content))] = chance.choice([0, 255, chance.randrange(256)])
        return bytes(content)

    symbols = symbols_of(rebuilt(damaged))
    assert symbols.places(division()[1])
    assert symbols.functions_with(symbols.files()) <= symbols.module.bodies.keys()
    assert all(isinstance(slot, int) for slot in _variable_slots(symbols, division()[0]))


def test_mutate_says_that_a_broken_variable_is_broken():
    symbols = symbols_of(WASM)
    function = symbols.dwarf.function(symbols.module.bodies[division()[0]])
    variable = symbols.dwarf.children(function, "DW_TAG_variable", "DW_TAG_formal_parameter")[0]
    cut_short = variable.attributes["DW_AT_location"]._replace(value=[0x91, 0x80])
    variable.attributes["DW_AT_location"] = cut_short
    _variable_slots(symbols, division()[0])
    assert "is broken" in symbols.trouble


def test_our_line_table_is_the_librarys():
    dwarf = symbols_of(WASM).dwarf
    (unit,) = dwarf.units
    states = (entry.state for entry in dwarf.info.line_program_for_CU(unit).get_entries())
    theirs = [(s.address + dwarf.code.start, s.line, s.column) for s in states if s and not s.end_sequence]
    assert [(row.offset, row.line, row.column) for row in dwarf.table(unit).rows(dwarf.code)] == sorted(theirs)


@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 10**5), st.integers(1, 999)), unique_by=lambda r: r[0]))
def test_a_source_map_gives_back_its_rows(rows):
    found = SourceMap(apps.source_map(rows).encode()).rows(range(10**8))
    assert [(row.offset, row.line, row.column) for row in found] == sorted(rows)


@given(st.text("AB+/gz;,!"), st.binary(), st.text())
def test_the_readers_refuse_anything_else_cleanly(mappings, code, text):
    for read in (
        lambda: SourceMap(json.dumps({"sources": ["a"], "mappings": mappings}).encode()),
        lambda: instruction_offsets(code, range(len(code))),
    ):
        try:
            read()
        except ValueError as error:
            assert str(error)
    assert len(parse(text)) <= len(text) and len(parse_loosely(text)) <= len(text)
    assert all(isinstance(demangle(start + text), str) for start in ("", "_Z", "_R", "_ZN3a$"))


@pytest.mark.parametrize(
    ("mangled", "name"),
    [
        ("_ZNK4game5World4massEj", "game::World::mass"),
        ("_ZN4game5World3sumIiEET_S2_", "game::World::sum<int>"),
        ("game::Vec::operator()(int) const", "game::Vec::operator()"),
        ("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place<u8>"),
        ("_$LT$a..B$u20$as$u20$c..D$GT$::e::h0123456789abcdef", "<a::B as c::D>::e"),
        ("_RNvMNtCs1234_4game7physicsNtB2_5World4mass", "game::physics::World::mass"),
        ("_Zbroken", "_Zbroken"),
    ],
)
def test_names_are_demangled(mangled, name):
    assert demangle(mangled) == name


def test_a_symbol_map_names_a_stripped_module_unless_it_is_anothers(read):
    bare = module(functions={"run": CALL + b"\1", "b": UNREACHABLE}, named=False)
    frame = f"at http://h/shop.wasm:wasm-function[1]:{Module(bare).bodies[1].start + 1:#x}"
    named = read({"shop.wasm": bare, "shop.js.symbols": "0:run\r\n1:game::step\\28int\\29\r\n"}, frame)
    assert named.headline.function == "game::step"
    stale = read({"shop.wasm": bare + apps.custom("x", b""), "shop.js.symbols": "0:run\n1:a\n2:b\n"}, frame)
    assert not stale.headline.function and "from another build" in stale.notes[0]


def test_a_scripts_map_and_folded_libraries(read):
    files = {
        "out/a.js": "a();b()\n//# sourceMappingURL=a.js.map\n",
        "out/a.js.map": apps.source_map([(0, 1, 1), (4, 2, 3)], "../src/a.ts"),
        "src/a.ts": "first()\n  second()\n",
        "node_modules/lib/i.js": "",
    }
    library = "".join(f"\n at {name} (http://h/node_modules/lib/i.js:1:1)" for name in ("inner", "middle", "entry"))
    stack = read(files, f"Error{library}\n at b (http://h/out/a.js:1:6)\n at b (http://h/out/a.js:1:6)")
    assert stack_text(stack).splitlines()[1:] == [
        "  ▶ 2 │   second()",
        "  … 3 frames of the runtime and libraries, from entry",
        "  at b (src/a.ts:2:3)",
        "  … the same 1 more time",
    ]


@pytest.mark.parametrize("column", [11, 15])
def test_a_column_of_a_script_that_was_not_read_as_utf_8(read, column):
    rows = [(0, 1, 1), (10, 2, 3), (13, 3, 1)]
    files = {"a.js": 'a("😀éé");b();c()\n//# sourceMappingURL=a.map', "a.map": apps.source_map(rows, "a.ts")}
    assert read(files, f"at b (http://h/a.js:1:{column})").frames[0].line == 2


def test_a_map_of_another_script_is_not_used(read):
    rows = [(0, 1, 1), (4, 2, 3)]
    files = {"a.js": "rebuilt();b()\n//# sourceMappingURL=a.map", "a.map": apps.source_map(rows, "a.ts")}
    stack = read(files, "at b (http://h/a.js:1:11)")
    assert stack.texts == ("at b (a.js:1:11)",) and "is for other code" in stack.notes[0]


def test_a_source_that_is_newer_than_its_module(read, tmp_path):
    assert not read({"shop.wasm": WASM}).notes
    os.utime(tmp_path / "app/shop.c", (time.time() + 60,) * 2)
    assert "shop.c is newer" in Stacks(open_folder(tmp_path / "app")).read(trace()).notes[0]


def test_gos_traceback(read):
    text = "goroutine 1 [running]:\npanic({0x1})\n\truntime/panic.go:8\nmain.(*T).f(...)\n\tex.org/app/a b.go:2 +0x4\n"
    stack = read({"go.mod": "module ex.org/app\n", "a b.go": "one\ntwo\n"}, text)
    assert str(stack.headline) == "at main.(*T).f (a b.go:2)" and stack.frames[0].library


@pytest.mark.parametrize("source", ["../secret.c", "{outside}", "link.c", ".env"])
def test_source_is_never_read_outside_the_project(read, tmp_path, source):
    outside = write(tmp_path, {"secret.c": "hidden\n" * 99}) / "secret.c"
    write(tmp_path / "app", {".env": "hidden\n" * 99}).joinpath("link.c").symlink_to(outside)
    a_map = apps.source_map([(division()[1], 5, 1)], source.format(outside=outside))
    stack = read({"shop.wasm": linked("sourceMappingURL", "a.map"), "a.map": a_map})
    assert stack.headline.line == 5 and not (stack.excerpt or stack.location) and "source_roots" in stack.notes[0]


def test_source_roots_and_sources(read):
    files = {"shop.wasm": WASM, "../far/shop.c": SOURCE.replace(DIVISION, "far away")}
    assert "far away" in stack_text(read(files | {"probar.yaml": "source_roots: {/build: ../far}"}))
    assert not read(files | {"probar.yaml": "sources: [src/]"}).headline.own
