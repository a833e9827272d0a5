"""`probar test`: its output, its exit codes and what it leaves behind."""

import json
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager, suppress
from functools import partial
from types import SimpleNamespace
from xml.etree import ElementTree

import click
import psutil
import pytest

from probar_tui.cli import suite
from probar_tui.config.project import open_project
from probar_tui.jobs.test import Options
from tests.helpers import PROBAR, until, write
from tests.playbook.harness import as_yaml, edge, machine, page, script

posix = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")

APP = page(start="go('busy')", stop="go('done')")
EDGES = (edge("start: idle > busy", event="start_clicked"), "stop: busy > done")
MARK = {"playbook": {"teardown": [script("1"), {"type": "shell", "command": "echo x >> torn"}]}}
GOOD = machine(*EDGES, states={"idle": [{"condition": "has_element('#start')", "description": "Ready"}]}, top=MARK)


def project(folder, **playbooks):
    return write(
        folder, {"index.html": APP, **{f"playbooks/{name}.yaml": as_yaml(one) for name, one in playbooks.items()}}
    )


@pytest.fixture
def probar(probar):
    return partial(probar, "test")


@asynccontextmanager
async def started(folder, *arguments, shell=()):
    """The command in a process group of its own, as under a terminal, with its input on a pipe."""
    out, err, children = folder / "out.log", folder / "err.log", set()
    with out.open("wb") as stdout, err.open("wb") as stderr:
        process = subprocess.Popen(
            [*shell, *PROBAR, "test", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            bufsize=0,
        )

    def text():
        return out.read_text(encoding="utf-8") + err.read_text(encoding="utf-8")

    async def shows(part):
        await until(lambda: part in text(), 60)
        children.update(psutil.Process(process.pid).children(recursive=True))

    def alive():
        return [one for one in psutil.process_iter(["status"]) if one in children and one.info["status"] != "zombie"]

    async def ended():
        await until(lambda: process.poll() is not None, 60)
        await until(lambda: not alive())
        assert "Traceback" not in text()
        return process.returncode

    try:
        yield SimpleNamespace(process=process, children=children, shows=shows, ended=ended, text=text, out=out)
    finally:
        for one in (*alive(), process):
            with suppress(psutil.Error):
                one.kill()
        process.stdin.close()
        process.wait()


def test_json_junit_and_secrets(tmp_path, probar, monkeypatch, chrome):
    monkeypatch.setenv("API_TOKEN", "hunter2 & more")
    leak = script(
        "console.log(${API_TOKEN}); await (await fetch('gone?' + encodeURIComponent(${API_TOKEN}))).text();"
        "throw new Error('\\x1b<' + ${API_TOKEN})"
    )
    bad = machine(edge("start: idle > busy", actions=leak), EDGES[1], steps=["start", "stop"])
    project(tmp_path, a=GOOD, b=bad, c=machine(EDGES[0], observe=None), d={"Machine": {}})
    done = probar("--format", "json", "--report", "out/report.xml")
    data, xml = json.loads(done.out), (tmp_path / "out/report.xml").read_text()
    assert (done.code, data["passed"]) == (1, False)
    assert [run["status"] for run in data["runs"]] == ["passed", "failed", "incomplete"]
    good, failed, _ = data["runs"]
    assert good.keys() >= {"playbook", "browser", "viewport", "memory"}
    assert (good["path"], good["coverage"]["transitions"]) == (["idle", "busy", "done"], {"covered": 2, "total": 2})
    assert [(step["id"], step["status"]) for step in failed["steps"]] == [
        ("open", "passed"),
        ("start", "failed"),
        ("stop", "skipped"),
    ]
    assert (failed["steps"][1]["message"], failed["console"][0]["text"]) == ("Error: \x1b<••••••", "••••••")
    assert failed["failed_requests"][0]["url"].endswith("gone?••••••")
    assert (tmp_path / failed["screenshot"]).is_file()
    assert [suite.get("failures") for suite in ElementTree.fromstring(xml)] == ["0", "1", "1"]
    assert "d.yaml: Skipped: this is not a playbook" in done.err
    assert "3 runs: 1 passed, 1 failed, 1 incomplete" in done.err
    assert "\x1b" not in done.err
    assert "hunter2" not in done.out + done.err + xml


def test_a_pass_as_text_with_another_root(tmp_path, probar, chrome):
    write(tmp_path, {"dist/index.html": APP, "boot.yaml": as_yaml(GOOD) + "nmae: Boot"})
    done = probar("boot.yaml", "--root", "dist", "--report", "report.txt")
    assert done.code == 0
    assert "Coverage: 3/3 states, 2/2 transitions" in done.out
    assert "Did you mean 'name'?" in done.err
    assert (tmp_path / "report.txt").read_text(encoding="utf-8") == done.out.partition("Next, to")[0]


def test_an_app_that_does_not_answer_is_the_environments_fault(tmp_path, probar, chrome):
    project(tmp_path, a=machine(*EDGES))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = probar("--url", f"http://127.0.0.1:{unheard.getsockname()[1]}?a=1", "--format", "junit")
    assert done.code == 3
    assert "/?a=1: net::ERR_CONNECTION_REFUSED" in ElementTree.fromstring(done.out).find(".//failure").get("message")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("absent.yaml", "Cannot read this file"),
        ("other.yaml", "This is not a playbook"),
        ("broken.yaml", "broken.yaml:2: Unknown state 'x'"),
        ("empty", "No playbook was found"),
        ("--root absent", "no such folder"),
        ("--root . --url http://localhost/", "Give one of them"),
        ("--url localhost:8080", "is not an address"),
        ("--url http://[", "is not an address"),
        ("--url http://localhost:99999", "is not an address"),
        ("--report a.pdf", "does not name a format"),
        ("--break-on state=bussy", "Did you mean 'busy'?"),
    ],
)
def test_bad_usage_exits_2_before_anything_runs(tmp_path, probar, arguments, said):
    files = {"other.yaml": "a: 1", "empty/a": "", "more/broken.yaml": "machine:\n  initial: x\n  states: {a: {}}"}
    write(project(tmp_path, a=GOOD), files)
    done = probar(*arguments.replace("broken", "more/broken").split())
    assert (done.code, done.out) == (2, "")
    assert said in done.err


