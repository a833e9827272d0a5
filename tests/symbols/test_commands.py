"""`probar symbolize` and `probar size`."""

import gzip
import json

import brotli
import pytest

from tests.helpers import write
from tests.symbols.apps import DIVISION, FILES, STRIPPED, WASM, custom, division, line_of, trace


@pytest.fixture(autouse=True)
def shop(tmp_path):
    write(tmp_path, FILES)


@pytest.mark.parametrize(
    "text",
    [
        trace(url="https://example.com/assets/shop-1f3a.wasm").replace("\n", "\r\n").encode("utf-16"),
        json.dumps({"level": "error", "stack": trace()}).encode(),
        b"12:00:01 ERROR ? wasm-function[%d]:%#x line 0" % division(),
        b"%#x" % division()[1],
    ],
)
def test_a_pasted_stack_gets_its_line(probar, tmp_path, text):
    write(tmp_path, {"crash.txt": text})
    done = probar("symbolize", "shop.wasm", "crash.txt", "--format", "json")
    (frame,) = json.loads(done.out)["frames"]
    assert done.code == 0 and (frame["file"], frame["line"], frame["own"]) == ("shop.c", line_of(DIVISION), True)


@pytest.mark.parametrize(
    ("content", "text", "code", "words"),
    [
        (STRIPPED, trace(), 1, "clang -g"),
        (WASM, "at wasm-function[900]:0x9", 1, "does not fit shop.wasm"),
        (WASM, "hello", 2, "no stack in this text"),
        (b"<!doctype html>", trace(), 2, "is an HTML page"),
        (WASM[:300], trace(), 2, "is cut short"),
    ],
    ids=range(5),
)
def test_symbolize_says_why_it_has_no_line(probar, tmp_path, content, text, code, words):
    write(tmp_path, {"shop.wasm": content, "crash.txt": text})
    done = probar("symbolize", "shop.wasm", "crash.txt")
    assert done.code == code and words in done.out + done.err


@pytest.mark.parametrize(
    ("by", "name"), [("package", "(your code)"), ("file", "shop.c"), ("function", "total"), ("section", ".debug_line")]
)
def test_the_items_add_up_to_the_file(probar, by, name):
    (found,) = json.loads(probar("size", "--by", by, "--format", "json").out)["modules"]
    items = {item["name"]: item["bytes"] for item in found["items"]}
    assert sum(items.values()) == found["bytes"] == len(WASM) and items[name] > 0 and min(items.values()) >= 0
    assert (found["gzip_bytes"], found["brotli_bytes"]) == (len(gzip.compress(WASM)), len(brotli.compress(WASM)))
    assert found["removable"][0] | {"how": ""} == {
        "what": "debug information",
        "bytes": len(WASM) - len(STRIPPED),
        "how": "",
    }


def test_the_gate_and_the_difference(probar, tmp_path):
    assert probar("size", "--max", len(WASM), "--report", "before.json").code == 0
    write(tmp_path, {"shop.wasm": WASM + custom("extra", b"x" * 92), "old/shop.wasm.gz": gzip.compress(WASM)})
    for baseline in ("before.json", "old/shop.wasm.gz"):
        done = probar("size", "shop.wasm", "--max", len(WASM), "--baseline", baseline)
        assert done.code == 1 and "+100 B       new  [extra]" in done.out and "100 bytes over" in done.out
    done = probar("size", "shop.wasm", "--by", "file", "--baseline", "before.json")
    assert done.code == 2 and "--by package" in done.err


def test_a_folder_with_no_module_is_no_pass(probar, tmp_path):
    (tmp_path / "shop.wasm").unlink()
    assert probar("size", "--max", "1MB").code == 2
