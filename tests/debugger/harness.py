"""Plays a playbook through the plain prompt, in process."""

import asyncio
import io
import math
from types import SimpleNamespace

import pytest
from rich.console import Console

from probar_tui.cli import prompt
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.pauses import Paused
from probar_tui.jobs.assembly import assemble
from tests.helpers import write
from tests.playbook.harness import (
    as_yaml,
    edge,
    page,
)

APP = page(
    "window.clicks = 0",
    start="clicks++; go('recording')",
    stop="go('done')",
    cancel="go('idle')",
    add="if (window.mended) say(++clicks)",
)
EDGES = (edge("start: idle > recording", event="start_clicked"), "stop: recording > done")
MARK = {"playbook": {"teardown": {"type": "shell", "command": "echo x >> torn"}}}


@pytest.fixture
def debug(site, monkeypatch):
    """Plays with `answers` for input, then its end. An answer that is a function is called, and gives the line."""

    async def play(playbook, *answers, mode="breakpoints", break_on=(), html=APP):
        out, left, pauses = io.StringIO(), list(answers), []
        runner, debugger = assemble(site.run(playbook, html), mode, Breakpoints.parse(break_on))

        async def read_line():
            answer = left.pop(0) if left else None
            return await answer(debugger) if callable(answer) else answer

        def note(event):
            pauses.append((event.pause.reason, event.pause.step and event.pause.step.id, debugger.run.state))

        monkeypatch.setattr(prompt, "read_line", read_line)
        runner.bus.subscribe(Paused, note)
        console = Console(file=out, markup=False, soft_wrap=True)
        attending = asyncio.create_task(
            prompt.Prompt(debugger, console).attend() if debugger else asyncio.sleep(math.inf)
        )
        attending.add_done_callback(lambda _: runner.stop())
        result = await runner.play()
        assert attending.cancel(), attending.result()
        assert not left, out.getvalue()
        return SimpleNamespace(result=result, pauses=pauses, text=out.getvalue())

    return play


def saving(playbook, then):
    async def save(debugger):
        write(debugger.run.playbook.path.parent, {"new": as_yaml(playbook)})
        debugger.run.playbook.path.with_name("new").replace(debugger.run.playbook.path)
        return then

    return save


def attempts(result):
    return {step.id: step.attempts for step in result.steps if step.attempts > 1}


COUNTED = edge("add: idle > idle", assertions=[{"type": "text_equals", "selector": "#out", "expected": 1}])
KEEP = {"name": "keep", "capture": {"var": "before", "from": "#out"}}
USE = {"name": "use", "actions": {"type": "assert", "condition": "${before} === '0'"}}
