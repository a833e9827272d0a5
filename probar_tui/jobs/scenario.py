"""The job behind `probar load-test init`: writes a load scenario from a HAR file or from a playbook's run."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from probar_tui.browser.tab import Tab
from probar_tui.config.project import project_folder
from probar_tui.core.errors import InputError, Location, ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.exchange import Exchange
from probar_tui.core.storage import unused_path
from probar_tui.jobs.environment import open_environment, with_viewport_of
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.selection import select
from probar_tui.jobs.where import refuse_both
from probar_tui.load.drafting.draft import Draft, app_address, draft
from probar_tui.load.drafting.har import read_har
from probar_tui.load.pageload import SCENARIO_FOLDER
from probar_tui.runner.hook import RunHook
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner


@dataclass(frozen=True, kw_only=True)
class Options:
    source: Path
    url: str | None = None
    root: Path | None = None
    output: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Drafted(JobResult):
    path: Path
    draft: Draft


class _Listener(RunHook):
    """Keeps the requests of every page of a run."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self._logs: dict[Tab, Callable[[], Awaitable[list[Exchange]]]] = {}

    async def prepare_page(self, tab: Tab) -> None:
        self._logs[tab] = await tab.watch_exchanges()

    async def before_page_closes(self, tab: Tab) -> None:
        if log := self._logs.pop(tab, None):
            self.exchanges += await log()


async def run(options: Options, bus: Bus) -> Drafted:
    if options.source.suffix.lower() == ".har":
        written, folder = await asyncio.to_thread(_from_har, options), project_folder(Path.cwd())
    else:
        written, folder = await _from_playbook(options, bus)
    if not written.scenario["requests"]:
        reasons = "; ".join(f"{times:,} {why}" for why, times in written.left_out.most_common(5))
        message = f"It has no request to use. Left out: {reasons}." if reasons else "It has no request to use."
        raise InputError(message, "Name the app's origin with --url.", Location(options.source))
    path = options.output or unused_path(folder / SCENARIO_FOLDER, options.source.stem)
    if options.root:
        written.scenario = {"name": "", "root": _relative(options.root, path.parent)} | written.scenario
    written.write(path)
    return Drafted(passed=True, path=path, draft=written)


def _relative(root: Path, folder: Path) -> str:
    return Path(os.path.relpath(root, folder)).as_posix()


def _from_har(options: Options) -> Draft:
    refuse_both(options.root, options.url)
    exchanges = read_har(options.source)
    if not (url := options.url or app_address(exchanges)):
        raise InputError(
            "It holds no request.", "Open the Network panel before the page loads.", Location(options.source)
        )
    return draft(options.source.stem, exchanges, url, {}, is_local=bool(options.root))


async def _from_playbook(options: Options, bus: Bus) -> tuple[Draft, Path]:
    selection = select([options.source], options.root, options.url, {})
    selection.warn(bus)
    project, playbooks = next(selection.groups())
    await selection.build(bus)
    async with open_environment(project, options.url) as environment:
        runner = Runner(playing := Run(playbooks[0], with_viewport_of(playbooks[0], environment)))
        playing.hooks.insert(0, listener := _Listener())
        result = await runner.play()
    if runner.interrupted:
        raise KeyboardInterrupt
    if result.status != "passed":
        step = next((step for step in result.steps if step.status in ("failed", "unsupported")), None)
        message = f"The playbook must pass first. {step.message if step else ''}".strip()
        raise ProbarError(message, "See the whole failure with `probar test`.", step.where if step else None)
    secrets, is_local = playing.variables.secrets(), not options.url
    return draft(
        options.source.stem, listener.exchanges, environment.base_url, secrets, is_local=is_local
    ), project.folder
