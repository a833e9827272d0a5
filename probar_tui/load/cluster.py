"""Generators on a Dask cluster's workers. Each is the same process as here, and its messages are relayed."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from probar_tui import __version__
from probar_tui.core.child import child
from probar_tui.core.errors import ProbarError, SetupError
from probar_tui.core.waiting import within

CONNECT_S = 10
POLL_S = 0.25
SILENCE_S = 10
"""After this long with no word, a worker is taken for lost, and a worker ends its generator."""

_relays: dict[str, "_Relay"] = {}


class _Relay:
    """On a worker."""

    def __init__(self, name: str) -> None:
        self.inbox, self.outbox = asyncio.Queue[object](), asyncio.Queue[object]()
        self.asked_s = time.monotonic()
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: _relays.pop(name, None))

    async def _run(self) -> None:
        async with child("generator", "probar_tui.load.generator") as generator:

            async def pass_up() -> None:
                try:
                    while True:
                        self.outbox.put_nowait(await generator.receive())
                except ProbarError as error:
                    self.outbox.put_nowait(error)

            passing = asyncio.create_task(pass_up())
            try:
                while time.monotonic() - self.asked_s < SILENCE_S:
                    with suppress(TimeoutError):
                        if (message := await within(self.inbox.get(), 1)) is None:
                            return
                        generator.send(message)
            finally:
                passing.cancel()
                await asyncio.wait([passing])


async def exchange(name: str, messages: list[object], version: str) -> list[object]:
    """On a worker: hands the messages to a generator, and gives what it has said. None ends it."""
    if version != __version__:
        return [SetupError(f"It has probar {__version__}, and this is {version}.", "Install the same on both.")]
    relay = _relays.get(name) or _relays.setdefault(name, _Relay(name))
    relay.asked_s = time.monotonic()
    for message in messages:
        relay.inbox.put_nowait(message)
    with suppress(TimeoutError):
        return [await within(relay.outbox.get(), POLL_S)]
    return []


class Remote:
    """Stands in for a `Child`."""

    def __init__(self, client: Any, worker: str) -> None:
        self._client, self._worker, self._name = client, worker, uuid4().hex
        self._unsent: list[object] = []
        self._received: deque[object] = deque()
        self._is_lost = False

    def send(self, message: object) -> None:
        self._unsent.append(message)

    async def receive(self) -> Any:
        while not self._received:
            await self._exchange()
        if isinstance(message := self._received.popleft(), ProbarError):
            raise SetupError(f"The worker {self._worker}: {message.problem.message}", message.problem.hint)
        return message

    async def close(self) -> None:
        self._unsent = [None]
        with suppress(SetupError):
            if not self._is_lost:
                await self._exchange()

    async def _exchange(self) -> None:
        messages, self._unsent = self._unsent, []
        try:
            asking = self._client.run(exchange, self._name, messages, __version__, workers=[self._worker])
            self._received += (await within(asking, SILENCE_S))[self._worker]
        except Exception as error:  # Dask passes on whatever the worker or its connection raised.
            self._is_lost = True
            why = f"cannot run probar: {error}" if isinstance(error, ImportError) else "was lost"
            hint = "Check that it is running, and has this probar with the extra 'cluster'."
            raise SetupError(f"The worker {self._worker} {why}.", hint) from error


@asynccontextmanager
async def remotes(address: str, each: int) -> AsyncIterator[list[Remote]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise SetupError(
            "--cluster needs Dask.", "Add it: pip install distributed, or pipx inject probar-tui distributed"
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = await Client(address, asynchronous=True, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        hint = "Start one with `dask scheduler`, and give its address, such as tcp://host:8786."
        raise SetupError(f"Cannot reach a Dask scheduler at {address}.", hint) from error
    found: list[Remote] = []
    try:
        found += (Remote(client, worker) for worker in await client.nthreads() for _ in range(each))
        if not found:
            raise SetupError("The cluster has no workers.", f"Start them with `dask worker {address}`.")
        yield found
    finally:
        await asyncio.gather(*(remote.close() for remote in found))
        await client.close()
