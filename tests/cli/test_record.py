import asyncio
import json
import shutil
import signal
import subprocess

import psutil
import pytest

from probar_tui.replay.recording import read_recording
from tests.helpers import DEMO, PROBAR, write
from tests.instruments.apps import STREAMED, WASM
from tests.playbook.harness import page

FAILS_ONCE_READY = (
    "playbook: {steps: [{actions: [{type: wait, condition: window.till}, {type: script, code: null.x}]}]}"
)


def probar(folder, *arguments, answers=""):
    done = subprocess.run([*PROBAR, *arguments], input=answers, capture_output=True, text=True, cwd=folder, timeout=100)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_a_failure_from_ci_is_stepped_through_elsewhere(chrome, tmp_path):
    ci, laptop = (
        shutil.copytree(DEMO, tmp_path / name, ignore=shutil.ignore_patterns(".probar")) for name in ("ci", "laptop")
    )
    run = json.loads(probar(ci, "test", "playbooks/planted-bug.yaml", "--format", "json").stdout)["runs"][0]
    shutil.move(ci / run["recording"], tmp_path / "failure.probar-recording")
    done = probar(
        laptop,
        "replay",
        "../failure.probar-recording",
        "--step",
        answers="c\np $('#iterations').value\n<\np text('#depth')\nc\nc\n",
    )
    assert (
        "This step failed in the recording" in done.stdout
        and done.stdout.count('"900"') == 2
        and "✓ Went back. The page is as it was." in done.stdout
    )
    assert "Replay identical" in done.stdout
    write(tmp_path, {"cut": (tmp_path / "failure.probar-recording").read_bytes()[:-9]})
    assert probar(laptop, "replay", "../cut").returncode == 2


async def test_ctrl_c_finishes_the_file(chrome, tmp_path):
    write(tmp_path, {"index.html": page("say(Math.random())")})
    command = [*PROBAR, "record", "--headless", "--output", "a.probar-recording"]
    process = await asyncio.create_subprocess_exec(
        *command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    await process.stderr.readuntil(b"to finish")
    process.send_signal(signal.SIGINT)
    await process.communicate()
    assert process.returncode == 0 and read_recording(tmp_path / "a.probar-recording").documents()
    result = json.loads(probar(tmp_path, "replay", "a.probar-recording", "--format", "json").stdout)
    assert (result["identical"], result["divergence"]) == (True, None)


def test_a_recording_that_is_cut_short_does_not_replace_a_good_one(chrome, tmp_path):
    playbook = "playbook: {steps: [{actions: [{type: wait, condition: 'false'}]}]}"
    write(tmp_path, {"index.html": page(), "p.yaml": playbook, "a.probar-recording": (good := b"\x1f\x8b good")})

    def cut_short(flags, sign, end):
        command = [*PROBAR, "record", "--output", "a.probar-recording", *flags]
        with subprocess.Popen(
            command, cwd=tmp_path, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            next(line for line in process.stderr if sign in line)
            end(psutil.Process(process.pid))
            process.communicate()
        assert (tmp_path / "a.probar-recording").read_bytes() == good
        return process.returncode

    def kill_browser(process):
        next(child for child in process.children(recursive=True) if "--remote-debugging-pipe" in child.cmdline()).kill()

    assert cut_short(["--playbook", "p.yaml"], "open", lambda process: process.send_signal(signal.SIGINT)) == 130
    assert read_recording(tmp_path / "a.partial.probar-recording").visits
    assert cut_short(["--headless"], "Recording", kill_browser) == 3


def test_a_playbook_for_phones_is_recorded_at_that_size(chrome, tmp_path):
    playbook = "viewports: [mobile]\nplaybook: {steps: [{actions: [{type: assert, condition: innerWidth === 390}]}]}"
    write(tmp_path, {"index.html": page(), "phone.yaml": playbook})
    assert probar(tmp_path, "record", "--playbook", "phone.yaml", "-o", "a.probar-recording").returncode == 0
    assert read_recording(tmp_path / "a.probar-recording").width == 390


@pytest.mark.parametrize("flag", ["--coverage", "--leaks"])
def test_a_failure_of_a_measured_run_replays_exactly(chrome, tmp_path, flag):
    app = page(f"(async () => {{ window.till = ({STREAMED}).exports }})()")
    write(tmp_path, {"index.html": app, "till.wasm": WASM, "a.yaml": FAILS_ONCE_READY})
    (run,) = json.loads(probar(tmp_path, "test", "a.yaml", flag, "--format", "json").stdout)["runs"]
    replay = json.loads(probar(tmp_path, "replay", run["recording"], "--format", "json").stdout)
    assert (replay["identical"], replay["followed"]) == (True, "tape")
