"""Sets the stage for a run: builds the app, and starts a browser, and a server unless the app has an address."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from probar_tui.browser.chromium import chromium
from probar_tui.browser.tab import Viewport
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.project import Project, private
from probar_tui.playbook.run import Stage


class BuildFailed(ProbarError):
    pass


async def build(project: Project, bus: Bus) -> None:
    """Runs the project's build command, if it has one."""
    from probar_tui.server.build import build_once

    if project.settings.build and (ended := await build_once(project, bus)).exit_code:
        raise BuildFailed(f"The build exited with {ended.exit_code}: {project.settings.build}", ended.output)


@asynccontextmanager
async def staged(project: Project, url: str | None = None, *, headed: bool = False) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        if url is None:
            from probar_tui.server.app import DevServer  # aiohttp is slow to import.

            url = (await stack.enter_async_context(DevServer(private(project), Bus()))).url
        browser = await stack.enter_async_context(chromium(project.settings.chrome_args, headed=headed))
        yield Stage(browser, url, project, Viewport())
