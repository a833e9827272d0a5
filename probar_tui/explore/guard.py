"""Answers the requests that exploring must not send: those to other origins, and writes to a real backend."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from probar_tui.browser.tab import MockReply, Tab
from probar_tui.core.globs import address_matches
from probar_tui.page import script
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook

MAX_NOTED = 50
_READS = ("GET", "HEAD", "OPTIONS")
_HEADERS = {"access-control-allow-origin": "*", "cross-origin-resource-policy": "cross-origin"}


class Guard(RunHook):
    """One serves all of an exploration's pages. A playbook's own mocks come before it."""

    def __init__(self, environment: RunEnvironment) -> None:
        self.answered: dict[tuple[str, str], None] = {}
        """The method, empty for any, and the glob of each kind of request that it has answered."""
        settings, self._host = environment.project.settings, urlsplit(environment.base_url).netloc
        self._allowed: Sequence[str] = settings.allow_requests
        self._backends = tuple(settings.proxy) if environment.own_server else ("/",)

    def _socket_hosts(self) -> list[str]:
        """Patterns of the hosts that a page may open a WebSocket to."""
        hosts = [urlsplit(glob).netloc if "://" in glob else self._host for glob in self._allowed]
        if not self._backends:
            hosts.append(self._host)
        patterns = (".*".join(map(re.escape, host.split("*"))) for host in hosts)
        return [".*"] if "*" in self._allowed else [f"^{pattern}$" for pattern in patterns]

    def mocks(self) -> list[dict[str, Any]]:
        """What makes a playbook do the same."""
        return [
            {"url": glob, **({"method": method} if method else {}), "status": 204, "headers": dict(_HEADERS)}
            for method, glob in self.answered
        ]

    async def prepare_page(self, tab: Tab) -> None:
        await tab.prepare(f"({script('explore-guard')})({json.dumps(self._socket_hosts())});")
        await tab.mock(self._may_be_kept_back, self._answer)

    def _may_be_kept_back(self, url: str) -> bool:
        parts = urlsplit(url)
        if parts.netloc == self._host and (
            parts.path.startswith("/__probar/") or not parts.path.startswith(self._backends)
        ):
            return False
        return not any(address_matches(glob, url) for glob in self._allowed)

    async def _answer(self, method: str, url: str) -> MockReply | None:
        parts = urlsplit(url)
        if parts.netloc == self._host and method in _READS:
            return None
        if len(self.answered) < MAX_NOTED:
            kind = (method, parts.path) if parts.netloc == self._host else ("", f"{parts.scheme}://{parts.netloc}/*")
            self.answered[kind] = None
        return MockReply(204, _HEADERS, b"")
