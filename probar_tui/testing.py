"""Sets the stage for playbooks: a browser, and a server unless the app already has an address."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from probar_tui.browser.chromium import chromium
from probar_tui.browser.tab import Viewport
from probar_tui.core.errors import InputError, Location
from probar_tui.core.events import Bus
from probar_tui.core.project import Project
from probar_tui.playbook.run import Stage
from probar_tui.server.app import DevServer


@asynccontextmanager
async def staged(project: Project, url: str | None = None, *, headed: bool = False) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        if url is None:
            if not project.root.is_dir():
                hint = "Build the app, or name its folder with --root."
                raise InputError("The folder to serve does not exist.", hint, Location(project.root))
            private = replace(project.settings, host="localhost", port=0, watch=False)
            url = (await stack.enter_async_context(DevServer(replace(project, settings=private), Bus()))).url
        browser = await stack.enter_async_context(chromium(project.settings.chrome_args, headed=headed))
        yield Stage(browser, url, project, Viewport())
