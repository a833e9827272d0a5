import asyncio
import json
import signal
from xml.etree import ElementTree

import psutil
import pytest

from tests.helpers import PROBAR, write
from tests.lint.cases import app
from tests.modules import MODULE

MIXED = {
    **app("import { a } from './pkg/b.js'", "<img src=no.png>", a_css="a { top: 0 }", a_json="1", a_wasm=MODULE),
    "pkg/b.js": "export let a; import '/app.js'",
    ".gitignore": "pkg",
    "node_modules/x/a.js": "(",
}


@pytest.mark.spec("B04")
def test_the_three_formats_agree(probar, tmp_path):
    write(tmp_path / "site", MIXED)
    text = probar("lint", "site", "--report", "lint.xml")
    assert text.code == 1 and text.out.startswith("LINT REPORT: site/\n")
    assert "index.html:\n  ⚠ Line 2: <img> missing alt attribute" in text.out and "a.css:\n  ✓ Valid CSS" in text.out
    assert text.out.splitlines()[-2] == "Summary: 1 error, 1 warning, 6 files checked"
    data = json.loads(probar("lint", "site", "--format", "json").out)
    assert (data["files_checked"], data["errors"], data["warnings"]) == (6, 1, 1)
    assert data["results"][-1] | {"suggestion": ""} == {
        "file": "index.html",
        "line": 2,
        "column": 10,
        "severity": "error",
        "code": "LINK001",
        "message": "Broken link: no.png",
        "suggestion": "",
    }
    junit = ElementTree.parse(tmp_path / "lint.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("6", "1")


@pytest.mark.parametrize(
    ("arguments", "code", "summary"),
    [
        (["--js", "--wasm"], 0, "0 errors, 0 warnings, 3 files"),
        (["pkg"], 0, "0 errors, 0 warnings, 1 file"),
        (["pkg/b.js", "a.css", ".gitignore"], 0, "0 errors, 0 warnings, 2 files"),
        (["node_modules"], 1, "1 error, 0 warnings, 1 file"),
    ],
)
def test_only_what_is_named_is_linted(probar, tmp_path, arguments, code, summary):
    write(tmp_path, MIXED)
    done = probar("lint", *arguments)
    assert done.code == code and summary in done.out


def test_bad_input_is_named(probar, tmp_path):
    assert probar("lint", "nowhere").code == 2
    write(tmp_path, {"probar.yaml": "lint_rules:\n  - code: CSS03\n    severity: off"})
    done = probar("lint")
    assert done.code == 2 and "probar.yaml:2" in done.err and "did you mean CSS003" in done.err


@pytest.mark.spec("B13")
@pytest.mark.parametrize("command", [["serve", "--lint", "--watch", "--port", "0"], ["lint", "--watch"]])
async def test_a_save_relints_the_files_that_use_it(tmp_path, command):
    write(tmp_path, MIXED)
    process = await asyncio.create_subprocess_exec(*PROBAR, *command, tmp_path, stdout=asyncio.subprocess.PIPE)
    try:
        first = (await process.stdout.readuntil(b" checked")).decode()
        assert first.endswith("6 files checked") and "Broken link: no.png" in first
        assert all(f"Valid {kind}" in first for kind in ("CSS", "JavaScript", "JSON", "WebAssembly"))
        write(tmp_path, {"pkg/b.js": "export let b"})
        news = (await process.stdout.readuntil(b"2 errors")).decode()
        assert "app.js:\n  ✗ Line 1: ./pkg/b.js has no export 'a'" in news and "index.html" not in news
        children = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.send_signal(signal.SIGINT)
        await process.communicate()
    assert process.returncode == 130 and children
    _, alive = psutil.wait_procs(children, timeout=5)
    assert not [one for one in alive if one.status() != psutil.STATUS_ZOMBIE]


def test_one_page_is_judged_as_a_part_of_its_site(probar, tmp_path):
    link = "<!doctype html><link rel=stylesheet href=/%s.css>"
    write(tmp_path, {"index.html": "", "a.css": "", "about/index.html": link % "a"})
    write(tmp_path, {"dist/index.html": link % "b", "dist/b.css": ""})
    assert [probar("lint", page).code for page in ("about/index.html", "dist/index.html")] == [0, 0]
    assert "If dist/ is the top of the site" in probar("lint").out
