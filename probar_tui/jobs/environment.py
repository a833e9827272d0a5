"""Starts what a run needs: a browser, and a server unless the app has an address."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from probar_tui.browser.launch import launched
from probar_tui.browser.playwright.flags import FOR_DEBUGGING
from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project, private
from probar_tui.core.errors import SetupError
from probar_tui.core.events import Bus
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.matrix import Matrix
from probar_tui.runner.environment import RunEnvironment
from probar_tui.server.events import RequestServed
from probar_tui.server.listen import listen

if TYPE_CHECKING:
    from probar_tui.server.app import DevServer


def with_profiling_for(project: Project, playbooks: Iterable[CompiledPlaybook]) -> Project:
    """With the memory profile on, if a playbook has a budget for it."""
    return project.having(
        memory_profile=project.settings.memory_profile or any(playbook.needs_memory for playbook in playbooks)
    )


def with_viewport_of(playbook: CompiledPlaybook, environment: RunEnvironment) -> RunEnvironment:
    """For a job that runs a playbook only once: the default viewport if its matrix has that, else its first."""
    viewports = [config.viewport for config in Matrix(environment.project).browser_configs(playbook)]
    return environment if environment.viewport in viewports else replace(environment, viewport=viewports[0])


@asynccontextmanager
async def with_new_server(environment: RunEnvironment, project: Project) -> AsyncIterator[RunEnvironment]:
    """The same browser, with a server of these settings."""
    from probar_tui.server import app

    if not environment.own_server:
        yield replace(environment, project=project)
        return
    async with app.DevServer(private(project), Bus()) as server:
        _note_served(server, environment.served)
        yield replace(
            environment,
            project=project,
            base_url=server.url,
            reset_server=server.faults.reset,
            give_workers=server.give_workers,
        )


@asynccontextmanager
async def open_environment(
    project: Project,
    url: str | None = None,
    *,
    headed: bool = False,
    is_debugged: bool = False,
    browser_config: BrowserConfig = BrowserConfig(),
    server: "DevServer | None" = None,
    port: int = 0,
) -> AsyncIterator[RunEnvironment]:
    """The app is at `url`; else on `server`, which is running; else on a new one, at `port` if that is free."""
    own_server, is_private, served = url is None, server is None, set[Path]()
    own_project = private(project, _if_free(port)) if own_server and not server else project
    # aiohttp is slow to import, so that is done while the browser starts.
    importing = asyncio.create_task(asyncio.to_thread(import_module, "probar_tui.server.app")) if own_server else None
    async with AsyncExitStack() as stack:
        serving = await stack.enter_async_context(AsyncExitStack())  # The server outlives the browser.
        chrome_args = f"{FOR_DEBUGGING if is_debugged else ''} {project.settings.chrome_args}"
        launching = launched(browser_config.browser, chrome_args, headed=headed)
        browser = await stack.enter_async_context(launching)
        if importing:
            new_server: type[DevServer] = (await importing).DevServer
            server = server or await serving.enter_async_context(new_server(own_project, Bus()))
            url = server.url
            serving.callback(_note_served(server, served))
        yield RunEnvironment(
            browser=browser,
            base_url=url or "",
            project=project,
            viewport=browser_config.viewport,
            own_server=own_server,
            is_headed=headed,
            browser_name=browser_config.browser,
            served=served,
            give_workers=server.give_workers if server and is_private else lambda _program: None,
            reset_server=server.faults.reset if server and own_server else lambda: None,
        )


def _note_served(server: "DevServer", served: set[Path]) -> Callable[[], object]:
    """Adds each file that the server is asked for, until the function that it returns is called."""

    def note(request: RequestServed) -> None:
        if request.file:
            served.add(Path(server.access.locate(request.file)))

    return server.bus.subscribe(RequestServed, note)


def _if_free(port: int) -> int:
    try:
        for listener in listen("localhost", port) if port else ():
            listener.close()
    except SetupError:
        return 0
    return port
