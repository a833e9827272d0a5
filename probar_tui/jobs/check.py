"""The job behind `probar check`: boots an app with no playbook, and says whether it started."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from probar_tui.browser.tab import Tab
from probar_tui.config.project import Project, private
from probar_tui.core.errors import Problem, short_path
from probar_tui.core.events import Bus
from probar_tui.diagnosis.boot import Boot, Booting
from probar_tui.diagnosis.served import Served
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.files.access import Access
from probar_tui.files.resolve import entry_page
from probar_tui.jobs.build import BuildFailed, build_project
from probar_tui.jobs.environment import open_environment
from probar_tui.jobs.result import JobResult
from probar_tui.jobs.scaffold import OUTPUT_FOLDERS
from probar_tui.jobs.serve import Workspace
from probar_tui.runner.environment import RunEnvironment
from probar_tui.server.events import Diagnosed


@dataclass(frozen=True, kw_only=True)
class Options:
    project: Project
    url: str | None = None
    """Check the app at this address, and start no server."""
    page: str = ""
    """The page to open, as a part of an address. Without it, the app's own."""


@dataclass(frozen=True, kw_only=True)
class CheckResult(JobResult):
    boot: Boot


async def run(options: Options, bus: Bus) -> CheckResult:
    try:
        if options.url is None:
            await build_project(options.project, bus)
    except BuildFailed as failure:
        return CheckResult(passed=False, boot=Boot("", (Diagnosed("build-failed", failure.problem),)))
    async with booted(options.project, options.url, options.page) as (boot, *_):
        has_died = any(diagnosis.code == "browser-died" for diagnosis in boot.problems)
        return CheckResult(passed=boot.passed, setup_failed=has_died, boot=boot)


@asynccontextmanager
async def booted(
    project: Project, url: str | None = None, page: str = "", click: str = ""
) -> AsyncIterator[tuple[Boot, RunEnvironment, Tab]]:
    """The app once it has settled, with its page still open."""
    async with AsyncExitStack() as stack:
        served, problem = None, None
        if url is None:
            workspace = Workspace(private(project))
            served = Served(workspace.server.access, workspace.index, workspace.bus)
            url = (await stack.enter_async_context(workspace)).server.url
            problem = None if page else await asyncio.to_thread(lack_of_a_page, project)
        environment = await stack.enter_async_context(open_environment(project, url))
        tab = await environment.browser.new_tab(environment.viewport)
        if problem is None:
            booting = Booting(tab, served, project.settings, Stacks(project, url, own_server=served is not None))
            yield await booting.run(url + page, project.settings.timeout_ms, click), environment, tab
        else:
            yield Boot(url, (Diagnosed("no-page", problem),)), environment, tab


def lack_of_a_page(project: Project) -> Problem | None:
    """`None` if there is a page to open."""
    if project.settings.proxy or entry_page(Access(project.root, project.settings)):
        return None
    hint = "Name the build's folder or its page, or set 'entry' in probar.yaml."
    if inside := next((name for name in OUTPUT_FOLDERS if (project.root / name / "index.html").is_file()), None):
        hint = f"There is one in {short_path(project.root / inside)}. Name that folder, or set 'root' in probar.yaml."
    return Problem(f"{project.root.name}/ has no index.html, and no other page that is clearly the app's.", hint)
