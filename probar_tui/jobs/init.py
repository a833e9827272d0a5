"""The job behind `probar init`: boots the app, and writes a config and a first playbook that passes on it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

from probar_tui.browser.outline import outline_of
from probar_tui.browser.tab import Tab
from probar_tui.config.project import CONFIG_NAME, PLAYBOOK_FOLDER, Project, open_folder
from probar_tui.core.events import Bus, Event
from probar_tui.core.storage import write_atomically
from probar_tui.diagnosis.boot import Boot
from probar_tui.jobs import scaffold
from probar_tui.jobs.assembly import assemble
from probar_tui.jobs.build import build_project
from probar_tui.jobs.check import booted
from probar_tui.jobs.result import JobResult
from probar_tui.playbook.load import load
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run


@dataclass(frozen=True, kw_only=True)
class Options:
    path: Path | None = None
    timeout_ms: float | None = None


@dataclass(frozen=True, slots=True)
class Booted(Event):
    boot: Boot


@dataclass(frozen=True, slots=True)
class Clicking(Event):
    """The page has loaded no module, so this is tried on a fresh one."""

    selector: str


@dataclass(frozen=True, kw_only=True)
class InitResult(JobResult):
    project: Project
    trial: RunResult | None = None
    """The last run of the drafted playbook. There is none if the app did not start."""
    loaded_no_module: bool = False
    """The page itself was sound, so the module may only need more of a user than one click."""
    files: dict[Path, bool] = field(default_factory=dict)
    """For each, whether it was written. A file that is there already is kept."""


async def run(options: Options, bus: Bus) -> InitResult:
    project = open_folder(options.path, {"timeout_ms": options.timeout_ms})
    if not (project.folder / CONFIG_NAME).is_file():
        layout = scaffold.layout_of(project.folder)
        project = replace(project, folder=layout.folder, root=layout.root)
    await build_project(project, bus)
    async with _started(project, bus) as (boot, environment, tab, trigger):
        bus.publish(Booted(boot))
        if not boot.passed:
            return InitResult(passed=False, project=project, loaded_no_module=boot.lacks_only_a_module)
        observations = await scaffold.observe_page(tab) | {"settle_ms": boot.settle_ms}
        await tab.close()
        text, trial = await _draft_playbook(environment, observations, trigger)
    if trial.status != "passed":
        return InitResult(passed=False, interrupted=trial.stopped, project=project, trial=trial)
    page = unquote(urlsplit(boot.url).path).removeprefix(project.settings.base)
    entry = page if page != "index.html" and (project.root / page).is_file() else ""
    contents = {
        project.folder / CONFIG_NAME: scaffold.config_text(scaffold.Layout(project.folder, project.root), entry),
        project.folder / PLAYBOOK_FOLDER / "boot.yaml": text,
    }
    files = {path: not path.exists() for path in contents}
    for path, is_new in files.items():
        if is_new:
            write_atomically(path, contents[path])
    return InitResult(passed=True, project=project, trial=trial, files=files)


@asynccontextmanager
async def _started(project: Project, bus: Bus) -> AsyncIterator[tuple[Boot, RunEnvironment, Tab, str]]:
    """The app once it has settled, and what had to be clicked for it to load a module, if anything."""
    triggers: list[str] | None = None
    trigger = ""
    while True:
        async with booted(project, click=trigger) as (boot, environment, tab):
            is_waiting = boot.lacks_only_a_module
            if is_waiting and triggers is None:
                triggers = scaffold.likely_triggers(await outline_of(tab))
            if not (is_waiting and triggers):
                yield boot, environment, tab, trigger
                return
        bus.publish(Clicking(trigger := triggers.pop(0)))


async def _draft_playbook(
    environment: RunEnvironment, observations: dict[str, Any], trigger: str
) -> tuple[str, RunResult]:
    """The playbook's text and its last run. It loses each invariant that does not hold a second time."""
    name, checks = environment.project.folder.name, list(scaffold.invariants(observations))
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, "boot.yaml")
        environment = replace(environment, project=replace(environment.project, folder=Path(scratch)))
        while True:
            write_atomically(draft, text := scaffold.playbook_text(name, checks, observations, trigger))
            runner, _ = assemble(Run(load(draft)[0], environment))
            result = await runner.play()
            failing = {verdict.check.condition for step in result.steps for verdict in step.verdicts if verdict.fails}
            holding = [(what, condition) for what, condition in checks if condition not in failing]
            if holding in ([], checks):
                return text, result
            checks = holding
