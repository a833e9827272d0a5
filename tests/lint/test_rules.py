import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probar_tui.config.lint_codes import Code
from probar_tui.config.project import open_folder
from probar_tui.lint import css, engine, html, javascript, json, webassembly
from probar_tui.lint.engine import Engine
from probar_tui.lint.kinds import Scope, kind_of
from probar_tui.lint.site import Site
from probar_tui.lint.source import PastLimit
from tests.helpers import DEMO, write
from tests.lint.cases import FAULTS, FEATURES, SOUND, app
from tests.modules import module

ROWS = {
    "optional tags": pytest.mark.spec("B01"),
    "doctype": pytest.mark.spec("B02"),
    "unclosed": pytest.mark.spec("B03"),
    "link": pytest.mark.spec("B04"),
    "modern styles": pytest.mark.spec("B05"),
    "semicolon": pytest.mark.spec("B06"),
    "prefix": pytest.mark.spec("B07"),
    "syntax": pytest.mark.spec("B08"),
    "unresolved": pytest.mark.spec("B09"),
    "glue": pytest.mark.spec("B10"),
    "magic": pytest.mark.spec("B11"),
    "comma": pytest.mark.spec("B12"),
    "skipped": pytest.mark.spec("B14"),
}


def named(cases):
    return [pytest.param(name, marks=ROWS.get(name, ())) for name in cases]


def brief(findings):
    return [
        f"{one.severity} {one.code} {one.spot.file}" + f":{one.spot.line}" * bool(one.spot.line) for one in findings
    ]


@pytest.mark.parametrize("name", named(FAULTS))
def test_a_fault_is_found_and_nothing_else(lint, name):
    expected, words, files = FAULTS[name]
    found = lint(files)
    assert brief(found) == [expected], found
    assert words in f"{found[0].message} {found[0].suggestion}" and found[0].suggestion


@pytest.mark.parametrize("name", named(SOUND))
def test_what_works_is_left_alone(lint, name):
    assert lint(SOUND[name]) == []


@pytest.mark.spec("B15")
@pytest.mark.parametrize("name", ["link", "inline script", "semicolon", "early error", "comma", "undefined"])
def test_a_byte_order_mark_and_crlf_change_nothing(lint, name):
    files = FAULTS[name][2]
    assert lint({file: "\ufeff" + text.replace("\n", "\r\n") for file, text in files.items()}) == lint(files)


def test_columns_count_characters(lint):
    found = lint({"a.html": "<!doctype html><p>é<script>'😀é'; nope</script><a href=é.x></a>"})
    assert [one.spot.column for one in found] == [34, 55]


@pytest.mark.parametrize("features", FEATURES)
def test_a_proposal_that_browsers_have_passes_and_is_named(lint, features):
    assert [one.message for one in lint({"a.wasm": FEATURES[features]}, info=True)][:-1] == [f"Uses {features}"]


def test_size_and_debug_sections_are_told(lint):
    size, debug = lint({"a.wasm": module()}, info=True)
    assert size.message.startswith(f"Size: {len(module())} B") and debug.message.endswith(": name")


def test_a_file_that_cannot_be_read(lint, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(engine, "open", refuse, raising=False)
    assert brief(lint({"a.js": ""})) == ["error FILE001 a.js"]


def test_rules_regrade_by_code_and_glob(lint):
    rules = (
        "lint_rules:\n- {code: css*, severity: error}\n- {files: old/, severity: off}\n- {code: CSS003, severity: info}"
    )
    sheet = "a { colr: red; -moz-user-select: none }"
    assert brief(lint({"probar.yaml": rules, "a.css": sheet, "old/a.css": sheet})) == ["error CSS002 a.css:1"]
    assert brief(lint({"probar.yaml": "lint_rules: {CSS002: off}", "a.css": sheet})) == ["warning CSS003 a.css:1"]


def test_no_code_is_run(lint, tmp_path, monkeypatch):
    code = f"require('fs').writeFileSync({str(tmp_path / 'ran')!r}, '')"
    assert (
        lint({"a.js": code, "b.mjs": f"import fs from 'node:fs'; fs.writeFileSync({str(tmp_path / 'ran')!r}, '')"})
        == []
    )
    assert not (tmp_path / "ran").exists()


def test_a_save_is_read_alone_and_its_users_are_judged_again(v8, tmp_path, monkeypatch):
    monkeypatch.setattr(engine.Stamp, "is_racy", lambda _: False)
    write(tmp_path, app("import { a } from './b.js'", b_js="export let a"))
    linter, read, real = Engine(open_folder(tmp_path), Scope(), v8), [], javascript.lint
    assert not linter.run().findings
    monkeypatch.setattr(javascript, "lint", lambda file, *rest: read.append(file) or real(file, *rest))
    write(tmp_path, {"b.js": "export let other"})
    assert (brief(linter.run().findings), read) == (["error JS004 app.js:1"], ["b.js"])


def test_every_code_is_planted_and_documented():
    planted = {expected.split()[1] for expected, *_ in FAULTS.values()} | {"FILE001", "WASM006", "WASM007", "WASM008"}
    listed = re.findall(r"(?m)^\| `([A-Z]+\d+)`", (DEMO.parent.parent / "docs/lint.md").read_text())
    assert planted == set(Code) and listed == list(Code)


SAMPLES = [
    (kind_of(file), text if isinstance(text, bytes) else text.encode())
    for files in (*SOUND.values(), *(files for *_, files in FAULTS.values()), {"a.wasm": FEATURES["GC"]})
    for file, text in files.items()
    if len(text) < 2000
]
LINTERS = {"html": html, "css": css, "js": javascript, "json": json, "wasm": webassembly}


@pytest.mark.parametrize("kind", LINTERS)
@given(data=st.data())
def test_no_bytes_crash_a_linter(v8, kind, data):
    samples = st.sampled_from([content for name, content in SAMPLES if name == kind])
    content = data.draw(samples)
    for _ in range(data.draw(st.integers(1, 4))):
        start, other = data.draw(st.integers(0, len(content))), data.draw(samples | st.binary(max_size=8))
        piece = other[data.draw(st.integers(0, len(other))) :][:20]
        content = content[:start] + piece + content[start + data.draw(st.integers(0, 9)) :]
    try:
        findings = LINTERS[kind].lint("a", content, Site(open_folder(DEMO)), v8).findings
    except PastLimit as limit:
        findings = [limit.finding]
    assert all(one.message and (one.spot.line or 1) <= len(content.splitlines()) + 1 for one in findings)