def test_no_browser_exits_3(tmp_path, probar, monkeypatch):
    project(tmp_path, a=GOOD)
    monkeypatch.setenv("PROBAR_CHROME", str(tmp_path / "absent"))
    assert probar().code == 3


@pytest.mark.parametrize(
    ("setting", "arguments", "mode"),
    [
        ("", "", "off"),
        ("true", "", "breakpoints"),
        ("stepThrough", "", "step"),
        ("false", "--debug", "breakpoints"),
        ("false", "--break-on error", "breakpoints"),
        ("stepThrough", "--debug", "breakpoints"),
        ("stepThrough", "--no-debug", "off"),
        ("true", "--stepThrough", "step"),
        ("false", "--step --debug", "step"),
    ],
)
def test_flags_override_the_debug_setting(tmp_path, probar, monkeypatch, setting, arguments, mode):
    write(tmp_path, {"probar.yaml": f"debug: {setting}"})

    def print_mode(flags):
        click.echo(Options(selection=None, mode=suite.mode_from(flags)).mode_in(open_project(tmp_path)))

    monkeypatch.setattr(suite, "run_suite", print_mode)
    assert probar(*arguments.split()).out.strip() == mode


@pytest.mark.spec("F08", "F09")
async def test_the_prompt_takes_its_answers_from_a_pipe(tmp_path, chrome):
    async with started(project(tmp_path, a=GOOD, b=GOOD), "--step") as run:
        await run.shows("Press [Enter] to trigger 'start_clicked' event")
        assert "STEP-BY-STEP PLAYBACK: a.yaml" in run.text()
        assert "State: idle\nInvariants:\n  ✓ has_element('#start') [Ready]" in run.text()
        assert "Transition:" not in run.text()
        run.process.stdin.write(b"\r\nq\n")
        assert await run.ended() == 1
    assert "Event: start_clicked\n  From: idle -> To: busy" in run.text()
    assert "stopped early" in run.text()
    assert "PLAYBACK: b.yaml" not in run.text()


@posix
@pytest.mark.parametrize("redirection", ["</dev/null", "<&-"])
async def test_with_no_input_it_never_waits(tmp_path, chrome, redirection):
    async with started(
        project(tmp_path, a=GOOD), "--step", shell=["sh", "-c", f'exec "$@" {redirection}', "sh"]
    ) as run:
        assert await run.ended() == 0
    assert run.text().count("There is no more input") == 1


@posix
async def test_ctrl_c_at_a_prompt_runs_the_teardown_and_reports(tmp_path, chrome):
    async with started(project(tmp_path, a=GOOD), "--step", "--format", "json") as run:
        await run.shows("Press [Enter]")
        os.killpg(run.process.pid, signal.SIGINT)
        assert await run.ended() == 130
    (result,) = json.loads(run.out.read_text())["runs"]
    assert (result["status"], result["steps"][-1]["id"], result["steps"][-1]["status"]) == (
        "incomplete",
        "teardown",
        "passed",
    )
    assert (tmp_path / "torn").read_text() == "x\n"


@posix
@pytest.mark.parametrize("victim", ["--remote-debugging-pipe", "run-driver"], ids=["browser", "driver"])
async def test_a_browser_that_dies_fails_the_step_and_leaves_no_process(tmp_path, chrome, victim):
    waiting = machine(edge("load: idle ~ ready", timeout_ms="10m"), top=MARK)
    async with started(project(tmp_path, a=waiting, b=GOOD)) as run:
        await run.shows("✓ open")
        for child in run.children:
            with suppress(psutil.Error):
                if victim in child.cmdline() and "--type=" not in " ".join(child.cmdline()):
                    child.kill()
        assert await run.ended() == 3
    assert "The browser closed or died" in run.text()
    assert "2 runs: 1 failed, 1 passed" in run.text() and "pipe closed" not in run.text()
    assert (tmp_path / "torn").exists()
