"""Requests that wait at a breakpoint until the user releases or fails them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from aiohttp import web

from probar_tui.core.events import Bus
from probar_tui.core.globs import url_matches
from probar_tui.server.events import RequestHeld

MAX_HELD = 1000
_LOOK_S = 0.25


@dataclass(eq=False)
class Hold:
    request: RequestHeld
    released: asyncio.Future[bool]

    def decide(self, *, release: bool) -> None:
        if not self.released.done():
            self.released.set_result(release)


class Holds:
    """The requests that are waiting at a breakpoint."""

    def __init__(self, bus: Bus) -> None:
        self.globs: Sequence[str] = ()
        self._bus = bus
        self._held: list[Hold] = []

    @property
    def waiting(self) -> list[Hold]:
        """Oldest first."""
        return [hold for hold in self._held if not hold.released.done()]

    def release_all(self) -> None:
        """Releases the waiting requests, and removes the breakpoints."""
        self.globs = ()
        for hold in self.waiting:
            hold.decide(release=True)

    def match(self, url_paths: Sequence[str]) -> bool:
        return any(url_matches(glob, path) for glob in self.globs for path in url_paths)

    async def hold(self, request: web.BaseRequest) -> bool:
        """Whether the request was released. Raises `ConnectionError` if its client gives up first."""
        if len(self._held) >= MAX_HELD:
            return False
        hold = Hold(RequestHeld(request.method, request.raw_path), asyncio.get_running_loop().create_future())
        self._held.append(hold)
        self._bus.publish(hold.request)
        try:
            while not hold.released.done():
                if request.transport is None:
                    raise ConnectionResetError
                await asyncio.wait([hold.released], timeout=_LOOK_S)
            return hold.released.result()
        finally:
            hold.released.cancel()
            self._held.remove(hold)
