"""Runs the manual's examples, on an app that fits the manual's first playbook."""

import re
import shlex
import textwrap

import pytest

from probar_tui.config.project import open_folder
from probar_tui.load.scenario import read_scenario
from probar_tui.playbook.load import load
from probar_tui.reports.formats import spare_from_report
from tests.cli.test_manual import PAGES, ROOT
from tests.helpers import write

APP = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Editor</title><body data-state="loading">
<input id="text" aria-label="Text"><button id="save" disabled>Save</button>
<script type="module">
  const button = document.querySelector("#save");
  const show = (state) => ((document.body.dataset.state = state), (button.disabled = state !== "dirty"));
  await WebAssembly.instantiateStreaming(fetch("app.wasm"));
  document.querySelector("#text").oninput = () => show("dirty");
  button.onclick = () => show("clean");
  show("clean");
</script>"""
# These wait for a person, a failure, another server or more browsers, or repeat for long. Each has tests of its own.
UNATTENDED = re.compile(
    r"probar (?!serve|demo|path/|dist|--|record dist|symbolize|mutate|bench(?! --metrics))"
    r"(?!load-test (init|--scenario scenarios/notes))"
    r"(?!.*--(url|step|watch|debug|break-on|browsers|verify|last-failed))"
)
MAY_FAIL = re.compile("--min|--assert |compare|--scenario")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if UNATTENDED.match(line)]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run(chrome, probar, tmp_path, page):
    editor = blocks(ROOT / "docs/playbooks.md", "yaml")[0]
    module = b"\0asm\1\0\0\0\5\3\1\0\1\7\5\1\1m\2\0"  # It exports a memory.
    files = {
        "probar.yaml": "root: dist",
        "dist/index.html": APP,
        "dist/app.wasm": module,
        "pkg/app.wasm": module,
        "old/app.wasm": module,
        "editor.yaml": editor,
        "playbooks/tour.yaml": editor,
        "playbooks/app.yaml": editor,
        "scenarios/wasm-boot.yaml": "stages: [{duration: 1s, users: 2}]\nrequests: [{path: /app.wasm}]",
        "other-tool.json": '{"parse_ms": 3}',
    }
    if "playbooks/tour.yaml" not in page.read_text(encoding="utf-8"):
        del files["playbooks/tour.yaml"], files["playbooks/app.yaml"]
    if page.name == "README.md":  # It starts from nothing but a build.
        files = {name: content for name, content in files.items() if name.startswith("dist/")}
    write(tmp_path, files)
    for line in commands(page):
        arguments = shlex.split(line.partition(" > ")[0].replace("bug.probar-", "tour.probar-"), comments=True)[1:]
        if arguments[:2] == ["load-test", "compare"]:
            arguments[2:] = ["load.json"] * 2
        elif arguments[0] == "load-test" and "--scenario" not in arguments:
            arguments += ["--duration", "1s"]
        elif arguments[0] == "explore":
            arguments += ["--max-actions", "5"]
        done = probar(*arguments)
        assert done.code in ((0, 1) if MAY_FAIL.search(line) else (0,)), f"{line}\n{done.out}{done.err}"
        for name in re.findall(r"--report (\S+)", line):
            spare_from_report(tmp_path / name)  # The same command may be run again.


@pytest.mark.parametrize(
    "text", [one for page in PAGES for one in blocks(page, "yaml") if "runs-on" not in one], ids=lambda text: text[:12]
)
def test_a_yaml_example_reads_with_no_warning(tmp_path, monkeypatch, text):
    monkeypatch.setenv("TOKEN", "a")
    monkeypatch.setenv("PASSWORD", "a")
    write(
        tmp_path,
        {
            "dist/index.html": "",
            "users.csv": "user,password\na,b",
            "fixtures/level.bin": "",
            "fixtures/hello.wav": b"RIFF\0\0\0\0WAVE",
        },
    )
    write(tmp_path, {"shared.yaml": blocks(ROOT / "docs/reuse.md", "yaml")[0]})
    if "stages:" in text:
        assert read_scenario(write(tmp_path, {"a.yaml": text}) / "a.yaml")[0].assertions
    elif text.startswith("- {type:") or re.search(
        "(?m)^(machine|tests|media|functions|mocks|performance|playbook):", text
    ):
        if text.startswith("- {type:"):
            text = "playbook:\n  steps:\n  - actions:\n" + textwrap.indent(text, "    ")
        elif not re.search("(?m)^(machine|tests|playbook):", text):
            text += "playbook: {steps: [{actions: {type: wait, selector: p}}]}"
        books = load(write(tmp_path, {"a.yaml": text}) / "a.yaml")
        assert {book.warnings for book in books} == {()}
    else:
        assert open_folder(write(tmp_path, {"probar.yaml": text})).warnings == ()
