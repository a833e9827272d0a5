"""The generator's process: keeps its share of the users or arrivals going, and sends a tick each second.

It is sent a `Job`, answers "ready", and starts on "go". After that it takes "stop", or a new number of users.
"""

import asyncio
import gc
import random
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import count, cycle, takewhile
from time import perf_counter_ns

from probar_tui.core.child import parents_messages, tell_parent
from probar_tui.core.errors import ProbarError, SetupError
from probar_tui.load.plan import Job
from probar_tui.load.route import Route, allow_files, preflight
from probar_tui.load.samples import secrets_among
from probar_tui.load.session import SessionUser
from probar_tui.load.step import endpoints_of
from probar_tui.load.tally import NEVER, Tally, Tick
from probar_tui.load.wire import Endpoint, User, UserPool

BEAT_S = 0.02
REPLIES_LEARNT_EACH_BEAT = 4
ON_TIME_NS = 32_000_000 if sys.platform == "win32" else 2_000_000
"""A timer is this coarse (Windows ticks each 15.6 ms), so an arrival that finds a free user in it has not waited."""


def _passes(endpoints: Sequence[Endpoint], weights: Sequence[float]) -> Iterator[Endpoint]:
    """Each pass earns a request its weight, and it is made once for each whole unit earned."""
    credits = [random.random() for _ in weights]
    while True:
        for place, endpoint in enumerate(endpoints):
            credits[place] += weights[place]
            while credits[place] >= 1:
                credits[place] -= 1
                yield endpoint


