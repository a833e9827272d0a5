"""Sets the stage for a run: builds the app, and starts a browser, and a server unless the app has an address."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from probar_tui.browser.engines import launched
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.lanes import Lane
from probar_tui.core.project import Project, private
from probar_tui.core.text import ending
from probar_tui.playbook.load import Book
from probar_tui.playbook.stage import Stage
from probar_tui.server.events import RequestServed


class BuildFailed(ProbarError):
    pass


async def build(project: Project, bus: Bus) -> None:
    """Runs the project's build command, if it has one."""
    from probar_tui.server.build import build_once

    if project.settings.build and (ended := await build_once(project, bus)).exit_code:
        raise BuildFailed(f"The build {ending(ended.exit_code)}: {project.settings.build}", ended.output)


def fitted(project: Project, books: Iterable[Book]) -> Project:
    """With the memory profile on, if a playbook has a budget for it."""
    return project.having(memory_profile=project.settings.memory_profile or any(book.needs_memory for book in books))


@asynccontextmanager
async def restaged(stage: Stage, project: Project) -> AsyncIterator[Stage]:
    """The same browser, with a server of these settings."""
    from probar_tui.server.app import DevServer

    async with AsyncExitStack() as stack:
        url = (
            (await stack.enter_async_context(DevServer(private(project), Bus()))).url
            if stage.own_server
            else stage.base_url
        )
        yield replace(stage, project=project, base_url=url)


@asynccontextmanager
async def staged(
    project: Project, url: str | None = None, *, headed: bool = False, lane: Lane = Lane()
) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        own_server, served = url is None, set[Path]()
        if url is None:
            from probar_tui.server.app import DevServer  # aiohttp is slow to import.

            server = await stack.enter_async_context(DevServer(private(project), bus := Bus()))
            bus.subscribe(
                RequestServed, lambda one: served.add(Path(server.access.locate(one.file))) if one.file else None
            )
            url = server.url
        browser = await stack.enter_async_context(launched(lane.browser, project.settings.chrome_args, headed=headed))
        yield Stage(browser, url, project, lane.viewport, own_server, lane.browser, served=served)
