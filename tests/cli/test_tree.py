import json
import os
import re
import subprocess

import pytest

from probar_tui.files import tree
from tests.helpers import PROBAR, write

SITE = {"index.html": "x" * 2355, "pkg/app.js": "x" * 1000, "pkg/app_bg.wasm": b"\0" * 1_300_000, "pkg/deep/a.HTML": ""}


@pytest.fixture
def run(tmp_path):
    def run(*arguments, files=SITE, code=0):
        (tmp_path / "site").mkdir(exist_ok=True)
        write(tmp_path / "site", files)
        done = subprocess.run([*PROBAR, "serve", "tree", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done.stderr if code else done.stdout

    return run


def names(text):
    return re.findall(r"── (\S+)", text)


@pytest.mark.spec("A11", "A12", "A13")
def test_the_tree_shows_what_is_served_with_sizes_and_types(run):
    assert run("site", files={**SITE, ".env": "x", "server.pem": "x"}).splitlines() == [
        "site/",
        "├── index.html (2.3 KB) [text/html]",
        "└── pkg/",
        "    ├── app.js (1000 B) [text/javascript]",
        "    ├── app_bg.wasm (1.2 MB) [application/wasm]",
        "    └── deep/",
        "        └── a.HTML (0 B) [text/html]",
        "",
        "Total: 4 files, 1.2 MB",
        "Served at: http://localhost:8080/",
    ]


@pytest.mark.spec("A13")
def test_json_sizes_are_the_files_own(run, tmp_path):
    top = json.loads(run("site", "--format", "json", "--report", "tree.json"))
    sizes = {node["name"]: node["size"] for node in top["children"][1]["children"]}
    assert sizes["app_bg.wasm"] == (tmp_path / "site/pkg/app_bg.wasm").stat().st_size
    assert top["size"] == 1_303_355 and top["children"][0]["mime_type"] == "text/html"
    assert json.loads((tmp_path / "tree.json").read_text()) == top


@pytest.mark.spec("A01")
def test_an_empty_folder(run):
    assert "Empty directory" in run("site", files={})


@pytest.mark.spec("A02")
def test_ten_thousand_files(run):
    """The time is the benchmark's business; the subprocess only has to finish with all of them."""
    text = run("site", files={f"{number % 100}/{number}.js": "" for number in range(10_050)})
    assert len(names(text)) == 10_150 and "Total: 10,050 files" in text


@pytest.mark.spec("A03", "A04")
@pytest.mark.parametrize(("depth", "shown"), [("0", []), ("1", ["index.html", "pkg/"])])
def test_depth(run, depth, shown):
    text = run("site", "--depth", depth)
    assert names(text) == shown and "Total: 4 files" in text and "Empty" not in text


@pytest.mark.spec("A05")
@pytest.mark.parametrize(
    ("glob", "shown"),
    [("*.html", ["index.html", "pkg/", "deep/", "a.HTML"]), ("pkg/*.js", ["pkg/", "app.js"]), ("*.rs", [])],
)
def test_filter(run, glob, shown):
    text = run("site", "--filter", glob)
    assert names(text) == shown and ("No file matches" in text) == (not shown)


@pytest.mark.spec("A06")
def test_links_are_named_and_not_followed(run, tmp_path):
    site = write(tmp_path / "site", {"a.js": "abc"})
    for name, target in {"loop": ".", "out": "..", "self": "self", "gone": "nowhere", "b.js": "a.js"}.items():
        (site / name).symlink_to(target)
    text = run("site", files={})
    assert names(text) == ["a.js", "b.js", "gone", "loop", "out", "self"]
    for said in ("b.js (3 B)", "loop [link to .]", "out [link to .., not served]", "gone [broken link]"):
        assert said in text


@pytest.mark.spec("A07")
def test_names_that_are_not_text(run):
    files = {os.fsdecode(b"caf\xe9.js"): "", "a\x1b[2Jb\n.js": ""}
    assert names(run("site", files=files)) == ["a\ufffd[2Jb↵.js", "caf\ufffd.js"]
    assert json.loads(run("site", "--format", "json", files=files))["children"][1]["name"] == "caf\ufffd.js"


@pytest.mark.spec("A09", "A10")
@pytest.mark.parametrize(("path", "said"), [("nowhere", "no such folder"), ("site/index.html", "a file, not a folder")])
def test_a_path_that_is_no_folder(run, path, said):
    assert said in run(path, code=2)


@pytest.mark.spec("A14")
def test_what_may_not_be_read(tmp_path, monkeypatch):
    from probar_tui.config.settings import Settings
    from probar_tui.files.access import Access
    from probar_tui.reports.tree import tree_text

    write(tmp_path, {"locked/a.js": "", "secret.js": "", "open.js": ""})
    for name, mode in {".": 0o755, "locked": 0, "secret.js": 0}.items():
        (tmp_path / name).chmod(mode)
    monkeypatch.chdir(tmp_path)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:  # Root may read anything, so the tree is read as someone else.
        try:
            if os.geteuid() == 0:
                os.setuid(65534)
            os.write(writing, tree_text(tree.read_tree(Access(".", Settings()), "site"), "").encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, encoding="utf-8") as output:
        text = output.read()
    os.waitpid(child, 0)
    (tmp_path / "locked").chmod(0o755)
    assert "locked/ [permission denied]" in text and "secret.js (0 B) [text/javascript] [permission denied]" in text
    assert text.count("denied") == 2


@pytest.mark.spec("A08")
def test_viz_with_no_terminal_names_the_way_out(tmp_path):
    done = subprocess.run([*PROBAR, "serve", "viz", tmp_path], capture_output=True, text=True)
    assert done.returncode == 3 and "needs a terminal" in done.stderr and "--no-tui" in done.stderr