class Generator:
    """Runs one process's share of a plan, and reports a tick each second."""

    def __init__(self, job: Job, route: Route) -> None:
        self._job, self._plan, self._loop = job, job.plan, asyncio.get_running_loop()
        self._has_sessions = job.plan.has_sessions
        self._pool = UserPool(
            route=route,
            timeout_ns=int(job.plan.timeout_s * 1e9),
            keep_alive=job.plan.keep_alive,
            on_free=self._free_session if self._has_sessions else self._free,
            secrets=secrets_among(job.plan.environment),
        )
        self._endpoints = endpoints_of(job.plan)
        self._setup_count = sum(request.is_setup for request in job.plan.requests)
        # Each user's number in the whole run. No two generators have the same, so they need not agree on rows.
        self._numbers = count(job.place, job.generators)
        self._given_up: list[User] = []
        """Their setup failed. They keep their places, so that a wrong password is not tried without end."""
        self._shared_passes = self._new_passes()
        self._users: set[User] = set()
        self._idle: list[User] = []
        self._wanted, self._is_closed, self._stopped = 0, False, False
        self._chosen: int | None = None
        self._start_ns, self._due_ns = 0, NEVER
        self._arrivals = job.plan.arrivals_s(job.place, job.generators)
        self._timer: asyncio.TimerHandle | None = None

    def hear(self, message: object) -> None:
        self._stopped |= message == "stop"
        self._chosen = message if isinstance(message, int) else self._chosen

    async def run(self) -> None:
        self._start_ns, duration_s = perf_counter_ns(), self._plan.duration_s
        self._next_arrival()
        for second in count(1):
            began_s, cpu_s, lag_s, users = self._now_s(), time.process_time(), 0.0, list[int]()
            # The last second takes in the requests that are still under way at the end.
            while not (is_last := self._beat(duration_s)) and (
                (now_s := self._now_s()) < second or second >= duration_s
            ):
                if now_s < duration_s:
                    users.append(len(self._users) - len(self._given_up))
                pause_s = max(0.001, min(BEAT_S, min(second, duration_s) - now_s if now_s < duration_s else 0.005))
                await asyncio.sleep(pause_s)
                lag_s = max(lag_s, self._now_s() - now_s - pause_s)
            tick = self._take_tick()
            tick.users = sum(users) / len(users) if users else len(self._users)
            tick.end_s, tick.lag_ms, tick.is_last = self._now_s(), lag_s * 1000, is_last
            tick.cpu = (time.process_time() - cpu_s) / max(tick.end_s - began_s, 0.1)
            if is_last:
                tick.abandoned = sum(user.endpoint is not None for user in self._users)
                end_s = min(tick.end_s, duration_s) - BEAT_S
                late = sum(1 for _ in takewhile(lambda due_s: due_s < end_s, self._arrivals))  # noqa: B023
                tick.unsent = late + (self._due_ns - self._start_ns < end_s * 1e9)
            tell_parent(tick)
            if is_last:
                return

    def _now_s(self) -> float:
        return (perf_counter_ns() - self._start_ns) / 1e9

    def _new_passes(self) -> Iterator[Endpoint]:
        endpoints = self._endpoints[self._setup_count :]
        weights = [request.weight for request in self._plan.requests[self._setup_count :]]
        return cycle(endpoints) if set(weights) == {1} else _passes(endpoints, weights)

    def _share_of(self, users: int) -> int:
        return (users + self._job.generators - 1 - self._job.place) // self._job.generators

    def _beat(self, duration_s: float) -> bool:
        """Brings the users in line with the plan, and ends what has timed out. True once all is over."""
        now_s = self._now_s()
        stage, part = self._plan.stage_at(now_s)
        users = round(stage.users.at(part)) if self._chosen is None else self._chosen
        if self._given_up and len(self._given_up) >= self._share_of(max(users, self._plan.most_users)):
            duration_s = 0  # No user is left to send anything.
        self._wanted = 0 if now_s >= duration_s else max(self._share_of(users), bool(stage.rate))
        while self._given_up and len(self._users) > self._wanted:
            self._users.remove(self._given_up.pop())
        self._pool.replies_to_learn = 0 if self._has_sessions else REPLIES_LEARNT_EACH_BEAT
        self._is_closed = stage.rate is None
        self._pool.is_plain = self._is_closed and self._due_ns == NEVER and len(self._users) <= self._wanted
        overdue_ns = perf_counter_ns() - self._pool.timeout_ns
        for user in [user for user in self._users if user.began_ns < overdue_ns and user.endpoint]:
            user.fail("timeout")
        while self._idle and (self._is_closed or len(self._users) > self._wanted):
            self._go_on(self._idle.pop())
        while self._is_closed and len(self._users) < self._wanted:
            self._go_on(self._new_user())
        self._start_arrivals()
        return self._stopped or (now_s >= duration_s and not any(user.endpoint for user in self._users))

    def _new_user(self) -> User:
        if self._has_sessions:
            rows, setup = self._plan.rows or ({},), self._endpoints[: self._setup_count]
            row = rows[next(self._numbers) % len(rows)]
            user: User = SessionUser(self._pool, self._plan, row, setup, self._new_passes())
        else:
            user = User(self._pool, self._new_passes())
        self._users.add(user)
        self._pool.tick.users_started += 1
        return user

    def _free_session(self, user: User) -> None:
        assert isinstance(user, SessionUser)
        if user.has_given_up:
            user.leave()
            self._given_up.append(user)
            self._pool.tick.users_failed += 1
        elif user.is_setting_up and not self._is_closed:
            user.begin(next(user.passes))  # The arrival that it was started for is still to be made.
        else:
            self._free(user)

    def _free(self, user: User) -> None:
        if user.pause_s and self._is_closed:
            self._loop.call_later(user.pause_s, self._go_on, user)
        elif self._pool.is_plain:
            user.begin(next(user.passes))
        else:
            self._go_on(user)

    def _go_on(self, user: User) -> None:
        if len(self._users) > self._wanted:
            self._users.remove(user)
            user.leave()
        elif self._due_ns <= perf_counter_ns():
            self._arrive(user, ON_TIME_NS if self._timer else 0)
        elif self._is_closed:
            user.begin(next(user.passes))
        else:
            self._idle.append(user)
            if not self._timer:
                self._start_arrivals()

    def _start_arrivals(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        while self._idle or len(self._users) < self._wanted:
            if (wait_ns := self._due_ns - perf_counter_ns()) > 0:
                if self._due_ns != NEVER:
                    self._timer = self._loop.call_later(max(0.001, wait_ns / 1e9), self._start_arrivals)
                return
            self._arrive(self._idle.pop() if self._idle else self._new_user(), ON_TIME_NS)

    def _arrive(self, user: User, excused_ns: int) -> None:
        user.begin(next(user.passes if self._has_sessions else self._shared_passes))
        if (late_ns := user.began_ns - self._due_ns) > excused_ns:
            user.early["queue"] = late_ns
        self._next_arrival()

    def _next_arrival(self) -> None:
        due_s = next(self._arrivals, None)
        self._due_ns = NEVER if due_s is None else self._start_ns + int(due_s * 1e9)

    def _take_tick(self) -> Tick:
        tick, self._pool.tick = self._pool.tick, Tick()
        for place, endpoint in enumerate(self._endpoints):
            if endpoint.tally.latencies or endpoint.tally.failures:
                tick.tallies[place], endpoint.tally = endpoint.tally, Tally()
        return tick


async def main() -> None:
    inbox = parents_messages()
    job: Job = await inbox.get()
    needed = -(-job.plan.most_users // job.generators)
    if (allowed := allow_files(needed)) < needed:
        message = f"{needed:,} users need as many open files, and this machine allows {max(0, allowed):,}."
        raise SetupError(message, "Raise `ulimit -n`, lower --users, or spread them with --processes.")
    generator = Generator(job, await preflight(job.plan))
    gc.freeze()
    tell_parent("ready")
    await inbox.get()

    async def listen() -> None:
        while True:
            generator.hear(await inbox.get())

    listening = asyncio.create_task(listen())
    await generator.run()
    await listening  # The parent ends this process.


if __name__ == "__main__":
    try:
        if sys.platform == "win32":
            asyncio.run(main())
        else:
            import uvloop

            uvloop.run(main())
    except ProbarError as error:
        tell_parent(error)
