"""One load test, from starting its processes to its result."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any, Protocol

from probar_tui.config.project import Project, private
from probar_tui.core.child import child
from probar_tui.core.errors import InputError, ProbarError, SetupError
from probar_tui.core.events import Bus, Event
from probar_tui.core.units import format_ms
from probar_tui.core.waiting import within
from probar_tui.load.meter import Meter, listener
from probar_tui.load.pageload import as_navigations
from probar_tui.load.plan import Job, Plan
from probar_tui.load.result import Result, result_of
from probar_tui.load.tally import Tick
from probar_tui.load.totals import Second, Totals

LAST_WORDS_S = 3
START_S = 60
SILENCE_S = 10
"""A generator sends a tick each second. Only its last one waits, for requests that are under way."""


class Link(Protocol):
    def send(self, message: object) -> None: ...
    async def receive(self) -> Any: ...


async def _answer_of(link: Link, patience_s: float) -> Any:
    try:
        return await within(link.receive(), patience_s)
    except TimeoutError:
        message = f"A process of the load test has said nothing for {format_ms(patience_s * 1000)}."
        raise SetupError(message, "Check this computer's load and free memory.") from None


@dataclass(frozen=True, slots=True)
class SecondEnded(Event):
    second: Second


class LoadRun:
    """One load test. If the plan has no address, it serves `project` and tests that."""

    def __init__(self, plan: Plan, project: Project | None, bus: Bus, processes: int = 1, cluster: str = "") -> None:
        if cluster and not plan.url:
            raise InputError("A cluster cannot reach the local app.", "Serve it with --host, and give that as --url.")
        self.totals = Totals(plan)
        self.started = self.stopped = self.is_over = False
        self.result: Result | None = None
        self.failure: ProbarError | None = None
        self.users: int | None = None
        """As the user has set them, in place of the plan's."""
        self.lost: list[str] = []
        self._project, self._bus, self._processes, self._cluster = project, bus, processes, cluster
        self._links: Sequence[Link] = ()
        self._waiting: dict[Link, deque[Tick]] = {}
        self._ended: set[Link] = set()
        self._meter = Meter(None)

    async def play(self) -> Result:
        """Once the load has begun, it ends with a result even when it is cancelled."""
        try:
            await self._load()
            self.result = result_of(self.totals, generators=len(self._links), lost=self.lost, stopped=self.stopped)
            return self.result
        except ProbarError as error:
            self.failure = error
            raise
        finally:
            self.is_over = True

    async def _load(self) -> None:
        async with AsyncExitStack() as stack:
            await self._prepare(stack)
            self.started = True
            self._tell("go")
            hearing = [asyncio.create_task(self._hear(link)) for link in self._links]
            try:
                await asyncio.wait(hearing)
            except asyncio.CancelledError:
                if task := asyncio.current_task():
                    task.uncancel()
                self.stopped = True
                self._tell("stop")
                await asyncio.wait(hearing, timeout=LAST_WORDS_S)
            finally:
                for other in hearing:
                    other.cancel()
                for outcome in await asyncio.gather(*hearing, return_exceptions=True):
                    if isinstance(outcome, Exception):
                        raise outcome

    def set_users(self, users: int) -> None:
        self.users = users
        self._tell(users)

    async def _prepare(self, stack: AsyncExitStack) -> None:
        plan, pid = self.totals.plan, None
        processes = min(self._processes, plan.most_users)
        if self._cluster:
            from probar_tui.load.cluster import remotes

            everywhere = await stack.enter_async_context(remotes(self._cluster, processes))
            self._links = everywhere[: plan.most_users]
        else:
            starting = (child("generator", "probar_tui.load.generator") for _ in range(processes))
            self._links = [await stack.enter_async_context(manager) for manager in starting]
        if not plan.url:
            assert self._project is not None
            server = await stack.enter_async_context(child("server", "probar_tui.load.target"))
            server.send((private(self._project), plan.most_users))
            plan = self.totals.plan = replace(
                as_navigations(plan, self._project), url=await _answer_of(server, START_S)
            )
            pid = server.pid
            stack.callback(asyncio.create_task(self._miss(server)).cancel)
        links: Sequence[Link] = self._links
        for place, link in enumerate(links):
            link.send(Job(plan, place, len(links)))
        for outcome in await asyncio.gather(
            *(_answer_of(link, START_S) for link in self._links), return_exceptions=True
        ):
            if isinstance(outcome, BaseException):
                raise outcome
        self._meter = await asyncio.to_thread(lambda: Meter(pid or listener(plan.url)))
        self._waiting = {link: deque() for link in self._links}

    async def _miss(self, server: Link) -> None:
        """Stops the run if the local app's server dies."""
        try:
            await server.receive()
        except ProbarError as error:
            self.lost.append(error.problem.message)
            self._tell("stop")

    def _tell(self, message: object) -> None:
        for link in self._links if self.started else ():
            link.send(message)

    async def _hear(self, link: Link) -> None:
        try:
            while True:
                try:
                    tick: Tick = await _answer_of(link, SILENCE_S + self.totals.plan.timeout_s)
                except SetupError as error:
                    self.lost.append(error.problem.message)
                    return
                self._waiting[link].append(tick)
                if tick.is_last:
                    return
                self._merge()
        finally:
            self._ended.add(link)
            self._merge()

    def _merge(self) -> None:
        """A second is whole once every generator that is still running has sent it."""
        waiting = self._waiting
        while any(waiting.values()) and all(ticks or link in self._ended for link, ticks in waiting.items()):
            second = self.totals.add([ticks.popleft() for ticks in waiting.values() if ticks], self._meter.read())
            self._bus.publish(SecondEnded(second))
