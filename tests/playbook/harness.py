"""Runs playbooks in process against small pages, in the browser that all tests share."""

from contextlib import asynccontextmanager
from dataclasses import replace
from textwrap import dedent

import pytest
import pytest_asyncio
import yaml

from probar_tui.config.browsers import Viewport
from probar_tui.config.project import Project
from probar_tui.config.settings import Settings
from probar_tui.core.events import Bus
from probar_tui.jobs.assembly import assemble
from probar_tui.jobs.environment import with_new_server
from probar_tui.playbook.load import load
from probar_tui.reports.runs import full_message
from probar_tui.runner import monitor
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import Decision, Recovery, RunHook
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from probar_tui.server.app import DevServer
from tests.helpers import write

in_browser = pytest.mark.asyncio(loop_scope="session")

OBSERVE = "document.body.dataset.state"
# (module (func (export "boom") unreachable))
TRAPPING_WASM = bytes.fromhex("0061736d01000000 010401600000 03020100 07080104626f6f6d0000 0a05010300000b")


def page(script="", *, state="idle", body="", **buttons):
    """An app whose `go(state)` changes state, with a button for each keyword: its id, and what a click does."""
    handlers = "".join(
        f"document.getElementById('{name}').onclick = async () => {{ {code} }};" for name, code in buttons.items()
    )
    return f"""<!doctype html><meta charset=utf-8><link rel=icon href="data:,"><body data-state="{state}">
        {"".join(f"<button id={name}>{name}</button>" for name in buttons)} <p id=out>0</p> {body}
        <script>
        const go = (state) => {{ document.body.dataset.state = state }};
        const say = (text) => {{ document.getElementById("out").textContent = text }};
        const frame = () => new Promise(requestAnimationFrame);
        {handlers} {script}
        </script>"""


def click(name):
    return {"type": "click", "selector": f"#{name}"}


def script(code, **more):
    return {"type": "script", "code": code, **more}


def edge(text, **more):
    """`"start: idle > busy"` is caused by a click on #start; with `~` for `>`, the app does it by itself."""
    name, source, arrow, target = text.replace(":", "").split()
    caused = {"actions": [click(name)]} if arrow == ">" else {}
    return {"id": name, "from": source, "to": target, **caused, **more}


def machine(*edges, steps=None, states=None, observe=OBSERVE, top=None, **more):
    """A playbook that starts where its first edge does. `states` gives a state its invariants, or all its keys."""
    edges = [edge(one) if isinstance(one, str) else one for one in edges]
    named = {name: {} for one in edges for name in (one["from"], one["to"]) if name != "*"}
    named |= {name: one if isinstance(one, dict) else {"invariants": one} for name, one in (states or {}).items()}
    data = {
        "machine": {"initial": next(iter(named)), "observe": observe, "states": named, "transitions": edges, **more}
    }
    data |= top or {}
    if steps:
        listed = [{"transitions": [one]} if isinstance(one, str) else one for one in steps]
        data["playbook"] = {**data.get("playbook", {}), "steps": listed}
    return data


def steps(*actions, top=None, **named):
    """A playbook with no machine: one step of `actions`, and a step for each keyword, with its action or actions."""
    named = ({"act": list(actions)} if actions else {}) | named
    return {**(top or {}), "playbook": {"steps": [{"name": name, "actions": some} for name, some in named.items()]}}


def holds(condition, **more):
    return {"type": "assert", "condition": condition, **more}


def as_yaml(playbook):
    return dedent(playbook) if isinstance(playbook, str) else yaml.safe_dump(playbook, sort_keys=False)


def book_in(folder, playbook):
    write(folder, {"playbooks/book.yaml": as_yaml(playbook)})
    return load(folder / "playbooks/book.yaml")[0]


def statuses(result):
    return " ".join(f"{step.id}:{step.status}" for step in result.steps)


def failure(result):
    """The first failed step's id and all that it says."""
    failed = [step for step in result.steps if step.status == "failed"]
    assert failed, statuses(result)
    return f"{failed[0].id}: {full_message(failed[0])}"


def assert_passed(result):
    assert result.status == "passed", [(step.id, full_message(step)) for step in result.steps]


class CarryOn(RunHook):
    async def on_failure(self, step, result):
        return Recovery(Decision.CARRY_ON, step)


class Site:
    def __init__(self, environment):
        self.environment, self.folder = environment, environment.project.folder

    def run(self, playbook, html=None, files=None):
        write(self.folder, {**({"index.html": html} if html else {}), **(files or {})})
        return Run(book_in(self.folder, playbook), self.environment)

    async def play(self, playbook, html=None, files=None):
        runner, _ = assemble(self.run(playbook, html, files))
        return await runner.play()

    async def survey(self, playbook, html=None, files=None):
        """Goes on past failures, so that one page can show many. Gives each step's status and message by its id."""
        run = self.run(playbook, html, files)
        run.hooks.append(CarryOn())
        return {step.id: f"{step.status} {full_message(step)}".strip() for step in (await Runner(run).play()).steps}

    @asynccontextmanager
    async def profiling(self):
        """With a server that adds the memory profiler to workers."""
        project = self.environment.project.having(memory_profile=True)
        async with with_new_server(self.environment, project) as self.environment:
            yield

    def set(self, **settings):
        project = self.environment.project
        self.environment = replace(
            self.environment, project=replace(project, settings=replace(project.settings, **settings))
        )


@pytest_asyncio.fixture(loop_scope="session")
async def site(browser, tmp_path):
    project = Project(tmp_path, tmp_path, Settings(port=0, watch=False))
    async with DevServer(project, Bus()) as server:
        environment = RunEnvironment(browser, server.url, project, Viewport(), give_workers=server.give_workers)
        yield Site(replace(environment, watches_for_hangs=False))  # It costs each page a profiler.


@pytest.fixture
def impatient(monkeypatch):
    """An assertion gets one look, for tests in which none has to come true later."""
    monkeypatch.setattr(monitor, "ASSERTION_WAIT_S", -1)
