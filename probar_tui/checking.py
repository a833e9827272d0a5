"""Boots an app with no playbook, for `check` and `init`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from probar_tui.browser.tab import Tab
from probar_tui.core.errors import Problem
from probar_tui.core.project import Project, private
from probar_tui.diagnosis.boot import Boot, Booting
from probar_tui.diagnosis.served import Served
from probar_tui.files.resolve import entry_page
from probar_tui.playbook.stage import Stage
from probar_tui.server.events import Diagnosed
from probar_tui.testing import staged
from probar_tui.workspace import Workspace


@asynccontextmanager
async def booted(project: Project, url: str | None = None, page: str = "") -> AsyncIterator[tuple[Boot, Stage, Tab]]:
    """The app once it has settled, with its page still open."""
    async with AsyncExitStack() as stack:
        served, has_page = None, True
        if url is None:
            workspace = Workspace(private(project))
            served = Served(workspace.server.access, workspace.index, workspace.bus)
            url = (await stack.enter_async_context(workspace)).server.url
            has_page = bool(
                page or project.settings.proxy or await asyncio.to_thread(entry_page, workspace.server.access)
            )
        stage = await stack.enter_async_context(staged(project, url))
        tab = await stage.browser.new_tab(stage.viewport)
        if has_page:
            booting = Booting(tab, served, project.settings)
            has_policy = "content-security-policy" in map(str.lower, project.settings.headers)
            yield await booting.run(url + page, project.settings.timeout_ms, has_policy=has_policy), stage, tab
        else:
            hint = "Name the build's folder or its page, or set 'entry' in probar.yaml."
            problem = Problem(
                f"{project.root.name}/ has no index.html, and no other page that is clearly the app's.", hint
            )
            yield Boot(url, (Diagnosed("no-page", problem),)), stage, tab
