import asyncio
from contextlib import AsyncExitStack
from itertools import count

import aiohttp
import pytest
from yarl import URL

from probar_tui.config.project import Project
from probar_tui.config.settings import Settings
from probar_tui.core.events import Warned
from probar_tui.jobs.serve import Workspace
from tests.helpers import until, write


class Site:
    """A running workspace, and a user's ways of poking at it."""

    def __init__(self, workspace, session, stack):
        self.workspace, self.server, self.root = workspace, workspace.server, workspace.project.root
        self.warnings = []
        self._session, self._stack, self._sentinels = session, stack, count()
        workspace.bus.subscribe(Warned, lambda event: self.warnings.append(event.problem))

    @property
    def url(self):
        return self.server.url

    @property
    def last_request(self):
        return list(self.server.traffic.log)[-1]

    def write(self, files):
        write(self.root, files)

    async def get(self, path, headers=None, method="GET"):
        url = URL(self.url + path, encoded=True)
        async with self._session.request(method, url, headers=headers, allow_redirects=False) as response:
            response.body = await response.read()
        return response

    async def listen(self, query="", **options):
        known = len(self.server.pages)
        socket = await self._stack.enter_async_context(
            self._session.ws_connect(f"{self.url}__probar/ws{query}", **options)
        )
        await until(lambda: len(self.server.pages) > known)
        return socket

    async def heard(self, socket):
        """Every message up to the end of the present burst, which a sentinel marks."""
        messages = []
        # The second sentinel is a burst of its own, so it follows all that was sent along with the first.
        for _ in range(2):
            self.write({(sentinel := f"sentinel{next(self._sentinels)}.js"): "x"})
            while (message := await socket.receive_json(timeout=20))["path"] != sentinel:
                if not message["path"].startswith("sentinel"):
                    messages.append(message)
        return messages


@pytest.fixture
async def serve(tmp_path):
    """`await serve(files, **settings)` gives a `Site` on `tmp_path/site` that is already being watched."""
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(20)))

        async def start(files=None, **settings):
            root = tmp_path / "site"
            root.mkdir(exist_ok=True)
            write(root, files or {})
            site = Site(Workspace(Project(root, root, Settings(**{"port": 0, **settings}))), session, stack)
            await stack.enter_async_context(site.workspace)
            await until(lambda: site.workspace.watching or site.warnings)
            return site

        yield start
    await asyncio.sleep(0)  # Closed transports let go of their sockets on the next turn.
