"""Sets the stage for a run: builds the app, and starts a browser, and a server unless the app has an address."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from probar_tui.browser.chromium import chromium
from probar_tui.browser.tab import Tab, Viewport
from probar_tui.core.errors import InputError, Location, ProbarError, Problem
from probar_tui.core.events import Bus
from probar_tui.core.project import Project
from probar_tui.diagnosis.boot import Boot, Booting
from probar_tui.diagnosis.served import Served
from probar_tui.files.resolve import entry_page
from probar_tui.playbook.run import Stage
from probar_tui.server.app import DevServer
from probar_tui.server.build import build_once
from probar_tui.server.events import Diagnosed
from probar_tui.workspace import Workspace


class BuildFailed(ProbarError):
    pass


async def build(project: Project, bus: Bus) -> None:
    """Runs the project's build command, if it has one."""
    if project.settings.build and (ended := await build_once(project, bus)).exit_code:
        raise BuildFailed(f"The build exited with {ended.exit_code}: {project.settings.build}", ended.output)


def _private(project: Project) -> Project:
    """The project as a run serves it to its own browser, where localhost is secure without HTTPS."""
    if not project.root.is_dir():
        raise InputError(
            "The folder to serve does not exist.", "Build the app, or name its folder.", Location(project.root)
        )
    own = replace(
        project.settings, host="localhost", port=0, https=False, watch=False, open=False, build="", break_on=()
    )
    return replace(project, settings=own)


@asynccontextmanager
async def staged(project: Project, url: str | None = None, *, headed: bool = False) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        url = url or (await stack.enter_async_context(DevServer(_private(project), Bus()))).url
        browser = await stack.enter_async_context(chromium(project.settings.chrome_args, headed=headed))
        yield Stage(browser, url, project, Viewport())


@asynccontextmanager
async def booted(project: Project, url: str | None = None, page: str = "") -> AsyncIterator[tuple[Boot, Stage, Tab]]:
    """The app once it has settled, with its page still open."""
    async with AsyncExitStack() as stack:
        served, has_page = None, True
        if url is None:
            workspace = Workspace(_private(project))
            served = Served(workspace.server.access, workspace.index, workspace.bus)
            url = (await stack.enter_async_context(workspace)).server.url
            has_page = bool(
                page or project.settings.proxy or await asyncio.to_thread(entry_page, workspace.server.access)
            )
        stage = await stack.enter_async_context(staged(project, url))
        tab = await stage.browser.new_tab(stage.viewport)
        if has_page:
            booting = Booting(tab, (lambda: served.since(0)) if served else None)
            has_policy = "content-security-policy" in map(str.lower, project.settings.headers)
            yield await booting.run(url + page, project.settings.timeout_ms, has_policy=has_policy), stage, tab
        else:
            hint = "Name the build's folder or its page, or set 'entry' in probar.yaml."
            problem = Problem(
                f"{project.root.name}/ has no index.html, and no other page that is clearly the app's.", hint
            )
            yield Boot(url, (Diagnosed("no-page", problem),)), stage, tab
